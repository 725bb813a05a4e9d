"""Training as a process of its own, which outlives its starter and is watched through its folder."""

import contextlib
import os
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

import gagan
from gagan.checking import validated
from gagan.errors import InputError
from gagan.training.run import Run
from gagan.training.state import STATE_FORMAT, StateHeader

LOG_TAIL_BYTES = 4096
BAR_LINE = re.compile(
    r"(?P<label>[^:|]+): +(?P<percent>\d+)%\|.*\| (?P<left>\S+) left(, step=(?P<step>\d+))?"
)
STOPPED = "Stopped"
VANISHED = (
    "Training ended without a word: it was killed, the memory or disk ran out, or the computer went off."
)

Phase = Literal["preparing", "training", "stopping", "stopped", "finished", "failed"]


@dataclass(frozen=True)
class Status:
    phase: Phase
    message: str = ""  # What it is doing, or why it failed.
    share: float = 0  # Of that work, or of the budget.
    left: str = ""
    step: int = 0
    seconds: float = 0


def launch(run: Run, arguments: Sequence[str]) -> None:
    """Start `gagan ARGUMENTS`. It yields the processor to the editor, and takes no signal of the app's."""
    run.folder.mkdir(parents=True, exist_ok=True)
    paths = [str(Path(gagan.__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    with run.log_file.open("wb") as log:
        process = psutil.Popen(
            [sys.executable, "-P", "-u", "-X", "utf8", "-m", "gagan", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    run.belongs_to(process)
    with contextlib.suppress(psutil.Error):
        process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    threading.Thread(target=process.wait, daemon=True).start()  # Leave no zombie.


def stop(run: Run) -> None:
    """A trainer saves and ends at its next step. One that has not begun has nothing to save."""
    process = run.process()
    if not process:
        return
    run.stop_file.touch()
    if not run.state_file.exists() and run.log_file.exists():
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in (*process.children(), process):
                each.kill()
            process.wait()
        run.log_file.write_text(f"{STOPPED} before the first step.\n", encoding="utf-8")
        with run.lock():  # Clears away what was half prepared.
            pass


def status(run: Run) -> Status:
    alive, said = run.process() is not None, _last_line(run)
    try:
        saved = _saved_header(run)
        step, seconds = (saved.step, saved.seconds) if saved else (0, 0)
        if alive and (rows := run.metrics()):
            step, seconds = rows[-1]["step"], rows[-1]["seconds"]
        spent = min(run.read_plan().budget.spent(step, seconds), 1) if saved else 0
    except (InputError, OSError) as error:
        return Status("failed", str(error))
    bar = BAR_LINE.match(said)
    if alive:
        phase: Phase = "stopping" if run.stop_file.exists() else "training" if saved else "preparing"
        if bar and bool(saved) == bar["label"].startswith("Training"):
            left = bar["left"].strip("?")
            return Status(
                phase, bar["label"], int(bar["percent"]) / 100, left, int(bar["step"] or step), seconds
            )
        return Status(phase, "Training" if saved else "Getting ready", spent, "", step, seconds)
    if said.startswith((STOPPED, "Finished")) or not _has_own_log(run):
        return Status("finished" if spent >= 1 else "stopped", "", spent, "", step, seconds)
    is_cause = said and not bar and not said.startswith("The list is")
    return Status("failed", said if is_cause else VANISHED, spent, "", step, seconds)


def _saved_header(run: Run) -> StateHeader | None:
    if not run.state_file.exists():
        return None
    return validated(StateHeader, STATE_FORMAT.read_header(run.state_file), run.state_file)


def _has_own_log(run: Run) -> bool:
    """A run that was resumed from the command line has a plan that is newer than its log's last line."""
    if not run.log_file.exists():
        return False
    return not run.plan_file.exists() or run.plan_file.stat().st_mtime < run.log_file.stat().st_mtime + 5


def _last_line(run: Run) -> str:
    if not _has_own_log(run):
        return ""
    with run.log_file.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
        return next(reversed(log.read().decode(errors="replace").strip().splitlines()), "").strip()
