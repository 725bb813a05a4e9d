"""Discriminators made of small heads that judge patches of pixels and of frozen features."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from gagan.geometry.warp import sample
from gagan.networks.filters import detail, smooth

PLACES = 16  # The side of each head's learned map of the canonical frame.
PIXEL_GAIN, DETAIL_GAIN = 2, 16  # Spectral norm bounds the slope, and fine detail is faint.
BAND_GAIN = 12
VERDICT_GAIN = 6  # A head's last layer would take hundreds of steps to grow as much.


class Critic(nn.Module):
    """The guided method's: light enough for a CPU."""

    def __init__(self, feature_channels: Sequence[int], width: float = 1.0):
        super().__init__()
        self.pixel_head = Head(3, _scaled(width, 24, 48, 96, 96), strides=(2, 2, 2))
        self.feature_heads = nn.ModuleList(
            Head(channels, _scaled(width, hidden, hidden, hidden), strides=(stride, 1), entry=1)
            for channels, hidden, stride in zip(feature_channels, (64, 96, 128), (2, 2, 1), strict=False)
        )

    def forward(self, views: Tensor, features: list[Tensor], window: Tensor) -> list[Tensor]:
        """Each head's patch logits. `window` (1, h, w, 2) is the part of the frame that `features` show."""
        logits = [self.pixel_head(_sharpened(views))]
        return logits + [
            head(level, window) for head, level in zip(self.feature_heads, features, strict=True)
        ]


class Panel(nn.Module):
    """The polishing method's: a head on each view of the pixels, and on each map of frozen features."""

    def __init__(
        self,
        views: int,
        feature_channels: Sequence[int],
        width: float = 1.0,
        vector: int = 0,
        gain: float = 1,
    ):
        """`vector` is the length of any last map, which has one place. Heads on features get `gain`."""
        super().__init__()
        self.gain = gain
        self.pixel_heads = nn.ModuleList(
            Head(3, _scaled(width, 48, 96, 192, 256), strides=(2, 2, 2)) for _ in range(views)
        )
        self.feature_heads = nn.ModuleList(
            Head(
                count,
                _scaled(width, min(count, 256), min(2 * count, 256), 256),
                (2, 2 if count < 256 else 1),
                1,
            )
            for count in feature_channels
        )
        if vector:
            [hidden] = _scaled(width, 256)
            layers = spectral_norm(nn.Linear(vector, hidden)), nn.LeakyReLU(0.2), nn.Linear(hidden, 1)
            self.feature_heads.append(nn.Sequential(nn.Flatten(), *layers))

    def matrices(self) -> list[Tensor]:
        """The kernels that mix many channels into many."""
        kernels = (weight for weight in self.parameters() if weight.ndim == 4)
        return [weight for weight in kernels if min(weight.shape[:2]) >= 16]

    def forward(self, evidence: list[Tensor], real: list[Tensor]) -> list[Tensor]:
        """Patch logits for the views, then for features, which `real`'s statistics scale."""
        pixels = zip(self.pixel_heads, evidence, strict=False)
        logits = [VERDICT_GAIN * head(_drawable(part)) for head, part in pixels]
        maps = slice(len(self.pixel_heads), None)
        for head, features, reference in zip(self.feature_heads, evidence[maps], real[maps], strict=True):
            variance, mean = torch.var_mean(reference.float(), (0, 2, 3), keepdim=True)
            scaled = (features - mean) * (variance + 0.1 * variance.mean()).rsqrt()
            logits.append(self.gain * head(scaled).float())
        return logits


class Head(nn.Module):
    """Knows where each patch lies, since an eye is only real in an eye's place."""

    def __init__(self, inputs: int, channels: list[int], strides: Sequence[int], entry: int = 4):
        super().__init__()
        layers = [nn.Conv2d(inputs, channels[0], entry, max(1, entry // 2), entry // 4)]
        layers += [
            nn.Conv2d(narrow, wide, 3, stride, 1)
            for (narrow, wide), stride in zip(pairwise(channels), strides, strict=True)
        ]
        self.layers = nn.ModuleList(map(spectral_norm, layers))
        self.places = nn.Parameter(torch.zeros(1, channels[-2], PLACES, PLACES))
        self.verdict = nn.Conv2d(channels[-1], 1, 1)

    def forward(self, x: Tensor, window: Tensor | None = None) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        for layer in self.layers:
            x = layer(x)
            if layer is self.layers[-2]:
                places = self.places if window is None else sample(self.places, window[:, 1::4, 1::4])
                x = x + F.interpolate(places, size=x.shape[2:], mode="bilinear")
            x = F.leaky_relu(x, 0.2, inplace=True)
        return self.verdict(x).float()


def _scaled(width: float, *channels: int) -> list[int]:
    return [max(8, round(count * width)) for count in channels]


def _drawable(pictures: Tensor) -> Tensor:
    """Sharpened, but without the finest band. The generator lacks it, and would imitate it by hatching."""
    smoothed = smooth(pictures)
    return PIXEL_GAIN * smoothed + BAND_GAIN * detail(smoothed)


def _sharpened(pictures: Tensor) -> Tensor:
    return PIXEL_GAIN * pictures + DETAIL_GAIN * detail(pictures)
