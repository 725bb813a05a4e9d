"""A frozen ViT-S/16. Its features see a whole face at once, as the ResNet's do not."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.networks.attention import TransformerBlock

WIDTH, HEADS, PATCH, TRAINED_GRID = 384, 6, 16, 14
TAP_EVERY = 3


class VisionTransformer(nn.Module):
    places: Tensor
    class_token: Tensor

    def __init__(self, weights: dict[str, Tensor], side: int, taps: int):
        """`side` is that of its pictures. It returns the output of every third block, `taps` times."""
        super().__init__()
        self.grid = side // PATCH
        self.patches = nn.Linear(3 * PATCH**2, WIDTH)
        self.patches.load_state_dict(
            {
                "weight": weights["patch_embed.proj.weight"].flatten(1),
                "bias": weights["patch_embed.proj.bias"],
            }
        )
        self.blocks = nn.ModuleList(
            TransformerBlock(WIDTH, HEADS, 4 * WIDTH) for _ in range(taps * TAP_EVERY)
        )
        renamed = {name.replace("attn.", "").replace("mlp.", ""): value for name, value in weights.items()}
        self.blocks.load_state_dict({name: renamed[f"blocks.{name}"] for name in self.blocks.state_dict()})

        class_place, places = weights["pos_embed"].tensor_split([1], 1)
        places = F.interpolate(_as_map(places, TRAINED_GRID), size=self.grid, mode="bicubic")
        self.register_buffer("places", places.flatten(2).mT.contiguous())
        self.register_buffer("class_token", weights["cls_token"] + class_place)
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Tokens (B, 1 + patches, WIDTH) with RMS 1. The class token comes first."""
        patches = self.patches(F.pixel_unshuffle(pictures, PATCH).flatten(2).mT)
        tokens = torch.cat([self.class_token.expand(len(patches), -1, -1), patches + self.places], 1)
        tokens, features = tokens.to(patches.dtype), []
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number % TAP_EVERY == 0:
                features.append(F.layer_norm(tokens, [WIDTH]))
        return features

    def patch_map(self, tokens: Tensor) -> Tensor:
        return _as_map(tokens[:, 1:], self.grid)


def _as_map(tokens: Tensor, side: int) -> Tensor:
    return tokens.unflatten(1, (side, side)).movedim(-1, 1)
