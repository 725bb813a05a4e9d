"""The parts of the default model that are fitted in closed form, before any gradient step."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry import face68
from gagan.geometry.mesh import Mesh, open_shape
from gagan.geometry.mouth import with_teeth
from gagan.geometry.procrustes import align
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.warp import Warp
from gagan.model import Model
from gagan.networks.appearance import LinearAppearance, describe
from gagan.networks.backbone import Backbone
from gagan.networks.generator import Architecture
from gagan.networks.prior import Prior
from gagan.networks.warped import WarpedGenerator
from gagan.progress import progress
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


class Encoder(nn.Module):
    """Pictures and their shapes to appearance codes, differentiably."""

    def __init__(self, model: Model, backbone: Backbone | None):
        super().__init__()
        self.warp = Warp(model.mesh, DESCRIPTION_SIZE)
        self.borrowed = model, backbone  # In a tuple, they are not stored with this module too.

    def forward(self, pictures: Tensor, shapes: Tensor) -> Tensor:
        model, backbone = self.borrowed
        assert isinstance(model.generator, WarpedGenerator)
        descriptions = _described(self.warp, backbone, pictures, shapes)
        with torch.autocast(shapes.device.type, enabled=False):
            deformations = model.shape_model.encode(shapes)[:, : model.shape_model.deformations]
            return model.generator.linear.encode(descriptions, deformations)


@torch.no_grad()
def fit_model(examples: Examples, settings: Settings, backbone: Backbone | None) -> tuple[Model, Tensor]:
    """A model with an untrained generator, and each example's appearance code."""
    shapes = examples.shapes.cpu()
    shape_model = ShapeModel.fit(shapes, settings.shape_components)
    aligned = align(shapes, shape_model.mean)
    mesh = Mesh.build(open_shape(aligned))
    mesh = with_teeth(mesh) if face68.matches(examples.mirror_order) else mesh
    parameters = shape_model.encode(shapes)
    deformations = parameters[:, : shape_model.deformations]
    warp = Warp(mesh, DESCRIPTION_SIZE)
    importance = importance_map(warp) * _steadiness(mesh, aligned)[warp.triangle]
    warp.to(examples.device)

    def described(indices: Tensor) -> Tensor:
        batch = examples.load(indices)
        return _described(warp, backbone, batch.pictures, batch.shapes).cpu()

    chosen, rest = torch.randperm(len(examples)).tensor_split([FITTING_EXAMPLES])
    descriptions = torch.cat([described(chunk) for chunk in _chunks(chosen, "Fitting appearance")])
    components = min(settings.appearance_components, len(chosen) // 2)
    linear = LinearAppearance(descriptions.shape[1], components, shape_model.deformations)
    linear.fit(descriptions, deformations[chosen], importance)

    codes = torch.empty(len(examples), components)
    codes[chosen] = linear.encode(descriptions, deformations[chosen])
    for chunk in _chunks(rest, "Encoding the rest"):
        codes[chunk] = linear.encode(described(chunk), deformations[chunk])

    architecture = Architecture(
        "warped",
        settings.size,
        components,
        settings.width,
        descriptions.shape[1],
        settings.depth,
        settings.guidance,
        settings.inlay,
        settings.reach,
    )
    prior = Prior.gaussian(torch.cat([parameters, codes], 1))
    model = Model(architecture, examples.photos.framing, shape_model, mesh.cpu(), prior)
    model.generator.get_submodule("linear").load_state_dict(linear.state_dict())
    return model, codes


@torch.no_grad()
def adapt_model(model: Model, examples: Examples, backbone: Backbone | None) -> tuple[Model, Tensor]:
    """The model with a prior for new examples, and their codes. Its sliders keep their meaning."""
    vectors = encode_examples(model, examples, backbone, torch.arange(len(examples)))
    model.prior = Prior.gaussian(vectors.cpu(), like=model.prior.cpu())
    return model, vectors[:, model.shape_model.components :]


@torch.no_grad()
def encode_examples(model: Model, examples: Examples, backbone: Backbone | None, indices: Tensor) -> Tensor:
    """Shape parameters and codes side by side, as a prior has them. The model moves to their device."""
    encoder = Encoder(model, backbone).to(examples.device)
    model.to(examples.device)
    batches = map(examples.load, _chunks(indices, "Encoding photos"))
    codes = torch.cat([encoder(batch.pictures, batch.shapes) for batch in batches])
    return torch.cat([model.shape_model.encode(examples.shapes[indices]), codes], 1)


def _described(warp: Warp, backbone: Backbone | None, pictures: Tensor, shapes: Tensor) -> Tensor:
    with torch.autocast(shapes.device.type, enabled=False):
        views = warp.to_canonical(pictures, shapes)
    return describe(views, backbone(views) if backbone else [])


def _chunks(indices: Tensor, label: str) -> Iterable[Tensor]:
    return progress(indices.split(CHUNK), label) if len(indices) else []


def _steadiness(mesh: Mesh, aligned: Tensor) -> Tensor:
    """Low for triangles that open and close. What is inside a mouth belongs to the shape, not the code."""
    areas = mesh.areas(aligned)
    steadiness = 1 / (1 + (2 * areas.std(0) / areas.abs().mean(0)) ** 4)
    return steadiness.where(~mesh.inside_mouth, steadiness.min())
