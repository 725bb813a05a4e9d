"""The foreshortening of a turned 68-point face, which no straight line in shape space has.

A turn moves each landmark by its depth times the sine of the angle, and that part is linear. It also narrows
the face by the cosine. Without that, the far eye leaves the head and the person looks broader.
"""

import torch
from torch import Tensor, nn

from gagan.geometry.controls import Control
from gagan.geometry.face68 import JAW, TRAITS

NOSE_DEPTH = 1.3  # From the ears forwards to the nose, in eye distances.
JAW_SHARE = 1 / 3  # The outline slides round the cheeks, and so narrows less.


class Turning(nn.Module):
    mean: Tensor  # (m, 2), as are the next three
    motion: Tensor
    gauge: Tensor
    narrowing: Tensor

    def __init__(self, mean: Tensor, turn: Control):
        super().__init__()
        measure = TRAITS["turn"].measure
        self.sine = float(measure(mean + turn.motion) - measure(mean - turn.motion)) / 2 / NOSE_DEPTH
        narrowing = (mean.mean(0) - mean) * mean.new_tensor([1, 0])
        narrowing[JAW] *= JAW_SHARE
        narrowing -= (narrowing * turn.gauge).sum() * turn.motion  # Or a lopsided mean would change the turn.
        parts = {"mean": mean, "motion": turn.motion, "gauge": turn.gauge, "narrowing": narrowing}
        for name, part in parts.items():
            self.register_buffer(name, part, persistent=False)

    def values(self, shapes: Tensor) -> Tensor:
        """Turn's value (...) for shapes (..., m, 2)."""
        return ((shapes - self.mean) * self.gauge).sum((-2, -1))

    def foreshortening(self, shapes: Tensor) -> Tensor:
        """The part (..., m, 2) of shapes that their turn accounts for, beyond the control's line."""
        cosines = torch.exp(-((self.sine * self.values(shapes)) ** 2) / 2)  # Near enough, and never negative.
        return (1 - cosines)[..., None, None] * self.narrowing

    def bend(self, shapes: Tensor, change: Tensor) -> Tensor:
        """What must be added to a linear `change` of shapes, for any turn that it makes."""
        return self.foreshortening(shapes + change) - self.foreshortening(shapes)
