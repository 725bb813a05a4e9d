"""The landmark network: a heat map for each point, read by its centre of mass."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.framing import Framing
from gagan.geometry.warp import pixel_centres

INPUT_SIZE = 96
FRAMING = Framing(extent=0.66, centre_y=0.5)


def _layer(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class LandmarkNetwork(nn.Module):
    mean: Tensor  # (m, 2), the upright mean shape in the network's frame

    def __init__(self, mean: Tensor):
        super().__init__()
        self.register_buffer("mean", mean)
        self.down = nn.ModuleList(
            [
                nn.Sequential(_layer(3, 16, 2, 4), _layer(16, 32, 2), _layer(32, 32)),
                nn.Sequential(_layer(32, 64, 2), _layer(64, 64)),
                nn.Sequential(_layer(64, 96, 2), _layer(96, 96)),
                nn.Sequential(_layer(96, 128, 2), _layer(128, 128)),
            ]
        )
        widths = [(128, 96), (96, 64), (64, 32)]
        self.narrow = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for wide, narrow in widths)
        self.up = nn.ModuleList([_layer(96, 96), _layer(64, 64), _layer(32, 48)])
        self.heat = nn.Conv2d(48, len(mean), 1)

    def forward(self, pictures: Tensor) -> Tensor:
        """Pictures (B, 3, 96, 96) to shapes (B, m, 2)."""
        x = F.layer_norm(pictures, pictures.shape[1:], eps=1e-3).contiguous(memory_format=torch.channels_last)
        levels = []
        for stage in self.down:
            x = stage(x)
            levels.append(x)
        for narrow, up, level in zip(self.narrow, self.up, levels[-2::-1], strict=True):
            x = up(level + F.interpolate(narrow(x), scale_factor=2, mode="bilinear"))
        places = pixel_centres(x.shape[-1]).flatten(0, 1).to(self.mean)
        # Each map leans towards its point's usual place, so the network need not learn which is which.
        leaning = -20 * (places - self.mean[:, None]).square().sum(-1)
        return (self.heat(x).flatten(2) + leaning).softmax(-1) @ places
