"""Time and memory to prepare a large set, and the cost of a step on it. Photos repeat to make the number."""

import csv
import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import click
import psutil
import torch

import gagan
from gagan.data.annotations import Annotation, find_annotations
from gagan.data.prepared import PreparedSet
from gagan.training.examples import Examples
from gagan.training.guided import GuidedMethod
from gagan.training.replay import Stepper
from gagan.training.starting import choose_settings, grown

from .training import CYCLE, cycles, seconds_each


def write_photos(entries: list[Annotation], count: int, folder: Path) -> None:
    with (folder / "landmarks.csv").open("w", newline="") as file:
        for index, entry in enumerate(islice(cycle(entries), count)):
            name = f"{index}{entry.path.suffix}"
            os.symlink(entry.path.resolve(), folder / name)  # noqa: PTH211
            csv.writer(file).writerow(
                [name, *(f"{value:.2f}" for value in (entry.landmarks - 0.5).flatten().tolist())]
            )


def watched(*arguments: str | Path) -> str:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "gagan", *arguments])
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    return f"{time.perf_counter() - started:.0f} s and at most {peak >> 20} MiB"


def step_seconds(photos: PreparedSet) -> float:
    model, device = gagan.load(device="cpu"), torch.device("cpu")
    settings = choose_settings("default", {"augment": "0"}, model)
    method = GuidedMethod(grown(model, settings, "warped"), Examples(photos, device), settings)
    steps = cycles(method, Stepper(method))
    steps()
    return seconds_each(steps, device, 8) / CYCLE


@click.command(help=__doc__)
@click.argument("faces", type=Path)
@click.option("--count", "counts", multiple=True, type=int, default=(5_000, 50_000))
def main(faces: Path, counts: tuple[int, ...]) -> None:
    entries = [entry for entry in find_annotations(faces) if isinstance(entry, Annotation)]
    for count in counts:
        with tempfile.TemporaryDirectory() as photos, tempfile.TemporaryDirectory() as out:
            write_photos(entries, count, Path(photos))
            cost = watched("prepare", photos, "--out", out)
            print(f"{count:,} photos: {cost}; a step takes {step_seconds(PreparedSet(Path(out))):.2f} s")


if __name__ == "__main__":
    main()
