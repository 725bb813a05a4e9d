"""Whether samples span skin tones, and burn out, as the photos do. Lightness mixes skin and light."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image
from skimage.color import rgb2lab
from skimage.draw import polygon2mask
from torch import Tensor

import gagan
from gagan.evaluation.photos import RealPhotos, opened

# The middle of each group of landmarks is on a cheek, or on the nose.
PLACES = [[2, 31, 41, 48], [14, 35, 46, 54], [28, 29, 29, 30]]
OUTLINE = [*range(17), *range(26, 16, -1)]  # Along the jaw, and back over the brows.
BURNT = 250  # In red, which skin fills first.
PERCENTILES = [1, 5, 25, 50, 75, 95]


def lightness(image: Image.Image, landmarks: Tensor) -> float:
    """CIE L*, from 0 to 100."""
    columns, rows = landmarks[PLACES, :].mean(1).long().T.tolist()
    return float(rgb2lab(np.asarray(image.convert("RGB"))[rows, columns].mean(0) / 255)[0])


def burnt_share(image: Image.Image, landmarks: Tensor) -> float:
    """The percentage of the face's pixels."""
    red = np.asarray(image.convert("RGB"))[..., 0]
    return 100 * float((red[polygon2mask(red.shape, landmarks[OUTLINE].flip(1).numpy())] >= BURNT).mean())


MEASURES = {"Lightness": lightness, "Burnt out, in %": burnt_share}


def measured(image: Image.Image, landmarks: Tensor) -> list[float]:
    return [measure(image, landmarks) for measure in MEASURES.values()]


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--held-out", help="A pattern for the photos to compare with.")
@click.option("--model", "name", default="faces")
@click.option("--count", default=1000)
def main(data: Path, held_out: str | None, name: str, count: int) -> None:
    model = gagan.load(name, "cpu")
    faces = (model.sample(0, index) for index in range(count))
    samples = [measured(model.render(face), model.landmarks(face)) for face in faces]
    with TemporaryDirectory() as scratch:
        reference = opened(RealPhotos.of(data, 68, held_out, Path(scratch)).reference)
        photos = [measured(image, landmarks) for _, image, landmarks in islice(reference, count)]
    for column, title in enumerate(MEASURES):
        print(f"{title}, at the percentiles {PERCENTILES}")
        for label, values in (("Samples", samples), ("Photos", photos)):
            print(f"  {label}: {np.percentile(values, PERCENTILES, 0)[:, column].round()}")


if __name__ == "__main__":
    main()
