"""A frozen ConvNeXt (Liu et al., 2022). Unlike a transformer, it sees a texture alike anywhere."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.networks.attention import NORM_EPSILON
from gagan.networks.backbone import IMAGENET_DEVIATION, IMAGENET_MEAN


class ConvNext(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, weights: dict[str, Tensor]):
        """`weights` have timm's names."""
        super().__init__()
        self.register_buffer("mean", 2 * torch.tensor(IMAGENET_MEAN).view(3, 1, 1) - 1)
        self.register_buffer("deviation", 2 * torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1))
        self.channels = [len(weights[f"stages.{stage}.blocks.0.gamma"]) for stage in range(4)]
        self.stem = nn.Sequential(nn.Conv2d(3, self.channels[0], 4, 4), _ChannelNorm(self.channels[0]))
        self.stages = nn.ModuleList()
        for number, (inputs, channels) in enumerate(zip([0, *self.channels], self.channels, strict=False)):
            depth = sum(name.startswith(f"stages.{number}.") and "gamma" in name for name in weights)
            stage, halving = nn.Sequential(), inputs and nn.Conv2d(inputs, channels, 2, 2)
            if halving:
                stage.add_module("downsample", nn.Sequential(_ChannelNorm(inputs), halving))
            stage.add_module("blocks", nn.Sequential(*(ConvNextBlock(channels) for _ in range(depth))))
            self.stages.append(stage)
        renamed = {name.replace("mlp.", ""): value for name, value in weights.items()}
        self.load_state_dict(dict(self.named_buffers()) | {n: renamed[n] for n, _ in self.named_parameters()})
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Features at 1/4, 1/8, 1/16 and 1/32 of the pictures' size."""
        x = self.stem(((pictures - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last))
        return [x := stage(x) for stage in self.stages]


class ConvNextBlock(nn.Module):
    def __init__(self, channels: int):
        super().__init__()
        self.conv_dw = nn.Conv2d(channels, channels, 7, padding=3, groups=channels)
        self.norm, self.gamma = nn.LayerNorm(channels, NORM_EPSILON), nn.Parameter(torch.ones(channels))
        self.fc1, self.fc2 = nn.Linear(channels, 4 * channels), nn.Linear(4 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        change = self.fc2(F.gelu(self.fc1(self.norm(self.conv_dw(x).movedim(1, -1)))))
        return x.addcmul(change.movedim(-1, 1), self.gamma[:, None, None])


class _ChannelNorm(nn.LayerNorm):
    def __init__(self, channels: int):
        super().__init__(channels, NORM_EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.movedim(1, -1)).movedim(-1, 1)
