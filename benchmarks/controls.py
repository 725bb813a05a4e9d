"""A face model's named controls, and its obedience to landmarks. Needs the `evaluate` extra."""

import statistics

import click
import torch
from torch import Tensor

import gagan
from benchmarks.sweeps import puppet
from gagan.data.photos import to_image
from gagan.evaluation.landmarks import Judge, landmark_error
from gagan.evaluation.quality import Embedder
from gagan.evaluation.region import Region
from gagan.geometry.face68 import TRAITS
from gagan.geometry.warp import Warp
from gagan.model import Face, Model

JUDGED_COUNT, EDITED_COUNT, SWEEP_END = 300, 100, 2.5


def report_obedience(model: Model, faces: list[Face], judge: Judge) -> None:
    pairs = [(judge(model.render(face)), model.landmarks(face)) for face in faces]
    errors = [landmark_error(found, wanted) for found, wanted in pairs if found is not None]
    print(f"dlib finds {len(errors) / len(faces):.1%}, median error {statistics.median(errors):.2%}")


def report_smile(model: Model, faces: list[Face], judge: Judge) -> None:
    pairs = [[judge(model.render(model.edit(face, smile=amount))) for amount in (-2, 2)] for face in faces]
    gains = [
        float((b[54] - b[48]).norm() / (a[54] - a[48]).norm()) - 1
        for a, b in pairs
        if a is not None and b is not None
    ]
    print(f"Smile -2 to +2: dlib sees the mouth widen by {statistics.median(gains):.0%} (median)")


def report_identity(model: Model, faces: list[Face], embed: Embedder) -> None:
    """Beside a puppet, whose person cannot change. What it loses, the embedding loses to the pose.

    Warping each picture back to its unedited shape takes most of the pose out of the comparison.
    """
    warp, unedited = Warp(model.mesh, model.size), [model.picture(face) for face in faces]

    def versions(face: Face, picture: Tensor, edited: Face) -> Tensor:
        shapes = torch.stack([model.drawn_shape(edited), model.drawn_shape(face)])
        drawn = model.picture(edited)
        warped = puppet(warp, picture.expand(2, -1, -1, -1), shapes)[0]
        back = [puppet(warp, each.expand(2, -1, -1, -1), shapes.flip(0))[0] for each in (drawn, warped)]
        pairs = zip((drawn, warped, *back), (edited, edited, face, face), strict=True)
        return torch.stack([Region().cut(to_image(each), model.landmarks(shown)) for each, shown in pairs])

    def embedded(name: str, amount: float) -> Tensor:
        rows = [
            versions(face, picture, model.edit(face, **{name: amount}))
            for face, picture in zip(faces, unedited, strict=True)
        ]
        return torch.stack([embed(pixels) for pixels in torch.stack(rows, 1)])

    print(f"Of {len(faces)} faces at -{SWEEP_END}, those whose nearest at +{SWEEP_END} is the same person:")
    for name in TRAITS:
        matches = torch.cdist(embedded(name, -SWEEP_END), embedded(name, SWEEP_END)).argmin(2)
        counts = (matches == torch.arange(len(faces))).sum(1).tolist()
        print("  {}: {} (a puppet: {}); warped back, {} ({})".format(name, *counts))


def report_cross_talk(model: Model, faces: list[Face], *, widened: bool) -> None:
    """By the exact measures, not the sliders' linear ones. Each is scaled by its own control's effect.

    They count in eye distances, which a turn shortens, unless the shapes are `widened` again.
    """

    def measured(**amounts: float) -> Tensor:
        shapes = torch.stack([model.edit(face, **amounts).shape for face in faces])
        if widened and model.turning:
            shapes -= torch.stack(list(map(model.turning.foreshortening, shapes)))
        return torch.stack([trait.measure(shapes) for trait in TRAITS.values()])

    start = measured()
    changes = torch.stack([(measured(**{name: 1}) - start).square().mean(1).sqrt() for name in TRAITS])
    print(f"Cross-talk{', widened' * widened}: RMS change of each measure (columns) for +1 of each control")
    print(" " * 6 + "".join(f"{name:>7}" for name in TRAITS))
    for name, row in zip(TRAITS, changes / changes.diag(), strict=True):
        print(f"{name:6}" + "".join(f"{change:7.2f}" for change in row))


@click.command(help=__doc__)
@click.option("--model", "name", default="faces")
@click.option("--seed", default=0)
def main(name: str, seed: int) -> None:
    model, judge = gagan.load(name, "cpu"), Judge()
    faces = [model.sample(seed, index) for index in range(JUDGED_COUNT)]
    report_obedience(model, faces, judge)
    report_smile(model, faces[:EDITED_COUNT], judge)
    report_identity(model, faces[:EDITED_COUNT], Embedder())
    for widened in (False, True):
        report_cross_talk(model, faces, widened=widened)


if __name__ == "__main__":
    main()
