"""The default method: GAGAN's losses, plus reconstruction of the photo whose code was given."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.warp import pixel_centres, sample
from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.critic import Critic
from gagan.networks.warped import WarpedGenerator
from gagan.training.augment import Augmentation
from gagan.training.examples import Batch, Examples
from gagan.training.guided_setup import Encoder, adapt_model, fit_model, importance_map
from gagan.training.lap import draw_variants, lap_loss, perturb
from gagan.training.method import Method, Terms, backward, descend
from gagan.training.muon import muon_and_adam
from gagan.training.settings import Settings

WINDOW_SHARE = 0.75  # The backbone's input, relative to the picture's size.
GRADIENT_LIMIT = 5.0
ADAM_GAIN = 2  # Textures and biases start at zero, and have further to go than kernels.
SHAPE_JITTER = 0.3  # At full augmentation, in standard deviations.
SATURATION_WEIGHT = 0.1


def generator_optimisers(model: Model, rate: float, adam_gain: float) -> list[torch.optim.Optimizer]:
    assert isinstance(model.generator, WarpedGenerator)
    return muon_and_adam(model.generator, model.generator.matrices(), rate, adam_gain)


def saturation_loss(model: Model, codes: Tensor, shapes: Tensor) -> Tensor:
    assert isinstance(model.generator, WarpedGenerator)
    return model.generator.saturation(codes, model.shape_model.encode(shapes))


class GuidedMethod(Method):
    generator = "warped"
    codes: Tensor  # (examples, appearance components)
    importance: Tensor

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        self.backbone = Backbone.pretrained() if settings.pretrained else None
        self.encoder = Encoder(model, self.backbone)
        self.discriminator = Critic(Backbone.channels if self.backbone else (), settings.width)
        self.register_buffer("codes", torch.zeros(len(examples), model.architecture.appearance_components))
        self.register_buffer("importance", importance_map(self.warp), persistent=False)
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = [
            *generator_optimisers(model, settings.generator_rate, ADAM_GAIN),
            torch.optim.Adam(
                self.discriminator.parameters(), settings.discriminator_rate, (0.0, 0.99), fused=True
            ),
            self.prior_optimiser(),
        ]

    @classmethod
    def download(cls, settings: Settings) -> None:
        if settings.pretrained:
            Backbone.pretrained()

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, start: Model | None = None) -> GuidedMethod:
        backbone = Backbone.pretrained().to(examples.device) if settings.pretrained else None
        model, codes = (
            adapt_model(start, examples, backbone) if start else fit_model(examples, settings, backbone)
        )
        method = cls(model, examples, settings)
        method.codes.copy_(codes)
        return method

    def terms(self, number: int) -> Terms:
        due = {
            "lap": number % self.settings.lap_interval == 0,
            "critic": number >= self.settings.warm_up_steps,
        }
        return super().terms(number) | {name for name, is_due in due.items() if is_due}

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        settings = self.settings
        photos, codes, shapes = self._targets(batch)
        # Noise fills the gaps between the training codes, where new faces will be drawn.
        codes = (1 - settings.code_noise**2) ** 0.5 * codes + settings.code_noise * torch.randn_like(codes)
        real = self.warp.to_canonical(photos, batch.shapes)
        fake = self.warp.to_canonical(self.generate(codes, shapes), shapes, batch.coverage)

        window = self._random_window()
        real_features, fake_features = self._features(real, window), self._features(fake, window)
        losses = {"pixels": ((fake - real).abs() * self.importance).mean()}
        losses["saturation"] = saturation_loss(self.model, codes, shapes)
        total = settings.pixel_weight * losses["pixels"] + SATURATION_WEIGHT * losses["saturation"]
        if self.backbone:
            losses["features"] = self._feature_distance(real_features, fake_features, window)
            total = total + settings.feature_weight * losses["features"]

        if "lap" in terms:
            some = slice(max(1, len(codes) // 8))
            losses["lap"] = self._lap(codes[some], shapes[some])
            total = total + settings.lap_weight * settings.lap_interval * losses["lap"]

        if "critic" in terms:
            with self.mixed_precision(), nn.utils.parametrize.cached():
                real_logits = self.discriminator(real, real_features, window)
                fake_logits = self.discriminator(fake, fake_features, window)
            # Equation 2 in relativistic form: each patch competes with the same patch of its photo.
            leads = [first - second for first, second in zip(real_logits, fake_logits, strict=True)]
            losses["discriminator"] = torch.stack([F.softplus(-lead).mean() for lead in leads]).mean()
            losses["adversarial"] = torch.stack([F.softplus(lead).mean() for lead in leads]).mean()
            backward(losses["discriminator"], self.optimisers[2], keep_graph=True)
            total = total + settings.adversarial_weight * losses["adversarial"]

        descend(total, *self.optimisers[:2], limit=GRADIENT_LIMIT)
        self.optimisers[2].step()
        return losses | self.train_prior(terms, self.codes)

    def _targets(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Photos, their codes, and the shapes to draw them in.

        A recoloured photo gets the code of its new colours. The prior learns only the true ones.
        """
        strength = self.settings.augment
        if not strength:
            return batch.pictures, self.codes[batch.indices], batch.shapes
        photos = (
            Augmentation(len(batch.shapes), strength, self.device).recoloured(batch.pictures).clamp(-1, 1)
        )
        shapes = perturb(batch.shapes, self.model.shape_model, 1, strength * SHAPE_JITTER)[:, 0]
        with self.mixed_precision():
            return photos, self.encoder(photos, batch.shapes), shapes

    def _random_window(self) -> Tensor:
        """A square of the canonical frame. It moves, so no pattern can exploit the backbone's strides."""
        draws = torch.rand(3, device=self.device)
        side = WINDOW_SHARE + (1 - WINDOW_SHARE) * draws[0]
        corner = (1 - side) * (2 * draws[1:] - 0.5).clamp(0, 1)
        return corner + side * pixel_centres(int(WINDOW_SHARE * self.settings.size), self.device)[None]

    def _features(self, views: Tensor, window: Tensor) -> list[Tensor]:
        if self.backbone is None:
            return []
        crops = sample(views, window.expand(len(views), -1, -1, -1))
        with self.mixed_precision():
            return self.backbone(crops)

    def _feature_distance(self, real: list[Tensor], fake: list[Tensor], window: Tensor) -> Tensor:
        importance = sample(self.importance, window)
        distances = [
            (
                (first - second).abs().mean(1, keepdim=True)
                * F.adaptive_avg_pool2d(importance, first.shape[-1])
            ).mean()
            for first, second in zip(real, fake, strict=True)
        ]
        return torch.stack(distances).mean() / importance.mean()

    def _lap(self, appearance: Tensor, shapes: Tensor) -> Tensor:
        """Equation 3, on pictures that are drawn for it alone."""
        settings = self.settings
        shapes = perturb(shapes, self.model.shape_model, settings.lap_perturbations, settings.lap_deviation)
        order = self.examples.mirror_order if settings.lap_mirror_share else None
        variants = draw_variants(self.generate, self.warp, appearance, shapes, order)
        return lap_loss(variants, self.warp.object_mask, settings.lap_mirror_share)
