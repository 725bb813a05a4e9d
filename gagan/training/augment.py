"""Differentiable augmentation (Zhao et al., 2020). A draw can be applied to photos and fakes alike."""

import torch
from torch import Tensor

from gagan.geometry.warp import pixel_centres, sample, within

# At strength 1, each is uniform within this much either way.
BRIGHTNESS, CONTRAST, SATURATION, TINT = 0.25, 0.25, 0.4, 0.05
ANGLE, ZOOM, SHIFT = 0.2, 0.2, 0.12
HOLE = 0.2  # Half the side of the square that is cut out.


class Augmentation:
    """A random change for each of `count` pictures."""

    def __init__(self, count: int, strength: float, device: torch.device):
        self.strength = strength
        self.colour = strength * (2 * torch.rand(6, count, 1, 1, 1, device=device) - 1)
        self.motion = strength * (2 * torch.rand(4, count, 1, 1, device=device) - 1)
        self.hole = torch.rand(count, 1, 1, 2, device=device)

    def recoloured(self, pictures: Tensor) -> Tensor:
        brightness, contrast, saturation, *tint = self.colour
        grey = pictures.mean(1, keepdim=True)
        level = grey.mean((2, 3), keepdim=True)
        pictures = grey + (pictures - grey) * (1 + SATURATION * saturation)
        pictures = level + (pictures - level) * (1 + CONTRAST * contrast)
        return pictures + BRIGHTNESS * brightness + TINT * torch.cat(tint, 1)

    def moved(self, pictures: Tensor, side: int) -> Tensor:
        """Turned, zoomed and shifted, with a square cut out, and resampled to `side` pixels."""
        angle, zoom, right, down = self.motion
        places = pixel_centres(side, pictures.device)
        x, y = (places - 0.5).unbind(-1)
        scale = (ZOOM * (zoom - self.strength / 2)).exp()
        cos, sin = scale * (ANGLE * angle).cos(), scale * (ANGLE * angle).sin()
        grid = torch.stack([cos * x - sin * y + SHIFT * right, sin * x + cos * y + SHIFT * down], -1)
        shown = (grid.abs().amax(-1) < 0.5) & ((places - self.hole).abs().amax(-1) >= HOLE * self.strength)
        return sample(pictures, grid + 0.5) * shown[:, None]

    def close_up(self, pictures: Tensor, centres: Tensor, width: float, side: int) -> Tensor:
        """Squares of about `width` near `centres` (B, 2), both in frame units, at `side` pixels."""
        _, zoom, right, down = self.motion
        offsets = width * (ZOOM * zoom[..., None]).exp() * (pixel_centres(side, pictures.device) - 0.5)
        return sample(pictures, centres[:, None, None] + SHIFT * torch.stack([right, down], -1) + offsets)


def with_repeated_edges(pictures: Tensor, coverage: Tensor) -> Tensor:
    """Pictures as they would be framed if their photos had ended at `coverage` (B, 2, 2).

    A fake that is treated so is not taught the streaks past the end of a photo.
    """
    return sample(pictures, within(pixel_centres(pictures.shape[-1], pictures.device), coverage))
