"""Fine-tuning the bundled faces on 200 photos of another look, by each preset for the same time.

The photos are ones that the model has never seen, turned sepia. Samples are scored against the other unseen
photos, turned sepia too.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import click
import torch
from PIL import Image, ImageOps
from torch import Tensor

import gagan
from gagan.data.photos import contact_sheet
from gagan.data.pts import write_pts
from gagan.evaluation.bench import CLOSE_QUANTILE
from gagan.evaluation.photos import RealPhotos, opened
from gagan.evaluation.quality import Embedder, frechet_distance, nearest, precision_and_recall
from gagan.evaluation.region import Region
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.starting import choose_settings

PHOTOS, SAMPLES, SHOWN = 200, 400, 8


def sepia(image: Image.Image) -> Image.Image:
    return ImageOps.colorize(image.convert("L"), "#1a0c00", "#fff3d6", "#a5703c")


@click.command(help=__doc__)
@click.argument("ffhq", type=Path)
@click.option("--minutes", default=10.0, help="For each preset.")
@click.option("--sheet", type=Path, help="Where to save a row of samples from each model.")
def main(ffhq: Path, minutes: float, sheet: Path | None) -> None:
    models, embedder = {"before": (start := gagan.load(device="cpu"))}, Embedder()

    def embedded(pictures: Iterable[tuple[Image.Image, Tensor]]) -> Tensor:
        return embedder(torch.stack([Region().cut(*each) for each in pictures]))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        unseen = RealPhotos.of(ffhq, len(start.shapes.mean), "04*", Path(scratch)).reference
        photos, folder = (
            [(sepia(image), points) for _, image, points in opened(unseen)],
            Path(scratch, "photos"),
        )
        for number, (image, points) in enumerate(photos[:PHOTOS]):
            write_pts(folder / f"{number}.pts", points)
            image.save(folder / f"{number}.png")
        for preset in ("default", "tune"):
            plan = Plan(choose_settings(preset, {}, start), Budget(minutes))
            run = create_run(Path(scratch, preset), [folder], plan, start=start)
            models[preset] = train(run, "cpu").finished_model()

    own, others = embedded(photos).tensor_split([PHOTOS])
    limit = nearest(others, own)[0].quantile(CLOSE_QUANTILE)
    for name, model in models.items():
        faces = (model.sample(0, index) for index in range(SAMPLES))
        samples = embedded((model.render(face), model.landmarks(face)) for face in faces)
        precision, recall = precision_and_recall(samples, others)
        print(
            f"{name}, {model.about['steps']} steps: "
            f"Fréchet distance {frechet_distance(samples, others):.0f}, "
            f"precision {precision:.2f}, recall {recall:.2f}, "
            f"too close {(nearest(samples, own)[0] < limit).double().mean():.1%}"
        )
    if sheet:
        rows = [model.render(model.sample(0, index)) for model in models.values() for index in range(SHOWN)]
        contact_sheet(rows, SHOWN).save(sheet)


if __name__ == "__main__":
    main()
