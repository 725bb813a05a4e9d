"""Whether pictures obey their landmarks, as judged by dlib's 68-point predictor."""

import math
from pathlib import Path

import dlib
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gagan.errors import InputError

DEBIAN_PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
JUDGED_SIZE = 256  # dlib answers in whole pixels, and misses faces under 80 px.
CURVE_END, CURVE_POINTS = 0.1, 101


class Judge:
    def __init__(self, predictor: Path = DEBIAN_PREDICTOR):
        if not predictor.is_file():
            raise InputError(f"{predictor} is missing: install Debian's libdlib-data, or give --predictor.")
        try:
            self.finder, self.predictor = (
                dlib.get_frontal_face_detector(),
                dlib.shape_predictor(str(predictor)),
            )
        except RuntimeError:
            raise InputError(f"{predictor} is not one of dlib's shape predictors.") from None

    def __call__(self, image: Image.Image) -> Tensor | None:
        """The landmarks of the largest face in a square image, in its pixels."""
        pixels = np.asarray(image.resize((JUDGED_SIZE, JUDGED_SIZE), Image.Resampling.BICUBIC))
        boxes = self.finder(pixels)
        if not boxes:
            return None
        points = self.predictor(pixels, max(boxes, key=lambda box: box.area())).parts()
        return (torch.tensor([[point.x, point.y] for point in points]) + 0.5) * image.width / JUDGED_SIZE


def landmark_error(found: Tensor, wanted: Tensor) -> float:
    """The mean distance between two sets of 68 landmarks, over that between the outer eye corners."""
    return float((found - wanted).norm(dim=1).mean() / (wanted[45] - wanted[36]).norm())


def point_to_point_error(found: Tensor | None, wanted: Tensor) -> float:
    """The paper's measure: the RMS distance, over the mean of the shape's width and height."""
    if found is None:
        return math.inf
    return float((found - wanted).square().sum(1).mean().sqrt() / (wanted.amax(0) - wanted.amin(0)).mean())


def error_curve(errors: Tensor) -> tuple[Tensor, Tensor]:
    """Limits from 0 to `CURVE_END`, and the share of errors within each."""
    limits = torch.linspace(0, CURVE_END, CURVE_POINTS)
    return limits, (errors <= limits[:, None]).double().mean(1)


def error_summary(errors: Tensor) -> dict[str, float | None]:
    middle = float(errors.median())
    return {
        "found": float(errors.isfinite().double().mean()),
        "median_error": middle if math.isfinite(middle) else None,
        "curve_area": float((1 - errors / CURVE_END).clamp(0).mean()),
    }
