"""Looping animations: a control that swings, or a morph through faces."""

import io
import math
from collections.abc import Iterable, Sequence

from PIL import Image

from gagan.errors import InputError
from gagan.model import Face, Model

MAX_FRAMES = 500
FRAME_MILLISECONDS = 40
ENCODINGS = {"gif": {}, "webp": {"quality": 92}}


def sweep(model: Model, face: Face, control: str, amount: float = 2, frames: int = 50) -> list[Face]:
    """From the face to `amount` above it, to as far below, and back."""
    return [model.edit(face, **{control: amount * math.sin(2 * math.pi * time)}) for time in _times(frames)]


def morph(faces: Sequence[Face], frames: int = 50) -> list[Face]:
    """Through the faces and back to the first, easing in and out of each."""
    if len(faces) < 2:
        raise InputError("A morph needs two or more faces.")
    blends = []
    for time in _times(frames):
        leg, part = divmod(time * len(faces), 1)
        start, end, share = (
            faces[int(leg)],
            faces[(int(leg) + 1) % len(faces)],
            (1 - math.cos(math.pi * part)) / 2,
        )
        blends.append(Face(start.shape.lerp(end.shape, share), start.appearance.lerp(end.appearance, share)))
    return blends


def encode(images: Iterable[Image.Image], encoding: str) -> bytes:
    if encoding not in ENCODINGS:
        raise InputError("An animation is a .gif or a .webp file.")
    first, *rest = images
    file = io.BytesIO()
    first.save(
        file,
        encoding,
        save_all=True,
        append_images=rest,
        duration=FRAME_MILLISECONDS,
        loop=0,
        **ENCODINGS[encoding],
    )
    return file.getvalue()


def _times(frames: int) -> list[float]:
    if not 2 <= frames <= MAX_FRAMES:
        raise InputError(f"An animation has from 2 to {MAX_FRAMES} frames.")
    return [frame / frames for frame in range(frames)]
