"""Editing a photo itself. The photo supplies the detail, and the generator supplies what changes.

The photo is warped from its own shape to the edited one. To that is added the difference between
the generator's two pictures, which holds new creases and shading. Where a mouth or an eye opens,
or a cheek comes into view, the generator's picture shows through.
"""

from functools import lru_cache

import numpy as np
import torch
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt
from torch import Tensor

from gagan.data.photos import from_bytes, to_image
from gagan.geometry import face68
from gagan.geometry.mesh import Mesh
from gagan.geometry.placement import Placement
from gagan.geometry.skull import temple_flow, with_skull
from gagan.geometry.warp import interpolated, pixel_centres, rasterise, sample
from gagan.model import Face, Model

WINDOW = 1.5  # The width of the circle that may change, in frames.
FALLOFF, LEAST_FALLOFF, RIM = 14, 0.05, 0.14  # A shift fades over 14 times its length. In window widths.
FINE_GRID, LIVE_GRID = 480, 192
STRIP_PIXELS = 2**20  # A large photo is redrawn in strips, to bound memory.
OPENING_RATIOS = (1.3, 2.0)  # Growth over which the generator takes over the inside of a mouth or eye.


def retouch(
    model: Model, photo: Image.Image, frame: Placement, before: Face, after: Face, grid: int = FINE_GRID
) -> Image.Image:
    """An RGB or RGBA photo whose face, which is `before` in `frame`, has become `after`."""
    fields = _change(model, before, after, grid)
    window, result = frame.widened(WINDOW), photo.copy()
    left, top, right, bottom = window.bounds(*photo.size)
    rows = max(1, STRIP_PIXELS // (right - left))
    for start in range(top, bottom, rows):
        xs, ys = torch.arange(left, right) + 0.5, torch.arange(start, min(start + rows, bottom)) + 0.5
        places = window.to_frame(torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1))
        flow, hidden, paint = sample(fields, places[None])[0].split([2, 1, 3])
        moved = _read(photo, window.to_photo(places + flow.movedim(0, -1)), sharp=grid > LIVE_GRID)
        moved[:3] = (1 - hidden) * moved[:3] + paint
        result.paste(to_image(moved), (left, start))
    return result


def _read(photo: Image.Image, places: Tensor, *, sharp: bool) -> Tensor:
    """The photo (C, h, w) at pixel positions (h, w, 2), converting only the part that is needed."""
    size = torch.tensor(photo.size)
    low = (places.amin((0, 1)).floor().long() - 2).clamp(0).minimum(size - 1)
    high = (places.amax((0, 1)).ceil().long() + 2).clamp(1).minimum(size)
    (left, top), (right, bottom) = low.tolist(), high.tolist()
    part = from_bytes(torch.from_numpy(np.array(photo.crop((left, top, right, bottom)))))
    return sample(part[None], ((places - low) / (high - low))[None], "bicubic" if sharp else "bilinear")[0]


def _change(model: Model, before: Face, after: Face, grid: int) -> Tensor:
    """(1, 6, grid, grid) over the window: where to read the photo, how much to hide, and what to add."""
    old, new = (_in_window(model.drawn_shape(face)) for face in (before, after))
    mesh = Mesh(**{name: value.cpu() for name, value in model.mesh.state_dict().items()})
    places = pixel_centres(grid)
    found, barycentric = rasterise(with_skull(mesh, old, new) if model.traits else mesh, new[None], grid)
    flow = (interpolated(mesh.corners(old[None]), found, barycentric) - places).movedim(-1, 1)

    # Outside the face the mesh's edges would put kinks into straight lines.
    inside = mesh.inner[found[0]]
    face = _blurred(inside[None, None].float(), grid // 24)
    flow = _blurred(flow, grid // 20).lerp(flow, (3 * face).clamp(max=1))
    if model.traits:
        flow = flow + temple_flow(flow, old, new) * (1.3 - 2.3 * face).clamp(0, 1)
    influence = _influence(inside, float((torch.hypot(*flow[0]) * ~inside).max()))
    flow = flow * influence

    sources = _in_frame(torch.cat([places + flow.movedim(1, -1), places[None]]))
    was, now = sample(model.pictures([before, after]).cpu(), sources).split(1)
    # The generator's finest detail is not the photo's, and would show as a ghost.
    difference = _blurred(now - was, grid // 160) * (2 * face - 0.8).clamp(0, 1)
    hidden = (1.5 * _blurred(_revealed(mesh, old, new)[found][None], grid // 64)).clamp(max=1)
    if model.traits:
        hidden = hidden.maximum(_opened(old, new, grid))
    return torch.cat([flow, hidden, difference.lerp(now, hidden)], 1) * (influence > 0)


def _influence(inside: Tensor, shift: float) -> Tensor:
    """1 on the face, and 0 as soon as a `shift` of its outline allows, or at the window's circle."""
    distance = torch.from_numpy(distance_transform_edt(~inside)).float() / len(inside)
    near = 1 - distance / max(FALLOFF * shift, LEAST_FALLOFF)
    within = (0.49 - (pixel_centres(len(inside)) - 0.5).norm(dim=-1)) / RIM
    share = torch.minimum(near, within).clamp(0, 1)
    return share * share * (3 - 2 * share)


def _revealed(mesh: Mesh, old: Tensor, new: Tensor) -> Tensor:
    """(t,): 1 for a cheek or a throat that was a sliver in the photo. Stretched, it would be streaks."""
    usual = mesh.areas(_in_window(mesh.landmarks))
    growth = mesh.areas(new).clamp(0) / (mesh.areas(old).clamp(0) + 0.05 * usual)
    is_broad = mesh.inner & (usual > usual[mesh.inner].median())
    return (is_broad | mesh.inside_mouth) * ((growth - 2) / 1.5).clamp(0, 1)


def _opened(old: Tensor, new: Tensor, grid: int) -> Tensor:
    """(1, 1, grid, grid): 1 inside a mouth or an eye that has opened too far to be stretched."""
    mask = Image.new("F", (grid, grid))
    least, most = OPENING_RATIOS
    for outline in face68.OPENINGS:
        slit = 0.02 * float((old[outline].amax(0) - old[outline].amin(0)).square().sum())
        growth = (_area(new[outline]) + slit) / (_area(old[outline]) + slit + 1e-12)
        corners = (new[outline] * grid).clamp(-grid, 2 * grid).flatten().tolist()
        ImageDraw.Draw(mask).polygon(corners, fill=max(0, min((growth - least) / (most - least), 1)))
    return (1.3 * _blurred(torch.from_numpy(np.array(mask))[None, None], grid // 160)).clamp(max=1)


def _area(outline: Tensor) -> float:
    x, y = (outline - outline.mean(0)).T
    return abs(float(x @ y.roll(1) - y @ x.roll(1))) / 2


def _blurred(fields: Tensor, reach: int) -> Tensor:
    """A Gaussian blur that ends `reach` pixels away."""
    weights = _blur_matrix(fields.shape[-1], reach)
    return weights @ fields @ weights.T


@lru_cache(maxsize=16)
def _blur_matrix(side: int, reach: int) -> Tensor:
    steps = torch.arange(side)
    distances = (steps - steps[:, None]).abs()
    weights = (-2 * (distances / max(reach, 1)) ** 2).exp() * (distances <= reach)
    return weights / weights.sum(1, keepdim=True)


def _in_window(points: Tensor) -> Tensor:
    return 0.5 + (points - 0.5) / WINDOW


def _in_frame(points: Tensor) -> Tensor:
    return 0.5 + (points - 0.5) * WINDOW
