"""Where the top of a 68-point face's head goes when its shape changes.

The mesh's ring follows the brows, and the generator has learned to paint a skull that does not. A photo's
would shear off the jaw.
"""

import torch
from torch import Tensor

from gagan.geometry.mesh import Mesh

EARS = [0, 16]
FOREHEAD_SHARE = 0.6  # Of the brows' own motion, at the middle of the hairline.


def with_skull(mesh: Mesh, old: Tensor, new: Tensor) -> Mesh:
    """A mesh to lay on `new` alone, whose ring above the ears has moved with them from its place on `old`."""
    before, after, (left, right), (new_left, new_right) = (
        torch.view_as_complex(points) for points in (mesh.ring @ old, mesh.ring @ new, old[EARS], new[EARS])
    )
    carried = new_left + (before - left) * ((new_right - new_left) / (right - left)).nan_to_num(1, 1, 1)
    across, down = (mesh.ring @ mesh.landmarks - mesh.landmarks[EARS].mean(0)).T
    frontal = (1 - (2 * across / mesh.landmarks[EARS, 0].diff()) ** 2).clamp(0)
    ring = carried + (after - carried) * torch.where(down < 0, FOREHEAD_SHARE * frontal, 1)
    anchors = torch.cat([torch.view_as_real(ring), mesh.anchors])
    return Mesh(mesh.landmarks, mesh.ring[:0], anchors, mesh.triangles, mesh.teeth)
