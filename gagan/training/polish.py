"""Polishing a guided model: a GAN on new codes, judged through frozen networks.

Reconstruction learns quickly, but only ever sees the training photos' own codes, and in a long run learns
them by heart. Here every code is new, and a code loss keeps the meaning of the appearance sliders.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.critic import Panel
from gagan.networks.filters import detail
from gagan.training.augment import Augmentation, with_repeated_edges
from gagan.training.examples import Batch, Examples
from gagan.training.guided import SATURATION_WEIGHT, generator_optimisers, saturation_loss
from gagan.training.guided_setup import Encoder
from gagan.training.judges import PANELS, Evidence, Judges
from gagan.training.lap import Variants, lap_loss, perturb
from gagan.training.method import Method, Terms, descend
from gagan.training.settings import Settings

ADAM_GAIN = 0.4
CHECKED_SHARE = 4  # One picture in so many is also drawn in another shape, and one has its code read.
MASKING_NOISE = 0.025  # Drowns the noise of cameras, which the generator would imitate by hatching.


class PolishMethod(Method):
    generator = "warped"

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        self.wide = PANELS[settings.panel].wide
        self.backbone = Backbone.pretrained() if settings.pretrained else None
        self.judges = judges = self.backbone and Judges(settings, self.backbone, model.framing.extent)
        self.encoder = Encoder(model, self.backbone)
        self.discriminator = (
            judges.panel(settings.width) if judges else Panel(1 + self.wide, [], settings.width)
        )
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if judges and self.uses_bfloat16:
            judges.round_weights()
        self.moments = nn.ModuleList(judges.moment_losses() if judges and settings.moment_weight else [])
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
            Judges.download(settings)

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
        real, real_vectors = self._evidence(batch.pictures, batch, change)
        fake, fake_vectors = self._evidence(pictures, batch, change)
        both = [torch.cat([first, second.detach()]) for first, second in zip(real, fake, strict=True)]
        # Equation 2 in hinge form, on each patch.
        verdicts = [logits.chunk(2) for logits in self._judge(both, real)]
        hinges = [F.relu(1 - of_real).mean() + F.relu(1 + of_fake).mean() for of_real, of_fake in verdicts]
        losses = {"discriminator": torch.stack(hinges).mean()}
        descend(losses["discriminator"], self.optimisers[2])
        if self.moments:
            losses["moments"] = self._moment_loss(real_vectors, fake_vectors)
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
        losses["saturation"] = saturation_loss(self.model, codes, batch.shapes)
        weights = {
            "adversarial": settings.adversarial_weight,
            "moments": settings.moment_weight,
            "code": settings.code_weight,
            "lap": settings.lap_weight,
            "grain": settings.grain_weight,
            "saturation": SATURATION_WEIGHT,
        }
        weighted = [weight * losses[name] for name, weight in weights.items() if name in losses]
        descend(torch.stack(weighted).sum(), *self.optimisers[:2])
        return losses

    def _evidence(self, pictures: Tensor, batch: Batch, change: Augmentation) -> Evidence:
        """The canonical view shows misplaced landmarks. The frozen networks know undistorted faces best."""
        pictures = change.recoloured(with_repeated_edges(pictures, batch.coverage))
        pictures = pictures + MASKING_NOISE * torch.randn_like(pictures[:, :1])
        pixels = [self.warp.to_canonical(pictures, batch.shapes), *([pictures] if self.wide else [])]
        if not self.judges:
            return Evidence(pixels, [])
        views = self.judges.views(pictures, batch.shapes, change)
        with self.mixed_precision():
            maps, vectors = self.judges(views)
        return Evidence([*pixels, *maps], vectors)

    def _moment_loss(self, real: list[Tensor], fake: list[Tensor]) -> Tensor:
        terms = zip(PANELS[self.settings.panel].moment_gains, self.moments, real, fake, strict=True)
        return torch.stack([gain * loss(*vectors) for gain, loss, *vectors in terms]).sum()

    def _judge(self, evidence: list[Tensor], real: list[Tensor]) -> list[Tensor]:
        with self.mixed_precision():
            return self.discriminator(evidence, real)
