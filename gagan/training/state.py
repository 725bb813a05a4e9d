"""Everything that changes during training, and how it is saved and restored."""

import copy
import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from gagan import model_file
from gagan.errors import InputError
from gagan.files import Format, under
from gagan.model import Model
from gagan.training.examples import Examples
from gagan.training.guided import GuidedMethod
from gagan.training.method import Method
from gagan.training.paper import PaperMethod
from gagan.training.run import Plan

STATE_FORMAT = Format("training state", version=1)
METHODS: dict[str, type[Method]] = {"guided": GuidedMethod, "paper": PaperMethod}


@dataclass
class State:
    method: Method
    average: Model  # The averaged generator, which is the one that people get.
    step: int = 0
    seconds: float = 0.0

    @classmethod
    def begin(cls, plan: Plan, examples: Examples, device: torch.device) -> "State":
        method = METHODS[plan.settings.method].begin(examples, plan.settings, device)
        model_file.check_size(method.model)
        start = b"".join(tensor.cpu().numpy().tobytes() for tensor in method.model.state_dict().values())
        lineage = hashlib.sha256(start).hexdigest()[:16]
        method.model.about = {"lineage": lineage, "photos": len(examples.photos), "seed": plan.seed}
        method.model.about |= {"credits": plan.credits, "settings": asdict(plan.settings)}
        return cls(method, copy.deepcopy(method.model))

    @classmethod
    def restore(cls, path: Path, plan: Plan, examples: Examples, device: torch.device) -> "State":
        header, tensors = STATE_FORMAT.read_tensors(path)
        model = model_file.assemble(header["model"], under("method.model", tensors))
        method = METHODS[plan.settings.method](model, examples, plan.settings, device)
        method.load_state_dict(under("method", tensors))
        for number, optimiser in enumerate(method.optimisers):
            weights = optimiser.param_groups[0]["params"]
            saved = {index: under(f"optimiser.{number}.{index}", tensors) for index in range(len(weights))}
            state = {index: _laid_out_as(weights[index], parts) for index, parts in saved.items() if parts}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        average = copy.deepcopy(model)
        average.load_state_dict(under("average", tensors))
        return cls(method, average, header["step"], header["seconds"])

    def save(self, path: Path) -> None:
        tensors = self.method.state_dict(prefix="method.") | self.average.state_dict(prefix="average.")
        for number, optimiser in enumerate(self.method.optimisers):
            for index, parts in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser.{number}.{index}.{name}": value for name, value in parts.items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise InputError(
                f"Training diverged by step {self.step}, and the last good checkpoint is kept: "
                "start a run with lower rates."
            )
        header = {"model": model_file.describe(self.average), "step": self.step, "seconds": self.seconds}
        STATE_FORMAT.write_tensors(path, header, tensors)

    def update_average(self) -> None:
        horizon = min(self.method.settings.average_steps, 1 + self.step / 10)  # Forget the random start.
        update = get_ema_multi_avg_fn(1 - 1 / horizon)
        update(list(self.average.parameters()), list(self.method.model.parameters()), None)

    @torch.no_grad()
    def finished_model(self) -> Model:
        """The averaged model, ready to render, with BatchNorm statistics of its own."""
        model = copy.deepcopy(self.average)
        model.about |= {"steps": self.step, "minutes": round(self.seconds / 60, 1)}
        norms = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)]
        if norms:
            for norm in norms:
                norm.momentum = 1.0
            faces = [model.sample(0, index, variety=1) for index in range(256)]
            appearance = torch.stack([face.appearance for face in faces]).to(model.device)
            model.train()(appearance, torch.stack([face.shape for face in faces]).to(model.device))
        return model.eval()


def _laid_out_as(weight: Tensor, parts: dict[str, Tensor]) -> dict[str, Tensor]:
    """Fused optimisers need their averages in the same memory order as the weight."""
    return {name: torch.empty_like(weight).copy_(part) if part.ndim else part for name, part in parts.items()}
