"""Where the top of a 68-point face's head goes when its shape changes.

The mesh's ring follows the brows, and the generator has learned to paint a skull that does not. A photo's
would shear off the jaw.
"""

import torch
from torch import Tensor

from gagan.geometry.mesh import Mesh
from gagan.geometry.warp import pixel_centres, sample

EARS, BROW_ENDS = [0, 16], [17, 26]
FOREHEAD_SHARE = 0.6  # Of the brows' own motion, at the middle of the hairline.
# In widths from ear to ear: three points' rise above a brow, inset from an ear, and least gap from that brow.
TEMPLE_RISES, TEMPLE_INSETS, BESIDE_BROW = (-0.07, 0.02, 0.16), (0.0, 0.02, 0.05), (0.04, 0.03, -0.01)
WIDENED = 0.04  # A temple that has grown by this much is corrected in full. A far one is left alone.
TEMPLE_PULL, RIDGE = 0.08, 0.05  # The first is the width of each point's pull, as a share of the flow's.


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


def temple_flow(flow: Tensor, old: Tensor, new: Tensor) -> Tensor:
    """What to add to a flow (1, 2, n, n) from `new` back to `old`, or a turning brow would cut a notch."""
    (targets, new_gaps), (sources, old_gaps) = _temples(new), _temples(old)
    shares = ((new_gaps - old_gaps) / WIDENED).clamp(0, 1).repeat(len(TEMPLE_RISES))[:, None]
    missing = shares * (sources - targets - sample(flow, targets[None, None])[0, :, 0].T)

    def pulls(places: Tensor) -> Tensor:
        return torch.exp(-(torch.cdist(places, targets) / TEMPLE_PULL).square())

    weights: Tensor = torch.linalg.solve(pulls(targets) + RIDGE * torch.eye(len(targets)), missing)
    return (pulls(pixel_centres(flow.shape[-1])) @ weights).movedim(-1, 0)


def _temples(shape: Tensor) -> tuple[Tensor, Tensor]:
    """A guess (6, 2) at the head's outline, and each brow's gap (2,) from its ear.

    The outline rises from each ear, unless the brow sticks out further.
    """
    ears, brows = torch.view_as_complex(shape[EARS]), torch.view_as_complex(shape[BROW_ENDS])
    width, inwards = ears.diff(), torch.tensor([1, -1])
    rises, insets, margins = torch.tensor([TEMPLE_RISES, TEMPLE_INSETS, BESIDE_BROW])[..., None]
    brows = ((brows - ears) / width).nan_to_num(0, 0, 0)
    gaps = inwards * brows.real
    offsets = torch.complex(inwards * insets.minimum(gaps - margins), brows.imag - rises)
    return torch.view_as_real(ears + width * offsets).flatten(0, 1), gaps
