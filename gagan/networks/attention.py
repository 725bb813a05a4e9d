"""A transformer block, for the generator's coarsest canvas and for the frozen vision transformers."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NORM_EPSILON = 1e-6


class TransformerBlock(nn.Module):
    def __init__(self, channels: int, heads: int, hidden: int, activation: type[nn.Module] = nn.GELU):
        super().__init__()
        self.heads, self.activation = heads, activation()
        self.norm1, self.norm2 = nn.LayerNorm(channels, NORM_EPSILON), nn.LayerNorm(channels, NORM_EPSILON)
        self.qkv, self.proj = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)
        self.fc1, self.fc2 = nn.Linear(channels, hidden), nn.Linear(hidden, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        """Tokens are (B, T, channels)."""
        parts = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in self.parts(self.norm1(tokens))
        )
        tokens = tokens + self.proj(_attended(*parts).transpose(1, 2).flatten(2))
        return tokens + self.fc2(self.activation(self.fc1(self.norm2(tokens))))

    def parts(self, tokens: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values."""
        return self.qkv(tokens).chunk(3, 2)


class FrozenBlock(TransformerBlock):
    """Passes no gradient through where it looks. That is faster, but biased."""

    def parts(self, tokens: Tensor) -> tuple[Tensor, ...]:
        weight, bias, values = self.qkv.weight, self.qkv.bias, 2 * tokens.shape[2]
        queries, keys = F.linear(tokens.detach(), weight[:values], bias[:values]).chunk(2, 2)
        return queries, keys, F.linear(tokens, weight[values:], bias[values:])


def _attended(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if keys.is_cpu and keys.dtype == torch.bfloat16:  # There, the fused kernel is five times slower.
        scores = queries.contiguous() @ keys.contiguous().mT * keys.shape[-1] ** -0.5
        return scores.softmax(-1) @ values.contiguous()
    return F.scaled_dot_product_attention(queries, keys, values)
