"""Listing what a source holds: a folder, a zip, an annotation file or a prepared set."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from gagan.data.annotations import Annotation, Entry, Folder, Skipped, annotations_in, find_annotations
from gagan.data.photos import open_photo
from gagan.data.prepared import PreparedSet, is_prepared
from gagan.preparing.archive import unpack

MODEL_LABELLED_POINTS = 68


@dataclass(frozen=True, slots=True)
class Candidate:
    path: Path  # As it is reported, and matched against exclusions.
    landmarks: Tensor | None  # None if the landmark network is to find them.
    place: Path | tuple[PreparedSet, int]

    @property
    def points(self) -> int:
        return MODEL_LABELLED_POINTS if self.landmarks is None else len(self.landmarks)

    def open(self) -> tuple[Image.Image, Tensor]:
        """The picture, and the corners (2, 2) of its part that is a photo."""
        if isinstance(self.place, Path):
            photo = open_photo(self.place)
            return photo, torch.tensor([(0, 0), photo.size])
        photos, index = self.place
        return Image.fromarray(
            photos.pixels(torch.tensor([index]))[0].numpy()
        ), photos.size * photos.coverage[index]


def list_source(source: Path, scratch: Path) -> list[Candidate | Skipped]:
    """A zip is unpacked into `scratch`."""
    if is_prepared(source):
        photos = PreparedSet(source)
        return [
            Candidate(Path(name), photos.size * photos.shapes[index].double(), (photos, index))
            for index, name in enumerate(photos.kept)
        ]
    if source.is_dir():
        return _list_folder(Folder(source))
    if source.suffix.lower() == ".zip":
        unpack(source, scratch)
        return [_within(scratch, source, entry) for entry in _list_folder(Folder(scratch))]
    return list(map(_candidate, find_annotations(source)))


def _list_folder(folder: Folder) -> list[Candidate | Skipped]:
    # The same object may be in a table and in a .pts file.
    entries = {_identity(entry): entry for entry in annotations_in(folder)}.values()
    if not entries:
        return [Candidate(path, None, path) for path in folder.photos]
    mentioned = {entry.path for entry in entries if isinstance(entry, Annotation)}
    refused = {
        entry.path.with_suffix("") for entry in entries if isinstance(entry, Skipped) and entry.path.name
    }
    bare = [
        path for path in folder.photos if path not in mentioned and not {path, path.with_suffix("")} & refused
    ]
    return [
        *map(_candidate, entries),
        *(Skipped(path, "It has no landmarks, and others do.") for path in bare),
    ]


def _identity(entry: Entry) -> object:
    if isinstance(entry, Skipped):
        return entry
    # Formats differ in their decimals. The odd offset keeps usual values away from where rounding turns.
    points = torch.cat([entry.landmarks[0], entry.landmarks[-1]]) + 0.0314
    return entry.path, len(entry.landmarks), *points.round().tolist()


def _candidate(entry: Entry) -> Candidate | Skipped:
    return entry if isinstance(entry, Skipped) else Candidate(entry.path, entry.landmarks, entry.path)


def _within(scratch: Path, archive: Path, entry: Candidate | Skipped) -> Candidate | Skipped:
    """An annotation in someone else's zip must not fetch a photo from this computer."""
    inside = scratch.resolve()
    if "\0" in str(entry.path) or not (path := entry.path.resolve()).is_relative_to(inside):
        return Skipped(archive / entry.path.name, "It lies outside the zip.")
    return replace(entry, path=archive / path.relative_to(inside))
