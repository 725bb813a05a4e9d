"""The paper's method: equations 2 and 4 on DCGAN."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gagan.geometry.framing import TIGHT
from gagan.geometry.mesh import Mesh
from gagan.geometry.shape_model import ShapeModel
from gagan.model import Model
from gagan.networks.dcgan import dcgan_discriminator
from gagan.networks.generator import Architecture
from gagan.networks.prior import Prior
from gagan.training.examples import Examples
from gagan.training.lap import draw_variants, lap_loss, perturb
from gagan.training.method import Method, backward
from gagan.training.settings import Settings

DCGAN_BETAS = (0.5, 0.999)


class PaperMethod(Method):
    framing = TIGHT

    def __init__(self, model: Model, examples: Examples, settings: Settings, device: torch.device):
        super().__init__(model, examples, settings, device)
        self.discriminator = dcgan_discriminator(model.architecture)
        self.to(device)
        self.optimisers = [
            torch.optim.Adam(model.generator.parameters(), settings.generator_rate, DCGAN_BETAS),
            torch.optim.Adam(self.discriminator.parameters(), settings.discriminator_rate, DCGAN_BETAS),
            self.prior_optimiser(),
        ]

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, device: torch.device) -> "PaperMethod":
        shape_model = ShapeModel.fit(examples.shapes, settings.shape_components)
        architecture = Architecture("dcgan", settings.size, settings.appearance_components, settings.width)
        mesh = Mesh.build(shape_model.mean, whole_frame=False)
        prior = Prior.gaussian(shape_model.encode(examples.shapes))
        return cls(Model(architecture, cls.framing, shape_model, mesh, prior), examples, settings, device)

    def step(self, indices: Tensor, number: int) -> dict[str, Tensor]:
        settings, order = self.settings, self.examples.mirror_order
        pictures, shapes = self.examples.load(indices, self.device)
        real = self.warp.to_canonical(pictures, shapes)

        # As many shapes as make the variants, with their mirror images, one batch.
        shapes = shapes[: max(2, len(shapes) // (settings.lap_perturbations * (1 if order is None else 2)))]
        shapes = perturb(shapes, self.model.shape_model, settings.lap_perturbations, settings.lap_deviation)
        noise = torch.randn(len(shapes), settings.appearance_components).to(self.device)
        variants = draw_variants(self.generate, self.warp, noise, shapes, order)
        fake = torch.cat([part for part in (variants.views, variants.mirror_views) if part is not None])
        fake = fake.flatten(0, 1)

        # Equation 2: -log D is softplus(-logit), and -log(1 - D) is softplus(logit).
        discriminator = F.softplus(-self._judge(real)).mean() + F.softplus(self._judge(fake.detach())).mean()
        backward(discriminator, self.discriminator.parameters())
        self.optimisers[1].step()

        # Equation 4, with DCGAN's non-saturating form of the generator's term.
        adversarial = F.softplus(-self._judge(fake)).mean()
        lap = lap_loss(variants, self.warp.object_mask, settings.lap_mirror_share)
        backward(adversarial + settings.lap_weight * lap, self.model.generator.parameters())
        self.optimisers[0].step()

        prior = self.prior_gradients()
        self.optimisers[2].step()
        return {"discriminator": discriminator, "adversarial": adversarial, "lap": lap, "prior": prior}

    def _judge(self, views: Tensor) -> Tensor:
        with self.mixed_precision():
            return self.discriminator(views).float()
