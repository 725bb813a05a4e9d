"""The model file: safetensors with a JSON header, so loading one runs no code."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from gagan.errors import InputError
from gagan.files import Format, under
from gagan.geometry.framing import Framing
from gagan.geometry.mesh import Mesh
from gagan.geometry.shape_model import ShapeModel
from gagan.hardware import choose_device
from gagan.model import Model
from gagan.networks.generator import Architecture
from gagan.networks.prior import Prior

MODEL_FORMAT = Format("model", version=2)
MAX_BYTES = 16 * 2**20
HEADER_ROOM = 2**16
RUN_MODEL = "model.safetensors"
HALVED_ABOVE = 20_000  # Tensors with more values are weights, and stored as float16.


# An installed package holds `checkpoints`; a clone has it beside the package.
_INSTALLED = Path(__file__).parent / "checkpoints"
CHECKPOINTS = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parent.parent / "checkpoints"


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CHECKPOINTS.glob("*.safetensors"))}


def load(model: str | Path = "faces", device: str | torch.device = "auto") -> Model:
    """Open a bundled model by its name, a model file, or a run folder's latest model."""
    bundled = bundled_models()
    path = bundled.get(model, Path(model)) if isinstance(model, str) else model
    if path.is_dir():
        path /= RUN_MODEL
    if not path.is_file():
        raise InputError(
            f"'{model}' is not a model file, a run with a model, or one of: {', '.join(bundled)}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a model file.")
    header, tensors = MODEL_FORMAT.read_tensors(path)
    try:
        loaded = assemble(header, tensors).eval().requires_grad_(False)
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("a weight is not finite")
        loaded.picture(loaded.sample())  # Tensors of the wrong size fail here, and not in someone's hands.
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged: its contents do not fit together.") from error
    return loaded.to(choose_device(device), memory_format=torch.channels_last)  # type: ignore[call-overload]


def save(model: Model, path: Path) -> None:
    MODEL_FORMAT.write_tensors(path, describe(model), _stored_tensors(model))


def check_size(model: Model) -> None:
    size = HEADER_ROOM + sum(tensor.nbytes for tensor in _stored_tensors(model).values())
    if size > MAX_BYTES:
        raise InputError(
            f"This model would take {size / 2**20:.1f} MiB and the limit is {MAX_BYTES >> 20}: "
            "lower the setting width or appearance_components."
        )


def describe(model: Model) -> dict[str, Any]:
    return {
        "architecture": asdict(model.architecture),
        "framing": asdict(model.framing),
        "about": model.about,
    }


def assemble(header: dict[str, Any], tensors: dict[str, Tensor]) -> Model:
    """The inverse of `describe` and `state_dict`."""
    tensors = {name: value.float() if value.is_floating_point() else value for name, value in tensors.items()}
    with torch.random.fork_rng(devices=[]):  # Opening a model must not move the caller's random state.
        model = Model(
            Architecture(**header["architecture"]),
            Framing(**header["framing"]),
            ShapeModel(**under("shape_model", tensors)),
            Mesh(**under("mesh", tensors)),
            Prior(tensors["prior.mean"], tensors["prior.factor"], len(tensors["prior.enter.weight"])),
        )
    model.load_state_dict(tensors)
    model.about = dict(header["about"])
    return model


def _stored_tensors(model: Model) -> dict[str, Tensor]:
    def halved(name: str, tensor: Tensor) -> bool:
        return (
            tensor.is_floating_point()
            and tensor.numel() > HALVED_ABOVE
            and not name.startswith(("shape_model.", "prior.factor"))
        )

    return {
        name: tensor.half() if halved(name, tensor) else tensor for name, tensor in model.state_dict().items()
    }
