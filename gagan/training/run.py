"""A run folder: its plan, its data, its latest state, and what it shows of its progress."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from gagan.checking import validated
from gagan.errors import InputError
from gagan.files import Format, replacing
from gagan.model_file import RUN_MODEL
from gagan.training.plan import Plan

RUN_FORMAT = Format("run", version=10)
KEPT_CHECKPOINTS = 10


class Run:
    def __init__(self, folder: Path):
        self.folder = folder
        self.plan_file, self.metrics_file = folder / "run.json", folder / "metrics.jsonl"
        self.state_file, self.model_file = folder / "state.safetensors", folder / RUN_MODEL
        self.start_file, self.checkpoints_folder = folder / "start.safetensors", folder / "checkpoints"
        self.data_folder, self.samples_folder = folder / "data", folder / "samples"
        self.losses_file, self.board_folder = folder / "losses.png", folder / "tensorboard"
        self.log_file = folder / "train.log"  # Of a process that the page started.
        self.stop_file, self._process_file = folder / ".stop", folder / ".process"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Take the folder for this process, until the context ends or the process dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", blocking=False):
                for leftover in list(self.folder.rglob(".partial-*")):  # Of a process that was killed.
                    shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)
                if self.process():  # Whoever launched this process has recorded it.
                    yield
                    return
                self.belongs_to(psutil.Process())
                try:
                    yield
                finally:
                    self._process_file.unlink(missing_ok=True)
        except Timeout:
            raise InputError(f"Another process is training {self.folder}.") from None

    def belongs_to(self, process: psutil.Process) -> None:
        """Record the trainer. A request to stop was meant for the one before."""
        self.stop_file.unlink(missing_ok=True)
        self._process_file.write_text(f"{process.pid} {process.create_time()}", encoding="utf-8")

    def process(self) -> psutil.Process | None:
        """The trainer, while it lives. Its time of birth tells it from a later process with its id."""
        try:
            pid, born = self._process_file.read_text(encoding="utf-8").split()
            process = psutil.Process(int(pid))
            alive = abs(process.create_time() - float(born)) < 2 and process.status() != psutil.STATUS_ZOMBIE
        except OSError, ValueError, psutil.Error:
            return None
        return process if alive else None

    def clear(self) -> None:
        for file in (self.state_file, self.model_file, self.start_file, self.metrics_file, self.losses_file):
            file.unlink(missing_ok=True)
        for folder in (self.data_folder, self.samples_folder, self.checkpoints_folder, self.board_folder):
            shutil.rmtree(folder, ignore_errors=True)

    def read_plan(self) -> Plan:
        return validated(Plan, RUN_FORMAT.read(self.plan_file), self.plan_file)

    def write_plan(self, plan: Plan) -> None:
        RUN_FORMAT.write(self.plan_file, asdict(plan))

    def log(self, metrics: dict[str, Any]) -> None:
        with self.metrics_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(metrics) + "\n")

    def metrics(self) -> list[dict[str, Any]]:
        rows = []
        for line in self.metrics_file.read_bytes().splitlines() if self.metrics_file.exists() else []:
            with suppress(ValueError):  # A kill or a power cut can leave a line half written.
                rows.append(json.loads(line))
        return rows

    def curves(self) -> dict[str, list[tuple[int, float]]]:
        """Each loss, by step."""
        rows = self.metrics()
        names = sorted({name for row in rows for name in row} - {"step", "seconds"})
        return {name: [(row["step"], row[name]) for row in rows if name in row] for name in names}

    def forget_after(self, step: int) -> None:
        """Drop the metrics of steps that were lost with their process, and will be taken again."""
        lines = [json.dumps(row) + "\n" for row in self.metrics() if row["step"] <= step]
        with replacing(self.metrics_file) as scratch:
            scratch.write_text("".join(lines), encoding="utf-8")

    def checkpoint_file(self, step: int) -> Path:
        return self.checkpoints_folder / f"{step:07d}.safetensors"

    def sample_file(self, step: int) -> Path:
        return self.samples_folder / f"{step:07d}.jpg"

    def checkpoints(self) -> list[int]:
        """The steps whose models are kept."""
        files = self.checkpoints_folder.glob("*.safetensors")
        return sorted(int(path.stem) for path in files if path.stem.isdecimal())

    def thin_checkpoints(self) -> None:
        """Keep the first, the last, and an even spread between them."""
        while len(steps := self.checkpoints()) > KEPT_CHECKPOINTS:
            _, crowded = min((steps[k + 1] - steps[k - 1], steps[k]) for k in range(1, len(steps) - 1))
            self.checkpoint_file(crowded).unlink()
