"""The real photos that models are measured against."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from torch import Tensor

from gagan.data.photos import frame_coverage
from gagan.errors import InputError
from gagan.evaluation.region import FRAMING
from gagan.preparing.sources import Candidate, list_source

MIN_PHOTOS = 20


@dataclass(frozen=True)
class RealPhotos:
    reference: list[Candidate]  # Quality is measured against these.
    others: list[Candidate]  # They give the score of real against real, and are searched for copies.
    is_held_out: bool  # If not, the reference may be training photos too, and is also searched.

    @classmethod
    def of(cls, source: Path, points: int, held_out: str | None, scratch: Path) -> RealPhotos:
        photos = [
            entry
            for entry in list_source(source, scratch)
            if isinstance(entry, Candidate) and entry.landmarks is not None and len(entry.landmarks) == points
        ]
        if held_out and Path(held_out).parts:
            reference = [photo for photo in photos if photo.path.match(held_out)]
            others = [photo for photo in photos if not photo.path.match(held_out)]
        else:
            reference, others = photos[::2], photos[1::2]
        if min(len(reference), len(others)) < MIN_PHOTOS:
            raise InputError(
                f"Evaluation needs {MIN_PHOTOS} photos with {points} landmarks as a reference, and as many "
                f"others; {source} has {len(reference)} and {len(others)}."
            )
        return cls(reference, others, bool(held_out))


def opened(photos: Sequence[Candidate]) -> Iterator[tuple[Candidate, Image.Image, Tensor]]:
    """Those that can be read and framed, with their pictures and landmarks."""
    for photo in photos:
        assert photo.landmarks is not None
        try:
            image, corners = photo.open()
            frame_coverage(corners, photo.landmarks, FRAMING)
        except InputError:
            continue
        yield photo, image, photo.landmarks
