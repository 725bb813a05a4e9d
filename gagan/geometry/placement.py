"""Where a model's square frame lies in a photo."""

import cmath
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gagan.geometry.framing import Framing


@dataclass(frozen=True)
class Placement:
    x: float  # The frame's centre and side, in the photo's pixels.
    y: float
    side: float
    angle: float = 0.0  # Clockwise, in radians.

    @classmethod
    def around(cls, landmarks: Tensor, framing: Framing, angle: float = 0.0) -> Placement:
        """The frame, turned by `angle`, in which landmarks (m, 2) sit as `framing` has them."""
        turned = cls(0, 0, 1, angle)
        corner, size = framing.window(turned.to_frame(landmarks))
        x, y = turned.to_photo(corner + size / 2).tolist()
        return cls(x, y, float(size.prod().sqrt()), angle)

    def widened(self, factor: float) -> Placement:
        return replace(self, side=factor * self.side)

    def to_photo(self, points: Tensor) -> Tensor:
        """Frame units (..., 2) to the photo's pixels."""
        offsets = torch.complex(*(points - 0.5).unbind(-1)) * cmath.rect(self.side, self.angle)
        return torch.view_as_real(offsets + complex(self.x, self.y))

    def to_frame(self, points: Tensor) -> Tensor:
        offsets = torch.complex(*points.unbind(-1)) - complex(self.x, self.y)
        return torch.view_as_real(offsets / cmath.rect(self.side, self.angle)) + 0.5

    def bounds(self, width: int, height: int) -> tuple[int, int, int, int]:
        """The whole pixels of a photo that the frame touches: left, top, right and bottom."""
        corners = self.to_photo(torch.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]]))
        limit = torch.tensor([width, height])
        left, top = corners.amin(0).floor().clamp(0).minimum(limit - 1).int().tolist()
        right, bottom = corners.amax(0).ceil().clamp(1).minimum(limit).int().tolist()
        return left, top, right, bottom
