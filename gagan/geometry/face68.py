"""All that is particular to the 68-point face markup (Multi-PIE, 300-W). Indices count from 0."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

JAW, BROWS, EYES, MOUTH = range(17), range(17, 27), range(36, 48), range(48, 68)
MIRROR_ORDER = (
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
)  # fmt: skip
UPPER_EDGES, LOWER_EDGES = [37, 38, 43, 44, 61, 62, 63], [41, 40, 47, 46, 67, 66, 65]
OUTER_LIPS_ABOVE, OUTER_LIPS_BELOW = [50, 51, 52], [58, 57, 56]
OPENINGS = (list(range(36, 42)), list(range(42, 48)), list(range(60, 68)))  # Eyes and inner lips.
LEFT_EYE, RIGHT_EYE = [36, 39], [42, 45]  # Their corners, as seen in the picture.
# Lips lie ahead of their corners and brows ahead of the eyes, so a raised head shows both higher.
LIP_DEPTH, BROW_DEPTH = 0.28, 0.16  # By these shares of its nod, in 300-W's frontal faces.


def _centre(shapes: Tensor, indices: list[int]) -> Tensor:
    return shapes[..., indices, :].mean(-2)


def _eye_line(shapes: Tensor) -> Tensor:
    return _centre(shapes, RIGHT_EYE) - _centre(shapes, LEFT_EYE)


def _downwards(shapes: Tensor) -> Tensor:
    x, y = torch.nn.functional.normalize(_eye_line(shapes), dim=-1).unbind(-1)
    return torch.stack([-y, x], -1)


def _offset(shapes: Tensor, start: list[int], end: list[int]) -> Tensor:
    """From one group of landmarks to another, along the eye line and below it, in eye distances."""
    step, line = _centre(shapes, end) - _centre(shapes, start), _eye_line(shapes)
    length = line.norm(dim=-1)
    return torch.stack([(step * line).sum(-1) / length, (step * _downwards(shapes)).sum(-1)]) / length


def _nod(shapes: Tensor) -> Tensor:
    return _offset(shapes, [27, 28, 29, 30, 36, 45], [0, 1, 2, 14, 15, 16])[1]


def _smile(shapes: Tensor) -> Tensor:
    width, lift = _offset(shapes, [48], [54])[0], _offset(shapes, [48, 54], [51, 62])[1]
    return width + 3 * (lift + LIP_DEPTH * _nod(shapes))  # By width alone, a frown is a pout.


def _brows(shapes: Tensor) -> Tensor:
    return _offset(shapes, [18, 19, 20, 23, 24, 25], LEFT_EYE + RIGHT_EYE)[1] - BROW_DEPTH * _nod(shapes)


@dataclass(frozen=True)
class Trait:
    measure: Callable[[Tensor], Tensor]  # Shapes (..., 68, 2) to values (...).
    region: tuple[int, ...] = tuple(range(68))  # The landmarks that are free to move with it.


TRAITS = {
    "turn": Trait(lambda s: _offset(s, [0, 1, 2, 14, 15, 16], [28, 29, 30, 33])[0]),
    "nod": Trait(_nod),
    "tilt": Trait(lambda s: _eye_line(s)[..., 1].atan2(_eye_line(s)[..., 0])),
    "smile": Trait(_smile, (*MOUTH, *range(31, 36), *range(3, 14))),
    "mouth": Trait(lambda s: _offset(s, UPPER_EDGES[4:], LOWER_EDGES[4:])[1], (*MOUTH, *range(3, 14))),
    "eyes": Trait(lambda s: _offset(s, UPPER_EDGES[:4], LOWER_EDGES[:4])[1], tuple(EYES)),
    "brows": Trait(_brows, tuple(BROWS)),
}


def region_of(point: int) -> tuple[int, ...]:
    """The landmarks that follow when one is dragged. The nose and the jaw steer the whole head."""
    for part, trait in ((MOUTH, "smile"), (EYES, "eyes"), (BROWS, "brows")):
        if point in part:
            return TRAITS[trait].region
    return TRAITS["turn"].region


def matches(mirror_order: Tensor | None) -> bool:
    """Whether a markup is this one. Its symmetry tells more than its number of points does."""
    return mirror_order is not None and tuple(mirror_order.tolist()) == MIRROR_ORDER


def uncross(shape: Tensor) -> Tensor:
    """A shape (68, 2) whose lips and eyelids meet where they had passed through each other."""
    down = _downwards(shape)
    overlap = ((shape[UPPER_EDGES] - shape[LOWER_EDGES]) @ down).clamp(0)[:, None] * down
    shape = shape.clone()
    lid, lip = overlap[:4], overlap[4:]
    shape[UPPER_EDGES + OUTER_LIPS_ABOVE] -= torch.cat([0.75 * lid, 0.25 * lip, 0.25 * lip])
    shape[LOWER_EDGES + OUTER_LIPS_BELOW] += torch.cat([0.25 * lid, 0.75 * lip, 0.75 * lip])
    return shape
