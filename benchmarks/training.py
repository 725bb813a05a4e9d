"""Training speed: pictures a second, and the share of this machine's matrix-multiply peak."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click
import torch
from torch.profiler import record_function
from torch.utils.flop_counter import FlopCounterMode

import gagan
from gagan.cli import options
from gagan.geometry.warp import Warp
from gagan.hardware import choose_device, describe_device, has_native_bfloat16, reuse_freed_memory
from gagan.preparing.prepare import prepare
from gagan.training.examples import Examples
from gagan.training.method import Method
from gagan.training.replay import Stepper, stepper_for
from gagan.training.settings import POLISHING, PRESETS
from gagan.training.starting import choose_settings, grown
from gagan.training.state import METHODS

PHOTOS, LATE_STEP, CYCLE = 300, 1000, 4


def seconds_each(work: Callable[[], object], device: torch.device, seconds: float) -> float:
    started, calls = time.perf_counter(), 0
    while time.perf_counter() < started + seconds:
        work()
        calls += 1
        if device.type != "cpu":
            torch.accelerator.synchronize()
    return (time.perf_counter() - started) / calls


def peak_flops(device: torch.device) -> float:
    side, kind = (
        2048 if device.type == "cpu" else 8192,
        torch.bfloat16 if has_native_bfloat16(device) else None,
    )
    matrix = torch.randn(side, side, dtype=kind, device=device)
    return 2 * side**3 / min(seconds_each(lambda: matrix @ matrix, device, 0.3) for _ in range(3))


def cycles(method: Method, stepper: Stepper) -> Callable[[], None]:
    """Each call takes one round of the steps that differ, late in a run."""
    numbers = count(LATE_STEP)

    def cycle() -> None:
        for _, number in zip(range(CYCLE), numbers, strict=False):
            method.scale_rates(0.1)
            stepper(method.examples.batch(number, method.settings.batch, 0), method.terms(number))

    return cycle


def geometry_share(cycle: Callable[[], None]) -> float:
    """On the CPU: finding where pixels go, and resampling, in both directions."""
    marked = {
        name: record_function(name)(getattr(Warp, name)) for name in ("grid", "locate", "canonical_places")
    }
    with patch.multiple(Warp, **marked), torch.profiler.profile() as profile, record_function("all"):
        cycle()
    times = {event.key: event.cpu_time_total for event in profile.key_averages()}
    parts = (
        *marked,
        "aten::grid_sampler_2d",
        "aten::grid_sampler_2d_backward",
        "MixedRows",
        "MixedRowsBackward",
    )
    return sum(times.get(part, 0) for part in parts) / times["all"]


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option(
    "--preset", "presets", type=click.Choice(PRESETS), multiple=True, default=("default", "paper", "dcgan")
)
@click.option("--set", "changes", multiple=True, metavar="NAME=VALUE")
@click.option("--seconds", default=15.0, help="For each preset.")
@options.device
def main(data: Path, presets: tuple[str, ...], changes: tuple[str, ...], seconds: float, device: str) -> None:
    place, torch.backends.cudnn.benchmark = choose_device(device), True
    reuse_freed_memory()
    peak = peak_flops(place)
    print(f"{describe_device(place)}, torch {torch.__version__}: peak {peak / 1e9:,.0f} GFLOP/s")
    for preset in presets:
        start = gagan.load(device="cpu") if PRESETS[preset].method in POLISHING else None
        settings = choose_settings(preset, dict(options.assignments(changes)), start)
        kind = METHODS[settings.method]
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            examples = Examples(
                prepare([data], Path(folder), kind.framing, settings.size, at_most=PHOTOS), place
            )
            method = kind.begin(examples, settings, start and grown(start, settings, kind.generator))
            with FlopCounterMode(display=False) as counter:
                cycles(method, Stepper(method))()
            if settings.compile:
                method.compile_networks()
            cycle = cycles(method, stepper_for(method))
            for _ in range(1 if place.type == "cpu" else 4):
                cycle()
            each = seconds_each(cycle, place, seconds)
            geometry = f", geometry {geometry_share(cycle):.0%}" if place.type == "cpu" else ""
        print(
            f"{preset}, {settings.size} px, batch {settings.batch}: {CYCLE * settings.batch / each:,.0f} "
            f"pictures a second, {counter.get_total_flops() / each / peak:.0%} of the peak{geometry}"
        )


if __name__ == "__main__":
    main()
