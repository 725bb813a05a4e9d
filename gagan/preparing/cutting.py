"""Cutting the frame around the landmarks out of each photo, on several threads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from gagan.data.annotations import Skipped
from gagan.data.photos import frame_coverage, frame_photo
from gagan.errors import InputError
from gagan.geometry.framing import Framing
from gagan.preparing.deblock import deblocked
from gagan.preparing.sources import Candidate
lazy from gagan.finding.faces import find_faces
lazy from gagan.finding.landmarker import Landmarker

IN_FLIGHT, MAX_THREADS = 256, 8
VISIBLE_BLOCKS = 2  # A photo that is shrunk more than this loses its compression blocks anyway.


class Framed(NamedTuple):
    picture: Image.Image
    shape: Tensor
    coverage: Tensor


def framed_in_order(
    candidates: list[Candidate], markup: int, framing: Framing, size: int
) -> Iterator[Framed | Skipped]:
    work = partial(_framed, markup=markup, framing=framing, size=size)
    with ThreadPoolExecutor(min(torch.get_num_threads(), MAX_THREADS)) as pool:
        for start in range(0, len(candidates), IN_FLIGHT):
            yield from pool.map(work, candidates[start : start + IN_FLIGHT])


def _framed(candidate: Candidate, markup: int, framing: Framing, size: int) -> Framed | Skipped:
    try:
        if candidate.points != markup:
            raise InputError(f"It has {candidate.points} points, and most have {markup}.")
        photo, corners = candidate.open()
        landmarks = _model_labelled(photo) if candidate.landmarks is None else candidate.landmarks
        coverage, (_, side) = frame_coverage(corners, landmarks, framing), framing.window(landmarks)
        if isinstance(candidate.place, Path) and side.min() < VISIBLE_BLOCKS * size:
            photo = deblocked(photo, candidate.place)
        return Framed(frame_photo(photo, landmarks, framing, size), framing.place(landmarks), coverage)
    except InputError as error:
        return Skipped(candidate.path, str(error))


def _model_labelled(photo: Image.Image) -> Tensor:
    faces = find_faces(photo, _landmarker())
    if not faces:
        raise InputError("It has no landmarks, and no face was found in it.")
    return faces[0].double()


@cache
def _landmarker() -> Landmarker:
    return Landmarker()
