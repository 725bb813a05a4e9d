"""Options and checks that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import click

from gagan.defaults import MAX_SEED
from gagan.errors import InputError

Decorator = Callable[[Any], Any]

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

model = click.option("--model", default="faces", help="A bundled model's name, a model file or a run folder.")
device = click.option(
    "--device", default="auto", help="cpu, cuda, cuda:N or mps; auto takes the best present."
)
seed = click.option(
    "--seed", type=click.IntRange(0, MAX_SEED), default=0, help="The same seed gives the same result."
)
force = click.option("--force", is_flag=True, help="Overwrite what is at --out.")


def stacked(*decorators: Decorator) -> Decorator:
    """Several options as one, in that order in the help."""
    return lambda command: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


drawing = stacked(model, device, force)


def assignments(texts: Iterable[str]) -> list[tuple[str, str]]:
    """The names and values of `--set NAME=VALUE` options."""
    pairs = []
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not '{text}'.")
        pairs.append((name.strip().lower(), value.strip()))
    return pairs


def check_outputs(outputs: Iterable[Path], inputs: Sequence[Path | None], *, force: bool) -> None:
    """Refuse before anything is written."""
    existing = [output for output in outputs if output.exists()]
    for output in existing:
        if any(path and path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is an input and would be overwritten: choose another --out.")
    if existing and not force:
        raise InputError(f"{existing[0]} exists: add --force to overwrite it.")
