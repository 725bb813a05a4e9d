"""Finding annotated photos. A new format is one reader and one line in `READERS`."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from gagan.data.photos import PHOTO_SUFFIXES
from gagan.data.pts import checked_landmarks, read_pts
from gagan.errors import InputError


@dataclass(frozen=True)
class Annotation:
    path: Path  # The photo.
    landmarks: Tensor


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


Entry = Annotation | Skipped
Photos = dict[Path, list[Path]]  # By their path without its suffix.


def find_annotations(source: Path) -> Iterator[Entry]:
    """Every annotation in a folder and below it, or in one annotation file, in a fixed order."""
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    paths = sorted(source.rglob("*") if source.is_dir() else source.parent.iterdir())
    photos: Photos = defaultdict(list)
    for path in paths:
        if path.suffix.lower() in PHOTO_SUFFIXES:
            photos[path.with_suffix("")].append(path)
    for path in paths if source.is_dir() else [source]:
        reader = READERS.get(path.suffix.lower())
        if reader and path.is_file() and not path.name.startswith("."):
            try:
                yield from reader(path, photos)
            except InputError as error:
                yield Skipped(path, str(error))


def _beside_its_photo(path: Path, photos: Photos) -> Iterator[Entry]:
    candidates = photos[path.with_suffix("")]
    if len(candidates) != 1:
        raise InputError(f"{path.name} needs one photo of the same name, and has {len(candidates)}.")
    yield Annotation(candidates[0], read_pts(path))


def _table(path: Path, photos: Photos) -> Iterator[Entry]:
    """Rows of a photo's name and x0, y0, x1, y1..., counted from 0 at the first pixel's centre."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        start = file.read(1 << 16)
        if "\0" in start:
            raise InputError(f"{path.name} is not UTF-8 text: save it as UTF-8.")
        file.seek(0)
        separator = max(";\t,", key=lambda mark: start.count(mark) * (1 if mark == "," else 3))
        try:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter=separator)]
        except csv.Error as error:
            raise InputError(f"{path.name} is not a table ({error}).") from None
    # Titles, headers and blank rows name no photo.
    rows = [row for row in rows if row and Path(row[0]).suffix.lower() in PHOTO_SUFFIXES]
    if not rows:
        raise InputError(f"No row of {path.name} starts with a photo's file name.")
    for name, *cells in rows:
        while cells and not cells[-1]:
            cells.pop()
        photo = path.parent / name.replace("\\", "/")
        numbers = torch.tensor([_number(cell) for cell in cells], dtype=torch.float64)
        try:
            if len(numbers) % 2:
                raise InputError(f"The row of {name} has an odd number of coordinates.")
            yield Annotation(photo, checked_landmarks(numbers.view(-1, 2) + 0.5, name))
        except InputError as error:
            yield Skipped(photo, str(error))


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


READERS: dict[str, Callable[[Path, Photos], Iterator[Entry]]] = {".pts": _beside_its_photo, ".csv": _table}
