"""Averaging the generators of runs that had one start. Each run has faults of its own, and those cancel."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from gagan.errors import InputError
from gagan.model import Model, joined_credits
from gagan.networks.generator import Architecture
from gagan.networks.warped import WarpedGenerator
from gagan.training.starting import with_inlay


@torch.no_grad()
def blend(models: Sequence[Model], shares: Sequence[float] = ()) -> Model:
    """The prior is the first model's. Shares are equal unless given, and count relative to their sum."""
    shares = shares or [1] * len(models)
    if len(models) < 2 or len(shares) != len(models):
        raise InputError("A blend takes two or more models, and a share for each of them or for none.")
    if not all(share > 0 for share in shares) or not math.isfinite(sum(shares)):
        raise InputError("A share must be a number above 0.")
    for number, model in enumerate(models, 1):
        if not isinstance(model.generator, WarpedGenerator):
            raise InputError(f"Model {number} is not from default or polish, and only those can be blended.")
        if _kind(model) != _kind(models[0]):
            raise InputError(
                f"Model {number} must be trained from the same model as the first, at its depth."
            )

    if any(model.architecture.inlay for model in models):
        models = list(map(with_inlay, models))
    result = copy.deepcopy(models[0])
    for weight, *parts in zip(*(model.generator.parameters() for model in (result, *models)), strict=True):
        weight.copy_(sum(share / sum(shares) * part for share, part in zip(shares, parts, strict=True)))
    result.about["credits"] = joined_credits(*(model.credits for model in models))
    return result


def _kind(model: Model) -> tuple[str, Architecture]:
    return model.lineage, replace(model.architecture, guidance=1, inlay=False, reach=0)
