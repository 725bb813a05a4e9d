"""A symmetric seven-point toy: a kite with two eyes and a red nose that wanders."""

import numpy as np
import torch
from PIL import Image, ImageDraw

from gagan.data.pts import format_pts
from gagan.training.starting import choose_settings

MEAN = np.array([[0.5, 0.2], [0.82, 0.5], [0.5, 0.84], [0.18, 0.5], [0.4, 0.42], [0.6, 0.42], [0.5, 0.6]])
MIRROR_ORDER = [0, 3, 2, 1, 5, 4, 6]
NOSE = 6
SMALL = {"size": "32", "width": "0.125", "appearance_components": "4", "pretrained": "false"}


def toy_shapes(count, seed=0):
    spreads = np.array([0.015] * NOSE + [0.04])[:, None]
    return torch.from_numpy(
        MEAN + spreads * np.random.default_rng(seed).standard_normal((count, 7, 2))
    ).float()


def toy_settings(preset="default", start=None, **changes):
    return choose_settings(preset, SMALL | {name: str(value) for name, value in changes.items()}, start)


def write_toy_photos(folder, count, side=96):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    for index, landmarks in enumerate(toy_shapes(count) * side):
        points = [tuple(point) for point in (landmarks - 0.5).tolist()]
        photo = Image.new("RGB", (side, side), (0, 0, int(random.integers(120))))
        pen = ImageDraw.Draw(photo)
        pen.polygon(points[:4], fill=(0, int(random.integers(100, 220)), 120))
        for eye in points[4:NOSE]:
            pen.circle(eye, side / 30, fill="black")
        rows, columns = np.indices((side, side))
        nose = side / 16 - np.hypot(columns - points[NOSE][0], rows - points[NOSE][1])
        photo.paste("red", mask=Image.fromarray(np.uint8(255 * nose.clip(0, 1))))
        photo.save(folder / f"{index:03d}.png")
        (folder / f"{index:03d}.pts").write_text(format_pts(landmarks))
    return folder


def red_centre(image):
    """Where the nose is, in pixels from the corner."""
    red = np.asarray(image)[..., 0].astype(float)
    weights = np.maximum(red - red.max() / 2, 1e-9)
    rows, columns = np.indices(red.shape) + 0.5
    return torch.tensor([np.average(columns, weights=weights), np.average(rows, weights=weights)]).float()
