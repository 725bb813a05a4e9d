"""Training speed beside a program that keeps one core busy, with and without giving that core up."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import torch

from benchmarks.training import CYCLE, PHOTOS, cycles, seconds_each
from gagan.hardware import reuse_freed_memory
from gagan.preparing.prepare import prepare
from gagan.training.cores import threads_on_free_cores
from gagan.training.examples import Examples
from gagan.training.replay import stepper_for
from gagan.training.starting import choose_settings
from gagan.training.state import METHODS

CPU, ROUNDS = torch.device("cpu"), 3


@contextmanager
def busy_program() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as program:
        try:
            yield
        finally:
            program.kill()


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--seconds", default=6.0, help="For each case in each round.")
def main(data: Path, seconds: float) -> None:
    reuse_freed_memory()
    settings = choose_settings("default", {}, None)
    kind = METHODS[settings.method]
    rates: dict[str, list[float]] = {}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        examples = Examples(prepare([data], Path(folder), kind.framing, settings.size, at_most=PHOTOS), CPU)
        method = kind.begin(examples, settings, None)
        cycle = cycles(method, stepper_for(method))
        for _ in range(ROUNDS):  # In turns, since a shared host's speed drifts.
            for company, others in (("Alone", nullcontext), ("Beside a busy program", busy_program)):
                for choice, threads in (("all cores", nullcontext), ("free cores", threads_on_free_cores)):
                    with others(), threads():
                        cycle()
                        rate = CYCLE * settings.batch / seconds_each(cycle, CPU, seconds)
                    rates.setdefault(f"{company}, on {choice}", []).append(rate)
    for case, measured in rates.items():
        print(f"{case}: {median(measured):.1f} pictures a second")


if __name__ == "__main__":
    main()
