"""CLIP's frozen picture encoder (Radford et al., 2021)."""

import torch
from torch import Tensor, nn

from gagan.networks.vit import VisionTransformer

MEAN, DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
QUICK_GELU = 1.702  # Its activation is SiLU with the input scaled by this, and the output scaled back.
TIMM_NAMES = {
    "visual.": "",
    "transformer.resblocks": "blocks",
    "in_proj_": "qkv.",
    "out_proj": "proj",
    "c_fc": "fc1",
    "c_proj": "fc2",
    "ln_": "norm",
}


class Clip(VisionTransformer):
    activation = nn.SiLU

    def __init__(self, weights: dict[str, Tensor], side: int, *, exact: bool = True):
        """`weights` have OpenCLIP's names. Pictures run from -1 to 1."""
        weights = {_renamed(name): value.float() for name, value in weights.items() if "visual." in name}
        mean, deviation = (torch.tensor(values).view(3, 1, 1) for values in (MEAN, DEVIATION))
        kernel = weights["conv1.weight"] / deviation
        weights |= {
            "patch_embed.proj.weight": kernel / 2,
            "patch_embed.proj.bias": (kernel * (0.5 - mean)).sum((1, 2, 3)),
            "cls_token": weights["class_embedding"],
            "pos_embed": weights["positional_embedding"][None],
        }
        weights |= {name: value * QUICK_GELU for name, value in weights.items() if "fc1" in name}
        weights |= {name: value / QUICK_GELU for name, value in weights.items() if "fc2.weight" in name}
        super().__init__(weights, side, taps=4, exact=exact)

        self.entry = nn.LayerNorm(self.width)
        self.entry.load_state_dict({part: weights[f"normpre.{part}"] for part in ("weight", "bias")})
        projection = weights["proj"].T
        self.embed = nn.Linear(self.width, len(projection))  # Of the last class token.
        self.embed.load_state_dict(
            {"weight": projection * weights["normpost.weight"], "bias": projection @ weights["normpost.bias"]}
        )
        self.requires_grad_(False)


def _renamed(name: str) -> str:
    for old, new in TIMM_NAMES.items():
        name = name.replace(old, new)
    return name
