"""The default method: GAGAN's losses, plus reconstruction of the photo whose code was given."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.framing import WHOLE_HEAD
from gagan.geometry.warp import pixel_centres, sample
from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.critic import Critic
from gagan.training.examples import Examples
from gagan.training.guided_setup import fit_model, importance_map
from gagan.training.lap import draw_variants, lap_loss, perturb
from gagan.training.method import Method, backward
from gagan.training.muon import Muon
from gagan.training.settings import Settings

WINDOW_SHARE = 0.75  # The backbone's input, relative to the picture's size.
GRADIENT_LIMIT = 5.0
ADAM_GAIN = 2  # Textures and biases start at zero, and have further to go than kernels.


class GuidedMethod(Method):
    framing = WHOLE_HEAD
    codes: Tensor  # (examples, appearance components)
    importance: Tensor
    window_points: Tensor

    def __init__(self, model: Model, examples: Examples, settings: Settings, device: torch.device):
        super().__init__(model, examples, settings, device)
        self.backbone = Backbone.pretrained() if settings.pretrained else None
        self.discriminator = Critic(Backbone.channels if self.backbone else (), settings.width)
        side = int(WINDOW_SHARE * settings.size)
        self.register_buffer("codes", torch.zeros(len(examples), model.architecture.appearance_components))
        self.register_buffer("importance", importance_map(self.warp), persistent=False)
        self.register_buffer("window_points", pixel_centres(side)[None], persistent=False)
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        layers = [layer for layer in model.generator.modules() if isinstance(layer, nn.Conv2d)]
        matrices = [layer.weight for layer in layers if min(layer.weight.shape[:2]) >= 16]
        others = [
            tensor
            for tensor in model.generator.parameters()
            if not any(tensor is matrix for matrix in matrices)
        ]
        self.optimisers = [
            Muon(matrices, settings.generator_rate, momentum=0.8, weight_decay=0.05),
            torch.optim.Adam(others, ADAM_GAIN * settings.generator_rate, (0.5, 0.99), fused=True),
            torch.optim.Adam(
                self.discriminator.parameters(), settings.discriminator_rate, (0.0, 0.99), fused=True
            ),
            self.prior_optimiser(),
        ]

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, device: torch.device) -> "GuidedMethod":
        model, codes = fit_model(examples, settings, cls.framing, device)
        method = cls(model, examples, settings, device)
        method.codes.copy_(codes)
        return method

    def step(self, indices: Tensor, number: int) -> dict[str, Tensor]:
        settings = self.settings
        pictures, shapes = self.examples.load(indices, self.device)
        # Noise fills the gaps between the training codes, where new faces will be drawn.
        codes = self.codes[indices]
        noise = torch.randn(codes.shape).to(codes)
        codes = (1 - settings.code_noise**2) ** 0.5 * codes + settings.code_noise * noise
        real = self.warp.to_canonical(pictures, shapes)
        fake = self.warp.to_canonical(self.generate(codes, shapes), shapes)

        window = self._random_window()
        real_features, fake_features = self._features(real, window), self._features(fake, window)
        losses = {"pixels": ((fake - real).abs() * self.importance).mean()}
        total = settings.pixel_weight * losses["pixels"]
        if self.backbone:
            losses["features"] = self._feature_distance(real_features, fake_features, window)
            total = total + settings.feature_weight * losses["features"]

        if number % settings.lap_interval == 0:
            losses["lap"] = self._lap(codes[:1], shapes[:1])
            total = total + settings.lap_weight * settings.lap_interval * losses["lap"]

        if number >= settings.warm_up_steps:
            with self.mixed_precision(), nn.utils.parametrize.cached():
                real_logits = self.discriminator(real, real_features, window)
                fake_logits = self.discriminator(fake, fake_features, window)
            # Equation 2 in relativistic form: each patch competes with the same patch of its photo.
            leads = [first - second for first, second in zip(real_logits, fake_logits, strict=True)]
            losses["discriminator"] = torch.stack([F.softplus(-lead).mean() for lead in leads]).mean()
            losses["adversarial"] = torch.stack([F.softplus(lead).mean() for lead in leads]).mean()
            backward(losses["discriminator"], self.discriminator.parameters(), keep_graph=True)
            total = total + settings.adversarial_weight * losses["adversarial"]

        backward(total, self.model.generator.parameters())
        nn.utils.clip_grad_norm_(self.model.generator.parameters(), GRADIENT_LIMIT)
        losses["prior"] = self.prior_gradients(self.codes)
        for optimiser in self.optimisers:
            optimiser.step()
        return losses

    def _random_window(self) -> Tensor:
        """A square of the canonical frame. It moves, so no pattern can exploit the backbone's strides."""
        side = WINDOW_SHARE + (1 - WINDOW_SHARE) * float(torch.rand(()))
        corner = (1 - side) * (2 * torch.rand(2) - 0.5).clamp(0, 1)
        return corner.to(self.device) + side * self.window_points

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

    def _lap(self, codes: Tensor, shapes: Tensor) -> Tensor:
        settings = self.settings
        shapes = perturb(shapes, self.model.shape_model, settings.lap_perturbations, settings.lap_deviation)
        variants = draw_variants(self.generate, self.warp, codes, shapes, self.examples.mirror_order)
        return lap_loss(variants, self.warp.object_mask, settings.lap_mirror_share)
