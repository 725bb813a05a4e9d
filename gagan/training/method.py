"""What the loop asks of a way of training."""

import re
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from gagan.geometry.framing import Framing
from gagan.geometry.warp import Warp
from gagan.hardware import has_native_bfloat16
from gagan.model import Model
from gagan.training import ranks
from gagan.training.examples import Batch, Examples
from gagan.training.settings import Settings

PRIOR_RATE, PRIOR_BATCH = 1e-3, 256
PRIOR_STEPS = 12_000  # With many more, the prior would learn the photos by heart.

Terms = frozenset[str]  # The parts of a step that not every step has.


class Method(nn.Module):
    """Holds the model and all else that learns. Its `state_dict` and `optimisers` are a run's state."""

    generator: ClassVar[str]  # The kind that it trains, from `gagan.model.GENERATORS`.
    framing: ClassVar[Framing | None] = None  # None leaves it to the markup.
    optimisers: list[Optimizer]

    def __init__(self, model: Model, examples: Examples, settings: Settings):
        super().__init__()
        self.model, self.examples, self.settings, self.device = model, examples, settings, examples.device
        self.warp = Warp(model.mesh, settings.size)
        self.uses_bfloat16 = has_native_bfloat16(self.device)

    @classmethod
    def download(cls, settings: Settings) -> None:
        """Fetch any pretrained networks, so that a failure comes before the data is prepared."""

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, start: Model | None = None) -> Method:
        """Start from a model, or else fit the statistical models and start from random weights."""
        raise NotImplementedError

    def terms(self, number: int) -> Terms:
        return Terms({"prior"} if number < PRIOR_STEPS else ())

    def step(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        """Learn from a batch, and return the losses. Gradients arrive cleared.

        A step may be recorded and replayed, so it must not read a tensor's value or make one on the CPU.
        """
        raise NotImplementedError

    def compile_networks(self) -> None:
        """A frozen network's blocks are alike, so they share what is compiled for one."""
        for name, network in self.named_modules():
            if name in ("model.generator", "backbone") or re.fullmatch(r"judges\..*\.blocks\.\d+", name):
                network.compile(dynamic=False)

    def scale_rates(self, scale: float) -> None:
        for optimiser in self.optimisers:
            group, rate = optimiser.param_groups[0], scale * optimiser.defaults["lr"]
            if self.device.type != "cuda":
                group["lr"] = rate
            elif isinstance(group["lr"], Tensor):
                group["lr"].fill_(rate)
            else:  # A recorded step reads its rate from the device.
                group.update(lr=torch.tensor(rate, device=self.device), capturable=True)

    def prior_optimiser(self) -> Optimizer:
        return torch.optim.AdamW(self.model.prior.parameters(), PRIOR_RATE, (0.9, 0.99), fused=True)

    def train_prior(self, terms: Terms, codes: Tensor | None = None) -> dict[str, Tensor]:
        """The prior learns beside the generator, from the examples' shapes and any `codes` of theirs."""
        if "prior" not in terms:
            return {}
        indices = torch.randint(len(self.examples), (PRIOR_BATCH,), device=self.device)
        vectors = self.model.shape_model.encode(self.examples.shapes[indices])
        loss = self.model.prior.loss(vectors if codes is None else torch.cat([vectors, codes[indices]], 1))
        descend(loss, self.optimisers[-1])
        return {"prior": loss}

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16)

    def generate(self, appearance: Tensor, shapes: Tensor) -> Tensor:
        with self.mixed_precision():
            return self.model(appearance, shapes)


def backward(loss: Tensor, *optimisers: Optimizer, keep_graph: bool = False) -> list[Tensor]:
    """Each player's loss gives gradients to its own weights only. They are averaged over the ranks."""
    weights = [weight for optimiser in optimisers for weight in optimiser.param_groups[0]["params"]]
    loss.backward(inputs=weights, retain_graph=keep_graph)
    ranks.average_gradients(weights)
    return weights


def descend(loss: Tensor, *optimisers: Optimizer, limit: float | None = None) -> None:
    weights = backward(loss, *optimisers)
    if limit:
        nn.utils.clip_grad_norm_(weights, limit)
    for optimiser in optimisers:
        optimiser.step()
