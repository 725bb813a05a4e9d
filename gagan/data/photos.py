"""Between picture files, Pillow images and tensors."""

import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from gagan.errors import InputError
from gagan.geometry.framing import Framing

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".avif", ".bmp", ".gif", ".ppm", ".tif", ".tiff"}


def open_photo(path: Path) -> Image.Image:
    """The photo, upright and in 8-bit RGB."""
    try:
        with Image.open(path) as stored:
            photo = ImageOps.exif_transpose(stored)
            if photo.mode.startswith("I;16"):  # Pillow's conversion would clip these to white.
                photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
            return photo.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{path.name} is missing, damaged, too large or not a picture.") from None


def frame_photo(photo: Image.Image, landmarks: Tensor, framing: Framing, size: int) -> Image.Image:
    """Cut the frame around landmarks (m, 2) out of a photo, repeating its edge where it ends."""
    corner, extent = framing.window(landmarks)
    (left, top), (right, bottom) = corner.tolist(), (corner + extent).tolist()
    margin = math.ceil(max(0, -left, -top, right - photo.width, bottom - photo.height))
    if margin > max(photo.size):
        raise InputError("The landmarks lie far outside the picture.")
    if margin:
        photo = Image.fromarray(np.pad(photo, ((margin, margin), (margin, margin), (0, 0)), "edge"))
    box = (left + margin, top + margin, right + margin, bottom + margin)
    return photo.resize((size, size), Image.Resampling.LANCZOS, box)


def from_bytes(pixels: Tensor) -> Tensor:
    """Bytes (..., H, W, 3) to the networks' pictures (..., 3, H, W), from -1 to 1."""
    return pixels.movedim(-1, -3) / 127.5 - 1


def to_image(picture: Tensor) -> Image.Image:
    """A network's picture (3, H, W) as a Pillow image."""
    pixels = ((picture.detach() + 1) * 127.5).round().clamp(0, 255).to(torch.uint8)
    return Image.fromarray(pixels.movedim(0, -1).cpu().numpy())


def contact_sheet(images: list[Image.Image], columns: int) -> Image.Image:
    """Images of one size, row by row."""
    width, height = images[0].size
    sheet = Image.new("RGB", (columns * width, math.ceil(len(images) / columns) * height))
    for index, image in enumerate(images):
        sheet.paste(image, (index % columns * width, index // columns * height))
    return sheet
