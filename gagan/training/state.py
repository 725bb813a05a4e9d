"""Everything that changes during training, and how it is saved and restored."""

import copy
import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from gagan import model_file
from gagan.checking import blaming, validated
from gagan.errors import InputError
from gagan.files import Format, under
from gagan.model import Model, joined_credits
from gagan.networks.warped import WarpedGenerator
from gagan.training import baselines
from gagan.training.examples import Examples
from gagan.training.guided import GuidedMethod
from gagan.training.method import Method
from gagan.training.paper import PaperMethod
from gagan.training.plan import Plan
from gagan.training.polish import PolishMethod
from gagan.training.starting import grown
from gagan.training.tuning import TuningMethod

STATE_FORMAT = Format("training state", version=10)
METHODS: dict[str, type[Method]] = {
    "guided": GuidedMethod,
    "polish": PolishMethod,
    "tune": TuningMethod,
    "paper": PaperMethod,
    "shape-cgan": baselines.ShapeCgan,
    "p-cgan": baselines.ParameterCgan,
    "heatmap-cgan": baselines.HeatmapCgan,
    "dcgan": baselines.Dcgan,
    "wgan": baselines.Wgan,
}
NORM_SAMPLES = 256
FROZEN = ("backbone.", "judges.")  # Downloaded, and not stored.


def diverged(step: int) -> InputError:
    return InputError(
        f"Training diverged by step {step}, and the last good checkpoint is kept: try lower rates."
    )


@dataclass(frozen=True)
class StateHeader:
    model: model_file.Header
    step: NonNegativeInt
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass
class State:
    method: Method
    average: Model  # The averaged generator, which is the one that people get.
    step: int = 0
    seconds: float = 0.0

    @classmethod
    def begin(cls, plan: Plan, examples: Examples, start: Model | None = None) -> State:
        kind = METHODS[plan.settings.method]
        method = kind.begin(examples, plan.settings, start and grown(start, plan.settings, kind.generator))
        model = method.model
        if isinstance(model.generator, WarpedGenerator):
            model.generator.hide(model.turning if plan.settings.hide_turn else None, model.shapes)
        model_file.check_size(model)
        weights = b"".join(tensor.cpu().numpy().tobytes() for tensor in model.state_dict().values())
        recipe = repr(plan).encode()  # Runs of one seed can start from the same weights.
        model.about = {
            "lineage": start.lineage if start else hashlib.sha256(weights + recipe).hexdigest()[:16],
            "photos": len(examples.photos),
            "seed": plan.seed,
            "credits": joined_credits(start.credits if start else "", plan.credits),
            "settings": asdict(plan.settings),
        }
        return cls(method, copy.deepcopy(model))

    @classmethod
    def restore(cls, path: Path, plan: Plan, examples: Examples) -> State:
        stored, tensors = STATE_FORMAT.read_tensors(path)
        header = validated(StateHeader, stored, path)
        with blaming(path):
            model = model_file.assemble(header.model, under("method.model", tensors))
        method = METHODS[plan.settings.method](model, examples, plan.settings)
        method.scale_rates(1)  # On CUDA, this also has the optimisers keep their step counts there.
        with blaming(path):
            method.load_state_dict(method.state_dict() | under("method", tensors))
            for number, optimiser in enumerate(method.optimisers):
                _restore_optimiser(optimiser, under(f"optimiser.{number}", tensors))
            average = copy.deepcopy(model)
            model_file.load_tensors(average, under("average", tensors))
        return cls(method, average, header.step, header.seconds)

    def save(self, path: Path) -> None:
        learned = self.method.state_dict().items()
        tensors = {f"method.{name}": value for name, value in learned if not name.startswith(FROZEN)}
        tensors |= self.average.state_dict(prefix="average.")
        for number, optimiser in enumerate(self.method.optimisers):
            for index, parts in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser.{number}.{index}.{name}": value for name, value in parts.items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise diverged(self.step)
        header = StateHeader(model_file.describe(self.average), self.step, self.seconds)
        STATE_FORMAT.write_tensors(path, asdict(header), tensors)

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
            components = model.shapes.components
            noise = torch.randn(
                NORM_SAMPLES,
                components + model.architecture.appearance_components,
                generator=torch.Generator().manual_seed(0),
            ).to(model.device)
            model.train()(noise[:, components:], model.shape_model.decode(model.prior(noise[:, :components])))
        return model.eval()


def _restore_optimiser(optimiser: torch.optim.Optimizer, tensors: dict[str, Tensor]) -> None:
    weights = optimiser.param_groups[0]["params"]
    saved = {index: under(str(index), tensors) for index in range(len(weights))}
    state = {index: _laid_out_as(weights[index], parts) for index, parts in saved.items() if parts}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _laid_out_as(weight: Tensor, parts: dict[str, Tensor]) -> dict[str, Tensor]:
    """Fused optimisers need their averages in the same memory order as the weight."""
    return {name: torch.empty_like(weight).copy_(part) if part.ndim else part for name, part in parts.items()}
