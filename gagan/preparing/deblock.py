"""Cleaning heavily compressed JPEGs, whose blocks a generator would take for skin."""

import io
import statistics
from pathlib import Path

import numpy as np
from PIL import Image

COARSE_STEP = 35  # The mean of the brightness table, at a quality of about 70.
MAX_PIXELS = 1024**2
BLOCK = 8


def deblocked(photo: Image.Image, path: Path) -> Image.Image:
    """The mean of the photo compressed again on shifted grids (Nosratinia, 2001). Fine JPEGs are kept."""
    with Image.open(path) as stored:
        tables = getattr(stored, "quantization", None)
    if (
        not tables
        or statistics.mean(min(tables.items())[1]) < COARSE_STEP
        or photo.width * photo.height > MAX_PIXELS
    ):
        return photo
    padded = np.pad(np.asarray(photo), ((BLOCK, 0), (BLOCK, 0), (0, 0)), "reflect")
    total = np.zeros((photo.height, photo.width, 3), np.float32)
    for down in range(BLOCK):
        right, buffer = 3 * down % BLOCK, io.BytesIO()
        shifted = Image.fromarray(padded[BLOCK - down :, BLOCK - right :])
        shifted.save(buffer, "JPEG", qtables=list(tables.values()), subsampling=0)
        total += np.asarray(Image.open(buffer))[down:, right:]
    return Image.fromarray((total / BLOCK).round().astype(np.uint8))
