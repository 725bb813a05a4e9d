"""The training examples: a prepared set, followed by its mirror images where the markup allows."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from gagan.data.photos import from_bytes
from gagan.data.prepared import PreparedSet
from gagan.geometry.mirror import find_mirror_order, mirror
from gagan.geometry.procrustes import generalised_procrustes


class Examples:
    def __init__(self, photos: PreparedSet):
        self.photos = photos
        self.mirror_order = find_mirror_order(generalised_procrustes(photos.shapes)[1])
        self.shapes = photos.shapes
        if self.mirror_order is not None:
            self.shapes = torch.cat([self.shapes, mirror(self.shapes, self.mirror_order)])

    def __len__(self) -> int:
        return len(self.shapes)

    def load(self, indices: Tensor, device: torch.device) -> tuple[Tensor, Tensor]:
        """Pictures (B, 3, size, size) and their shapes (B, m, 2)."""
        pixels = self.photos.pixels(indices % len(self.photos))
        mirrored = indices >= len(self.photos)
        pixels[mirrored] = pixels[mirrored].flip(2)
        return from_bytes(pixels.to(device)), self.shapes[indices].to(device)

    def batch(self, step: int, size: int, seed: int) -> Tensor:
        """The indices for a step. They follow from its number, so a resumed run has nothing to restore."""
        places = (divmod(place, len(self)) for place in range(step * size, (step + 1) * size))
        return torch.tensor([_shuffled(len(self), seed, epoch)[place] for epoch, place in places])


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> list[int]:
    return np.random.default_rng([seed, epoch]).permutation(count).tolist()
