"""Fixed filters that generator and discriminator share."""

import torch
import torch.nn.functional as F
from torch import Tensor


def smooth(pictures: Tensor) -> Tensor:
    """The binomial filter [1, 2, 1] both ways. It removes every pattern with a period of two pixels."""
    x = F.pad(pictures, [1] * 4, "reflect")
    x = torch.add(x[..., :-2] + x[..., 2:], x[..., 1:-1], alpha=2)
    return torch.add(x[..., :-2, :] + x[..., 2:, :], x[..., 1:-1, :], alpha=2) / 16


def detail(pictures: Tensor) -> Tensor:
    return pictures - smooth(pictures)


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
