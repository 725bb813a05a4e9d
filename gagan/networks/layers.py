"""The layers that the warped generator and its inlay are made of."""

import copy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

DISPLACEMENT_GAIN = 16


class Canvas(nn.Module):
    """Brings features to a new size in the canonical frame, and adds what is known about each place."""

    grain_sources: Tensor

    def __init__(self, inputs: int, channels: int, side: int, code: int, *, shuffle: bool = False):
        super().__init__()
        self.side, self.shuffle = side, shuffle
        self.carry = nn.Conv2d(inputs, channels * (4 if shuffle else 1), 1)
        self.hints = nn.Conv2d(4, channels, 1, bias=False)
        self.texture = nn.Parameter(torch.zeros(1, channels, side, side))
        self.register_buffer("grain_sources", torch.randint(code, (4, side, side)))
        with torch.no_grad():
            self.hints.weight[:, 3] *= 0.2
            if shuffle:  # The four sub-pixels start out equal, or they would leave a grid.
                for tensor in self.carry.parameters():
                    tensor.copy_(tensor[::4].repeat_interleave(4, 0))

    def forward(self, x: Tensor, sketch: Tensor, appearance: Tensor) -> Tensor:
        x = F.pixel_shuffle(self.carry(x), 2) if self.shuffle else resized(self.carry(x), self.side)
        # Noise for hair and pores is read off the code: it needs no seed, and follows the sliders.
        a, b, c, d = F.rms_norm(appearance, appearance.shape[1:], eps=0.01)[:, self.grain_sources].split(1, 1)
        hints = torch.cat([resized(sketch, self.side), (a - b + c - d) / 2], 1)
        return x + self.hints(channels_last(hints)) + self.texture.to(x.dtype)

    @torch.no_grad()
    def remove_checks(self) -> None:
        """Take from a shuffle's weights all that would turn an even area into a chequerboard."""
        for tensor in self.carry.parameters():
            a, b, c, d = (tensor[place::4] for place in range(4))
            checks = (a - b - c + d) / 4
            for sub_pixel, sign in ((a, 1), (b, -1), (c, -1), (d, 1)):
                sub_pixel.sub_(checks, alpha=sign)

    def part(self, window: tuple[slice, slice]) -> Canvas:
        """A copy that covers a square of this one's rows and columns."""
        part = copy.deepcopy(self)
        part.texture = nn.Parameter(self.texture.detach()[..., *window].clone())
        part.grain_sources = self.grain_sources[..., *window].clone()
        part.side = part.texture.shape[-1]
        return part


class StyledBlock(nn.Module):
    """A residual pair of convolutions whose input channels are scaled by the style."""

    def __init__(self, channels: int, style: int):
        super().__init__()
        self.gains = nn.Linear(style, 2 * channels)
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        first, second = (1 + self.gains(style).tanh())[..., None, None].chunk(2, 1)
        hidden = F.leaky_relu(self.first(x * first), 0.2, inplace=True)
        return x + self.second(hidden * second)


class Finisher(nn.Module):
    """Turns features into fine detail of twice their size."""

    def __init__(self, coarse: int, fine: int, style: int):
        super().__init__()
        self.enter_coarse = nn.Conv2d(fine + 2, coarse, 2, 2)
        self.finish_coarse = StyledBlock(coarse, style)
        self.leave_coarse = nn.Conv2d(coarse, fine, 1)
        self.finish_fine = StyledBlock(fine, style)
        self.to_pixels = nn.Conv2d(fine, 3 * 4, 3, padding=1)
        nn.init.zeros_(self.to_pixels.weight)

    def forward(self, x: Tensor, displacement: Tensor, style: Tensor) -> Tensor:
        """`displacement` (B, 2, h, w) leads from each place in the picture to its canonical one."""
        displacement = channels_last(DISPLACEMENT_GAIN * displacement).to(x.dtype)
        coarse = self.enter_coarse(torch.cat([x, displacement], 1))
        x = x + resized(self.leave_coarse(self.finish_coarse(coarse, style)), x.shape[-1])
        return F.pixel_shuffle(self.to_pixels(F.leaky_relu(self.finish_fine(x, style), 0.2)), 2).float()


def channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def resized(x: Tensor, side: int) -> Tensor:
    if side == x.shape[-1]:
        return x
    if 2 * side >= x.shape[-1]:  # For a half, this is the mean of four, and faster than pooling.
        return F.interpolate(x, size=side, mode="bilinear")
    return F.avg_pool2d(x, x.shape[-1] // side)
