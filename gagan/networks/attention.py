"""A transformer block, for the generator's coarsest canvas and for the frozen vision transformer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NORM_EPSILON = 1e-6


class TransformerBlock(nn.Module):
    def __init__(self, channels: int, heads: int, hidden: int):
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(channels, NORM_EPSILON), nn.LayerNorm(channels, NORM_EPSILON)
        self.qkv, self.proj = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)
        self.fc1, self.fc2 = nn.Linear(channels, hidden), nn.Linear(hidden, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        """Tokens are (B, T, channels)."""
        parts = self.qkv(self.norm1(tokens)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        tokens = tokens + self.proj(_attended(parts).transpose(1, 2).flatten(2))
        return tokens + self.fc2(F.gelu(self.fc1(self.norm2(tokens))))


def _attended(parts: Tensor) -> Tensor:
    if parts.is_cpu and parts.dtype == torch.bfloat16:  # There, the fused kernel is five times slower.
        queries, keys, values = parts.contiguous().unbind()
        return (queries @ keys.mT * keys.shape[-1] ** -0.5).softmax(-1) @ values
    queries, keys, values = parts.unbind()
    return F.scaled_dot_product_attention(queries, keys, values)
