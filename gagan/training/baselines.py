"""The paper's baselines: the conditional GANs of section 4.1, and the plain ones of figure 1."""

import torch
from torch import Tensor

from gagan.training.examples import Batch
from gagan.training.method import Terms, descend
from gagan.training.paper import PaperMethod

CRITIC_STEPS, CLIP = 5, 0.01  # Arjovsky, Chintala and Bottou, 2017.


class Dcgan(PaperMethod):
    """GAGAN's networks with no warp and no LAP loss. A subclass tells them the shape in some way."""

    generator = "dcgan-plain"

    def condition(self, shapes: Tensor) -> Tensor:
        """The channels (B, C, size, size) that are joined to a picture for the discriminator."""
        return self._spread(shapes.flatten(1)[:, :0])

    def discriminator_channels(self) -> int:
        return 3 + self.condition(self.model.shape_model.mean[None]).shape[1]

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        condition = self.condition(batch.shapes)
        fake = self.generate(self.noise(len(condition)), batch.shapes)
        losses = self.contest(torch.cat([batch.pictures, condition], 1), torch.cat([fake, condition], 1))
        descend(losses["adversarial"], self.optimisers[0])
        return losses | self.train_prior(terms)

    def _spread(self, vectors: Tensor) -> Tensor:
        return vectors[..., None, None].expand(-1, -1, self.settings.size, self.settings.size)


class ShapeCgan(Dcgan):
    generator = "dcgan-landmarks"

    def condition(self, shapes: Tensor) -> Tensor:
        return self._spread(2 * shapes.flatten(1) - 1)


class ParameterCgan(Dcgan):
    generator = "dcgan"

    def condition(self, shapes: Tensor) -> Tensor:
        return self._spread(self.model.shape_model.encode(shapes))


class HeatmapCgan(Dcgan):
    generator = "dcgan-both"

    def condition(self, shapes: Tensor) -> Tensor:
        size = self.settings.size
        x, y = (size * shapes).long().clamp(0, size - 1).unbind(-1)
        return shapes.new_zeros(len(shapes), size * size).scatter_(1, y * size + x, 1).view(-1, 1, size, size)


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
