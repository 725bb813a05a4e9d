"""Directions in shape space that have a name, found from measurements on the landmarks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from gagan.geometry.face68 import Trait
from gagan.geometry.shape_model import ShapeModel

NUDGE = 1e-5
STRAY = 0.004  # Moving a landmark outside a trait's region this far costs one standard deviation.


@dataclass(frozen=True)
class Control:
    """A slider on shapes. Adding `motion` raises its value by one."""

    motion: Tensor  # (m, 2)
    gauge: Tensor  # (m, 2), whose product with a shape's offset from the mean is the value


def component_controls(model: ShapeModel) -> dict[str, Control]:
    """`shape1`, `shape2`...: the normalised parameters themselves."""
    pairs = zip(model.modes, model.deviations, strict=True)
    return {f"shape{k}": Control(mode, mode / deviation**2) for k, (mode, deviation) in enumerate(pairs, 1)}


def confined(model: ShapeModel, covariance: Tensor, region: Collection[int]) -> Tensor:
    """The parameters' covariance (n, n), given that the landmarks outside `region` hardly move."""
    still = [point for point in range(len(model.mean)) if point not in region]
    stray = model.modes[:, still].flatten(1).double() / STRAY
    return (covariance.double().inverse() + stray @ stray.T).inverse().to(covariance)


def trait_controls(model: ShapeModel, covariance: Tensor, traits: Mapping[str, Trait]) -> dict[str, Control]:
    """For each trait, the most likely change that raises it by one deviation and leaves the others.

    `covariance` (n, n) is that of the training shapes' normalised parameters.
    """
    modes = model.modes
    nudges = NUDGE * torch.eye(model.mean.numel(), dtype=torch.float64).unflatten(1, (-1, 2))
    rises = [
        trait.measure(model.mean + nudges) - trait.measure(model.mean - nudges) for trait in traits.values()
    ]
    slopes = (torch.stack(rises) / (2 * NUDGE)).unflatten(1, (-1, 2)).to(modes)
    rows = slopes.flatten(1) @ modes.flatten(1).T
    spreads = ((rows @ covariance) * rows).sum(1).sqrt()
    rows, gauges = rows / spreads[:, None], slopes / spreads[:, None, None]

    controls = {}
    for index, (name, trait) in enumerate(traits.items()):
        freedom = confined(model, covariance, trait.region) @ rows.T
        direction = freedom @ torch.linalg.pinv(rows @ freedom)[:, index]
        controls[name] = Control(torch.tensordot(direction, modes, 1), gauges[index])
    return controls
