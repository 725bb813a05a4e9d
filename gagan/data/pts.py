"""300-W's `.pts` files, which count pixels from 1."""

import re
from pathlib import Path

import torch
from torch import Tensor

from gagan.errors import InputError

MAX_LANDMARKS = 1000
MAX_BYTES = 256 * 1024


def decode_text(content: bytes, name: str) -> str:
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text: save it as UTF-8.")
    return text


def read_pts(path: Path) -> Tensor:
    with path.open("rb") as file:
        return parse_pts(file.read(MAX_BYTES + 1), path.name)


def parse_pts(content: bytes, name: str) -> Tensor:
    """Landmarks (m, 2). The header is optional; where it gives a count, that is checked."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 1024} KiB, the limit for a .pts file.")
    text = decode_text(content, name)
    header, brace, body = text.partition("{")
    lines = [line.strip() for line in (body.partition("}")[0] if brace else text).splitlines()]
    points = [_point(line, name) for line in lines if line.strip(",;\t ")]
    promised = re.search(r"n_points\W*(\d{1,9})", header, re.IGNORECASE)
    if promised and int(promised[1]) != len(points):
        raise InputError(f"{name} promises {promised[1]} points but holds {len(points)}.")
    return checked_landmarks(torch.tensor(points, dtype=torch.float64) - 0.5, name)


def format_pts(landmarks: Tensor) -> str:
    rows = "".join(f"{x:.3f} {y:.3f}\n" for x, y in (landmarks + 0.5).tolist())
    return f"version: 1\nn_points: {len(landmarks)}\n{{\n{rows}}}\n"


def write_pts(path: Path, landmarks: Tensor) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(format_pts(landmarks), encoding="utf-8")


def checked_landmarks(landmarks: Tensor, origin: str) -> Tensor:
    if not 3 <= len(landmarks) <= MAX_LANDMARKS:
        raise InputError(f"{origin} has {len(landmarks)} points, and a shape needs 3 to {MAX_LANDMARKS}.")
    if not landmarks.float().isfinite().all():
        raise InputError(f"{origin} has a point that is missing or not a finite number.")
    if (landmarks.amin(0) == landmarks.amax(0)).any():
        raise InputError(f"{origin} has points with no width or no height.")
    return landmarks


def _point(line: str, name: str) -> tuple[float, float]:
    try:
        x, y = map(float, re.split(r"[\s,;]+", line.strip(",;")))
    except ValueError:
        raise InputError(
            f"{name} has the line {line[:40]!r} where two numbers such as '12.5 40' belong."
        ) from None
    return x, y
