"""Finding annotated photos. A new format is one reader and one line in `READERS`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from gagan.data.photos import PHOTO_SUFFIXES
from gagan.data.pts import checked_landmarks, decode_text, read_pts
from gagan.data.table import read_table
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


def _cat(path: Path, photos: Photos) -> Iterator[Entry]:
    """The CAT data set's `NAME.jpg.cat`: a count, then x y pairs from 0 at the first pixel's centre."""
    try:
        count, *numbers = map(float, decode_text(path.read_bytes(), path.name).split())
        landmarks = torch.tensor(numbers, dtype=torch.float64).view(int(count), 2) + 0.5
    except (ValueError, RuntimeError, OverflowError):
        raise InputError(f"{path.name} is not a count followed by that many pairs of numbers.") from None
    yield Annotation(path.with_suffix(""), checked_landmarks(landmarks, path.name))


def _table(path: Path, photos: Photos) -> Iterator[Entry]:
    for name, numbers in read_table(path):
        photo = path.parent / name.replace("\\", "/")
        try:
            if len(numbers) % 2:
                raise InputError(f"The row of {name} has an odd number of coordinates.")
            landmarks = torch.tensor(numbers, dtype=torch.float64).view(-1, 2) + 0.5
            yield Annotation(photo, checked_landmarks(landmarks, name))
        except InputError as error:
            yield Skipped(photo, str(error))


READERS: dict[str, Callable[[Path, Photos], Iterator[Entry]]] = {
    ".pts": _beside_its_photo,
    ".cat": _cat,
    ".csv": _table,
}
