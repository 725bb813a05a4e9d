"""`gagan train` and `gagan train-landmarks`."""

import signal
import threading
from pathlib import Path

import click
from click.core import ParameterSource

from gagan.cli import options
from gagan.defaults import DEFAULT_MINUTES
from gagan.errors import InputError

RESUME_OPTIONS = {"resume", "minutes", "steps", "device"}

sources = click.argument("data", nargs=-1, type=click.Path(exists=True, path_type=Path))
minutes = click.option("--minutes", type=float, help=f"The whole run's time.  [default: {DEFAULT_MINUTES}]")
steps = click.option("--steps", type=int, help="The whole run's number of steps.")
exclude = click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Hold out photos such as 'test/*'. Repeats."
)
credits = click.option("--credits", default="", help="The data's credits and terms, kept in the model file.")


@click.command()
@sources
@click.option("--out", type=options.FOLDER, help="The run folder to make.")
@click.option("--resume", type=options.FOLDER, help="A run folder to continue.")
@click.option("--preset", default="default", help="default or paper.")
@click.option("--set", "changes", multiple=True, metavar="NAME=VALUE", help="Override a setting. Repeats.")
@minutes
@steps
@exclude
@credits
@options.seed
@options.device
@options.force
def train(
    data: tuple[Path, ...],
    out: Path | None,
    resume: Path | None,
    preset: str,
    changes: tuple[str, ...],
    minutes: float | None,
    steps: int | None,
    exclude: tuple[str, ...],
    credits: str,
    seed: int,
    device: str,
    force: bool,
) -> None:
    """Train a model on DATA: folders of photos with .pts or .cat files, or a .csv table.

    Ctrl+C stops at the next step and saves.
    """
    from gagan.data.prepared import PreparedSet
    from gagan.hardware import choose_device
    from gagan.training import loop
    from gagan.training.run import Budget, Plan, Run
    from gagan.training.settings import PRESETS

    budget, place = Budget(minutes, steps), choose_device(device)
    if resume:
        context = click.get_current_context()
        given = {
            name
            for name in context.params
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        if given - RESUME_OPTIONS:
            raise InputError(
                "--resume keeps the run's data and settings: add only --minutes, --steps or --device."
            )
        run = Run(resume)
    elif data and out:
        if preset not in PRESETS:
            raise InputError(f"There is no preset '{preset}': choose from {', '.join(PRESETS)}.")
        plan = Plan(PRESETS[preset].overridden(dict(options.assignments(changes))), budget, seed, credits)
        run = loop.create_run(out, data, plan, exclude=exclude, force=force)
        photos = PreparedSet(run.data_folder)
        click.echo(f"Kept {len(photos)} photos and skipped {len(photos.skipped)}: see {photos.report_file}.")
    else:
        raise InputError("Give DATA and --out RUN, or --resume RUN.")

    state = loop.train(run, place, budget if minutes or steps else None, _stop_request().is_set)
    finished = run.read_plan().budget.spent(state.step, state.seconds) >= 1
    click.echo(
        f"{'Finished' if finished else 'Stopped'} at step {state.step}. The model is {run.model_file}."
    )


@click.command()
@sources
@click.option("--out", type=options.OUTPUT_FILE, required=True, help="The .safetensors file to write.")
@minutes
@steps
@exclude
@credits
@options.seed
@options.device
@options.force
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
    from gagan.finding.landmarker import save_landmarker
    from gagan.hardware import choose_device
    from gagan.training import landmarks
    from gagan.training.run import Budget

    if out.suffix != ".safetensors":
        raise InputError("--out must end in .safetensors.")
    options.check_outputs([out], data, force=force)
    budget, place, stop = Budget(minutes, steps), choose_device(device), _stop_request().is_set
    network, about = landmarks.train_landmarks(
        data, budget, place, exclude=exclude, seed=seed, should_stop=stop
    )
    save_landmarker(network, out, {**about, "seed": seed, "credits": credits})
    click.echo(f"Wrote {out}.")


def _stop_request() -> threading.Event:
    """Set by Ctrl+C or a termination. A second one ends the process at once."""
    stop = threading.Event()

    def request(number: int, _frame: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, request)
    return stop
