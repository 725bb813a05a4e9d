"""Starting a run from a trained model, whose shape model and sliders it keeps."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gagan.errors import InputError
from gagan.model import Model
from gagan.networks.appearance import SKETCH_SIZE
from gagan.training.settings import PRESETS, Settings

FINE_TUNING: dict[str, Any] = {"augment": 1.0, "generator_rate": 1e-3}


def choose_settings(preset: str, changes: Mapping[str, str], start: Model | None = None) -> Settings:
    """A preset, fitted to any model to start from, then changed."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}': choose from {', '.join(PRESETS)}.")
    settings = PRESETS[preset]
    if start:
        fitted: dict[str, Any] = _inherited(start) | {"depth": max(start.architecture.depth, settings.depth)}
        settings = replace(settings, **fitted, **(FINE_TUNING if settings.method == "guided" else {}))
    return settings.overridden(changes)


def grown(start: Model, settings: Settings, generator: str) -> Model:
    """A trainable model that draws what `start` does, with any extra layers that the settings ask for."""
    if start.architecture.generator != generator:
        raise InputError(
            f"The method {settings.method} cannot continue a {start.architecture.generator} model."
        )
    for name, value in _inherited(start).items():
        if getattr(settings, name) != value:
            raise InputError(f"The model to start from has {name} {value}, which cannot be changed.")
    if settings.depth < start.architecture.depth:
        raise InputError(
            f"The model to start from has depth {start.architecture.depth}, which can only grow."
        )
    architecture = replace(start.architecture, depth=settings.depth, guidance=settings.guidance)
    model = Model(architecture, start.framing, *copy.deepcopy((start.shape_model, start.mesh, start.prior)))
    model.load_state_dict(model.state_dict() | start.state_dict())
    return model.requires_grad_()


def _inherited(start: Model) -> dict[str, Any]:
    architecture = start.architecture
    return {
        "size": architecture.size,
        "width": architecture.width,
        "appearance_components": architecture.appearance_components,
        "pretrained": architecture.description > 3 * SKETCH_SIZE**2,  # Its codes are made of features too.
    }
