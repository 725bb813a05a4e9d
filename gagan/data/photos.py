"""Between picture files, Pillow images and tensors."""

import io
import math
import warnings
from pathlib import Path

import numpy as np
import pillow_heif
import torch
from PIL import Image, ImageCms, ImageDraw, ImageOps
from torch import Tensor

from gagan.errors import InputError
from gagan.files import replacing
from gagan.geometry.framing import Framing
from gagan.geometry.placement import Placement
from gagan.geometry.warp import pixel_centres, sample

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # The limit here is lower.

# Naming the decoders keeps out those, such as EPS, that start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")
PHOTO_SUFFIXES = {suffix for suffix, name in Image.registered_extensions().items() if name in FORMATS}
MAX_MEGAPIXELS = 80
LARGEST_CUT = 4096  # A wider frame is shrunk first, so that repeating its edge takes little memory.
LANCZOS_REACH = 3
DOT_COLOUR, DOT_RADIUS = "#5eead4", 1 / 128
SRGB = ImageCms.createProfile("sRGB")


def decode_photo(source: Path | bytes, name: str, max_megapixels: int = MAX_MEGAPIXELS) -> Image.Image:
    """The photo upright, in 8-bit RGB or RGBA. Of its metadata, only an RGB colour profile is kept."""
    try:
        with Image.open(
            io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS
        ) as stored:
            if stored.width * stored.height > max_megapixels * 1e6:
                raise Image.DecompressionBombError
            photo = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError:
        raise InputError(f"{name} has more than {max_megapixels} megapixels, which is the limit.") from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist.") from None
    except Exception:  # Decoders raise almost any kind on a damaged file.
        raise InputError(f"{name} is empty, damaged or not a picture.") from None
    profile = photo.info.get("icc_profile")
    if photo.mode.startswith("I"):  # Pillow's conversion would clip 16 bits to white.
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.mode in ("CMYK", "L"):
        photo, profile = _in_srgb(photo, profile), None
    photo = photo.convert("RGBA" if photo.has_transparency_data else "RGB")
    photo.info = {"icc_profile": profile} if profile and profile[16:19] == b"RGB" else {}
    return photo


def flattened(photo: Image.Image) -> Image.Image:
    """A decoded photo as the networks take it: in sRGB, on white where it is transparent."""
    flat = photo
    if photo.mode == "RGBA":
        flat = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo).convert("RGB")
    return _in_srgb(flat, photo.info.get("icc_profile"))


def open_photo(path: Path) -> Image.Image:
    return flattened(decode_photo(path, path.name))


def save_photo(image: Image.Image, path: Path) -> None:
    """In the format that the suffix names. JPEG has no transparency, so that becomes white."""
    if image.mode == "RGBA" and path.suffix.lower() in (".jpg", ".jpeg"):
        image = flattened(image)
    with replacing(path) as scratch:
        image.save(scratch, quality=95, icc_profile=image.info.get("icc_profile"))


def _in_srgb(photo: Image.Image, profile: bytes | None) -> Image.Image:
    if not profile:
        return photo
    try:
        return ImageCms.profileToProfile(photo, io.BytesIO(profile), SRGB, outputMode="RGB") or photo
    except ImageCms.PyCMSError:  # Viewers, too, show a photo with a broken profile as if it had none.
        return photo


def cut_out(photo: Image.Image, placement: Placement, size: int, *, extend: bool = True) -> Image.Image:
    """A placed frame of an RGB photo. Past the photo it repeats the edge or, without `extend`, is black."""
    left, top, right, bottom = box = placement.bounds(*photo.size)
    # Lanczos does the scaling, to a little more than is needed, and only the turn is bilinear.
    scale = 1.5 * size / placement.side
    width, height = (max(1, round(length * scale)) for length in (right - left, bottom - top))
    region = torch.from_numpy(
        np.array(photo.resize((width, height), Image.Resampling.LANCZOS, box, reducing_gap=3))
    )
    grid = (placement.to_photo(pixel_centres(size)) - torch.tensor([left, top])) / torch.tensor(
        [right - left, bottom - top]
    )
    picture = sample(from_bytes(region)[None], grid[None])[0]
    return to_image(picture if extend else picture.masked_fill(((grid - 0.5).abs() > 0.5).any(-1), -1))


def frame_coverage(corners: Tensor, landmarks: Tensor, framing: Framing) -> Tensor:
    """(2, 2): the part of the frame around landmarks that a photo with those corners fills."""
    corner, side = framing.window(landmarks)
    coverage = ((corners - corner) / side).clamp(0, 1)
    if not (coverage[1] - coverage[0]).prod() >= framing.extent**2 / 4:
        raise InputError("Its landmarks lie outside the picture.")
    return coverage


def frame_photo(photo: Image.Image, landmarks: Tensor, framing: Framing, size: int) -> Image.Image:
    """Cut the frame around landmarks (m, 2) out of a photo, repeating its edge where it ends."""
    corner, extent = framing.window(landmarks)
    if (factor := math.ceil(extent.max() / LARGEST_CUT)) > 1:
        photo, corner, extent = photo.reduce(factor), corner / factor, extent / factor
    reach = LANCZOS_REACH * (extent / size).clamp(1)
    low, high = (corner - reach).floor().long(), (corner + extent + reach).ceil().long()
    limit = torch.tensor(photo.size)
    start, end = low.clamp(0).minimum(limit - 1), high.clamp(1).minimum(limit)
    part = np.asarray(photo.crop((*start.tolist(), *end.tolist())))
    before, after = (start - low).clamp(0), (high - end).clamp(0)
    margins = [*torch.stack([before, after], 1).flip(0).tolist(), (0, 0)]
    corner = corner - (start - before)
    box = (*corner.tolist(), *(corner + extent).tolist())
    return Image.fromarray(np.pad(part, margins, "edge")).resize((size, size), Image.Resampling.LANCZOS, box)


def from_bytes(pixels: Tensor) -> Tensor:
    """Bytes (..., H, W, 3) to the networks' pictures (..., 3, H, W), from -1 to 1."""
    return pixels.movedim(-1, -3) / 127.5 - 1


def to_image(picture: Tensor) -> Image.Image:
    """A network's picture (3, H, W) as a Pillow image."""
    pixels = ((picture.detach() + 1) * 127.5).round().clamp(0, 255).to(torch.uint8)
    return Image.fromarray(pixels.movedim(0, -1).cpu().numpy())


def with_landmarks(image: Image.Image, shape: Tensor, side: int) -> Image.Image:
    """A square image at `side` pixels, with a dot on each landmark of `shape`, which is in frame units."""
    large = image.resize((2 * side, 2 * side), Image.Resampling.LANCZOS)  # Pillow's circles are jagged.
    pen = ImageDraw.Draw(large)
    for point in (large.width * shape - 0.5).tolist():
        pen.circle(point, DOT_RADIUS * large.width, fill=DOT_COLOUR)
    return large.reduce(2)


def contact_sheet(images: list[Image.Image], columns: int) -> Image.Image:
    """Images of one size, row by row."""
    width, height = images[0].size
    sheet = Image.new("RGB", (columns * width, math.ceil(len(images) / columns) * height))
    for index, image in enumerate(images):
        sheet.paste(image, (index % columns * width, index // columns * height))
    return sheet
