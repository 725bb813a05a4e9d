"""Whether samples span skin tones as the photos do. Lightness mixes the skin with the light on it."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image
from skimage.color import rgb2lab
from torch import Tensor

import gagan
from gagan.evaluation.photos import RealPhotos, opened

# The middle of each group of landmarks is on a cheek, or on the nose.
PLACES = [[2, 31, 41, 48], [14, 35, 46, 54], [28, 29, 29, 30]]
PERCENTILES = [1, 5, 25, 50, 75, 95]


def lightness(image: Image.Image, landmarks: Tensor) -> float:
    """CIE L*, from 0 to 100."""
    columns, rows = landmarks[PLACES, :].mean(1).long().T.tolist()
    return float(rgb2lab(np.asarray(image.convert("RGB"))[rows, columns].mean(0) / 255)[0])


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--held-out", help="A pattern for the photos to compare with.")
@click.option("--model", "name", default="faces")
@click.option("--count", default=1000)
def main(data: Path, held_out: str | None, name: str, count: int) -> None:
    model = gagan.load(name, "cpu")
    faces = (model.sample(0, index) for index in range(count))
    samples = [lightness(model.render(face), model.landmarks(face)) for face in faces]
    with TemporaryDirectory() as scratch:
        reference = opened(RealPhotos.of(data, 68, held_out, Path(scratch)).reference)
        photos = [lightness(image, landmarks) for _, image, landmarks in islice(reference, count)]
    print(f"Lightness at the percentiles {PERCENTILES}")
    for label, values in (("Samples", samples), ("Photos", photos)):
        print(f"{label}: {np.percentile(values, PERCENTILES).round()}")


if __name__ == "__main__":
    main()
