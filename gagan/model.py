"""A trained model: sample a face, edit it, render it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from gagan.data.photos import to_image
from gagan.defaults import DEFAULT_VARIETY
from gagan.errors import InputError
from gagan.geometry import face68
from gagan.geometry.controls import Control, component_controls, trait_controls
from gagan.geometry.framing import Framing
from gagan.geometry.mesh import Mesh
from gagan.geometry.mirror import find_mirror_order
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.turning import Turning
from gagan.geometry.warp import Warp
from gagan.networks import dcgan
from gagan.networks.generator import Architecture, Generator
from gagan.networks.prior import DRAWS, Prior
from gagan.networks.warped import WarpedGenerator

GENERATORS: dict[str, type[Generator]] = {
    "warped": WarpedGenerator,
    "dcgan": dcgan.DcganGenerator,
    "dcgan-plain": dcgan.PlainGenerator,
    "dcgan-landmarks": dcgan.LandmarkGenerator,
    "dcgan-both": dcgan.LandmarkAndParameterGenerator,
}
MAX_VARIETY = 2
MAX_LINEAGE = 64
MAX_AMOUNT = 100  # Of one edit, in standard deviations.
SATURATION = 8  # Networks see no input beyond this many standard deviations.


@dataclass(frozen=True, eq=False)
class Face:
    """All that decides a picture. Both tensors are on the CPU."""

    shape: Tensor  # (m, 2), in frame units
    appearance: Tensor  # (d,), in standard deviations


def joined_credits(*credits: str) -> str:
    """A model that is made from others inherits their terms."""
    return " ".join(dict.fromkeys(filter(None, credits)))


class Model(nn.Module):
    def __init__(
        self, architecture: Architecture, framing: Framing, shape_model: ShapeModel, mesh: Mesh, prior: Prior
    ):
        super().__init__()
        self.architecture, self.framing = architecture, framing
        self.shape_model, self.mesh, self.prior = shape_model, mesh, prior
        self.generator = GENERATORS[architecture.generator](architecture, shape_model, mesh)
        self.about: dict[str, Any] = {}  # How it was trained, and its credits.

    @property
    def size(self) -> int:
        return self.architecture.size

    @property
    def device(self) -> torch.device:
        return self.shape_model.mean.device

    @property
    def lineage(self) -> str:
        """Models of one lineage read shapes and appearance alike, and so open each other's edits."""
        return str(self.about.get("lineage", ""))

    @property
    def credits(self) -> str:
        return str(self.about.get("credits", ""))

    @cached_property
    def shapes(self) -> ShapeModel:
        """The shape model on the CPU, where faces are edited."""
        return ShapeModel(**{name: value.cpu() for name, value in self.shape_model.named_buffers()})

    @cached_property
    def mirror_order(self) -> Tensor | None:
        return find_mirror_order(self.shapes.mean)

    @cached_property
    def shape_covariance(self) -> Tensor:
        """(n, n), of the normalised parameters. Framing ties position to pose, so it is not diagonal."""
        components = self.shapes.components
        return self.prior.covariance()[:components, :components].cpu()

    @cached_property
    def traits(self) -> dict[str, Control]:
        """Turn, nod, smile and the rest, for a model of 68-point faces."""
        if not face68.matches(self.mirror_order):
            return {}
        return trait_controls(self.shapes, self.shape_covariance, face68.TRAITS)

    @cached_property
    def turning(self) -> Turning | None:
        return Turning(self.shapes.mean, self.traits["turn"]) if self.traits else None

    @cached_property
    def shape_controls(self) -> dict[str, Control]:
        return self.traits | component_controls(self.shapes)

    def forward(self, appearance: Tensor, shapes: Tensor) -> Tensor:
        """Differentiable pictures (B, 3, size, size) for appearance (B, d) and shapes (B, m, 2)."""
        with torch.autocast(shapes.device.type, enabled=False):
            parameters = self.shape_model.encode(shapes).clamp(-SATURATION, SATURATION)
        return self.generator(appearance.clamp(-SATURATION, SATURATION), parameters, shapes).float()

    def sample(self, seed: int = 0, index: int = 0, variety: float = DEFAULT_VARIETY) -> Face:
        """The `index`th face of a seed. Lower `variety` gives more typical faces."""
        return self.at_varieties(seed, index, [variety])[0]

    def at_varieties(self, seed: int, index: int, varieties: Sequence[float]) -> list[Face]:
        """One sample at several varieties, in about the time that one takes."""
        if seed < 0 or index < 0:
            raise InputError("A seed and an index must be 0 or more.")
        if not all(0 <= variety <= MAX_VARIETY for variety in varieties):
            raise InputError(f"Variety must be from 0 to {MAX_VARIETY}.")
        components, learned = self.shapes.components, len(self.prior.mean)
        length = components + self.architecture.appearance_components
        guidance, generator = self.architecture.guidance, np.random.default_rng([seed, index])
        draws = torch.from_numpy(generator.standard_normal((1, DRAWS, length), np.float32))
        noise = self.prior.chosen_noise(draws[..., :learned], guidance, self.architecture.reach)
        scales = draws.new_tensor(varieties)[:, None]
        drawn = self.prior.settled(self.prior(scales * noise.cpu(), guidance)).cpu()
        # A generator that was trained on plain noise has a prior over shapes only.
        vectors = torch.cat([drawn, scales * draws[0, 0, learned:]], 1)
        return [Face(self.shapes.decode(vector[:components]), vector[components:]) for vector in vectors]

    def edit(self, face: Face, /, **amounts: float) -> Face:
        """Add to controls such as `smile`, `shape3` or `appearance7`, in standard deviations."""
        shape, appearance = face.shape, face.appearance.clone()
        for name, amount in amounts.items():
            if not (math.isfinite(amount) and abs(amount) <= MAX_AMOUNT):
                raise InputError(f"The amount for {name} must be from -{MAX_AMOUNT} to {MAX_AMOUNT}.")
            if name in self.shape_controls:
                change = amount * self.shape_controls[name].motion
                if name == "turn" and self.turning:
                    change += self.turning.bend(shape, change)
                shape = shape + change
            else:
                appearance[self._appearance_index(name)] += amount
        return Face(shape, appearance)

    def controls(self, face: Face) -> dict[str, float]:
        """Every control's value for a face. The average face has 0 for all."""
        values = self._gauges @ (face.shape - self.shapes.mean).flatten()
        if self.turning:  # A mouth that is narrowed by a turn smiles no less.
            named = slice(len(self.traits))
            values[named] -= self._gauges[named] @ self.turning.foreshortening(face.shape).flatten()
        appearance = {f"appearance{k}": value for k, value in enumerate(face.appearance.tolist(), 1)}
        return dict(zip(self.shape_controls, values.tolist(), strict=True)) | appearance

    def with_landmarks(self, face: Face, landmarks: Tensor) -> Face:
        """The face with the shape of `landmarks` (m, 2), which may be at any position and scale."""
        self.check_landmarks(landmarks)
        return Face(self.framing.place(landmarks).float(), face.appearance)

    def check_landmarks(self, landmarks: Tensor) -> None:
        if landmarks.shape != self.shapes.mean.shape:
            raise InputError(f"This model needs {len(self.shapes.mean)} landmarks, not {len(landmarks)}.")

    def drawn_shape(self, face: Face) -> Tensor:
        """The shape as it is drawn: lips and eyelids stop where they meet."""
        return face68.uncross(face.shape) if self.traits else face.shape

    def landmarks(self, face: Face) -> Tensor:
        """(m, 2): the landmarks of `render`'s picture, in pixels from its top left corner."""
        return self.drawn_shape(face) * self.size

    def pictures(self, faces: list[Face]) -> Tensor:
        """(B, 3, size, size), from -1 to 1, on the model's device."""
        appearance = torch.stack([face.appearance for face in faces]).to(self.device)
        shapes = torch.stack(list(map(self.drawn_shape, faces))).to(self.device)
        with torch.inference_mode():
            pictures: Tensor = self(appearance, shapes)
        return pictures.clone()  # An inference tensor could not be changed in place, or trained on.

    def picture(self, face: Face) -> Tensor:
        return self.pictures([face])[0]

    def render(self, face: Face) -> Image.Image:
        return to_image(self.picture(face))

    def canonical_view(self, face: Face) -> Tensor:
        """W(picture, shape): what the discriminator would be shown of a face."""
        return self._to_canonical(self.picture(face)[None], self.drawn_shape(face)[None].to(self.device))[0]

    @cached_property
    def _to_canonical(self) -> Callable[[Tensor, Tensor], Tensor]:
        return Warp(self.mesh, self.size).to_canonical

    @cached_property
    def _gauges(self) -> Tensor:
        return torch.stack([control.gauge.flatten() for control in self.shape_controls.values()])

    def _appearance_index(self, name: str) -> int:
        count = self.architecture.appearance_components
        match = re.fullmatch(r"appearance([1-9][0-9]{0,5})", name)
        if match and int(match[1]) <= count:
            return int(match[1]) - 1
        choices = [
            *self.traits,
            f"shape1 to shape{self.shapes.components}",
            f"appearance1 to appearance{count}",
        ]
        raise InputError(f"There is no control '{name}': choose from {', '.join(choices)}.")
