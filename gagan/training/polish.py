"""Polishing a guided model: a GAN on new codes, judged through frozen networks.

Reconstruction learns quickly, but only ever sees the training photos' own codes, and in a long run learns
them by heart. Here every code is new, and a code loss keeps the meaning of the appearance sliders.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.critic import Panel
from gagan.networks.vit import VisionTransformer
from gagan.training.augment import Augmentation, with_repeated_edges
from gagan.training.examples import Batch, Examples
from gagan.training.guided import generator_optimisers
from gagan.training.guided_setup import Encoder
from gagan.training.lap import Variants, lap_loss, perturb
from gagan.training.method import Method, Terms, descend
from gagan.training.settings import Settings

ADAM_GAIN = 0.4
LAP_SHARE = 4  # One picture in so many is also drawn in another shape.


class PolishMethod(Method):
    generator = "warped"

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        self.backbone = Backbone.pretrained() if settings.pretrained else None
        self.transformer = (
            VisionTransformer.pretrained(settings.feature_size) if settings.pretrained else None
        )
        self.encoder = Encoder(model, self.backbone)
        channels = (Backbone.channels + VisionTransformer.channels) if settings.pretrained else ()
        self.discriminator = Panel(channels, settings.width)
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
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
            VisionTransformer.pretrained(settings.feature_size)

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
        codes = self.model.prior(noise)[:, self.model.shape_model.components :]
        some = max(1, count // LAP_SHARE)
        others = perturb(batch.shapes[:some], self.model.shape_model, 1, settings.lap_deviation)[:, 0]
        drawn = self.generate(torch.cat([codes, codes[:some]]), torch.cat([batch.shapes, others]))
        pictures, redrawn = drawn.tensor_split([count])

        change = Augmentation(count, settings.augment, self.device)
        real = self._evidence(batch.pictures, batch, change)
        fake = self._evidence(pictures, batch, change)
        both = [torch.cat([first, second.detach()]) for first, second in zip(real, fake, strict=True)]
        # Equation 2 in hinge form, on each patch.
        verdicts = [logits.chunk(2) for logits in self._judge(both, real)]
        hinges = [F.relu(1 - of_real).mean() + F.relu(1 + of_fake).mean() for of_real, of_fake in verdicts]
        losses = {"discriminator": torch.stack(hinges).mean()}
        descend(losses["discriminator"], self.optimisers[2])
        if "generator" not in terms:
            return losses

        losses["adversarial"] = -torch.stack([logits.mean() for logits in self._judge(fake, real)]).mean()
        with self.mixed_precision():
            losses["code"] = F.mse_loss(self.encoder(pictures, batch.shapes), codes)
        views = (
            self.warp.to_canonical(pictures[:some], batch.shapes[:some]),
            self.warp.to_canonical(redrawn, others),
        )
        losses["lap"] = lap_loss(Variants(torch.stack(views, 1)), self.warp.object_mask)
        total = settings.adversarial_weight * losses["adversarial"] + settings.code_weight * losses["code"]
        descend(total + settings.lap_weight * losses["lap"], *self.optimisers[:2])
        return losses

    def _evidence(self, pictures: Tensor, batch: Batch, change: Augmentation) -> list[Tensor]:
        """The canonical view shows misplaced landmarks. The frozen networks know undistorted faces best."""
        pictures = change.recoloured(with_repeated_edges(pictures, batch.coverage))
        evidence = [self.warp.to_canonical(pictures, batch.shapes), pictures]
        if self.backbone and self.transformer:
            moved = change.moved(pictures, self.settings.feature_size)
            with self.mixed_precision():
                evidence += self.backbone(moved) + self.transformer(moved)
        return evidence

    def _judge(self, evidence: list[Tensor], real: list[Tensor]) -> list[Tensor]:
        with self.mixed_precision():
            return self.discriminator(evidence, real)
