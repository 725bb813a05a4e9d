"""Finding the faces in a photo: dlib's HOG finder proposes boxes, and the landmark network fills them."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import dlib
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gagan.data.photos import cut_out
from gagan.finding.landmarker import Landmarker
from gagan.geometry.placement import Placement

MAX_FACES = 20
# The finder sees faces from 80 px up, so a search at a longest side of n finds those above 80 / n.
QUICK_SIDE, THOROUGH_SIDE, MAX_ENLARGEMENT = 1200, 4200, 2
BOX_TO_FRAME = 1.4
LEANS = (0, 0, 0, -0.45, 0.45)  # Of the finder's five templates, in radians.


@cache
def _finder() -> Any:
    return dlib.get_frontal_face_detector()


def find_faces(photo: Image.Image, landmarker: Landmarker) -> list[Tensor]:
    """Each face's landmarks in an RGB photo's pixels, the largest first."""
    boxes = next(filter(None, _searches(photo)), [])
    kept: list[Placement] = []
    for box in boxes:
        if all(
            math.dist((box.x, box.y), (other.x, other.y)) > 0.3 * max(box.side, other.side) for other in kept
        ):
            kept.append(box)
    kept.sort(key=lambda box: -box.side)
    faces = [landmarker.locate(photo, box) for box in kept[:MAX_FACES]]
    return sorted(faces, key=lambda landmarks: -float((landmarks.amax(0) - landmarks.amin(0)).prod()))


def _searches(photo: Image.Image) -> Iterator[list[Placement]]:
    """Ever slower searches, each with the likeliest box first."""
    yield _ranked(_search_upright(photo, QUICK_SIDE) + _search_framed(photo, 0, 240))
    yield _ranked([hit for angle in (-0.6, 0.6) for hit in _search_framed(photo, angle, 720)])
    if MAX_ENLARGEMENT * max(photo.size) > QUICK_SIDE:
        yield _ranked(_search_upright(photo, THOROUGH_SIDE))


def _ranked(hits: list[tuple[float, Placement]]) -> list[Placement]:
    return [box for _, box in sorted(hits, key=lambda hit: -hit[0])]


def _search_upright(photo: Image.Image, longest: int) -> list[tuple[float, Placement]]:
    scale = min(longest / max(photo.size), MAX_ENLARGEMENT)
    width, height = (max(1, round(length * scale)) for length in photo.size)
    view = photo.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
    return _search(view, Placement(width / scale / 2, width / scale / 2, width / scale))


def _search_framed(photo: Image.Image, angle: float, size: int) -> list[tuple[float, Placement]]:
    """With a margin, for a face that fills the photo, and turned, for one that leans far."""
    window = Placement(photo.width / 2, photo.height / 2, 1.4 * max(photo.size), angle)
    return _search(cut_out(photo, window, size), window)


def _search(view: Image.Image, window: Placement) -> list[tuple[float, Placement]]:
    """Scores and frames in the photo. `window` is the square there that is as wide as `view`."""
    hits = []
    for box, score, template in zip(*_finder().run(np.asarray(view), 0, 0), strict=True):
        x, y = window.to_photo(torch.tensor([box.dcenter().x, box.dcenter().y]) / view.width).tolist()
        side = BOX_TO_FRAME * box.width() / view.width * window.side
        hits.append((score, Placement(x, y, side, window.angle + LEANS[int(template)])))
    return hits
