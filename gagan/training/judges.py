"""The frozen networks through which polishing looks at pictures, and what it takes from each."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.networks.backbone import Backbone
from gagan.networks.clip import Clip
from gagan.networks.convnext import ConvNext
from gagan.networks.pretrained import pretrained_weights
from gagan.networks.vit import VisionTransformer, as_map
from gagan.training.moments import FrechetLoss, MomentLoss

PATCH_HORIZON = 25  # In steps. A batch has many patches, so this is shorter than that of whole pictures.


@dataclass(frozen=True)
class Seat:
    """A judge's place on a panel."""

    kind: type[Judge]
    repository: str
    heads: tuple[int, ...]  # The network's maps that the discriminator reads.
    moment_gains: tuple[float, ...] = ()  # Of whole pictures, then of patches.
    close: bool = False  # Whether it is shown the object alone.
    side: int | None = None  # Of what it is shown, unless the settings decide.
    exact: bool = True  # Whether the gradient also passes through attention weights.

    def weights(self) -> dict[str, Tensor]:
        return pretrained_weights(self.repository, self.kind.file)


class Evidence(NamedTuple):
    maps: list[Tensor]  # (B, C, h, w) for each head
    vectors: list[Tensor]  # (sets, vectors, d) for each moment loss


class Judge(nn.Module):
    file = "model.safetensors"
    network: nn.Module
    channels: list[int]  # Of the maps that the seat's heads read.
    vector = 0  # The length of any further map, which has one place.

    def __init__(self, seat: Seat, side: int):
        super().__init__()
        self.seat, self.side = seat, seat.side or side

    def moment_losses(self, horizon: int) -> list[MomentLoss]:
        return []

    def forward(self, views: Tensor) -> Evidence:
        maps, vectors = self.read(self.network(views.to(next(self.parameters()).dtype)))
        return Evidence(maps, [each.float() for each in vectors])

    def read(self, levels: list[Tensor]) -> Evidence:
        raise NotImplementedError


class ResNetJudge(Judge):
    def __init__(self, seat: Seat, side: int):
        super().__init__(seat, side)
        self.network, self.channels = Backbone(seat.weights()), [Backbone.channels[k] for k in seat.heads]

    def read(self, levels: list[Tensor]) -> Evidence:
        return Evidence([levels[k] for k in self.seat.heads], [])


class ConvNextJudge(Judge):
    network: ConvNext

    def __init__(self, seat: Seat, side: int):
        super().__init__(seat, side)
        self.network = ConvNext(seat.weights())
        self.channels = [self.network.channels[k] for k in seat.heads]

    def moment_losses(self, horizon: int) -> list[MomentLoss]:
        *_, patch, whole = self.network.channels
        return [FrechetLoss(1, whole, horizon), MomentLoss(1, patch, PATCH_HORIZON)]

    def read(self, levels: list[Tensor]) -> Evidence:
        maps = {k: _normalised(levels[k]) for k in {*self.seat.heads, 2}}
        whole, patches = _normalised(levels[3].mean((2, 3))), maps[2].movedim(1, -1).flatten(0, 2)
        return Evidence([maps[k] for k in self.seat.heads], [whole[None], patches[None]])


class TransformerJudge(Judge):
    network: VisionTransformer

    def __init__(self, seat: Seat, side: int):
        super().__init__(seat, side)
        self.network = VisionTransformer(seat.weights(), self.side, 1 + max(seat.heads), exact=seat.exact)
        self.channels = [self.network.width] * len(seat.heads)

    def moment_losses(self, horizon: int) -> list[MomentLoss]:
        width = self.network.width
        return [FrechetLoss(2, width, horizon), MomentLoss(2, width, PATCH_HORIZON)]

    def read(self, levels: list[Tensor]) -> Evidence:
        patches = torch.stack([levels[1], levels[-1]])[:, :, 1:].flatten(1, 2)
        return Evidence([as_map(levels[k][:, 1:]) for k in self.seat.heads], [_wholes(levels), patches])


class WholePictureJudge(Judge):
    """A transformer that serves the moment loss alone, and has no heads."""

    network: VisionTransformer

    def __init__(self, seat: Seat, side: int):
        super().__init__(seat, side)
        self.network, self.channels = VisionTransformer(seat.weights(), self.side, 4), []

    def moment_losses(self, horizon: int) -> list[MomentLoss]:
        return [FrechetLoss(2, self.network.width, horizon)]

    def read(self, levels: list[Tensor]) -> Evidence:
        return Evidence([], [_wholes(levels)])


class ClipJudge(Judge):
    file = "open_clip_model.safetensors"
    network: Clip

    def __init__(self, seat: Seat, side: int):
        super().__init__(seat, side)
        self.network = Clip(seat.weights(), self.side, exact=seat.exact)
        self.channels, self.vector = [self.network.width] * len(seat.heads), self.network.width

    def moment_losses(self, horizon: int) -> list[MomentLoss]:
        return [FrechetLoss(1, self.network.embed.out_features, horizon)]

    def read(self, levels: list[Tensor]) -> Evidence:
        maps = [*(as_map(levels[k][:, 1:]) for k in self.seat.heads), as_map(levels[-1][:, :1])]
        return Evidence(maps, [self.network.embed(levels[-1][None, :, 0])])


def _wholes(levels: list[Tensor]) -> Tensor:
    """A transformer's last class token, and the mean of its patches one level earlier."""
    return torch.stack([levels[-1][:, 0], levels[-2][:, 1:].mean(1)])


def _normalised(features: Tensor) -> Tensor:
    return F.layer_norm(features.movedim(1, -1), features.shape[1:2]).movedim(-1, 1)
