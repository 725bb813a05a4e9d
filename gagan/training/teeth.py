"""Keeping teeth distinct from the lips around them.

Many photos have dim teeth, so a discriminator accepts them. At this size they read as a fault.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.mesh import Mesh
from gagan.geometry.warp import sample
from gagan.training.examples import Examples

# Vertices of a mesh with teeth, as slices, since a list would be copied to a GPU at every step.
UPPER_OUTLINE, UPPER_EDGE, TIPS = slice(50, 53), slice(61, 64), slice(68, 71)
LOWER_OUTLINE, LOWER_EDGE = slice(56, 59), slice(65, 68)
HEIGHTS, COLUMNS = (0.3, 0.5, 0.7), 9  # Of the places that are read on the teeth.
BLACK = 0.05  # Added to both sides of the ratio, which is noise in the dark.
OPEN, WIDER = 3 / 128, 0.06  # Like changes of a mouth: its gap in frame units, and its width in eye spans.
NEIGHBOURS, QUANTILE = 64, 0.6


class TeethLoss(nn.Module):
    """How much dimmer teeth are than in most photos of such a mouth. It learns nothing."""

    mouths: Tensor  # (examples, 2)
    contrasts: Tensor  # (examples,)

    def __init__(self, examples: Examples, mesh: Mesh):
        super().__init__()
        self.vertices = mesh.vertices
        known = [
            (_mouths(each.shapes), self.contrast(each.pictures, each.shapes)) for each in examples.survey()
        ]
        for name, parts in zip(("mouths", "contrasts"), zip(*known, strict=True), strict=True):
            self.register_buffer(name, torch.cat(parts), persistent=False)

    def contrast(self, pictures: Tensor, shapes: Tensor) -> Tensor:
        """(B,): the log of the teeth's green and blue over the lips'. Only the teeth get a gradient."""
        points, light = self.vertices(shapes), (pictures[:, 1:].mean(1, keepdim=True) + 1).clamp(0) / 2
        teeth = [points[:, UPPER_EDGE].lerp(points[:, TIPS], height) for height in HEIGHTS]
        lips = [
            points[:, UPPER_OUTLINE].lerp(points[:, UPPER_EDGE], 0.5),
            points[:, LOWER_OUTLINE].lerp(points[:, LOWER_EDGE], 0.5),
        ]
        return ((_mean_along(light, teeth) + BLACK) / (_mean_along(light.detach(), lips) + BLACK)).log()

    def forward(self, pictures: Tensor, shapes: Tensor) -> Tensor:
        mouths, count = _mouths(shapes), min(NEIGHBOURS, len(self.mouths))
        alike = (mouths[:, None] - self.mouths).square().sum(2).topk(count, largest=False).indices
        wanted = self.contrasts[alike].sort().values[:, int(QUANTILE * count)]
        shown = (2 * mouths[:, 0] - 1).clamp(0, 1)
        return (shown * F.relu(wanted - self.contrast(pictures, shapes))).mean()


def _mouths(shapes: Tensor) -> Tensor:
    """(B, 2): how open and how wide they are."""
    gap, width, eyes = ((shapes[:, a] - shapes[:, b]).norm(dim=1) for a, b in ((62, 66), (48, 54), (36, 45)))
    return torch.stack([gap / OPEN, width / eyes / WIDER], 1)


def _mean_along(pictures: Tensor, lines: list[Tensor]) -> Tensor:
    """Each line (B, k, 2) is read at `COLUMNS` places."""
    places = F.interpolate(torch.stack(lines, 1).movedim(3, 1), (len(lines), COLUMNS), None, "bilinear", True)
    return sample(pictures, places.movedim(1, 3)).mean((1, 2, 3))
