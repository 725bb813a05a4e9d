"""Polishing a guided model: a GAN on new codes, judged through frozen networks.

Reconstruction learns quickly, but only ever sees the training photos' own codes, and in a long run learns
them by heart. Here every code is new, and a code loss keeps the meaning of the appearance sliders.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.critic import VERDICT_GAIN, Panel
from gagan.networks.filters import detail
from gagan.networks.layers import Canvas
from gagan.networks.prior import DRAWS
from gagan.training.augment import Augmentation, with_repeated_edges
from gagan.training.examples import Batch, Examples
from gagan.training.guided import SATURATION_WEIGHT, generator_optimisers, saturation_loss
from gagan.training.guided_setup import Encoder
from gagan.training.judges import Evidence
from gagan.training.lap import Variants, lap_loss, perturb, shift_loss, shifted
from gagan.training.method import Method, Terms, descend
from gagan.training.muon import muon_and_adam
from gagan.training.panels import PANELS, Judges
from gagan.training.patches import PatchLoss
from gagan.training.settings import Settings
from gagan.training.switch import find_switch, switched_spread
from gagan.training.teeth import TeethLoss

ADAM_GAIN, HEADS_ADAM_GAIN = 0.4, 1 / 6
CHECKED_SHARE = 4  # One picture in so many is also drawn in other shapes, and one has its code read.
MASKING_NOISE = 0.025  # Drowns the noise of cameras, which the generator would imitate by hatching.


class PolishMethod(Method):
    generator = "warped"

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        self.lineup = PANELS[settings.panel]
        self.backbone = Backbone.pretrained() if settings.pretrained else None
        self.judges = judges = self.backbone and Judges(settings, model.framing.extent)
        self.encoder = Encoder(model, self.backbone)
        channels, vector = (judges.channels, judges.vector) if judges else ([], 0)
        gain, self.pixel_votes = (VERDICT_GAIN, 1) if settings.quick_heads else (1, self.lineup.pixel_votes)
        self.discriminator = Panel(1 + self.lineup.wide, channels, settings.width, vector, gain)
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        precision = torch.bfloat16 if self.uses_bfloat16 else torch.float32
        if judges:  # Autocast would round their weights at every call, and normalise in float32.
            judges.to(precision)
        moments = judges.moment_losses(settings.moment_steps) if judges and settings.moment_weight else []
        self.moments = nn.ModuleList(moments).to(self.device)
        self.patches = PatchLoss(examples, model.mesh.landmarks, precision) if settings.patch_weight else None
        self.teeth = (
            TeethLoss(examples, model.mesh) if settings.teeth_weight and len(model.mesh.teeth) else None
        )
        self.optimisers = generator_optimisers(model, settings.generator_rate, ADAM_GAIN)
        self.optimisers += _head_optimisers(self.discriminator, settings)

    @classmethod
    def download(cls, settings: Settings) -> None:
        if settings.pretrained:
            Backbone.pretrained()
            for seat in PANELS[settings.panel].seats:
                seat.weights()

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, start: Model | None = None) -> PolishMethod:
        assert start, "A plan to polish always has a model."
        start.prior.switch.copy_(find_switch(start) if settings.switch else torch.zeros(()))
        start.prior.spread.copy_(switched_spread(start))
        return cls(start, examples, settings)

    def terms(self, number: int) -> Terms:
        due = {
            "generator": number >= self.settings.warm_up_steps,
            "refresh": number % self.lineup.moment_interval == 0,
        }
        return Terms(name for name, is_due in due.items() if is_due)

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        settings, shapes = self.settings, batch.shapes
        # Shapes are real and codes are drawn apart from them, so that any person can take any shape.
        draws = torch.randn(len(shapes), DRAWS, len(self.model.prior.mean), device=self.device)
        noise = self.model.prior.chosen_noise(draws, settings.guidance, settings.reach)
        codes = self.model.prior(noise, settings.guidance)[:, self.model.shape_model.components :]
        some = max(1, len(shapes) // CHECKED_SHARE)
        others = [perturb(shapes[:some], self.model.shape_model, 1, settings.lap_deviation)[:, 0]]
        others += [shifted(shapes[:some], settings.size)] if settings.shift_weight else []
        drawn = self.generate(torch.cat([codes, *[codes[:some]] * len(others)]), torch.cat([shapes, *others]))
        pictures, *redrawn = drawn.split([len(shapes), *map(len, others)])

        losses = self._compete(pictures, batch, terms)
        if "generator" not in terms:
            return losses
        losses |= self._steadiness([pictures[:some], *redrawn], [shapes[:some], *others])
        with self.mixed_precision():
            losses["code"] = F.mse_loss(self.encoder(pictures[-some:], shapes[-some:]), codes[-some:])
        if self.patches:
            losses["patches"] = self.patches(pictures, shapes)
        if self.teeth:
            losses["teeth"] = self.teeth(pictures, shapes)
        losses["grain"] = detail(detail(pictures)).abs().mean()
        losses["saturation"] = saturation_loss(self.model, codes, shapes)
        weights = {
            "adversarial": settings.adversarial_weight,
            "moments": settings.moment_weight,
            "code": settings.code_weight,
            "lap": settings.lap_weight,
            "shift": settings.shift_weight,
            "patches": settings.patch_weight,
            "teeth": settings.teeth_weight,
            "grain": settings.grain_weight,
            "saturation": SATURATION_WEIGHT,
        }
        weighted = [weight * losses[name] for name, weight in weights.items() if name in losses]
        descend(torch.stack(weighted).sum(), *self.optimisers[:2])
        if settings.remove_checks:
            for layer in self.model.generator.modules():
                if isinstance(layer, Canvas) and layer.shuffle:
                    layer.remove_checks()
        return losses

    def _compete(self, pictures: Tensor, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        """Train the discriminator, and return its loss and those that it and the judges give the fakes."""
        change = Augmentation(len(pictures), self.settings.augment, self.device)
        real, real_vectors = self._evidence(batch.pictures, batch, change)
        fake, fake_vectors = self._evidence(pictures, batch, change)
        both = [torch.cat([first, second.detach()]) for first, second in zip(real, fake, strict=True)]
        # Equation 2 in hinge form, on each patch.
        verdicts = [logits.chunk(2) for logits in self._judge(both, real)]
        hinges = [F.relu(1 - of_real).mean() + F.relu(1 + of_fake).mean() for of_real, of_fake in verdicts]
        losses = {"discriminator": torch.stack(hinges).mean()}
        descend(losses["discriminator"], *self.optimisers[2:])
        if self.moments:
            losses["moments"] = self._moment_loss(real_vectors, fake_vectors, "refresh" in terms)
        if "generator" in terms:
            pixels, *features = (logits.mean() for logits in self._judge(fake, real))
            losses["adversarial"] = -torch.stack([pixels] * self.pixel_votes + features).mean()
        return losses

    def _steadiness(self, pictures: list[Tensor], shapes: list[Tensor]) -> dict[str, Tensor]:
        """Of the same codes in their shapes, in perturbed ones, and in any shifted ones."""
        views = list(map(self.warp.to_canonical, pictures, shapes, strict=True))
        # An inlay keeps the object steady, which leaves what lies around it.
        mask = self.warp.covered if self.model.architecture.inlay else self.warp.object_mask
        losses = {"lap": lap_loss(Variants(torch.stack(views[:2], 1)), mask)}
        return losses | ({"shift": shift_loss(views[0], views[2], mask)} if views[2:] else {})

    def _evidence(self, pictures: Tensor, batch: Batch, change: Augmentation) -> Evidence:
        """The canonical view shows misplaced landmarks. The frozen networks know undistorted faces best."""
        pictures = change.recoloured(with_repeated_edges(pictures, batch.coverage))
        pictures = pictures + MASKING_NOISE * torch.randn_like(pictures[:, :1])
        pixels = [self.warp.to_canonical(pictures, batch.shapes), *([pictures] if self.lineup.wide else [])]
        if not self.judges:
            return Evidence(pixels, [])
        maps, vectors = self.judges(pictures, batch.shapes, change)
        return Evidence([*pixels, *maps], vectors)

    def _moment_loss(self, real: list[Tensor], fake: list[Tensor], refresh: bool) -> Tensor:
        assert self.judges
        terms = zip(self.judges.moment_gains, self.moments, real, fake, strict=True)
        return torch.stack([gain * loss(*vectors, refresh=refresh) for gain, loss, *vectors in terms]).sum()

    def _judge(self, evidence: list[Tensor], real: list[Tensor]) -> list[Tensor]:
        with self.mixed_precision():
            return self.discriminator(evidence, real)


def _head_optimisers(panel: Panel, settings: Settings) -> list[torch.optim.Optimizer]:
    rate = settings.discriminator_rate
    if not settings.quick_heads:
        return [torch.optim.Adam(panel.parameters(), rate, (0.0, 0.99), fused=True)]
    return muon_and_adam(panel, panel.matrices(), rate, HEADS_ADAM_GAIN)
