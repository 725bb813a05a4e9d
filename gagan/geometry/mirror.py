"""Mirroring, which also renumbers landmarks: the left eye's indices become the right eye's."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from gagan.geometry.procrustes import align

# Largest RMS gap between a mean shape and its reflection, over its RMS radius.
SYMMETRY_TOLERANCE = 0.08


def mirror(shapes: Tensor, order: Tensor) -> Tensor:
    """The landmarks (..., m, 2) of the pictures flipped left to right."""
    x, y = shapes[..., order, :].unbind(-1)
    return torch.stack([1 - x, y], -1)


def find_mirror_order(mean: Tensor) -> Tensor | None:
    """Each landmark's opposite, or None if the upright shape `mean` (m, 2) is not symmetric."""
    centred = mean - mean.mean(0)
    reflected = centred * centred.new_tensor([-1.0, 1.0])
    order = torch.arange(len(mean))
    for _ in range(3):  # Aligning between matches forgives a mean that leans a little.
        costs = torch.cdist(centred, reflected).square().cpu()
        order = torch.from_numpy(linear_sum_assignment(costs)[1])
        reflected[order] = align(reflected[order], centred)
    gap = (reflected[order] - centred).norm() / centred.norm()
    pairs_up = torch.equal(order[order], torch.arange(len(mean)))
    return order if pairs_up and gap < SYMMETRY_TOLERANCE else None
