"""`gagan prepare`, `gagan train` and `gagan train-landmarks`."""

import signal
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click
from click.core import ParameterSource
lazy import torch

from gagan.cli import options
from gagan.defaults import DEFAULT_MINUTES
from gagan.errors import InputError
lazy from gagan.data.prepared import PreparedSet
lazy from gagan.finding.landmarker import save_landmarker
lazy from gagan.geometry.framing import CENTRED
lazy from gagan.hardware import choose_device, reuse_freed_memory
lazy from gagan.model_file import load
lazy from gagan.preparing.output import write_set
lazy from gagan.preparing.practice import PRACTICE_CREDITS, practice_photos
lazy from gagan.training import landmarks, loop, ranks
lazy from gagan.training.cores import threads_on_free_cores
lazy from gagan.training.creation import create_run
lazy from gagan.training.plan import Budget, Plan
lazy from gagan.training.run import Run
lazy from gagan.training.starting import choose_settings

RESUME_OPTIONS = {"resume", "minutes", "steps", "device", "changes"}

sources = click.argument("data", nargs=-1, type=click.Path(exists=True, path_type=Path))
exclude = click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Hold out photos such as 'test/*'. Repeats."
)
training = options.stacked(
    click.option("--minutes", type=float, help=f"The whole run's time.  [default: {DEFAULT_MINUTES}]"),
    click.option("--steps", type=int, help="The whole run's number of steps."),
    exclude,
    click.option("--credits", default="", help="The data's credits and terms, kept in the model file."),
    options.seed,
    options.device,
    options.force,
)


@click.command()
@sources
@click.option("--out", type=options.FOLDER, required=True, help="The folder to make.")
@click.option("--size", type=click.IntRange(16, 1024), default=128, help="The pictures' side, in pixels.")
@click.option("--extent", type=float, help="The landmarks' share of the frame's side.")
@click.option("--centre-y", type=float, help="The height of their centre, from 0 at the top to 1.")
@exclude
@options.force
def prepare(
    data: tuple[Path, ...],
    out: Path,
    size: int,
    extent: float | None,
    centre_y: float | None,
    exclude: tuple[str, ...],
    force: bool,
) -> None:
    """Frame the photos of DATA: folders, zips or annotation files. Faces without any are model-labelled."""
    if not data:
        raise InputError("Give DATA: a folder, a zip or an annotation file.")
    chosen = {
        name: value for name, value in {"extent": extent, "centre_y": centre_y}.items() if value is not None
    }
    try:
        framing = replace(CENTRED, **chosen) if chosen else None  # type: ignore[arg-type]
    except ValueError:
        raise InputError("--extent and --centre-y must be between 0 and 1.") from None
    _report(write_set(data, out, framing, size, exclude, force=force))


@click.command()
@sources
@click.option("--out", type=options.FOLDER, help="The run folder to make.")
@click.option("--resume", type=options.FOLDER, help="A run folder to continue.")
@click.option(
    "--preset",
    default="auto",
    help="default, polish, tune, paper, shape-cgan, p-cgan, heatmap-cgan, dcgan or wgan. "
    "auto is tune from a polished model, and otherwise default.",
)
@click.option("--from", "start", metavar="MODEL", help="A bundled model, a model file or a run to fine-tune.")
@click.option("--practice", is_flag=True, help="In place of DATA, use faces that the bundled model draws.")
@click.option("--set", "changes", multiple=True, metavar="NAME=VALUE", help="Override a setting. Repeats.")
@training
def train(
    data: tuple[Path, ...],
    out: Path | None,
    resume: Path | None,
    preset: str,
    start: str | None,
    practice: bool,
    changes: tuple[str, ...],
    minutes: float | None,
    steps: int | None,
    exclude: tuple[str, ...],
    credits: str,
    seed: int,
    device: str,
    force: bool,
) -> None:
    """Train a model on DATA: prepared sets, folders, zips or annotation files.

    Ctrl+C stops at the next step and saves.
    """
    budget, place, overrides = (
        Budget(minutes, steps),
        choose_device(device),
        dict(options.assignments(changes)),
    )
    given_budget = budget if minutes or steps else None
    if resume:
        _check_resume_options()
        run = Run(resume)
        plan = run.read_plan().resumed(given_budget, overrides)
        _share_cores(place, plan.budget, compiled=plan.settings.compile)
    elif out and bool(data) != practice:
        run, model = Run(out), load(start, "cpu") if start else None
        if start and Path(start).exists() and Path(start).resolve().is_relative_to(out.resolve()):
            raise InputError(f"The model to start from is inside {out}: choose another folder for the run.")
        settings = choose_settings(preset, overrides, model)
        plan, overrides = Plan(settings, budget, seed, PRACTICE_CREDITS if practice else credits), {}
        _share_cores(place, budget, compiled=settings.compile)
        if ranks.rank() == 0:
            with practice_photos() if practice else nullcontext(data) as photos:
                create_run(out, photos, plan, exclude=exclude, start=model, force=force)
            _report(PreparedSet(run.data_folder))
    else:
        raise InputError("Give --out RUN with either DATA or --practice, or give --resume RUN.")

    reuse_freed_memory()
    state = loop.train(run, place, given_budget, _stop_request().is_set, overrides)
    if ranks.rank() == 0:
        finished = run.read_plan().budget.spent(state.step, state.seconds) >= 1
        click.echo(
            f"{'Finished' if finished else 'Stopped'} at step {state.step}. The model is {run.model_file}."
        )


@click.command()
@sources
@click.option("--out", type=options.OUTPUT_FILE, required=True, help="The .safetensors file to write.")
@training
def train_landmarks(
    data: tuple[Path, ...],
    out: Path,
    minutes: float | None,
    steps: int | None,
    exclude: tuple[str, ...],
    credits: str,
    seed: int,
    device: str,
    force: bool,
) -> None:
    """Train a landmark network on DATA, of any markup. Ctrl+C stops at the next step and saves."""
    if out.suffix != ".safetensors":
        raise InputError("--out must end in .safetensors.")
    options.check_outputs([out], data, force=force)
    budget, place, stop = Budget(minutes, steps), choose_device(device), _stop_request().is_set
    _share_cores(place, budget)
    network, about = landmarks.train_landmarks(
        data, budget, place, exclude=exclude, seed=seed, should_stop=stop
    )
    save_landmarker(network, out, {**about, "seed": seed, "credits": credits})
    click.echo(f"Wrote {out}.")


def _share_cores(device: torch.device, budget: Budget, *, compiled: bool = False) -> None:
    """Another number of threads would change the last bits of a run of so many steps, or compile again."""
    if device.type == "cpu" and not budget.steps and not compiled:
        click.get_current_context().with_resource(threads_on_free_cores())


def _report(photos: PreparedSet) -> None:
    click.echo(
        f"{photos.summary()}\nThe list is {photos.report_file}. Check the landmarks in {photos.preview_file}."
    )


def _check_resume_options() -> None:
    context = click.get_current_context()
    given = {
        name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    }
    if given - RESUME_OPTIONS:
        raise InputError(
            "--resume keeps the run's data and settings: add only --minutes, --steps, --set or --device."
        )


def _stop_request() -> threading.Event:
    """Set by Ctrl+C or a termination. A second one ends the process at once."""
    stop = threading.Event()

    def request(number: int, _frame: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, request)
    return stop
