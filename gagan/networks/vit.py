"""A frozen vision transformer. Its features see a whole face at once, as the ResNet's do not."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.networks.attention import FrozenBlock, TransformerBlock

HEAD_WIDTH = 64
TAP_EVERY = 3


class VisionTransformer(nn.Module):
    activation: type[nn.Module] = nn.GELU
    places: Tensor
    class_token: Tensor

    def __init__(self, weights: dict[str, Tensor], side: int, taps: int, *, exact: bool = True):
        """`weights` have timm's names. It returns the output of every third block, `taps` times.

        Unless it is `exact`, its gradient takes `FrozenBlock`'s short cut.
        """
        super().__init__()
        kernel = weights["patch_embed.proj.weight"]
        self.width, self.patch, self.side = len(kernel), kernel.shape[-1], side
        self.patches = nn.Linear(3 * self.patch**2, self.width)
        self.patches.load_state_dict({"weight": kernel.flatten(1), "bias": weights["patch_embed.proj.bias"]})
        self.entry: nn.Module = nn.Identity()
        block = TransformerBlock if exact else FrozenBlock
        self.blocks = nn.ModuleList(
            block(self.width, self.width // HEAD_WIDTH, 4 * self.width, self.activation)
            for _ in range(taps * TAP_EVERY)
        )
        renamed = {name.replace("attn.", "").replace("mlp.", ""): value for name, value in weights.items()}
        self.blocks.load_state_dict({name: renamed[f"blocks.{name}"] for name in self.blocks.state_dict()})

        class_place, places = weights["pos_embed"].tensor_split([1], 1)
        places = F.interpolate(as_map(places), size=side // self.patch, mode="bicubic")
        self.register_buffer("places", places.flatten(2).mT.contiguous())
        self.register_buffer("class_token", weights["cls_token"] + class_place)
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Tokens (B, 1 + patches, width) with RMS 1. The class token comes first."""
        patches = self.patches(F.pixel_unshuffle(pictures, self.patch).flatten(2).mT)
        tokens = torch.cat([self.class_token.expand(len(patches), -1, -1), patches + self.places], 1)
        tokens, features = self.entry(tokens), []
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number % TAP_EVERY == 0:
                features.append(F.layer_norm(tokens, [self.width]))
        return features


def as_map(tokens: Tensor) -> Tensor:
    """Tokens (B, side², C) as a map (B, C, side, side)."""
    return tokens.unflatten(1, (math.isqrt(tokens.shape[1]), -1)).movedim(-1, 1)
