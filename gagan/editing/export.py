"""Labelled data for free: generated pictures, with the landmarks that they were drawn to."""

import csv
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor

from gagan.data.photos import save_photo
from gagan.data.pts import write_pts
from gagan.defaults import DEFAULT_VARIETY, MAX_SPREAD
from gagan.editing.transfer import PART_TRAITS
from gagan.errors import InputError
from gagan.files import Format, replacing
from gagan.model import Face, Model
from gagan.progress import progress

MANIFEST_FORMAT = Format("sample manifest", version=1)
MANIFEST, TABLE, COCO = "manifest.json", "landmarks.csv", "keypoints.json"


@dataclass(frozen=True)
class Draw:
    """Which faces to draw. A spread multiplies how far from the average each one's pose or expression is."""

    count: int
    seed: int = 0
    variety: float = DEFAULT_VARIETY
    pose_spread: float = 1
    expression_spread: float = 1

    def face(self, model: Model, index: int) -> Face:
        face = model.sample(self.seed, index, self.variety)
        spreads = {"pose": self.pose_spread, "expression": self.expression_spread}
        if not all(0 <= spread <= MAX_SPREAD for spread in spreads.values()):
            raise InputError(f"A spread must be from 0 to {MAX_SPREAD}.")
        gains = {
            name: spread - 1 for part, spread in spreads.items() if spread != 1 for name in PART_TRAITS[part]
        }
        if gains and not model.traits:
            raise InputError("Pose and expression can be told apart only by a model of 68-point faces.")
        values = model.controls(face) if gains else {}
        return model.edit(face, **{name: gain * values[name] for name, gain in gains.items()})


def exported_files(folder: Path, count: int, formats: Sequence[str]) -> Iterator[Path]:
    suffixes = (".png", ".pts") if "pts" in formats else (".png",)
    tables = [name for kind, (name, _) in TABLES.items() if kind in formats]
    pictures = (f"{_stem(index)}{suffix}" for index in range(count) for suffix in suffixes)
    return (folder / name for name in chain([MANIFEST], tables, pictures))


def export_samples(
    model: Model, name: str, draw: Draw, folder: Path, formats: Sequence[str] = ("pts",)
) -> None:
    landmarks = torch.empty(draw.count, *model.shapes.mean.shape)
    for index in progress(range(draw.count), "Drawing"):
        face = draw.face(model, index)
        landmarks[index] = model.landmarks(face)
        save_photo(model.render(face), folder / f"{_stem(index)}.png")
        if "pts" in formats:
            write_pts(folder / f"{_stem(index)}.pts", landmarks[index])
    for file, write in (entry for kind, entry in TABLES.items() if kind in formats):
        with replacing(folder / file) as scratch:
            write(scratch, landmarks.double() - 0.5, model.size)
    manifest = {
        **asdict(draw),
        "labels": "Generated pictures, with the landmarks that were asked for. No person checked them.",
        "terms": model.credits,
        "model": {"name": name, **model.about},
    }
    MANIFEST_FORMAT.write(folder / MANIFEST, manifest)


def _stem(index: int) -> str:
    return f"{index:05d}"


def _write_table(path: Path, landmarks: Tensor, _size: int) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", *(f"{axis}{point}" for point in range(landmarks.shape[1]) for axis in "xy")])
        for index, points in enumerate(landmarks):
            table.writerow([f"{_stem(index)}.png", *points.round(decimals=3).flatten().tolist()])


def _write_coco(path: Path, landmarks: Tensor, size: int) -> None:
    images, annotations = [], []
    for number, points in enumerate(landmarks.round(decimals=3), 1):
        corner, sides = points.amin(0), (points.amax(0) - points.amin(0)).round(decimals=3)
        images.append({"id": number, "file_name": f"{_stem(number - 1)}.png", "width": size, "height": size})
        annotations.append(
            {
                "id": number,
                "image_id": number,
                "category_id": 1,
                "iscrowd": 0,
                "bbox": [*corner.tolist(), *sides.tolist()],
                "area": round(float(sides.prod()), 1),
                "num_keypoints": len(points),
                "keypoints": [value for x, y in points.tolist() for value in (x, y, 2)],
            }
        )
    names = [str(point) for point in range(landmarks.shape[1])]
    categories = [{"id": 1, "name": "object", "keypoints": names, "skeleton": []}]
    path.write_text(
        json.dumps({"categories": categories, "images": images, "annotations": annotations}), "utf-8"
    )


TABLES: dict[str, tuple[str, Callable[[Path, Tensor, int], None]]] = {
    "csv": (TABLE, _write_table),
    "coco": (COCO, _write_coco),
}
