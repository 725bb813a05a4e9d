"""Bilinear sampling of many channels. On a CPU, torch's own takes five times as long to train through."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gagan.geometry.warp import sample


def sample_features(features: Tensor, grid: Tensor) -> Tensor:
    """`sample` for square features (B, C, H, H), in their own precision and with channels last."""
    if not features.is_cpu or grid.requires_grad or torch.compiler.is_compiling():
        return sample(features, grid).to(features.dtype).contiguous(memory_format=torch.channels_last)
    mixed: Tensor = MixedRows.apply(features.movedim(1, -1).flatten(0, 2), grid, features.shape[-1])
    return mixed.unflatten(0, grid.shape[:3]).movedim(-1, 1)


class MixedRows(torch.autograd.Function):
    """With a row for each pixel, a sample is a weighted sum of four rows, which an embedding bag is."""

    @staticmethod
    def forward(context: Any, rows: Tensor, grid: Tensor, side: int) -> Tensor:
        sources, weights = _taps(grid, side)
        context.saved = sources, weights.to(rows.dtype), len(rows)
        return F.embedding_bag(sources, rows, per_sample_weights=context.saved[1], mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        """Sorted by their source, the same taps are bags of the gradient's rows."""
        sources, weights, count = context.saved
        in_order, order = sources.flatten().sort()
        starts = F.pad(in_order.bincount(minlength=count).cumsum(0), (1, -1))
        weights = weights.flatten().gather(0, order)
        summed = F.embedding_bag(
            order >> 2, gradient.contiguous(), starts, mode="sum", per_sample_weights=weights
        )
        return summed, None, None


def _taps(grid: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Each sample's four rows, and their weights. Both are (samples, 4)."""
    places = (grid.nan_to_num() * side - 0.5).clamp(0, side - 1)
    corners = places.floor().clamp(max=side - 2)
    (right, down), (x, y) = (places - corners).unbind(-1), corners.int().unbind(-1)
    first = (torch.arange(len(grid), dtype=torch.int32)[:, None, None] * side + y) * side + x
    left, up = 1 - right, 1 - down
    sources = torch.stack([first, first + 1, first + side, first + side + 1], -1)
    weights = torch.stack([left * up, right * up, left * down, right * down], -1)
    return sources.view(-1, 4), weights.view(-1, 4)
