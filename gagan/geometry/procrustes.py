"""Similarity alignment. As complex numbers, a rotation with a scaling is one product."""

import torch
from torch import Tensor


def _centred(shapes: Tensor) -> Tensor:
    points = torch.complex(shapes[..., 0], shapes[..., 1])
    return points - points.mean(-1, keepdim=True)


def align(shapes: Tensor, target: Tensor) -> Tensor:
    """Move, scale and rotate `shapes` (..., m, 2) to lie closest to `target`, by least squares."""
    source, goal = _centred(shapes), _centred(target)
    factor = (source.conj() * goal).sum(-1, keepdim=True) / source.abs().square().sum(-1, keepdim=True)
    return torch.view_as_real(source * factor) + target.mean(-2, keepdim=True)


def roll(shapes: Tensor, reference: Tensor) -> Tensor:
    """The clockwise angle, in radians, by which `shapes` are rotated from `reference`."""
    return (_centred(reference).conj() * _centred(shapes)).sum(-1).angle()


def generalised_procrustes(shapes: Tensor) -> tuple[Tensor, Tensor]:
    """Align (N, m, 2) shapes to their common mean. Returns the aligned shapes and that mean.

    The mean has the position, size and orientation that the shapes have on average.
    """
    points = _centred(shapes)
    sizes = points.abs().square().sum(-1, keepdim=True).sqrt()
    unit = points / sizes
    # The full Procrustes mean is the leading eigenvector, so nothing has to iterate.
    mean = torch.linalg.eigh(unit.T @ unit.conj()).eigenvectors[:, -1]
    mean = mean * (unit @ mean.conj()).sum().sgn() * sizes.mean()
    mean = torch.view_as_real(mean) + shapes.mean((0, 1))
    return align(shapes, mean), mean
