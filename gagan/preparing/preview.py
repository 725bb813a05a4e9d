"""The contact sheet on which wrong landmarks show before any training time is spent."""

import contextlib

import torch
from PIL import Image, ImageDraw

from gagan.data.photos import contact_sheet, with_landmarks
from gagan.data.prepared import PreparedSet
from gagan.errors import InputError
from gagan.geometry.mesh import Mesh
from gagan.geometry.procrustes import generalised_procrustes

COLUMNS, ROWS, SIDE = 6, 4, 192
MEAN_OF = 2000


def draw_preview(photos: PreparedSet) -> Image.Image:
    """The mean shape's mesh, then pictures from all through the set with their landmarks."""
    indices = torch.linspace(0, len(photos) - 1, min(len(photos), COLUMNS * ROWS - 1)).round().long()
    cells = [
        with_landmarks(Image.fromarray(pixels.numpy()), shape, SIDE)
        for pixels, shape in zip(photos.pixels(indices), photos.shapes[indices], strict=True)
    ]
    return contact_sheet([_mean_mesh(photos), *cells], min(COLUMNS, len(cells) + 1))


def _mean_mesh(photos: PreparedSet) -> Image.Image:
    mean = generalised_procrustes(photos.shapes[:: 1 + len(photos) // MEAN_OF])[1]
    image = Image.new("RGB", (3 * SIDE, 3 * SIDE), "#18181b")
    with contextlib.suppress(InputError):  # Points on one line have no mesh, and training says so.
        for corners in Mesh.build(mean, whole_frame=not photos.framing.stretch).corners(mean):
            ImageDraw.Draw(image).polygon(
                (image.width * corners).flatten().tolist(), outline="#a1a1aa", width=2
            )
    return with_landmarks(image, mean, SIDE)
