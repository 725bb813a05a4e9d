"""Polishing a guided model: a GAN on new codes, judged through frozen networks.

Reconstruction learns quickly, but only ever sees the training photos' own codes, and in a long run learns
them by heart. Here every code is new, and a code loss keeps the meaning of the appearance sliders.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.critic import Panel
from gagan.networks.filters import detail, with_smooth_gradient
from gagan.networks.pretrained import pretrained_weights
from gagan.networks.vit import WIDTH, VisionTransformer
from gagan.training.augment import Augmentation, with_repeated_edges
from gagan.training.examples import Batch, Examples
from gagan.training.guided import generator_optimisers
from gagan.training.guided_setup import Encoder
from gagan.training.lap import Variants, lap_loss, perturb
from gagan.training.method import Method, Terms, descend
from gagan.training.moments import FrechetLoss, MomentLoss
from gagan.training.settings import Settings

ADAM_GAIN = 0.4
CHECKED_SHARE = 4  # One picture in so many is also drawn in another shape, and one has its code read.
MASKING_NOISE = 0.025  # Drowns the noise of cameras, which the generator would imitate by hatching.
PICTURE_HORIZON, PATCH_HORIZON = 100, 25  # In steps. A batch has few pictures, and many patches.
PICTURE_GAIN = 2  # Within the moment loss, where patches count once.


class Judges(NamedTuple):
    transformer: str
    taps: int
    wide: bool  # Whether there are also heads on the unwarped picture and on the ResNet.


PANELS = {
    "dino": Judges("timm/vit_small_patch16_224.dino", 4, wide=False),
    "imagenet": Judges("timm/vit_small_patch16_224.augreg_in21k_ft_in1k", 3, wide=True),
}


class PolishMethod(Method):
    generator = "warped"

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        self.judges = judges = PANELS[settings.panel]
        self.backbone, self.transformer, channels = None, None, list[int]()
        if settings.pretrained:
            self.backbone = Backbone.pretrained()
            weights = pretrained_weights(judges.transformer)
            self.transformer = VisionTransformer(weights, settings.feature_size, judges.taps)
            channels = [*(Backbone.channels if judges.wide else ()), *[WIDTH] * judges.taps]
        self.encoder = Encoder(model, self.backbone)
        self.discriminator = Panel(1 + judges.wide, channels, settings.width)
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.moments = nn.ModuleList()
        if self.transformer and settings.moment_weight:
            self.moments += [FrechetLoss(2, WIDTH, PICTURE_HORIZON), MomentLoss(2, WIDTH, PATCH_HORIZON)]
        self.moments.to(self.device)
        self.optimisers = [
            *generator_optimisers(model, settings.generator_rate, ADAM_GAIN),
            torch.optim.Adam(
                self.discriminator.parameters(), settings.discriminator_rate, (0.0, 0.99), fused=True
            ),
        ]

    @classmethod
    def download(cls, settings: Settings) -> None:
        if settings.pretrained:
            Backbone.pretrained()
            pretrained_weights(PANELS[settings.panel].transformer)

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, start: Model | None = None) -> "PolishMethod":
        assert start, "A plan to polish always has a model."
        return cls(start, examples, settings)

    def terms(self, number: int) -> Terms:
        return Terms({"generator"} if number >= self.settings.warm_up_steps else ())

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        settings, count = self.settings, len(batch.shapes)
        # Shapes are real and codes are drawn apart from them, so that any person can take any shape.
        noise = torch.randn(count, len(self.model.prior.mean), device=self.device)
        codes = self.model.prior(noise, settings.guidance)[:, self.model.shape_model.components :]
        some = max(1, count // CHECKED_SHARE)
        others = perturb(batch.shapes[:some], self.model.shape_model, 1, settings.lap_deviation)[:, 0]
        drawn = self.generate(torch.cat([codes, codes[:some]]), torch.cat([batch.shapes, others]))
        pictures, redrawn = drawn.tensor_split([count])

        change = Augmentation(count, settings.augment, self.device)
        real, real_tokens = self._evidence(batch.pictures, batch, change)
        fake, fake_tokens = self._evidence(pictures, batch, change)
        both = [torch.cat([first, second.detach()]) for first, second in zip(real, fake, strict=True)]
        # Equation 2 in hinge form, on each patch.
        verdicts = [logits.chunk(2) for logits in self._judge(both, real)]
        hinges = [F.relu(1 - of_real).mean() + F.relu(1 + of_fake).mean() for of_real, of_fake in verdicts]
        losses = {"discriminator": torch.stack(hinges).mean()}
        descend(losses["discriminator"], self.optimisers[2])
        if self.moments:
            losses["moments"] = self._moment_loss(real_tokens, fake_tokens)
        if "generator" not in terms:
            return losses

        losses["adversarial"] = -torch.stack([logits.mean() for logits in self._judge(fake, real)]).mean()
        with self.mixed_precision():
            losses["code"] = F.mse_loss(self.encoder(pictures[-some:], batch.shapes[-some:]), codes[-some:])
        views = (
            self.warp.to_canonical(pictures[:some], batch.shapes[:some]),
            self.warp.to_canonical(redrawn, others),
        )
        losses["lap"] = lap_loss(Variants(torch.stack(views, 1)), self.warp.object_mask)
        losses["grain"] = detail(detail(pictures)).abs().mean()
        weights = {
            "adversarial": settings.adversarial_weight,
            "moments": settings.moment_weight,
            "code": settings.code_weight,
            "lap": settings.lap_weight,
            "grain": settings.grain_weight,
        }
        weighted = [weight * losses[name] for name, weight in weights.items() if name in losses]
        descend(torch.stack(weighted).sum(), *self.optimisers[:2])
        return losses

    def _evidence(
        self, pictures: Tensor, batch: Batch, change: Augmentation
    ) -> tuple[list[Tensor], list[Tensor]]:
        """What the heads see, and the transformer's tokens.

        The canonical view shows misplaced landmarks. The frozen networks know undistorted faces best.
        """
        pictures = change.recoloured(with_repeated_edges(pictures, batch.coverage))
        pictures = pictures + MASKING_NOISE * torch.randn_like(pictures[:, :1])
        evidence = [self.warp.to_canonical(pictures, batch.shapes), *([pictures] if self.judges.wide else [])]
        if not (self.backbone and self.transformer):
            return evidence, []
        moved = change.moved(with_smooth_gradient(pictures), self.settings.feature_size)
        with self.mixed_precision():
            evidence += self.backbone(moved) if self.judges.wide else []
            tokens = self.transformer(moved)
        return [*evidence, *map(self.transformer.patch_map, tokens)], tokens

    def _moment_loss(self, real: list[Tensor], fake: list[Tensor]) -> Tensor:
        def of_pictures(tokens: list[Tensor]) -> Tensor:
            return torch.stack([tokens[-1][:, 0], tokens[-2][:, 1:].mean(1)]).float()

        def of_patches(tokens: list[Tensor]) -> Tensor:
            return torch.stack([tokens[1], tokens[-1]])[:, :, 1:].flatten(1, 2).float()

        pictures, patches = self.moments
        whole = pictures(of_pictures(real), of_pictures(fake))
        return PICTURE_GAIN * whole + patches(of_patches(real), of_patches(fake))

    def _judge(self, evidence: list[Tensor], real: list[Tensor]) -> list[Tensor]:
        with self.mixed_precision():
            return self.discriminator(evidence, real)
