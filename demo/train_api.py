"""What the Train tab asks of the server. All that it knows of a run, it reads from the run's folder."""

import os
import shlex
import subprocess
import tempfile
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

from gagan.data.prepared import PREVIEW, PreparedSet
from gagan.errors import InputError
from gagan.hardware import choose_device, describe_device
from gagan.model_file import load
from gagan.preparing.practice import practice_photos
from gagan.preparing.prepare import prepare
from gagan.training import background
from gagan.training.run import Run
from gagan.training.starting import PRESET_NAMES, choose_settings

from .replies import Reply, data_url
from .run_folders import MAX_UPLOAD_BYTES, RunFolders
from .shelf import Shelf
from .train_form import Form, OpenRequest, ResumeRequest, RunRequest, UploadRequest, WatchRequest

PREVIEW_PHOTOS, PREVIEW_SIZE = 23, 128
CURVE_POINTS = 150


class TrainApi:
    def __init__(self, runs: RunFolders, shelf: Shelf):
        self.runs, self.shelf = runs, shelf

    def choices(self, _data: object) -> Reply:
        return {
            "device": describe_device(choose_device(self.shelf.device)),
            "presets": list(PRESET_NAMES),
            "folder": str(self.runs.root),
            "max_upload": MAX_UPLOAD_BYTES,
        }

    def explain(self, data: object) -> Reply:
        """The form as a command line, and the settings that apply where it is blank."""
        form = Form.parse(data, "The form")
        run, arguments, defaults = self._planned(form)
        quoted = subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)
        return {"name": run.folder.name, "command": f"gagan {quoted}", "defaults": defaults}

    def upload(self, data: object) -> Reply:
        request = UploadRequest.parse(data, "The upload")
        for piece in request.pieces:
            self.runs.receive(request.upload, piece.path, piece.offset, piece.content)
        return {}

    def check(self, data: object) -> Reply:
        """A contact sheet of a few pictures from all through the data."""
        form = Form.parse(data, "The form")
        source, exclude = self._source(form), [form.exclude] if form.exclude else []
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            if source:
                photos = prepare([source], Path(folder), None, PREVIEW_SIZE, exclude, at_most=PREVIEW_PHOTOS)
            else:
                with practice_photos(PREVIEW_PHOTOS) as drawn:
                    photos = prepare(drawn, Path(folder), None, PREVIEW_SIZE)
            return {"picture": _picture(photos.preview_file), "report": photos.summary()}

    def start(self, data: object) -> Reply:
        form = Form.parse(data, "The form")
        run, arguments, _ = self._planned(form)
        if (source := self._source(form)) and not source.exists():
            raise InputError(f"{source} does not exist.")
        if run.data_folder.exists():
            raise InputError(f"There is a run named {run.folder.name} already: choose another name.")
        self._launch(run, arguments)
        return {"name": run.folder.name}

    def stop(self, data: object) -> Reply:
        background.stop(self.runs.named(RunRequest.parse(data, "The request").name))
        return {}

    def resume(self, data: object) -> Reply:
        request = ResumeRequest.parse(data, "The request")
        run = self.runs.named(request.name)
        run.read_plan()
        arguments = ["train", f"--resume={run.folder}", f"--device={self.shelf.device}"]
        if request.more_minutes:
            arguments.append(f"--minutes={background.status(run).seconds / 60 + request.more_minutes}")
        if request.batch:
            arguments.append(f"--set=batch={request.batch}")
        self._launch(run, arguments)
        return {}

    def open(self, data: object) -> Reply:
        request = OpenRequest.parse(data, "The request")
        return {"model": self.shelf.open(request.name, request.step)}

    def watch(self, data: object) -> Reply:
        """Every run's status, and all about the named one, or else the newest."""
        request = WatchRequest.parse(data, "The request")
        self.runs.forget_old_uploads()
        runs = {run.folder.name: run for run in self.runs.all()}
        statuses = {name: {"name": name, **asdict(background.status(run))} for name, run in runs.items()}
        name = request.name if request.name in runs else next(iter(runs), None)
        return {
            "runs": list(statuses.values()),
            "models": list(self._starting_points()),
            "run": statuses[name] | _details(runs[name], request) if name else None,
        }

    def _launch(self, run: Run, arguments: list[str]) -> None:
        for other in self.runs.all():
            if other.process():
                raise InputError(f"{other.folder.name} is training: stop it first.")
        background.launch(run, arguments)

    def _planned(self, form: Form) -> tuple[Run, list[str], Reply]:
        source, points = self._source(form), self._starting_points()
        if form.start and form.start not in points:
            raise InputError("That model is not here: reload the page.")
        model = self.shelf.get(form.start) or (load(points[form.start], "cpu") if form.start else None)
        defaults = choose_settings(form.preset, {}, model)
        defaults.overridden(form.settings)
        run = self.runs.named(form.name.strip() or self.runs.free_name("run" if source else "practice"))
        return (
            run,
            form.arguments(source, run.folder, points.get(form.start), self.shelf.device),
            asdict(defaults),
        )

    def _source(self, form: Form) -> Path | None:
        if form.upload:
            return self.runs.uploaded(form.upload)
        typed = form.path.strip().strip("\"'")  # File managers copy a path in quotes.
        return Path(os.path.expanduser(typed)).resolve() if typed else None  # noqa: PTH111 (pathlib's can raise)

    def _starting_points(self) -> dict[str, str]:
        trained = [run for run in self.runs.all() if run.model_file.exists()]
        return self.shelf.sources | {f"{run.folder.name} (run)": str(run.folder) for run in trained}


def _details(run: Run, request: WatchRequest) -> Reply:
    if not (run.plan_file.exists() and run.data_folder.exists()):
        return {"checkpoints": [], "curves": {}, "resumable": False}
    try:
        plan, report = run.read_plan(), _report(run.data_folder, run.plan_file.stat().st_mtime)
    except InputError as error:
        return {"checkpoints": [], "curves": {}, "resumable": False, "phase": "failed", "message": str(error)}
    steps = [step for step in run.checkpoints() if run.sample_file(step).exists()]
    step = request.step if request.step in steps else max(steps, default=None)
    shown = f"{run.folder.name}/{step}"
    details = {
        "checkpoints": steps,
        "checkpoint": step,
        "curves": _curves(run),
        "resumable": True,
        "batch": plan.settings.batch,
        "credits": plan.credits,
        "report": report,
        "shown": shown,
    }
    if shown != request.shown:
        details["samples"] = None if step is None else _picture(run.sample_file(step))
        details["preview"] = _picture(run.data_folder / PREVIEW)
    return details


@lru_cache(maxsize=8)
def _report(folder: Path, _modified: float) -> str:
    return PreparedSet(folder).summary()


def _curves(run: Run) -> dict[str, list[tuple[int, float]]]:
    """Thinned, with the last point kept."""
    return {
        name: points[:: -(1 + len(points) // CURVE_POINTS)][::-1] for name, points in run.curves().items()
    }


def _picture(path: Path) -> str | None:
    return data_url(path.read_bytes(), "image/jpeg") if path.exists() else None
