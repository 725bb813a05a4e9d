"""The paper's method: equations 2 and 4 on DCGAN."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.framing import TIGHT
from gagan.geometry.mesh import Mesh
from gagan.geometry.shape_model import ShapeModel
from gagan.model import Model
from gagan.networks.dcgan import dcgan_discriminator
from gagan.networks.generator import Architecture
from gagan.networks.prior import Prior
from gagan.training.examples import Batch, Examples
from gagan.training.lap import draw_variants, lap_loss, perturb
from gagan.training.method import Method, Terms, descend
from gagan.training.settings import Settings

DCGAN_BETAS = (0.5, 0.999)


class PaperMethod(Method):
    generator = "dcgan"
    framing = TIGHT

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        self.discriminator = dcgan_discriminator(model.architecture, self.discriminator_channels())
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = [
            self.optimiser(model.generator, settings.generator_rate),
            self.optimiser(self.discriminator, settings.discriminator_rate),
            self.prior_optimiser(),
        ]

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, start: Model | None = None) -> PaperMethod:
        if start:
            return cls(start, examples, settings)
        shapes = examples.shapes.cpu()
        shape_model = ShapeModel.fit(shapes, settings.shape_components)
        architecture = Architecture(
            cls.generator, settings.size, settings.appearance_components, settings.width
        )
        mesh, prior = (
            Mesh.build(shape_model.mean, whole_frame=False),
            Prior.gaussian(shape_model.encode(shapes)),
        )
        return cls(Model(architecture, examples.photos.framing, shape_model, mesh, prior), examples, settings)

    def discriminator_channels(self) -> int:
        return 3

    def optimiser(self, network: nn.Module, rate: float) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), rate, DCGAN_BETAS, fused=True)

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        settings, order = self.settings, self.examples.mirror_order
        real = self.warp.to_canonical(batch.pictures, batch.shapes)

        # As many shapes as make the variants, with their mirror images, one batch.
        shapes = batch.shapes[
            : max(2, len(real) // (settings.lap_perturbations * (1 if order is None else 2)))
        ]
        shapes = perturb(shapes, self.model.shape_model, settings.lap_perturbations, settings.lap_deviation)
        variants = draw_variants(self.generate, self.warp, self.noise(len(shapes)), shapes, order)
        fake = torch.cat([part for part in (variants.views, variants.mirror_views) if part is not None])

        losses = self.contest(self.judge, real, fake.flatten(0, 1))
        losses["lap"] = lap_loss(variants, self.warp.object_mask, settings.lap_mirror_share)
        descend(losses["adversarial"] + settings.lap_weight * losses["lap"], self.optimisers[0])  # Equation 4
        return losses | self.train_prior(terms)

    def contest(self, judge: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        """Update the discriminator, then give the generator's term in DCGAN's non-saturating form."""
        # Equation 2: -log D is softplus(-logit), and -log(1 - D) is softplus(logit).
        discriminator = F.softplus(-judge(real)).mean() + F.softplus(judge(fake.detach())).mean()
        descend(discriminator, self.optimisers[1])
        return {"discriminator": discriminator, "adversarial": F.softplus(-judge(fake)).mean()}

    def noise(self, count: int) -> Tensor:
        return torch.randn(count, self.model.architecture.appearance_components, device=self.device)

    def judge(self, pictures: Tensor) -> Tensor:
        with self.mixed_precision():
            return self.discriminator(pictures).float()
