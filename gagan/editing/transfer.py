"""Giving a generated face the shape, or the appearance, of a photographed one."""

from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from gagan.data.photos import cut_out, from_bytes
from gagan.errors import InputError
from gagan.geometry.placement import Placement
from gagan.geometry.procrustes import align, roll
from gagan.geometry.warp import Warp
from gagan.model import Face, Model

Part = Literal["everything", "pose", "expression"]
PART_TRAITS = {"pose": ("turn", "nod", "tilt"), "expression": ("smile", "mouth", "eyes", "brows")}
MAX_STRENGTH = 2
MAX_ROLL = 0.15  # Radians. Beyond this the frame turns with the head, as the generator saw few such.
FIT_STEPS, FIT_RATE, FIT_CAUTION, FIT_BACKGROUND = 40, 0.25, 0.03, 0.3


def transfer_shape(
    model: Model, face: Face, landmarks: Tensor, part: Part = "everything", strength: float = 1
) -> Face:
    """Move a face `strength` of the way to landmarks (m, 2), which may be at any position and scale."""
    if not 0 <= strength <= MAX_STRENGTH:
        raise InputError(f"Strength must be from 0 to {MAX_STRENGTH}.")
    source = model.with_landmarks(face, landmarks)
    if part == "everything":
        return Face(face.shape.lerp(source.shape, strength), face.appearance)
    if not model.traits:
        raise InputError("Pose and expression can be told apart only by a model of 68-point faces.")
    have, want = _traits(model, face), _traits(model, source)
    return model.edit(face, **{name: strength * (want[name] - have[name]) for name in PART_TRAITS[part]})


def _traits(model: Model, face: Face) -> dict[str, float]:
    """The controls are linear, so all but tilt are read with the head upright."""
    upright = Face(align(face.shape, model.shapes.mean), face.appearance)
    return model.controls(upright) | {"tilt": model.controls(face)["tilt"]}


def place_frame(model: Model, landmarks: Tensor) -> Placement:
    """Where the model's frame lies around a photo's landmarks."""
    model.check_landmarks(landmarks)
    if model.framing.stretch:
        raise InputError("This model draws a stretched crop, so it cannot be fitted to a photo.")
    angle = float(roll(landmarks.float(), model.shapes.mean))
    return Placement.around(landmarks, model.framing, angle - max(-MAX_ROLL, min(angle, MAX_ROLL)))


def fit_face(model: Model, photo: Image.Image, landmarks: Tensor) -> Face:
    """The generated face most like the one at `landmarks` in an RGB photo, by gradient descent."""
    placement, device = place_frame(model, landmarks), model.device
    blank = Face(placement.to_frame(landmarks).float(), torch.zeros(model.architecture.appearance_components))
    shape = model.drawn_shape(blank)[None].to(device)
    target = from_bytes(torch.from_numpy(np.array(cut_out(photo, placement, model.size))))[None].to(device)
    warp = Warp(model.mesh, model.size)
    weights = warp.from_canonical(warp.object_mask[None, None], shape).clamp(FIT_BACKGROUND)

    appearance = blank.appearance[None].to(device).requires_grad_()
    optimiser = torch.optim.Adam([appearance], FIT_RATE, (0.8, 0.99))
    for step in range(FIT_STEPS):
        optimiser.param_groups[0]["lr"] = FIT_RATE * min(1, 2 * (1 - step / FIT_STEPS))
        with torch.enable_grad():
            error = model(appearance, shape) - target
            edges = error - F.avg_pool2d(error, 7, 1, 3, count_include_pad=False)
            loss = ((error.abs() + 2 * edges.abs()) * weights).mean() / weights.mean()
            optimiser.zero_grad()
            (loss + FIT_CAUTION * appearance.square().mean()).backward(inputs=[appearance])
        optimiser.step()
    return Face(blank.shape, appearance.detach()[0].cpu())
