"""The parts of the default model that are fitted in closed form, before any gradient step."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from gagan.geometry.framing import Framing
from gagan.geometry.mesh import Mesh, open_shape
from gagan.geometry.procrustes import align
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.warp import Warp
from gagan.model import Model
from gagan.networks.appearance import LinearAppearance, describe
from gagan.networks.backbone import Backbone
from gagan.networks.generator import Architecture
from gagan.networks.prior import Prior
from gagan.training.examples import Examples
from gagan.training.settings import Settings

FITTING_EXAMPLES = 12_000  # More than these are encoded, but not held in memory.
DESCRIPTION_SIZE = 128
BACKGROUND_IMPORTANCE = 0.2
CHUNK = 32


def importance_map(warp: Warp) -> Tensor:
    """(1, 1, size, size) with mean 1: high on the object, and falling smoothly to the background."""
    mask = warp.object_mask[None, None]
    reach = warp.size // 8
    halo = F.avg_pool2d(F.pad(mask, [reach] * 4), 2 * reach + 1, 1)
    nearness = torch.maximum(mask, 1.5 * halo).clamp(max=1)
    importance = BACKGROUND_IMPORTANCE + (1 - BACKGROUND_IMPORTANCE) * nearness
    return importance / importance.mean()


@torch.no_grad()
def fit_model(
    examples: Examples, settings: Settings, framing: Framing, device: torch.device
) -> tuple[Model, Tensor]:
    """A model with an untrained generator, and each example's appearance code."""
    shape_model = ShapeModel.fit(examples.shapes, settings.shape_components)
    aligned = align(examples.shapes, shape_model.mean)
    mesh = Mesh.build(open_shape(aligned))
    parameters = shape_model.encode(examples.shapes)
    deformations = parameters[:, : shape_model.deformations]
    backbone = Backbone.pretrained().to(device) if settings.pretrained else None
    warp = Warp(mesh, DESCRIPTION_SIZE)
    importance = importance_map(warp) * _steadiness(mesh, aligned)[warp.triangle]
    warp.to(device)

    def described(indices: Tensor) -> Tensor:
        views = warp.to_canonical(*examples.load(indices, device))
        return describe(views, backbone(views) if backbone else []).cpu()

    def chunks(indices: Tensor, label: str) -> Iterable[Tensor]:
        return tqdm(indices.split(CHUNK), label, leave=False, disable=None) if len(indices) else []

    chosen, rest = torch.randperm(len(examples)).tensor_split([FITTING_EXAMPLES])
    descriptions = torch.cat([described(chunk) for chunk in chunks(chosen, "Fitting appearance")])
    components = min(settings.appearance_components, len(chosen) // 2)
    linear = LinearAppearance(descriptions.shape[1], components, shape_model.deformations)
    linear.fit(descriptions, deformations[chosen], importance)

    codes = torch.empty(len(examples), components)
    codes[chosen] = linear.encode(descriptions, deformations[chosen])
    for chunk in chunks(rest, "Encoding the rest"):
        codes[chunk] = linear.encode(described(chunk), deformations[chunk])

    architecture = Architecture("warped", settings.size, components, settings.width, descriptions.shape[1])
    prior = Prior.gaussian(torch.cat([parameters, codes], 1))
    model = Model(architecture, framing, shape_model, mesh.cpu(), prior)
    model.generator.get_submodule("linear").load_state_dict(linear.state_dict())
    return model, codes


def _steadiness(mesh: Mesh, aligned: Tensor) -> Tensor:
    """Low for triangles that open and close. What is inside a mouth belongs to the shape, not the code."""
    areas = mesh.areas(aligned)
    return 1 / (1 + (2 * areas.std(0) / areas.abs().mean(0)) ** 4)
