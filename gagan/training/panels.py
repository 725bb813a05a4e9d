"""Which judges polishing has, and what they are shown."""

from dataclasses import replace
from typing import NamedTuple

from torch import Tensor, nn

from gagan.networks.backbone import REPOSITORY as RESNET
from gagan.networks.filters import with_coarse_colour, with_smooth_gradient
from gagan.training.augment import Augmentation
from gagan.training.judges import (
    ClipJudge,
    ConvNextJudge,
    Evidence,
    ResNetJudge,
    Seat,
    TransformerJudge,
    WholePictureJudge,
)
from gagan.training.moments import MomentLoss
from gagan.training.settings import Settings


class Lineup(NamedTuple):
    seats: tuple[Seat, ...]  # Any CLIP comes last, as the discriminator's head on a vector does.
    wide: bool = False  # Whether there is also a head on the unwarped picture.
    moment_interval: int = 1  # Steps from one factorisation of the covariances to the next.
    pixel_votes: int = 1  # How many heads a slow one on the canonical view counts as, for the generator.


DINO = Seat(TransformerJudge, "timm/vit_small_patch16_224.dino", (0, 1, 2, 3), (2, 1))
LARGE_DINO = Seat(WholePictureJudge, "timm/vit_base_patch16_224.dino", (), (2,))
CLIP = Seat(
    ClipJudge, "timm/vit_base_patch32_clip_224.openai", (1, 2), (2,), close=True, side=160, exact=False
)
CONVNEXT = Seat(ConvNextJudge, "timm/convnext_tiny.fb_in22k", (1, 2), (2, 1))
SUPERVISED = Seat(TransformerJudge, "timm/vit_small_patch16_224.augreg_in21k_ft_in1k", (0, 1, 2), (2, 1))
PANELS = {
    "both": Lineup((replace(DINO, moment_gains=(2, 2)), CLIP)),
    "clip": Lineup((replace(DINO, heads=(1, 2, 3), moment_gains=(2, 3), exact=False), CLIP)),
    "convnext": Lineup((DINO, CONVNEXT), moment_interval=8, pixel_votes=2),
    "dino": Lineup((DINO,)),
    "imagenet": Lineup((Seat(ResNetJudge, RESNET, (0, 1, 2)), SUPERVISED), wide=True),
    "large": Lineup((DINO, CONVNEXT, LARGE_DINO), moment_interval=4, pixel_votes=2),
}


class Judges(nn.Module):
    def __init__(self, settings: Settings, extent: float):
        """`extent` is the landmarks' share of the frame, and so a close-up's."""
        super().__init__()
        seats, self.close_up_width = PANELS[settings.panel].seats, extent
        self.members = [seat.kind(seat, settings.feature_size) for seat in seats]
        self.networks = nn.ModuleList(self.members)
        self.coarse_colour = settings.coarse_colour or any(seat.close for seat in seats)
        self.channels = [count for judge in self.members for count in judge.channels]
        self.vector = self.members[-1].vector
        self.moment_gains = [gain for seat in seats for gain in seat.moment_gains]

    def moment_losses(self, horizon: int) -> list[MomentLoss]:
        return [loss for judge in self.members for loss in judge.moment_losses(horizon)]

    def forward(self, pictures: Tensor, shapes: Tensor, change: Augmentation) -> Evidence:
        pictures = with_smooth_gradient(with_coarse_colour(pictures) if self.coarse_colour else pictures)
        evidence = Evidence([], [])
        for judge in self.members:
            if judge.seat.close:
                maps, vectors = judge(
                    change.close_up(pictures, shapes.mean(1), self.close_up_width, judge.side)
                )
            else:
                maps, vectors = judge(change.moved(pictures, judge.side))
            evidence = Evidence(evidence.maps + maps, evidence.vectors + vectors)
        return evidence
