"""What the loop asks of a way of training."""

from collections.abc import Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn

from gagan.geometry.framing import Framing
from gagan.geometry.warp import Warp
from gagan.hardware import has_native_bfloat16
from gagan.model import Model
from gagan.training.examples import Examples
from gagan.training.settings import Settings

PRIOR_RATE, PRIOR_BATCH = 1e-3, 256


class Method(nn.Module):
    """Holds the model and all else that learns. Its `state_dict` and `optimisers` are a run's state."""

    framing: ClassVar[Framing]
    optimisers: list[torch.optim.Optimizer]

    def __init__(self, model: Model, examples: Examples, settings: Settings, device: torch.device):
        super().__init__()
        self.model, self.examples, self.settings, self.device = model, examples, settings, device
        self.warp = Warp(model.mesh, settings.size)
        self.uses_bfloat16 = has_native_bfloat16(device)

    @classmethod
    def begin(cls, examples: Examples, settings: Settings, device: torch.device) -> "Method":
        """Fit the statistical models to the examples, and start the networks from random weights."""
        raise NotImplementedError

    def step(self, indices: Tensor, number: int) -> dict[str, Tensor]:
        """Learn from one batch of examples, and return the losses. Gradients arrive cleared."""
        raise NotImplementedError

    def prior_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.model.prior.parameters(), PRIOR_RATE, (0.9, 0.99), fused=True)

    def prior_gradients(self, codes: Tensor | None = None) -> Tensor:
        """The prior learns beside the generator, from the examples' shapes and any `codes` of theirs."""
        indices = torch.randint(len(self.examples), (PRIOR_BATCH,))
        vectors = self.model.shape_model.encode(self.examples.shapes[indices].to(self.device))
        loss = self.model.prior.loss(vectors if codes is None else torch.cat([vectors, codes[indices]], 1))
        loss.backward()
        return loss

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16)

    def generate(self, appearance: Tensor, shapes: Tensor) -> Tensor:
        with self.mixed_precision():
            return self.model(appearance, shapes)


def backward(loss: Tensor, parameters: Iterable[Tensor], *, keep_graph: bool = False) -> None:
    """Each player's loss moves its own parameters only."""
    loss.backward(inputs=list(parameters), retain_graph=keep_graph)
