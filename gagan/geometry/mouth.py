"""A mesh for the inside of a 68-point face's mouth, and the shadow there.

Delaunay's triangles would cross the lips, and stretch the teeth as the mouth opens. Here they follow the
lips, and the teeth hang from the upper one and grow no longer than in the canonical shape.
"""

import torch
from torch import Tensor

from gagan.geometry.mesh import TEETH_SHARE, Mesh
from gagan.geometry.warp import interpolated

UPPER_LIP, LOWER_LIP = [61, 62, 63], [67, 66, 65]
EYE_CORNERS, NOSTRILS = [36, 39, 42, 45], [31, 32, 33, 34, 35]
EDGE = 0.35  # About the canonical height under the teeth, in pixels of a 64 px warp.
REPLACED = {49, 53, 55, 59, *range(60, 68)}  # They enclose the opening and the lips at its ends.
# The teeth's three points are 68 to 70.
LIP_ENDS = [(49, 60, 61), (59, 60, 67), (53, 63, 64), (55, 64, 65)]
TEETH = [(60, 61, 68), (61, 62, 68), (62, 68, 69), (62, 69, 70), (62, 63, 70), (63, 64, 70)]
HOLLOW = [(60, 67, 68), (67, 68, 69), (66, 67, 69), (65, 66, 69), (65, 69, 70), (64, 65, 70)]


def with_teeth(mesh: Mesh) -> Mesh:
    """`mesh` is returned as it is if its mouth is so oddly shaped that the new triangles overlap."""
    landmarks, points = mesh.landmarks, torch.eye(len(mesh.landmarks)).to(mesh.landmarks)
    down = points[NOSTRILS].mean(0) - points[EYE_CORNERS].mean(0)
    upper, lower = points[UPPER_LIP], points[LOWER_LIP]
    lengths = TEETH_SHARE * ((lower - upper) @ landmarks).norm(dim=1) / (down @ landmarks).norm()
    teeth = torch.stack([upper, lower, lengths[:, None] * down], 1)

    kept = mesh.triangles[[not set(triangle) <= REPLACED for triangle in mesh.triangles.tolist()]]
    kept = kept + len(teeth) * (kept >= len(landmarks))
    triangles = torch.cat([kept, torch.tensor(LIP_ENDS + TEETH + HOLLOW)])
    areas = Mesh(landmarks, mesh.ring, mesh.anchors, triangles, teeth).canonical_areas
    triangles = triangles.where(areas[:, None] > 0, triangles.flip(1))
    tiles = torch.isclose(areas.abs().sum(), mesh.canonical_areas.sum(), rtol=1e-5) and areas.abs().min() > 0
    return Mesh(landmarks, mesh.ring, mesh.anchors, triangles, teeth) if tiles else mesh


def shadow(mesh: Mesh, shapes: Tensor, found: Tensor, barycentric: Tensor) -> Tensor:
    """(B, h, w) for `rasterise`'s pixels: 1 just under the teeth of a wide mouth, fading to 0 at its lips."""
    hollow = slice(-len(HOLLOW), None)
    growth = mesh.areas(shapes)[:, hollow].sum(1) / mesh.canonical_areas[hollow].sum() - 1
    inside = found >= len(mesh.triangles) - len(HOLLOW)
    corners = mesh.triangles.expand(len(found), -1, -1)
    kinds = [corners >= len(mesh.landmarks), (corners >= min(LOWER_LIP)) & (corners <= max(LOWER_LIP))]
    to_teeth, to_lip = interpolated(torch.stack(kinds, -1).to(shapes), found, barycentric).unbind(-1)
    # The edge under the teeth stays about a pixel wide, so that it does not flicker.
    edge = (EDGE * to_lip * growth[:, None, None]).clamp(0, 1)
    return inside * edge * (1 - (to_lip / (to_lip + to_teeth).clamp(1e-6)) ** 3)
