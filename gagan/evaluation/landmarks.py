"""Whether pictures obey their landmarks, as judged by dlib's 68-point predictor."""

from pathlib import Path

import dlib
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gagan.errors import InputError

DEBIAN_PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
JUDGED_SIZE = 256  # dlib answers in whole pixels, and misses faces under 80 px.


class Judge:
    def __init__(self, predictor: Path = DEBIAN_PREDICTOR):
        if not predictor.is_file():
            raise InputError(
                f"{predictor} is missing: install Debian's libdlib-data, or name dlib's predictor."
            )
        self.finder, self.predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(predictor))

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
