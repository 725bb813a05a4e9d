"""The paper's baselines: the conditional GANs of section 4.1, and the plain ones of figure 1."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from gagan.model import Model
from gagan.training.examples import Batch, Examples
from gagan.training.method import Terms, descend
from gagan.training.paper import PaperMethod
from gagan.training.settings import Settings

CRITIC_STEPS, CLIP = 5, 0.01  # Arjovsky, Chintala and Bottou, 2017.


class Dcgan(PaperMethod):
    """GAGAN's networks with no warp and no LAP loss. A subclass tells them the shape in some way."""

    generator = "dcgan-plain"

    def judge_given(self, shapes: Tensor, pictures: Tensor) -> Tensor:
        return self.judge(pictures)

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        fake = self.generate(self.noise(len(batch.shapes)), batch.shapes)
        losses = self.contest(partial(self.judge_given, batch.shapes), batch.pictures, fake)
        descend(losses["adversarial"], self.optimisers[0])
        return losses | self.train_prior(terms)


class ParameterCgan(Dcgan):
    generator = "dcgan"

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__(model, examples, settings)
        # With DCGAN's usual weights, so many channels would drown the picture's three from the start.
        self.discriminator.get_parameter("0.weight").data[:, 3:] = 0

    def condition(self, shapes: Tensor) -> Tensor:
        """(B, C): each value is a constant channel that is joined to the discriminator's picture."""
        return self.model.shape_model.encode(shapes)

    def discriminator_channels(self) -> int:
        return 3 + self.condition(self.model.shape_model.mean[None]).shape[1]

    def judge_given(self, shapes: Tensor, pictures: Tensor) -> Tensor:
        """Constant channels are summed before they are spread, or they would slow each step by a third."""
        weight, rest = self.discriminator.get_parameter("0.weight"), self.discriminator[1:]
        kernels = torch.einsum("bc,ocij->boij", self.condition(shapes), weight[:, 3:])
        told = F.conv2d(torch.ones_like(pictures[:1, :1]), kernels.flatten(0, 1)[:, None], None, 2, 1)
        with self.mixed_precision():
            seen = F.conv2d(pictures, weight[:, :3], None, 2, 1)
            return rest(seen + told.reshape(seen.shape)).float()


class ShapeCgan(ParameterCgan):
    generator = "dcgan-landmarks"

    def condition(self, shapes: Tensor) -> Tensor:
        return 2 * shapes.flatten(1) - 1


class HeatmapCgan(Dcgan):
    generator = "dcgan-both"

    def discriminator_channels(self) -> int:
        return 4

    def heat_map(self, shapes: Tensor) -> Tensor:
        size = self.settings.size
        x, y = (size * shapes).long().clamp(0, size - 1).unbind(-1)
        return shapes.new_zeros(len(shapes), size * size).scatter_(1, y * size + x, 1).view(-1, 1, size, size)

    def judge_given(self, shapes: Tensor, pictures: Tensor) -> Tensor:
        return self.judge(torch.cat([pictures, self.heat_map(shapes)], 1))


class Wgan(Dcgan):
    def optimiser(self, network: torch.nn.Module, rate: float) -> torch.optim.Optimizer:
        return torch.optim.RMSprop(network.parameters(), rate)

    def terms(self, number: int) -> Terms:
        return super().terms(number) | ({"generator"} if (number + 1) % CRITIC_STEPS == 0 else set())

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        with torch.set_grad_enabled("generator" in terms):
            fake = self.generate(self.noise(len(batch.shapes)), batch.shapes)
        losses = {"discriminator": self.judge(fake.detach()).mean() - self.judge(batch.pictures).mean()}
        descend(losses["discriminator"], self.optimisers[1])
        for weight in self.discriminator.parameters():
            weight.data.clamp_(-CLIP, CLIP)
        if "generator" in terms:
            losses["adversarial"] = -self.judge(fake).mean()
            descend(losses["adversarial"], self.optimisers[0])
        return losses | self.train_prior(terms)
