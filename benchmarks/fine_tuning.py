"""Fine-tuning the bundled faces on a few photos of another look, with and without augmentation.

The photos are ones that the model has never seen, turned sepia. A model that learns them by heart
redraws them much better than it does others of the same look.
"""

import tempfile
from pathlib import Path

import click
import torch
from PIL import ImageOps

import gagan
from gagan.data.annotations import Annotation, find_annotations
from gagan.data.photos import contact_sheet, open_photo
from gagan.data.prepared import PreparedSet
from gagan.data.pts import write_pts
from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.preparing.prepare import prepare
from gagan.training.creation import create_run
from gagan.training.examples import Examples
from gagan.training.guided_setup import Encoder
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.starting import choose_settings

PHOTOS = 200


def sepia_set(entries: list[Annotation], folder: Path, model: Model) -> PreparedSet:
    for entry in entries:
        write_pts(folder / "photos" / f"{entry.path.stem}.pts", entry.landmarks)
        tinted = ImageOps.colorize(open_photo(entry.path).convert("L"), "#1a0c00", "#fff3d6", "#a5703c")
        tinted.save(folder / "photos" / f"{entry.path.stem}.png")
    return prepare([folder / "photos"], folder / "set", model.framing, model.size)


@torch.no_grad()
def redrawing_error(model: Model, photos: PreparedSet, backbone: Backbone) -> float:
    """The mean difference of ResNet features, between photos and the pictures of their codes."""
    batch = Examples(photos, torch.device("cpu")).load(torch.arange(len(photos)))
    drawn = model(Encoder(model, backbone)(batch.pictures, batch.shapes), batch.shapes)
    levels = zip(backbone(drawn), backbone(batch.pictures), strict=True)
    return float(torch.stack([(first - second).abs().mean() for first, second in levels]).mean())


@click.command(help=__doc__)
@click.argument("ffhq", type=Path)
@click.option("--steps", default=600)
@click.option("--sheet", type=Path, help="Where to save a row of samples from each model.")
def main(ffhq: Path, steps: int, sheet: Path | None) -> None:
    models, backbone = {"before": (start := gagan.load(device="cpu"))}, Backbone.pretrained()
    unseen = [
        entry for entry in find_annotations(ffhq) if isinstance(entry, Annotation) and entry.path.match("04*")
    ]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        own, other = (sepia_set(unseen[k : 2 * PHOTOS : 2], Path(folder, str(k)), start) for k in (0, 1))
        for strength in "01":
            plan = Plan(choose_settings("default", {"augment": strength}, start), Budget(steps=steps))
            run = create_run(Path(folder, "run"), [own.folder], plan, start=start, force=True)
            models[f"augment={strength}"] = train(run, "cpu").finished_model()
        for name, model in models.items():
            errors = [redrawing_error(model, photos, backbone) for photos in (own, other)]
            print(f"{name}: {errors[0]:.3f} on its own photos, {errors[1]:.3f} on others")
    if sheet:
        rows = [model.render(model.sample(0, index)) for model in models.values() for index in range(10)]
        contact_sheet(rows, 10).save(sheet)


if __name__ == "__main__":
    main()
