"""Fixed filters that generator and discriminator share."""

import torch.nn.functional as F
from torch import Tensor


def smooth(pictures: Tensor) -> Tensor:
    """The binomial filter [1, 2, 1] both ways. It removes every pattern with a period of two pixels."""
    return F.avg_pool2d(F.avg_pool2d(F.pad(pictures, [1] * 4, "reflect").contiguous(), 2, 1), 2, 1)
