"""The model file: safetensors with a JSON header, so loading one runs no code."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from pydantic import JsonValue
from torch import Tensor

from gagan.checking import blaming, validated
from gagan.data.pts import MAX_LANDMARKS
from gagan.errors import InputError
from gagan.files import Format, under
from gagan.geometry.framing import Framing
from gagan.geometry.mesh import FRAME_POINTS, RING_DIRECTIONS, Mesh
from gagan.geometry.mouth import UPPER_LIP
from gagan.geometry.shape_model import ShapeModel
from gagan.hardware import choose_device
from gagan.model import MAX_LINEAGE, Model
from gagan.networks.generator import Architecture
from gagan.networks.prior import MAX_HIDDEN, Prior

MAX_BYTES = 16 * 2**20
MODEL_FORMAT = Format("model", version=9, max_bytes=MAX_BYTES)
HEADER_ROOM = 2**16
RUN_MODEL = "model.safetensors"
HALVED_ABOVE = 20_000  # Tensors with more values are weights, and stored as float16.


# An installed package holds `checkpoints`; a clone has it beside the package.
_INSTALLED = Path(__file__).parent / "checkpoints"
CHECKPOINTS = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parent.parent / "checkpoints"


@dataclass(frozen=True)
class Header:
    architecture: Architecture
    framing: Framing
    about: dict[str, JsonValue]

    def __post_init__(self) -> None:
        lineage = self.about.get("lineage", "")
        if not (isinstance(lineage, str) and lineage.isascii() and len(lineage) <= MAX_LINEAGE):
            raise ValueError(f"a lineage has at most {MAX_LINEAGE} ASCII characters")


def model_name(model: str) -> str:
    """A short name for what `load` opens."""
    return Path(model).resolve().name.removesuffix(".safetensors")


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CHECKPOINTS.glob("*.safetensors"))}


def model_path(model: str | Path) -> Path:
    bundled = bundled_models()
    path = bundled.get(model, Path(model)) if isinstance(model, str) else model
    if path.is_dir():
        path /= RUN_MODEL
    if not path.is_file():
        raise InputError(
            f"'{model}' is not a model file, a run with a model, or one of: {', '.join(bundled)}."
        )
    return path


def load(model: str | Path = "faces", device: str | torch.device = "auto") -> Model:
    """Open a bundled model by its name, a model file, or a run folder's latest model."""
    path = model_path(model)
    header, tensors = MODEL_FORMAT.read_tensors(path)
    with blaming(path):
        loaded = assemble(validated(Header, header, path), tensors).eval().requires_grad_(False)
        # Tensors that do not suit each other fail here, and not in someone's hands.
        face = loaded.sample()
        results = loaded.picture(face), torch.tensor([*loaded.controls(face).values()])
        if not all(tensor.isfinite().all() for tensor in (*tensors.values(), *results)):
            raise ValueError("a value is not finite")
    return loaded.to(choose_device(device), memory_format=torch.channels_last)  # type: ignore[call-overload]


def save(model: Model, path: Path) -> None:
    MODEL_FORMAT.write_tensors(path, asdict(describe(model)), _stored_tensors(model))


def check_size(model: Model) -> None:
    size = HEADER_ROOM + sum(tensor.nbytes for tensor in _stored_tensors(model).values())
    if size > MAX_BYTES:
        raise InputError(
            f"This model would take {size / 2**20:.1f} MiB and the limit is {MAX_BYTES >> 20}: "
            "lower the setting width or appearance_components, or add no depth or inlay."
        )


def describe(model: Model) -> Header:
    return Header(model.architecture, model.framing, model.about)


def assemble(header: Header, tensors: dict[str, Tensor]) -> Model:
    """The inverse of `describe` and `state_dict`."""
    tensors = {name: value.float() if value.is_floating_point() else value for name, value in tensors.items()}
    tensors.setdefault("mesh.teeth", torch.zeros(0, 3, len(tensors["mesh.landmarks"])))
    _check_tensors(tensors)
    with torch.random.fork_rng(devices=[]):  # Opening a model must not move the caller's random state.
        model = Model(
            header.architecture,
            header.framing,
            ShapeModel(**under("shape_model", tensors)),
            Mesh(**under("mesh", tensors)),
            Prior(tensors["prior.mean"], tensors["prior.factor"], len(tensors["prior.enter.weight"])),
        )
    load_tensors(model, tensors)
    model.about = dict(header.about)
    return model


def load_tensors(model: Model, tensors: dict[str, Tensor]) -> None:
    """The switch came with version 4, teeth with 5, the spread with 7, and the hidden turn with 9."""
    own = model.state_dict().items()
    defaults = {name: value[:0] for name, value in own if name.endswith("mesh.teeth")}
    defaults |= {name: torch.zeros_like(value) for name, value in own if name.endswith("hidden_turn")}
    defaults["prior.switch"] = torch.zeros_like(model.prior.switch)
    defaults["prior.spread"] = torch.ones_like(model.prior.spread)
    model.load_state_dict(defaults | tensors)


def _check_tensors(tensors: dict[str, Tensor]) -> None:
    """The networks take their sizes from these, so a small file could ask for any amount of memory."""
    points, components = len(tensors["shape_model.mean"]), len(tensors["shape_model.deviations"])
    ring, anchors = len(tensors["mesh.ring"]), len(tensors["mesh.anchors"])
    learned, triangles = len(tensors["prior.mean"]), len(tensors["mesh.triangles"])
    teeth = len(tensors["mesh.teeth"])
    shapes = {
        "shape_model.mean": (points, 2),
        "shape_model.basis": (2 * points, components),
        "shape_model.deviations": (components,),
        "shape_model.distance_quantiles": (101,),
        "mesh.landmarks": (points, 2),
        "mesh.teeth": (teeth, 3, points),
        "mesh.ring": (ring, points),
        "mesh.anchors": (anchors, 2),
        "mesh.triangles": (triangles, 3),
        "prior.mean": (learned,),
        "prior.factor": (learned, learned),
    }
    if not (
        all(tensors[name].shape == shape for name, shape in shapes.items())
        and all(tensors[name].is_floating_point() == (name != "mesh.triangles") for name in shapes)
        and components <= 2 * points <= 2 * MAX_LANDMARKS
        and ring <= RING_DIRECTIONS
        and teeth <= len(UPPER_LIP)
        and anchors <= len(FRAME_POINTS)
        and triangles <= 2 * (points + teeth + ring + anchors)
        and len(tensors["prior.enter.weight"]) <= MAX_HIDDEN
    ):
        raise ValueError("a tensor has an impossible shape or type")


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
