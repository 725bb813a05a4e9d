"""The foreshortening of a turned 68-point face, which no straight line in shape space has.

A turn moves each landmark by its depth times the sine of the angle, and that part is linear. It also narrows
the face by the cosine. Without that, the far eye leaves the head and the person looks broader.
"""

import torch
from torch import Tensor

from gagan.geometry.controls import Control
from gagan.geometry.face68 import JAW, TRAITS
from gagan.geometry.shape_model import ShapeModel

NOSE_DEPTH = 1.3  # From the ears forwards to the nose, in eye distances.
JAW_SHARE = 1 / 3  # The outline slides round the cheeks, and so narrows less.


class Turning:
    def __init__(self, mean: Tensor, turn: Control):
        measure, self.mean, self.gauge = TRAITS["turn"].measure, mean, turn.gauge
        self.motion = turn.motion
        self.sine = float(measure(mean + turn.motion) - measure(mean - turn.motion)) / 2 / NOSE_DEPTH
        narrowing = (mean.mean(0) - mean) * mean.new_tensor([1, 0])
        narrowing[JAW] *= JAW_SHARE
        # A lopsided mean would make the narrowing change the turn itself.
        self.narrowing = narrowing - (narrowing * turn.gauge).sum() * turn.motion

    def foreshortening(self, shape: Tensor) -> Tensor:
        """The part (68, 2) of a shape that its turn accounts for, beyond the control's line."""
        return _versine(self.sine * ((shape - self.mean) * self.gauge).sum()) * self.narrowing

    def bend(self, shape: Tensor, change: Tensor) -> Tensor:
        """What must be added to a linear `change` of a shape, for any turn that it makes."""
        return self.foreshortening(shape + change) - self.foreshortening(shape)

    def on_deformations(self, model: ShapeModel) -> Tensor:
        """(3, deformations): the gauge of the angle's sine, and what the sine and the narrowing move."""
        moves = model.encode(self.mean + torch.stack([self.motion / self.sine, self.narrowing]))
        gauge = self.sine * (model.modes * self.gauge).sum((1, 2))
        return torch.cat([gauge[None], moves - model.encode(self.mean)])[:, : model.deformations]


def unturned(deformations: Tensor, turn: Tensor) -> Tensor:
    """Parameters (B, deformations) as if seen from the front. `turn` is `on_deformations`, or zeros."""
    gauge, motion, narrowing = turn
    sines = (deformations * gauge).sum(1, keepdim=True)
    return deformations - sines * motion - _versine(sines) * narrowing


def _versine(sine: Tensor) -> Tensor:
    """One less the cosine, near enough, and defined for any turn."""
    return 1 - torch.exp(-(sine**2) / 2)
