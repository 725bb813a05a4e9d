"""The models that are compared, each trained for the same time."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gagan.data.prepared import is_prepared
from gagan.preparing.prepare import prepare
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.starting import choose_settings
from gagan.training.state import METHODS


class Experiment(NamedTuple):
    preset: str
    changes: Mapping[str, str] = {}
    data: str = "faces"


EXPERIMENTS = {
    **{name: Experiment(name) for name in ("dcgan", "wgan", "shape-cgan", "p-cgan", "heatmap-cgan", "paper")},
    **{f"paper-lap-{weight}": Experiment("paper", {"lap_weight": weight}) for weight in "015"},
    "default": Experiment("default"),
    "cats-paper": Experiment("paper", data="cats"),
}


def model_path(out: Path, name: str) -> Path:
    return out / "models" / f"{name}.safetensors"


def train_missing(
    names: Iterable[str],
    data: Mapping[str, tuple[Path, Sequence[str]]],
    out: Path,
    minutes: float,
    changes: Mapping[str, str],
    device: str,
) -> None:
    """`data` gives each source with the patterns that are held out of it."""
    for name in (name for name in names if not model_path(out, name).exists()):
        experiment = EXPERIMENTS[name]
        settings = choose_settings(experiment.preset, {**experiment.changes, **changes})
        (source, held_out), photos = (
            data[experiment.data],
            out / "sets" / f"{experiment.data}-{settings.size}",
        )
        if not is_prepared(photos):
            prepare([source], photos, METHODS[settings.method].framing, settings.size, held_out)
        run = create_run(out / "runs" / name, [photos], Plan(settings, Budget(minutes)), force=True)
        print(f"{name}: {train(run, device).step} steps")
        model_path(out, name).parent.mkdir(exist_ok=True)
        shutil.copyfile(run.model_file, model_path(out, name))
