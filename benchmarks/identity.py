"""Whether a face recogniser finds the same person at the ends of each named control as in its middle.

RECOGNISER is dlib_face_recognition_resnet_model_v1.dat, from dlib's makers. Needs the `evaluate` extra.
"""

from pathlib import Path

import click
import dlib
import numpy as np
import torch
from PIL import Image
from torch import Tensor

import gagan
from benchmarks.sweeps import VALUES, puppet, sweep
from gagan.data.photos import to_image
from gagan.evaluation.landmarks import JUDGED_SIZE
from gagan.geometry.warp import Warp

SAME_PERSON = 0.6  # The distance that dlib documents.
PLACES = [VALUES[0], 0, VALUES[-1]]


def described(recogniser: dlib.face_recognition_model_v1, picture: Tensor, shape: Tensor) -> Tensor:
    """It is aligned by the shape that was asked for, so a face that dlib would not find counts too."""
    image = to_image(picture).resize((JUDGED_SIZE, JUDGED_SIZE), Image.Resampling.BICUBIC)
    points = [dlib.point(*point) for point in (shape * JUDGED_SIZE).long().tolist()]
    face = dlib.full_object_detection(dlib.rectangle(0, 0, *image.size), points)
    return torch.tensor(recogniser.compute_face_descriptor(np.asarray(image), face))


@click.command(help=__doc__)
@click.argument("recogniser", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", "name", default="faces")
@click.option("--count", default=100, help="Faces.")
def main(recogniser: Path, name: str, count: int) -> None:
    model, network = gagan.load(name, "cpu"), dlib.face_recognition_model_v1(str(recogniser))
    warp, others = Warp(model.mesh, model.size), ~torch.eye(count, dtype=torch.bool)
    print(f"Of {count} faces, those that are the same person at both ends")
    for control in model.traits:
        rows = []
        for index in range(count):
            frames, shapes = sweep(model, model.sample(0, index), control, PLACES)
            pictures = torch.cat([frames[[1]], frames[::2], puppet(warp, frames, shapes)[::2]])
            pairs = zip(pictures, shapes[[1, 0, 2, 0, 2]], strict=True)
            rows.append(torch.stack([described(network, *pair) for pair in pairs]))
        middles, ends = torch.stack(rows, 1).split([1, 4])
        same = (torch.cdist(ends, middles) < SAME_PERSON).unflatten(0, (2, 2))
        drawn, warped = same.diagonal(dim1=2, dim2=3).all(1).sum(1).tolist()
        mistaken = float(same[0][:, others].float().mean())
        print(f"{control}: {drawn} (a puppet: {warped}). {mistaken:.1%} of other people pass for them")


if __name__ == "__main__":
    main()
