"""Making a run folder, ready to be trained."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gagan import model_file
from gagan.errors import InputError
from gagan.model import Model
from gagan.preparing.prepare import prepare
from gagan.training.examples import check_enough
from gagan.training.plan import Plan
from gagan.training.run import Run
from gagan.training.settings import POLISHING
from gagan.training.starting import grown
from gagan.training.state import METHODS


def create_run(
    folder: Path,
    sources: Sequence[Path],
    plan: Plan,
    *,
    exclude: Sequence[str] = (),
    start: Model | None = None,
    force: bool = False,
) -> Run:
    """Prepare the data and write the plan. An earlier run is replaced only once that has worked."""
    run, settings, method = Run(folder), plan.settings, METHODS[plan.settings.method]
    _check_folder(run, sources, force=force)
    if start:
        model_file.check_size(grown(start, settings, method.generator))
    elif settings.method in POLISHING:
        raise InputError(f"The method {settings.method} continues a trained model: name it with --from.")
    method.download(settings)

    scratch = folder / ".partial-data"
    with run.lock():
        try:
            photos = prepare(
                sources, scratch, start.framing if start else method.framing, settings.size, exclude
            )
            check_enough(photos)
            if start and photos.shapes.shape[1] != len(start.shapes.mean):
                raise InputError(
                    f"The model to start from has {len(start.shapes.mean)} landmarks, "
                    f"and the data has {photos.shapes.shape[1]}."
                )
            del photos  # Windows cannot rename a folder while a file in it is mapped.
            run.clear()
            run.write_plan(plan)
            if start:
                model_file.save(start, run.start_file)
            scratch.rename(run.data_folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return run


def _check_folder(run: Run, sources: Sequence[Path], *, force: bool) -> None:
    folder = run.folder
    if any(source.resolve().is_relative_to(folder.resolve()) for source in sources):
        raise InputError(f"The training data is inside {folder}: choose another folder for the run.")
    if run.plan_file.exists():
        if not force and any(path.exists() for path in (run.data_folder, run.state_file, run.model_file)):
            raise InputError(f"{folder} already holds a run: use --resume, or --force to replace it.")
    elif any(not path.name.startswith(".") and path != run.log_file for path in folder.glob("*")):
        raise InputError(f"{folder} holds files that are not a run's: choose an empty folder.")
