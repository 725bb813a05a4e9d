"""A run folder: its plan, its data, its latest state, and what it shows of its progress."""

import json
import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gagan.data.prepared import prepare
from gagan.defaults import DEFAULT_MINUTES
from gagan.errors import InputError
from gagan.files import Format, replacing
from gagan.geometry.framing import Framing
from gagan.model_file import RUN_MODEL
from gagan.training.settings import Settings

RUN_FORMAT = Format("run", version=1)
MIN_PHOTOS = 16


@dataclass(frozen=True)
class Budget:
    """The whole run's length. It ends at whichever limit comes first."""

    minutes: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if any(limit is not None and not 0 < limit < math.inf for limit in (self.minutes, self.steps)):
            raise InputError("Minutes and steps must be more than 0.")

    def spent(self, step: int, seconds: float) -> float:
        """The share that is used up."""
        minutes = self.minutes or (math.inf if self.steps else DEFAULT_MINUTES)
        return max(step / (self.steps or math.inf), seconds / 60 / minutes)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    budget: Budget
    seed: int = 0
    credits: str = ""

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError("A seed must be 0 or more.")


class Run:
    def __init__(self, folder: Path):
        self.folder = folder
        self.plan_file, self.metrics_file = folder / "run.json", folder / "metrics.jsonl"
        self.state_file, self.model_file = folder / "state.safetensors", folder / RUN_MODEL
        self.data_folder, self.samples_folder = folder / "data", folder / "samples"
        self.losses_file = folder / "losses.png"

    def create(
        self, plan: Plan, framing: Framing, sources: Sequence[Path], exclude: Sequence[str], *, force: bool
    ) -> None:
        """Prepare the data and write the plan. An earlier run is replaced only once that has worked."""
        if any(source.resolve().is_relative_to(self.folder.resolve()) for source in sources):
            raise InputError(f"The training data is inside {self.folder}: choose another folder for the run.")
        if self.plan_file.exists():
            if not force:
                raise InputError(
                    f"{self.folder} already holds a run: use --resume, or --force to replace it."
                )
        elif self.folder.exists() and any(not path.name.startswith(".") for path in self.folder.iterdir()):
            raise InputError(f"{self.folder} holds files that are not a run's: choose an empty folder.")
        scratch = self.folder / ".partial-data"
        with self.lock():
            try:
                count = len(prepare(sources, scratch, framing, plan.settings.size, exclude))
                if count < MIN_PHOTOS:
                    raise InputError(f"Training needs at least {MIN_PHOTOS} usable photos, and has {count}.")
                for file in (self.state_file, self.model_file, self.metrics_file, self.losses_file):
                    file.unlink(missing_ok=True)
                for folder in (self.data_folder, self.samples_folder):
                    shutil.rmtree(folder, ignore_errors=True)
                self.write_plan(plan)
                scratch.rename(self.data_folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Take the folder for this process, until the context ends or the process dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", blocking=False):
                yield
        except Timeout:
            raise InputError(f"Another process is training {self.folder}.") from None

    def read_plan(self) -> Plan:
        stored = RUN_FORMAT.read(self.plan_file)
        try:
            return Plan(Settings(**stored.pop("settings")), Budget(**stored.pop("budget")), **stored)
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.plan_file} is damaged ({error}).") from None

    def write_plan(self, plan: Plan) -> None:
        RUN_FORMAT.write(self.plan_file, asdict(plan))

    def log(self, metrics: dict[str, Any]) -> None:
        with self.metrics_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(metrics) + "\n")

    def metrics(self) -> list[dict[str, Any]]:
        text = self.metrics_file.read_text(encoding="utf-8") if self.metrics_file.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]  # A kill can cut the last line.

    def forget_after(self, step: int) -> None:
        """Drop the metrics of steps that were lost with their process, and will be taken again."""
        lines = [json.dumps(row) + "\n" for row in self.metrics() if row["step"] <= step]
        with replacing(self.metrics_file) as scratch:
            scratch.write_text("".join(lines), encoding="utf-8")
