"""Dragging a landmark."""

from collections.abc import Collection

import torch
from torch import Tensor

from gagan.errors import InputError
from gagan.geometry import face68
from gagan.geometry.controls import confined
from gagan.geometry.procrustes import roll
from gagan.model import Face, Model

# Each landmark may also move alone by about this much, so that any set of pins can be met exactly.
SLACK = 3e-4


def drag(
    model: Model,
    face: Face,
    point: int,
    target: tuple[float, float],
    *,
    pins: Collection[int] = (),
    relative: bool = False,
    symmetric: bool = False,
    free: bool = False,
) -> Face:
    """Put landmark `point` on `target`, in frame units, by the most likely change of shape.

    A `relative` target counts from the landmark. `pins` stay where they are.
    With `symmetric`, the opposite landmark mirrors the move, and one on
    the midline slides along it. With `free`, nothing else follows.
    """
    shape = model.drawn_shape(face)
    if not all(0 <= index < len(shape) for index in (point, *pins)):
        raise InputError(f"This model's landmarks are numbered from 0 to {len(shape) - 1}.")
    step = torch.tensor(target, dtype=shape.dtype) - (0 if relative else shape[point])
    moves = {pin: torch.zeros(2) for pin in pins} | {point: step}
    if symmetric and model.mirror_order is not None:
        angle = roll(shape, model.shapes.mean)
        across = torch.stack([angle.cos(), angle.sin()])
        sideways, opposite = (step @ across) * across, int(model.mirror_order[point])
        if opposite == point:
            moves[point] = step - sideways
        else:
            moves.setdefault(opposite, step - 2 * sideways)

    held, wanted = list(moves), torch.stack(list(moves.values()))
    change = torch.zeros_like(shape) if free else _most_likely_change(model, shape, point, held, wanted)
    change[held] = wanted
    return Face(shape + change, face.appearance)


def _most_likely_change(model: Model, shape: Tensor, point: int, held: list[int], wanted: Tensor) -> Tensor:
    """The mean of the shapes' Gaussian, given that landmarks `held` move by `wanted`."""
    covariance = model.shape_covariance
    if model.traits:  # Left to itself, the likeliest way to move a lip is to turn the whole head.
        covariance = confined(model.shapes, covariance, face68.region_of(point))
    modes = model.shapes.modes.double()
    seen = modes[:, held].flatten(1)
    gain = covariance.double() @ seen
    system = seen.T @ gain + SLACK**2 * torch.eye(wanted.numel())

    def linear(moves: Tensor) -> Tensor:
        return torch.tensordot(gain @ torch.linalg.solve(system, moves.flatten().double()), modes, 1).float()

    change = linear(wanted)
    if not model.turning:
        return change
    bend = model.turning.bend(shape, change)
    return linear(wanted - bend[held]) + bend
