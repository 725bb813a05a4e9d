"""Fixed filters that generator and discriminator share."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def smooth(pictures: Tensor) -> Tensor:
    """The binomial filter [1, 2, 1] both ways. It removes every pattern with a period of two pixels."""
    smoothed: Tensor = _Binomial.apply(pictures)
    return smoothed


class _Binomial(torch.autograd.Function):
    """Edges are reflected. Left to autograd, each shifted view's gradient would be a new picture of zeros."""

    @staticmethod
    def forward(context: Any, pictures: Tensor) -> Tensor:
        return _filtered(pictures, transposed=False)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _filtered(gradient, transposed=True)


def _filtered(x: Tensor, *, transposed: bool) -> Tensor:
    for axis in (-1, -2):
        result, rest = x / 2, x.shape[axis] - 1
        for edge, inner in ((0, 1), (-1, -2)):
            result.narrow(axis, 1 + edge, rest).add_(x.narrow(axis, -edge, rest), alpha=0.25)
            target, source = (inner, edge) if transposed else (edge, inner)
            result.select(axis, target).add_(x.select(axis, source), alpha=0.25)
        x = result
    return x


def detail(pictures: Tensor) -> Tensor:
    return pictures - smooth(pictures)


def without_grid(pictures: Tensor) -> Tensor:
    """Removes what `smooth` removes altogether, but keeps more of the rest."""
    return pictures - detail(detail(pictures))


def luma(pictures: Tensor) -> Tensor:
    red, green, blue = pictures.split(1, 1)
    return 0.3 * red + 0.59 * green + 0.11 * blue


def with_smooth_gradient(pictures: Tensor) -> Tensor:
    """The same pictures. A frozen network that sees them cannot ask for fine patterns that only it reads."""
    if not pictures.requires_grad:
        return pictures
    smoothed = smooth(pictures)
    return smoothed + (pictures - smoothed).detach()


def with_coarse_colour(pictures: Tensor) -> Tensor:
    """Fine colour is mostly a photo's compression, but a frozen network's gradient is full of it."""
    light = luma(pictures)
    return light + F.interpolate(smooth(F.avg_pool2d(pictures - light, 2)), scale_factor=2, mode="bilinear")
