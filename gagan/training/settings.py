"""Every choice of a training run, and the named presets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from gagan.errors import InputError
from gagan.networks.generator import (
    MAX_APPEARANCE_COMPONENTS,
    MAX_DEPTH,
    MAX_GUIDANCE,
    MAX_REACH,
    MAX_WIDTH,
    SIZES,
)


@dataclass(frozen=True)
class Settings:
    """The defaults are the `default` preset. docs/training.md explains each one."""

    method: str = "guided"
    size: int = 128
    width: float = 1.0
    depth: int = 0
    shape_components: int = 50
    appearance_components: int = 128
    batch: int = 8
    generator_rate: float = 2e-3
    discriminator_rate: float = 3e-4
    decay_share: float = 0.5
    average_steps: int = 300
    lap_weight: float = 0.25
    lap_mirror_share: float = 0.2
    lap_perturbations: int = 2
    lap_deviation: float = 0.5
    checkpoint_seconds: float = 120
    compile: bool = False
    cuda_graphs: bool = True
    # These concern the guided and polishing methods only.
    augment: float = 0.0
    code_weight: float = 0.0
    feature_size: int = 192
    lap_interval: int = 4
    pretrained: bool = True
    pixel_weight: float = 0.25
    feature_weight: float = 1.0
    adversarial_weight: float = 0.04
    warm_up_steps: int = 60
    code_noise: float = 0.25
    # Runs of format 2 lack these four, and resume with the values here.
    grain_weight: float = 0.0
    guidance: float = 1.0
    moment_weight: float = 0.0
    panel: str = "imagenet"
    # Those of formats 2 and 3 lack these.
    coarse_colour: bool = False
    patch_weight: float = 0.0
    shift_weight: float = 0.0
    switch: bool = False
    # Those before format 6 lack these.
    moment_steps: int = 100
    quick_heads: bool = False
    teeth_weight: float = 0.0
    # Those before format 7 lack this.
    inlay: bool = False
    # Those before format 8 lack this.
    remove_checks: bool = False
    # Those before format 9 lack this.
    reach: float = 0.0
    # Those before format 10 lack this.
    hide_turn: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"The setting {name} must be one of {', '.join(map(str, choices))}.")
        for field in fields(self):
            low, high = RANGES.get(field.name, (0, math.inf))
            value = getattr(self, field.name)
            if field.type in (int, float) and not (math.isfinite(value) and low <= value <= high):
                limits = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise InputError(f"The setting {field.name} must be a number {limits}.")

    def overridden(self, changes: Mapping[str, str]) -> Settings:
        """A copy with settings changed, given as text."""
        kinds: dict[str, Any] = {field.name: field.type for field in fields(self)}
        values: dict[str, Any] = {}
        for name, text in changes.items():
            if name not in kinds:
                raise InputError(f"There is no setting '{name}': choose from {', '.join(kinds)}.")
            kind = kinds[name]
            try:
                values[name] = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
            except KeyError, ValueError:
                wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
                raise InputError(f"The setting {name} must be {wanted}, not '{text}'.") from None
        return replace(self, **values)


POLISHING = ("polish", "tune")  # These need a model to start from.
BASELINES = ("shape-cgan", "p-cgan", "heatmap-cgan", "dcgan", "wgan")
CHOICES: dict[str, tuple[str | int, ...]] = {
    "method": ("guided", *POLISHING, "paper", *BASELINES),
    "panel": ("both", "clip", "convnext", "dino", "imagenet", "large"),
    "size": SIZES,
    "feature_size": (64, 96, 128, 160, 192, 224),
}
RANGES = {
    "width": (0.01, MAX_WIDTH),
    "depth": (0, MAX_DEPTH),
    "augment": (0, 1),
    "guidance": (1, MAX_GUIDANCE),
    "reach": (0, MAX_REACH),
    "shape_components": (5, 2000),
    "appearance_components": (1, MAX_APPEARANCE_COMPONENTS),
    "batch": (1, 4096),
    "decay_share": (0, 1),
    "average_steps": (1, math.inf),
    "moment_steps": (1, math.inf),
    "lap_perturbations": (1, 64),
    "lap_interval": (1, math.inf),
    "code_noise": (0, 1),
}

PAPER = Settings(
    method="paper",
    size=64,
    appearance_components=50,
    batch=32,
    generator_rate=1e-3,
    discriminator_rate=2e-4,
    decay_share=0,
    average_steps=1,
    lap_weight=2.5,
    lap_mirror_share=1,
    lap_deviation=0.3,
    pretrained=False,
)
POLISH = Settings(
    method="polish",
    depth=1,
    batch=16,
    generator_rate=8e-4,
    discriminator_rate=1e-3,
    lap_weight=2,
    lap_deviation=0.7,
    augment=0.5,
    code_weight=0.15,
    feature_size=128,
    adversarial_weight=1,
    warm_up_steps=40,
    grain_weight=15,
    guidance=1.6,
    moment_weight=0.3,
    panel="convnext",
    coarse_colour=True,
    patch_weight=5,
    shift_weight=5,
    switch=True,
    teeth_weight=1,
    inlay=True,
    remove_checks=True,
    reach=1.05,
    hide_turn=True,
)
# A large batch bears a higher rate. The heads soon outrun the generator, so they count for less.
POLISH_GPU = replace(
    POLISH,
    batch=128,
    generator_rate=1.2e-3,
    decay_share=0.7,
    average_steps=800,
    augment=1,
    adversarial_weight=0.3,
    code_weight=0.07,
    panel="large",
    quick_heads=True,
    moment_steps=50,
    patch_weight=2,
    shift_weight=4,
    guidance=1.9,
    reach=1.02,
)
PRESETS = {
    "default": Settings(),
    "polish": POLISH,
    "polish-gpu": POLISH_GPU,
    "tune": replace(
        POLISH, method="tune", batch=8, generator_rate=4e-4, augment=1, code_weight=0.5, warm_up_steps=15
    ),
    "paper": PAPER,
    # At GAGAN's rate, the generator outruns these discriminators and goes on drawing noise.
    **{
        name: replace(PAPER, method=name, generator_rate=2e-4)
        for name in ("shape-cgan", "p-cgan", "heatmap-cgan")
    },
    "dcgan": replace(PAPER, method="dcgan", appearance_components=100, generator_rate=2e-4),
    "wgan": replace(
        PAPER, method="wgan", appearance_components=100, generator_rate=5e-5, discriminator_rate=5e-5
    ),
}
