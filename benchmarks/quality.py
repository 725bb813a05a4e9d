"""A face model's image quality, obedience to landmarks, and controls. Needs the `evaluate` extra."""

import statistics
from pathlib import Path

import click
import torch
from PIL import Image
from torch import Tensor

import gagan
from gagan.data.annotations import Annotation, find_annotations
from gagan.data.photos import frame_photo, open_photo
from gagan.evaluation.landmarks import Judge, landmark_error
from gagan.evaluation.quality import Embedder, frechet_distance
from gagan.geometry.face68 import TRAITS
from gagan.model import Face, Model

FRECHET_COUNT, JUDGED_COUNT, EDITED_COUNT = 1000, 300, 100

Drawn = tuple[list[Image.Image], list[Tensor]]


def drawn(model: Model, faces: list[Face]) -> Drawn:
    return [model.render(face) for face in faces], [model.landmarks(face) for face in faces]


def photographed(entries: list[Annotation]) -> Drawn:
    return [open_photo(entry.path) for entry in entries], [entry.landmarks for entry in entries]


def report_obedience(label: str, judge: Judge, images: list[Image.Image], landmarks: list[Tensor]) -> None:
    pairs = zip(map(judge, images[:JUDGED_COUNT]), landmarks, strict=False)
    errors = [landmark_error(found, wanted) for found, wanted in pairs if found is not None]
    print(
        f"{label}: dlib finds {len(errors) / JUDGED_COUNT:.1%}, median error {statistics.median(errors):.2%}"
    )


def report_smile(model: Model, faces: list[Face], judge: Judge, embed: Embedder) -> None:
    frowns, smiles = (drawn(model, [model.edit(face, smile=amount) for face in faces]) for amount in (-2, 2))
    pairs = [(judge(frown), judge(smile)) for frown, smile in zip(frowns[0], smiles[0], strict=True)]
    gains = [
        float((b[54] - b[48]).norm() / (a[54] - a[48]).norm()) - 1
        for a, b in pairs
        if a is not None and b is not None
    ]
    matched = torch.cdist(embed(*frowns), embed(*smiles)).argmin(1) == torch.arange(len(faces))
    print(f"Smile -2 to +2: dlib sees the mouth widen by {statistics.median(gains):.0%} (median)")
    print(f"  and for {int(matched.sum())} of {len(faces)} frowns the nearest smile is the same person's")


def report_cross_talk(model: Model, faces: list[Face]) -> None:
    """By the exact measures, not the sliders' linear ones. Each is scaled by its own control's effect."""

    def measured(**amounts: float) -> Tensor:
        shapes = torch.stack([model.edit(face, **amounts).shape for face in faces])
        return torch.stack([trait.measure(shapes) for trait in TRAITS.values()])

    start = measured()
    changes = torch.stack([(measured(**{name: 1}) - start).square().mean(1).sqrt() for name in TRAITS])
    print("Cross-talk: RMS change of each measure (columns) for +1 of each control (rows)")
    print(" " * 6 + "".join(f"{name:>7}" for name in TRAITS))
    for name, row in zip(TRAITS, changes / changes.diag(), strict=True):
        print(f"{name:6}" + "".join(f"{change:7.2f}" for change in row))


@click.command(help=__doc__)
@click.argument("photos", type=Path)
@click.option("--held-out", default="04*", help="The pattern of the photos that the model never saw.")
@click.option("--model", "name", default="faces")
@click.option("--seed", default=0)
def main(photos: Path, held_out: str, name: str, seed: int) -> None:
    model, judge, embed = gagan.load(name), Judge(), Embedder()
    entries = [entry for entry in find_annotations(photos) if isinstance(entry, Annotation)]
    unseen = [entry for entry in entries if entry.path.match(held_out)]
    others = [entry for entry in entries if not entry.path.match(held_out)]
    real = photographed(unseen[:FRECHET_COUNT])
    faces = [model.sample(seed, index) for index in range(FRECHET_COUNT)]
    samples, reference = drawn(model, faces), embed(*real)
    distance = frechet_distance(embed(*samples), reference)
    print(f"Fréchet distance to {len(reference)} photos: {distance:.0f}")
    print(
        f"  for other photos: {frechet_distance(embed(*photographed(others[:FRECHET_COUNT])), reference):.0f}"
    )

    report_obedience("Samples", judge, *samples)
    framed = [frame_photo(*pair, model.framing, model.size) for pair in zip(*real, strict=True)]
    report_obedience("Photos", judge, framed, [model.size * model.framing.place(each) for each in real[1]])
    report_smile(model, faces[:EDITED_COUNT], judge, embed)
    report_cross_talk(model, faces[:JUDGED_COUNT])


if __name__ == "__main__":
    main()
