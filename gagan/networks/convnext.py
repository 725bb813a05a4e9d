"""A frozen ConvNeXt (Liu et al., 2022). Unlike a transformer, it sees a texture alike anywhere."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.networks.attention import NORM_EPSILON
from gagan.networks.backbone import ImageNetEntry


class ConvNext(nn.Module):
    def __init__(self, weights: dict[str, Tensor]):
        """`weights` have timm's names."""
        super().__init__()
        self.entry = ImageNetEntry()
        self.channels = [len(weights[f"stages.{stage}.blocks.0.gamma"]) for stage in range(4)]
        self.stem = nn.Sequential(nn.Conv2d(3, self.channels[0], 4, 4), _ChannelNorm(self.channels[0]))
        self.stages = nn.ModuleList()
        for number, (inputs, channels) in enumerate(zip([0, *self.channels], self.channels, strict=False)):
            depth = sum(name.startswith(f"stages.{number}.") and "gamma" in name for name in weights)
            stage = nn.Sequential()
            if inputs:
                halving = nn.Conv2d(inputs, channels, 2, 2)
                stage.add_module("downsample", nn.Sequential(_ChannelNorm(inputs), halving))
            stage.add_module("blocks", nn.Sequential(*(ConvNextBlock(channels) for _ in range(depth))))
            self.stages.append(stage)
        renamed = {name.replace("mlp.", ""): value for name, value in weights.items()}
        self.load_state_dict({name: renamed[name] for name in self.state_dict()})
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Features at 1/4, 1/8, 1/16 and 1/32 of the pictures' size."""
        x = self.stem(self.entry(pictures))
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
