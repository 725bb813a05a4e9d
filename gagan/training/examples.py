"""The training examples: a prepared set, followed by its mirror images where the markup allows."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gagan.data.photos import from_bytes
from gagan.data.prepared import PreparedSet
from gagan.errors import InputError
from gagan.geometry.mirror import find_mirror_order, mirror
from gagan.geometry.procrustes import generalised_procrustes

MIN_PHOTOS = 16
SURVEYED, CHUNK = 8192, 256
RESIDENT_SHARE = 0.25  # Of a GPU's free memory. A larger set is read from disk, batch by batch.


def check_enough(photos: PreparedSet) -> None:
    if len(photos) < MIN_PHOTOS:
        reason = f" One was skipped because: {photos.skipped[-1].reason}" if photos.skipped else ""
        raise InputError(
            f"Training needs at least {MIN_PHOTOS} usable photos, and has {len(photos)}.{reason}"
        )


class Batch(NamedTuple):
    indices: Tensor  # (B,)
    pictures: Tensor  # (B, 3, size, size)
    shapes: Tensor  # (B, m, 2)
    coverage: Tensor  # (B, 2, 2), the corners of the part of the frame that the photo fills


class Examples:
    def __init__(self, photos: PreparedSet, device: torch.device):
        self.photos, self.device = photos, device
        order = find_mirror_order(generalised_procrustes(photos.shapes)[1])
        shapes, coverage = photos.shapes, photos.coverage
        if order is not None:
            shapes = torch.cat([shapes, mirror(shapes, order)])
            (left, top), (right, bottom) = coverage.permute(1, 2, 0)
            coverage = torch.cat(
                [coverage, torch.stack([1 - right, top, 1 - left, bottom], 1).view(-1, 2, 2)]
            )
        self.shapes, self.coverage = shapes.to(device), coverage.to(device)
        self.mirror_order = None if order is None else order.to(device)
        self._resident = None
        size = len(photos) * 3 * photos.size**2
        if device.type == "cuda" and size < RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]:
            chunks = torch.arange(len(photos)).split(1024)
            self._resident = torch.cat([photos.pixels(chunk).to(device) for chunk in chunks])

    def __len__(self) -> int:
        return len(self.shapes)

    def load(self, indices: Tensor) -> Batch:
        placed, count = indices.to(self.device, non_blocking=True), len(self.photos)
        if self._resident is None:
            pixels = self.photos.pixels(indices % count).to(self.device)
        else:
            pixels = self._resident[placed % count]
        pixels = pixels.where((placed < count).view(-1, 1, 1, 1), pixels.flip(2))
        return Batch(placed, from_bytes(pixels), self.shapes[placed], self.coverage[placed])

    def survey(self) -> Iterator[Batch]:
        """All the examples, or an even spread of a large set's."""
        return map(self.load, spread(len(self), SURVEYED).split(CHUNK))

    def batch(self, number: int, size: int, seed: int) -> Batch:
        """A batch follows from its number, so a resumed run has no place in the data to restore."""
        places = (divmod(place, len(self)) for place in range(number * size, (number + 1) * size))
        return self.load(torch.tensor([_shuffled(len(self), seed, epoch)[place] for epoch, place in places]))


def spread(count: int, most: int) -> Tensor:
    """Evenly spaced indices."""
    return torch.arange(min(count, most)) * count // min(count, most)


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> list[int]:
    return np.random.default_rng([seed, epoch]).permutation(count).tolist()
