"""Local appearance preservation, the paper's equation 3, for any generator."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gagan.geometry.mirror import mirror
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.warp import Warp


@dataclass(frozen=True)
class Variants:
    """Canonical views (B, K, 3, H, W) of K shapes for each of B appearances."""

    views: Tensor
    mirror_views: Tensor | None = None  # W(G(z_M), s_M)
    flipped_back: Tensor | None = None  # W(m(G(z_M)), m(s_M))


def perturb(shapes: Tensor, shape_model: ShapeModel, count: int, deviation: float) -> Tensor:
    """(B, count, m, 2): shapes (B, m, 2) with Gaussian noise on their normalised parameters."""
    parameters = shape_model.encode(shapes)[:, None].expand(-1, count, -1)
    return shape_model.decode(parameters + deviation * torch.randn(parameters.shape, device=shapes.device))


def shifted(shapes: Tensor, size: int) -> Tensor:
    """Shapes (B, m, 2), each moved to one of the eight neighbouring pixels."""
    angles = math.pi / 4 * torch.randint(8, (len(shapes), 1, 1), device=shapes.device)
    return shapes + torch.cat([angles.cos(), angles.sin()], 2).round() / size


def draw_variants(
    generate: Callable[[Tensor, Tensor], Tensor],
    warp: Warp,
    appearance: Tensor,
    shapes: Tensor,
    mirror_order: Tensor | None,
) -> Variants:
    """Draw shapes (B, K, m, 2) and their mirror images with shared appearance (B, d)."""
    groups = shapes.shape[:2]
    appearance, shapes = appearance.repeat_interleave(groups[1], 0), shapes.flatten(0, 1)
    if mirror_order is None:
        return Variants(warp.to_canonical(generate(appearance, shapes), shapes).unflatten(0, groups))
    mirrored = mirror(shapes, mirror_order)
    pictures, opposites = generate(appearance.repeat(2, 1), torch.cat([shapes, mirrored])).chunk(2)
    pairs = [(pictures, shapes), (opposites, mirrored), (opposites.flip(-1), shapes)]
    return Variants(*(warp.to_canonical(*pair).unflatten(0, groups) for pair in pairs))


def lap_loss(variants: Variants, object_mask: Tensor, mirror_share: float = 1.0) -> Tensor:
    """Mean L1 between perturbations (figure 2), plus that between mirror images (equation 3).

    Equation 3's two terms are mirror images of each other, so one stands for both. It covers
    `object_mask` only: hair, light and background are not symmetric.
    """
    views = variants.views
    loss = (views - views.roll(1, 1)).abs().mean()
    if variants.flipped_back is not None:
        asymmetry = ((views - variants.flipped_back).abs() * object_mask).mean() / object_mask.mean()
        loss = loss + mirror_share * asymmetry
    return loss


def shift_loss(views: Tensor, shifted_views: Tensor, mask: Tensor) -> Tensor:
    """The RMS change within a mask when the shape is `shifted`. It is mostly aliasing, which flickers."""
    squares = ((views - shifted_views).square() * mask).mean((1, 2, 3)) / mask.mean()
    return (squares + 1e-8).sqrt().mean()
