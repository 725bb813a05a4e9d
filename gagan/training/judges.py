"""The frozen networks through which polishing looks at pictures, and what it takes from each."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gagan.networks.backbone import Backbone
from gagan.networks.clip import Clip, clip_weights
from gagan.networks.filters import with_coarse_colour, with_smooth_gradient
from gagan.networks.pretrained import pretrained_weights
from gagan.networks.vit import VisionTransformer, as_map
from gagan.training.augment import Augmentation
from gagan.training.moments import FrechetLoss, MomentLoss
from gagan.training.settings import Settings

DINO, SUPERVISED = "timm/vit_small_patch16_224.dino", "timm/vit_small_patch16_224.augreg_in21k_ft_in1k"
CLOSE_UP_SIDE = 160
PICTURE_HORIZON, PATCH_HORIZON = 100, 25  # In steps. A batch has few pictures, and many patches.


class Lineup(NamedTuple):
    transformer: str
    taps: int
    moment_gains: tuple[int, ...] = (2, 1)  # Of whole pictures, patches and any close-ups.
    wide: bool = False  # Whether there are also heads on the unwarped picture and on the ResNet.
    close: bool = False  # Whether CLIP sees close-ups, and fine colour is left out.
    hasty: bool = False  # Whether the first tap, and the gradient through attention, are left out.


PANELS = {
    "both": Lineup(DINO, 4, (2, 2, 2), close=True),
    "clip": Lineup(DINO, 4, (2, 3, 2), close=True, hasty=True),
    "dino": Lineup(DINO, 4),
    "imagenet": Lineup(SUPERVISED, 3, wide=True),
}


class Evidence(NamedTuple):
    maps: list[Tensor]  # (B, C, h, w) for each head
    vectors: list[Tensor]  # (sets, vectors, d) for each moment loss


class Judges(nn.Module):
    def __init__(self, settings: Settings, backbone: Backbone, extent: float):
        """`extent` is the landmarks' share of the frame, and so a close-up's."""
        super().__init__()
        lineup, self.close_up_width = PANELS[settings.panel], extent
        self.backbone = backbone if lineup.wide else None
        weights = pretrained_weights(lineup.transformer)
        self.transformer = VisionTransformer(
            weights, settings.feature_size, lineup.taps, exact=not lineup.hasty
        )
        self.clip = Clip(clip_weights(), CLOSE_UP_SIDE) if lineup.close else None
        self.coarse_colour = settings.coarse_colour or lineup.close
        self.first_tap = int(lineup.hasty)
        self.channels = list(Backbone.channels) if lineup.wide else []
        self.channels += [self.transformer.width] * (lineup.taps - self.first_tap)
        self.channels += [self.clip.width] * 2 if self.clip else []
        self.vector = self.clip.width if self.clip else 0  # The length of any last map, which has one place.

    @staticmethod
    def download(settings: Settings) -> None:
        pretrained_weights(PANELS[settings.panel].transformer)
        if PANELS[settings.panel].close:
            clip_weights()

    def round_weights(self) -> None:
        """To bfloat16. Autocast would otherwise do so at every call."""
        for network in filter(None, (self.transformer, self.clip)):
            network.blocks.bfloat16()

    def moment_losses(self) -> list[MomentLoss]:
        width = self.transformer.width
        losses = [FrechetLoss(2, width, PICTURE_HORIZON), MomentLoss(2, width, PATCH_HORIZON)]
        return losses + ([FrechetLoss(1, self.clip.embed.out_features, PICTURE_HORIZON)] if self.clip else [])

    def views(self, pictures: Tensor, shapes: Tensor, change: Augmentation) -> list[Tensor]:
        """What the networks are shown."""
        pictures = with_smooth_gradient(with_coarse_colour(pictures) if self.coarse_colour else pictures)
        whole = change.moved(pictures, self.transformer.side)
        if not self.clip:
            return [whole]
        return [whole, change.close_up(pictures, shapes.mean(1), self.close_up_width, self.clip.side)]

    def forward(self, views: list[Tensor]) -> Evidence:
        tokens = self.transformer(views[0])
        maps = self.backbone(views[0]) if self.backbone else []
        maps += [as_map(tap[:, 1:]) for tap in tokens[self.first_tap :]]
        vectors = [
            torch.stack([tokens[-1][:, 0], tokens[-2][:, 1:].mean(1)]),
            torch.stack([tokens[1], tokens[-1]])[:, :, 1:].flatten(1, 2),
        ]
        if self.clip:
            _, *middle, last = self.clip(views[1])
            maps += [*(as_map(tap[:, 1:]) for tap in middle), as_map(last[:, :1])]
            vectors.append(self.clip.embed(last[None, :, 0]))
        return Evidence(maps, [each.float() for each in vectors])
