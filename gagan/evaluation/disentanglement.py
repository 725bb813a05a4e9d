"""Whether shape and appearance are apart. A drift is 0 if they are, and 1 if it gives a stranger."""

from collections.abc import Callable, Sequence
from statistics import median

import torch
from torch import Tensor

from gagan.evaluation.landmarks import point_to_point_error
from gagan.model import Face

Pairs = Sequence[tuple[Face, Face]]


def appearance_drift(pairs: Pairs, look_of: Callable[[list[Face]], Tensor]) -> float:
    """When the first of a pair takes the second's shape. `look_of` embeds canonical views."""
    start = look_of([first for first, _ in pairs])
    reshaped = look_of([Face(second.shape, first.appearance) for first, second in pairs])
    strangers = look_of([second for _, second in pairs])
    return float((reshaped - start).norm(dim=1).mean() / (strangers - start).norm(dim=1).mean().clamp(1e-12))


def shape_drift(pairs: Pairs, landmarks_of: Callable[[Face], Tensor | None]) -> float | None:
    """When the first takes the second's appearance. `landmarks_of` is a detector's view of the picture."""
    errors = []
    for first, second in pairs:
        start, repainted, stranger = map(landmarks_of, (first, Face(first.shape, second.appearance), second))
        if start is not None and repainted is not None and stranger is not None:
            errors.append([point_to_point_error(found, start) for found in (repainted, stranger)])
    drifts, gaps = torch.tensor(errors).view(-1, 2).T.tolist()
    return median(drifts) / median(gaps) if errors and median(gaps) else None
