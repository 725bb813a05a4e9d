"""Finding the direction of the code that turns something on the object on or off. On faces, it is glasses.

A generator is continuous, so codes between the two states give half a thing. No labels are needed: such a
direction splits the codes in two, and changes fine lines on the object and little else.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gagan.geometry.warp import Warp
from gagan.model import Model
from gagan.networks.filters import detail
from gagan.networks.prior import SWITCH_ON
from gagan.networks.warped import WarpedGenerator

CODES, CANDIDATES, PICTURES = 8192, 24, 8
MOST_GUIDANCE = 1.6  # With more, the caricatures of a few odd photos pull the direction aside.
STARTS, ITERATIONS, SHARPNESS = 256, 40, 4
APART = 1.0  # In standard deviations.
ALIKE = 0.97  # The cosine of two directions that count as one.
LEAST_SPLIT = 0.62  # The share of the variance that lies between the two states. A Gaussian gives 0.44.
LEAST_SHARE = 1 / 3  # Of the change in fine detail that lies on the object.
LEADING_SHARE, MINOR_SPREAD = 0.1, 0.6


def switched_spread(model: Model) -> Tensor:
    """A value for `Prior.spread`. Few photos have the thing, so only typical codes draw it whole.

    The shape and the code's leading components, which hold colour and light, are left alone.
    """
    spread = torch.ones_like(model.prior.mean)
    leading = int(LEADING_SHARE * model.architecture.appearance_components)
    spread[model.shape_model.components + leading :] = MINOR_SPREAD
    return spread


@torch.no_grad()
def find_switch(model: Model) -> Tensor:
    """A value for `Prior.switch`, which is zero if the model has no such direction."""
    prior, shape = model.prior, model.shape_model.components
    guidance = min(model.architecture.guidance, MOST_GUIDANCE)
    codes = prior(torch.randn(CODES, len(prior.mean)), guidance)[:, shape:]
    factor = torch.linalg.cholesky(codes.T.cov().reshape(codes.shape[1], -1))
    whitening = torch.linalg.inv(factor)
    directions = splitting_directions((codes - codes.mean(0)) @ whitening.T)
    gauges, motions = directions @ whitening, directions @ factor.T
    shares = _shares_on_object(model, codes[:PICTURES], SWITCH_ON * motions)

    best, switch = LEAST_SHARE, torch.zeros_like(prior.switch)
    for share, gauge, motion in zip(shares, gauges, motions, strict=True):
        if share > best:
            best, switch[:, shape:] = share, torch.stack([gauge, motion])
    # A code has the shape's effect taken out. Without it, a baby reads as having more glasses than it has.
    assert isinstance(model.generator, WarpedGenerator)
    switch[0, : model.shape_model.deformations] = model.generator.linear.shape_effect[:-1] @ switch[0, shape:]
    return switch


def splitting_directions(white: Tensor) -> Tensor:
    """Unit directions (k, d) along which some of the whitened vectors (N, d) stand apart.

    Each is a fixed point of FastICA, with a step as its contrast. They are not made orthogonal: a mixture
    such as "glasses or a hat" would then hide its parts.
    """
    tried = F.normalize(white[:STARTS])
    for _ in range(ITERATIONS):
        on = (SHARPNESS * (tried @ white.T - APART)).sigmoid()
        slopes = SHARPNESS * (on * (1 - on)).mean(1, keepdim=True)
        tried = F.normalize(on @ white / len(white) - slopes / 2 * tried)
    splits, order = _splits(tried @ white.T).sort(descending=True)
    found = tried[order[splits > LEAST_SPLIT]]
    repeats = (found @ found.T > ALIKE).tril(-1).any(1)
    return found[~repeats][:CANDIDATES]


def _splits(values: Tensor) -> Tensor:
    on = (values > APART).float()
    return (values * on).mean(1).square() / on.var(1).clamp(1e-6)


def _shares_on_object(model: Model, codes: Tensor, motions: Tensor) -> list[float]:
    shapes = model.mesh.landmarks.expand(len(codes), -1, -1)
    before, mask = model(codes, shapes), Warp(model.mesh, model.size).object_mask
    changes = (detail(model(codes + motion, shapes) - before).square() for motion in motions)
    return [float((change * mask).sum() / change.sum().clamp(1e-12)) for change in changes]
