"""A frozen ImageNet ResNet-18, whose features guide training."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.networks.pretrained import pretrained_weights

REPOSITORY = "timm/resnet18.a1_in1k"
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ImageNetEntry(nn.Module):
    """Pictures from -1 to 1, as ImageNet's convolutional networks take them."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 2 * torch.tensor(IMAGENET_MEAN).view(3, 1, 1) - 1, persistent=False)
        self.register_buffer(
            "deviation", 2 * torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1), persistent=False
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return ((pictures - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)


class Backbone(nn.Module):
    """The first three stages, with BatchNorm folded into the convolutions."""

    channels = (64, 128, 256)

    def __init__(self, weights: dict[str, Tensor]):
        super().__init__()
        self.entry = ImageNetEntry()
        self.stem = _folded(weights, "conv1", "bn1", stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(_Block(weights, f"layer{stage}.0"), _Block(weights, f"layer{stage}.1"))
            for stage in (1, 2, 3)
        )
        self.requires_grad_(False)

    @classmethod
    def pretrained(cls) -> Backbone:
        return cls(pretrained_weights(REPOSITORY))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Features at 1/4, 1/8 and 1/16 of the pictures' size, with RMS 1 at each position."""
        x = self.entry(pictures)
        x = F.max_pool2d(self.stem(x), 3, 2, 1).relu_()
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x * (x.square().mean(1, keepdim=True) + 1e-3).rsqrt())
        return features


class _Block(nn.Module):
    def __init__(self, weights: dict[str, Tensor], name: str):
        super().__init__()
        shrinks = f"{name}.downsample.0.weight" in weights
        self.first = _folded(weights, f"{name}.conv1", f"{name}.bn1", stride=2 if shrinks else 1)
        self.second = _folded(weights, f"{name}.conv2", f"{name}.bn2", stride=1)
        self.shortcut = (
            _folded(weights, f"{name}.downsample.0", f"{name}.downsample.1", stride=2)
            if shrinks
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()


def _folded(weights: dict[str, Tensor], convolution: str, norm: str, stride: int) -> nn.Conv2d:
    kernel = weights[f"{convolution}.weight"]
    outputs, inputs, side, _ = kernel.shape
    layer = nn.Conv2d(inputs, outputs, side, stride, side // 2)
    mean, variance, scale, shift = (
        weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(kernel, None, mean, variance, 1e-5, scale, shift)
    return layer
