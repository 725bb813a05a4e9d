"""Where a shape sits in the square picture that a model draws."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Framing:
    extent: float  # The geometric mean side of the landmarks' box, as a share of the frame.
    centre_y: float  # The height of that box's centre. Sideways, it is in the middle.
    stretch: bool = False  # Scale x and y apart, so that the box becomes square.

    def __post_init__(self) -> None:
        if not (0 < self.extent <= 1 and 0 < self.centre_y < 1):
            raise ValueError("it puts the shape outside the frame")

    def window(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """The top left corner and the size (..., 2) of the frame around shapes, in their units."""
        low, high = shapes.amin(-2), shapes.amax(-2)
        sides = high - low
        if not self.stretch:
            sides = sides.prod(-1, keepdim=True).sqrt().expand_as(sides)
        size = sides / self.extent
        return (low + high) / 2 - size * torch.tensor([0.5, self.centre_y]).to(size), size

    def place(self, shapes: Tensor) -> Tensor:
        """Shapes (..., m, 2) at any position and scale, in frame units."""
        corner, size = self.window(shapes)
        return (shapes - corner[..., None, :]) / size[..., None, :]


WHOLE_HEAD = Framing(extent=0.64, centre_y=0.6)
TIGHT = Framing(extent=60 / 64, centre_y=0.5, stretch=True)
CENTRED = Framing(extent=0.7, centre_y=0.46)
LONGEST_EXTENT = 0.86


def usual_framing(shapes: Tensor) -> Framing:
    """For shapes (N, m, 2). Those of 300-W and WFLW end at the brows, and a long object needs more room."""
    if shapes.shape[1] in (68, 98):
        return WHOLE_HEAD
    sides = shapes.amax(1) - shapes.amin(1)
    elongation = float((sides.amax(1) / sides.amin(1)).sqrt().quantile(0.9))
    return Framing(min(CENTRED.extent, max(0.1, round(LONGEST_EXTENT / elongation, 2))), CENTRED.centre_y)
