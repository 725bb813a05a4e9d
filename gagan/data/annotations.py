"""Finding the annotated photos of a folder or of one annotation file."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import torch
from torch import Tensor

from gagan.data.formats import coco, imglab, lists, single, table
from gagan.data.formats.record import Record, UnrelatedFileError, numbers
from gagan.data.photos import PHOTO_SUFFIXES
from gagan.data.pts import checked_landmarks
from gagan.errors import InputError
from gagan.progress import progress

READERS: dict[str, Callable[[bytes, str], Iterator[Record]]] = {
    ".pts": single.read_pts,
    ".cat": single.read_cat,
    ".ljson": single.read_ljson,
    ".csv": table.read_table,
    ".tsv": table.read_table,
    ".xml": imglab.read_imglab,
    ".json": coco.read_coco,
    ".txt": lists.read_list,
}
MAX_FILE_BYTES = 2**30
MIN_SPAN = 4  # Pixels. Smaller shapes are in other units, such as shares of the picture.


@dataclass(frozen=True, slots=True)
class Annotation:
    path: Path  # The photo.
    landmarks: Tensor


@dataclass(frozen=True, slots=True)
class Skipped:
    path: Path
    reason: str


Entry = Annotation | Skipped


class Folder:
    """A folder and all below it, but for hidden files. Names are matched in any letter case."""

    def __init__(self, root: Path):
        self.root = root

    @cached_property
    def files(self) -> list[Path]:
        found = []
        for parent, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
            found += [Path(parent, name) for name in names if not name.startswith(".")]
        return sorted(found)

    @cached_property
    def photos(self) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in PHOTO_SUFFIXES]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        photos = defaultdict(list)
        for path in self.photos:
            photos[_plain(path.stem)].append(path)
        return dict(photos)

    def photo_of(self, annotation: Path, name: str | None) -> Path:
        """The photo at that path from the annotation file, or else the one whose path ends most like it."""
        if name is None:
            namesakes = self._by_stem.get(_plain(annotation.stem), [])
            matches = [path for path in namesakes if path.parent == annotation.parent] or namesakes
            if len(matches) != 1:
                raise InputError(
                    f"{annotation.name} needs one photo of the same name, and has {len(matches)}."
                )
            return matches[0]
        given = PurePosixPath(name.replace("\\", "/"))
        direct = annotation.parent / given
        if os.path.isfile(direct):  # noqa: PTH113 (pathlib raises on a name that is too long)
            return direct

        def ends_alike(path: Path) -> bool:
            tails = zip(reversed(path.relative_to(self.root).parts), reversed(given.parts), strict=False)
            return all(_plain(first) == _plain(second) for first, second in tails)

        matches = list(filter(ends_alike, self._by_stem.get(_plain(given.stem), [])))
        matches = [path for path in matches if path.parent == direct.parent] or matches
        if len(matches) > 1:
            raise InputError(f"{len(matches)} photos are named {name}: give each one's folder too.")
        return matches[0] if matches else direct


def _plain(name: str) -> str:
    """macOS stores an accent apart from its letter, and most other programs do not."""
    return unicodedata.normalize("NFKC", name).casefold()


def find_annotations(source: Path) -> Iterator[Entry]:
    """Every annotation in a folder and below it, or in one annotation file, in a fixed order."""
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if source.is_dir():
        yield from annotations_in(Folder(source))
    elif source.suffix.lower() in READERS:
        yield from _read(source, Folder(source.parent))
    else:
        raise InputError(f"{source} is not a folder, a zip or one of: {', '.join(READERS)}.")


def annotations_in(folder: Folder) -> Iterator[Entry]:
    for path in progress(
        [path for path in folder.files if path.suffix.lower() in READERS], "Reading landmarks"
    ):
        try:
            yield from _read(path, folder)
        except UnrelatedFileError:
            continue
        except (InputError, OSError) as error:
            yield Skipped(path, str(error))


def _read(path: Path, folder: Folder) -> Iterator[Entry]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_FILE_BYTES >> 30} GiB, the limit for annotations.")
    for name, coordinates in READERS[path.suffix.lower()](path.read_bytes(), path.name):
        photo = path
        try:
            photo = folder.photo_of(path, name)
            yield Annotation(photo, _landmarks(coordinates, name or path.name))
        except InputError as error:
            yield Skipped(photo, str(error))


def _landmarks(coordinates: Sequence[object], origin: str) -> Tensor:
    if len(coordinates) % 2:
        raise InputError(f"{origin} has an odd number of coordinates.")
    points = torch.tensor(numbers(coordinates, origin), dtype=torch.float64).view(-1, 2)
    landmarks = checked_landmarks(points + 0.5, origin)
    if (landmarks.amax(0) - landmarks.amin(0)).max() < MIN_SPAN:
        raise InputError(f"The points of {origin} span under {MIN_SPAN} pixels: give them in pixels.")
    return landmarks
