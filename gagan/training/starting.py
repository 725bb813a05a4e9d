"""Starting a run from a trained model, whose shape model and sliders it keeps."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gagan.errors import InputError
from gagan.model import Model
from gagan.networks.appearance import SKETCH_SIZE
from gagan.networks.warped import WarpedGenerator
from gagan.training.settings import POLISHING, PRESETS, Settings

FINE_TUNING: dict[str, Any] = {"augment": 1.0, "generator_rate": 1e-3}
PRESET_NAMES = ("auto", *PRESETS)
GROWING = ("depth", "inlay")


def choose_settings(preset: str, changes: Mapping[str, str], start: Model | None = None) -> Settings:
    """A preset, fitted to any model to start from, then changed."""
    if preset not in PRESET_NAMES:
        raise InputError(f"There is no preset '{preset}': choose from {', '.join(PRESET_NAMES)}.")
    settings = PRESETS[_suited_to(start) if preset == "auto" else preset]
    if start:
        grows = {name: max(getattr(start.architecture, name), getattr(settings, name)) for name in GROWING}
        by_method = {"guided": FINE_TUNING, "tune": _kept_by_tuning(start)}
        fitted: dict[str, Any] = _inherited(start) | grows | by_method.get(settings.method, {})
        settings = replace(settings, **fitted)
    return settings.overridden(changes)


def grown(start: Model, settings: Settings, generator: str) -> Model:
    """A trainable model like `start`, with any extra layers that the settings ask for."""
    if start.architecture.generator != generator:
        raise InputError(
            f"The method {settings.method} cannot continue a {start.architecture.generator} model."
        )
    for name, value in _inherited(start).items():
        if getattr(settings, name) != value:
            raise InputError(f"The model to start from has {name} {value}, which cannot be changed.")
    for name in GROWING:
        if getattr(settings, name) < (value := getattr(start.architecture, name)):
            raise InputError(f"The model to start from has {name}={str(value).lower()}, which it must keep.")
    architecture = replace(
        start.architecture, depth=settings.depth, guidance=settings.guidance, reach=settings.reach
    )
    model = Model(architecture, start.framing, *copy.deepcopy((start.shape_model, start.mesh, start.prior)))
    model.load_state_dict(model.state_dict() | start.state_dict())
    return (with_inlay(model) if settings.inlay else model).requires_grad_()


def with_inlay(model: Model) -> Model:
    """A new inlay draws nearly what the model did, without the flicker."""
    if model.architecture.inlay or not isinstance(model.generator, WarpedGenerator):
        return model
    inlaid = copy.deepcopy(model)
    assert isinstance(inlaid.generator, WarpedGenerator)
    inlaid.architecture = replace(model.architecture, inlay=True)
    inlaid.generator.copy_to_inlay()
    return inlaid


def _suited_to(start: Model | None) -> str:
    match start and start.about:
        case {"settings": {"method": method}} if method in POLISHING:
            return "tune"
    return "default"


def _kept_by_tuning(start: Model) -> dict[str, Any]:
    return {
        "guidance": start.architecture.guidance,
        "reach": start.architecture.reach,
        "switch": bool(start.prior.switch.any()),
        "hide_turn": isinstance(start.generator, WarpedGenerator) and bool(start.generator.hidden_turn.any()),
    }


def _inherited(start: Model) -> dict[str, Any]:
    architecture = start.architecture
    return {
        "size": architecture.size,
        "width": architecture.width,
        "appearance_components": architecture.appearance_components,
        "pretrained": architecture.description > 3 * SKETCH_SIZE**2,  # Its codes are made of features too.
    }
