"""Train the paper's models and baselines for equal time, measure them, and draw the paper's figures.

FACES holds `ffhq/` and `300w/`. What is already in --out is kept, so the command can be stopped and rerun,
and the models can be trained on another machine.
"""

import json
from pathlib import Path

import click

import gagan
from gagan.cli import options
from gagan.data.photos import save_photo
from gagan.evaluation.report import evaluate

from . import figures, free_labels
from .models import EXPERIMENTS, model_path, train_missing

FACES_HELD_OUT, CATS_HELD_OUT = "ffhq/04*", "*7.jpg"


@click.command(help=__doc__)
@click.argument("faces", type=Path)
@click.argument("cats", type=Path)
@click.option("--out", type=options.FOLDER, required=True)
@click.option("--minutes", default=15.0, help="For each model.")
@click.option("--set", "changes", multiple=True, metavar="NAME=VALUE", help="For each model.")
@click.option("--count", default=10_000, help="Samples of each model that dlib judges.")
@options.device
def main(
    faces: Path, cats: Path, out: Path, minutes: float, changes: tuple[str, ...], count: int, device: str
) -> None:
    data = {"faces": (faces, [FACES_HELD_OUT]), "cats": (cats, [CATS_HELD_OUT])}
    train_missing(EXPERIMENTS, data, out, minutes, dict(options.assignments(changes)), device)
    models = {name: gagan.load(model_path(out, name), device) for name in EXPERIMENTS}
    cat_models = {"paper": models.pop("cats-paper"), "bundled": gagan.load("cats", device)}

    save_photo(figures.samples_with_shapes(models), out / "figure6.jpg")
    save_photo(figures.shape_against_appearance(models), out / "figure7.jpg")
    save_photo(figures.samples_with_shapes(cat_models), out / "figure9.jpg")
    if not (out / "report" / "report.json").exists():
        print(evaluate(models, faces, out / "report", count, held_out=FACES_HELD_OUT))
    errors = {arm: free_labels.run_arm(arm, faces, out / "labels", device) for arm in free_labels.ARMS}
    (out / "labels.json").write_text(json.dumps(errors, indent=1))
    print(f"Landmark errors with generated pictures: {errors}")


main()
