"""The piecewise-affine warp W, both ways, differentiable in the picture and in the shape."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.mesh import Mesh, homogeneous

COLLAPSED = 1e-7  # Twice the area below which a triangle has no inside.
ON_EDGE = 1e-4  # Barycentric slack, so that rounding leaves no pixel between two triangles.


def pixel_centres(size: int, device: torch.device | None = None) -> Tensor:
    """(size, size, 2), in frame units."""
    steps = (torch.arange(size, device=device) + 0.5) / size
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)


def sample(pictures: Tensor, grid: Tensor, mode: str = "bilinear") -> Tensor:
    """Read pictures (B, C, H, W) at `grid` (B, h, w, 2), given in frame units."""
    return F.grid_sample(
        pictures.to(grid.dtype), 2 * grid - 1, mode, padding_mode="border", align_corners=False
    )


def within(grid: Tensor, bounds: Tensor) -> Tensor:
    """The grid (B, h, w, 2) that reads pictures as if their edges repeated past the corners (B, 2, 2)."""
    return grid.clamp(*bounds[:, None, None].unbind(-2))


def rasterise(mesh: Mesh, shapes: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Find every pixel in the mesh laid on shapes (B, m, 2).

    Returns each pixel's triangle (B, size, size) and barycentric coordinates (B, size, size, 3).
    A pixel outside the mesh has triangle 0 and coordinates 0.
    """
    corners = homogeneous(mesh.corners(shapes))
    edges = torch.linalg.cross(corners.roll(-1, -2), corners.roll(-2, -2))
    areas = edges[..., 2].sum(-1)
    collapsed = areas.abs() < COLLAPSED
    to_barycentric = edges / torch.where(collapsed, 1, areas)[..., None, None]

    # Where the mesh folds, front faces hide folded ones, the object hides the background, and
    # small parts such as the nose hide the cheek behind them.
    depth = mesh.canonical_areas - 2 * mesh.inner - 4 * (areas > 0)
    back_to_front = depth.argsort(dim=1, descending=True, stable=True)
    ranks = (back_to_front.argsort(1) + 1).masked_fill(collapsed, 0)
    nearest = _highest_rank(to_barycentric.detach(), ranks, size)

    found = per_pixel(F.pad(back_to_front, (1, 0)), nearest)
    slope_x, slope_y, offset = per_pixel(to_barycentric, found).unbind(-1)
    steps = ((torch.arange(size, device=shapes.device) + 0.5) / size).to(shapes.dtype)[:, None]
    return found, offset.addcmul(slope_x, steps).addcmul(slope_y, steps[:, None]) * (nearest > 0)[..., None]


def per_pixel(table: Tensor, found: Tensor) -> Tensor:
    """Rows of each picture's table (B, t, ...), for its pixels' triangles (B, h, w).

    The pixels lie last in memory, since a CPU is slow along a short axis.
    """
    planes = table.reshape(*table.shape[:2], -1).mT
    picked = planes.gather(2, found.flatten(1)[:, None].expand(-1, planes.shape[1], -1))
    return picked.mT.view(*found.shape, *table.shape[2:])


def interpolated(values: Tensor, found: Tensor, barycentric: Tensor) -> Tensor:
    """Values (B, t, 3, C) at the triangles' corners, at `rasterise`'s pixels (B, h, w, C)."""
    (a, b, c), (u, v, w) = per_pixel(values, found).unbind(-2), barycentric.split(1, -1)
    return (a * u).addcmul(b, v).addcmul(c, w)


def _highest_rank(to_barycentric: Tensor, ranks: Tensor, size: int) -> Tensor:
    """A scan-line fill: each triangle covers one run of each row."""
    slope_x, slope_y, offset = to_barycentric.permute(3, 2, 0, 1).contiguous()[:, :, :, None]  # (3, B, 1, t)
    heights = (torch.arange(size, device=ranks.device) + 0.5) / size
    at_left = slope_y * heights[:, None] + offset + ON_EDGE
    crossings = (
        (at_left / torch.where(slope_x == 0, -1e-20, -slope_x) * size - 0.5).nan_to_num().clamp(-1, size)
    )
    start = (crossings * (slope_x >= 0)).amax(0).ceil().clamp(0)
    end = (crossings.maximum(torch.where(slope_x < 0, -1.0, size)).amin(0).floor() + 1).clamp(max=size)
    ranks = ranks[:, None] * (end - start).clamp(0, 1).float()

    # A run is two overlapping blocks of 2^level pixels. Blocks are marked at their first pixel, then halved.
    levels = size.bit_length()
    level = ((end - start).clamp(1) + 0.5).log2().floor()
    marks = ranks.new_zeros(len(ranks), size, levels * size)
    for first in (start, end - level.exp2()):
        marks.scatter_reduce_(2, (level * size + first.clamp(0, size - 1)).round().long(), ranks, "amax")
    *smaller, highest = marks.chunk(levels, 2)
    for power, blocks in reversed(list(enumerate(smaller))):
        highest = blocks.maximum(highest).maximum(F.pad(highest[..., : -(2**power)], (2**power, 0)))
    return highest.long()


class Warp(nn.Module):
    """Moves square pictures between their own shapes and the mesh's canonical shape."""

    weights: Tensor  # (size * size, v), each canonical pixel as a combination of vertices
    triangle: Tensor  # (size, size), the triangle of each canonical pixel
    covered: Tensor  # (size, size), 1 inside the mesh
    corners: Tensor  # (t, 3, 2), of the canonical triangles

    def __init__(self, mesh: Mesh, size: int):
        super().__init__()
        self.mesh, self.size = mesh, size
        found, barycentric = (batch[0] for batch in rasterise(mesh, mesh.landmarks[None], size))
        weights = barycentric.new_zeros(size, size, len(mesh.vertices(mesh.landmarks)))
        weights.scatter_(2, mesh.triangles[found], barycentric)
        self.register_buffer("weights", weights.flatten(0, 1), persistent=False)
        self.register_buffer("triangle", found, persistent=False)
        self.register_buffer("covered", barycentric.sum(-1).round(), persistent=False)
        self.register_buffer("corners", mesh.corners(mesh.landmarks), persistent=False)

    @property
    def object_mask(self) -> Tensor:
        """(size, size), 1 on the canonical pixels inside the landmarks' outline."""
        return self.mesh.inner[self.triangle] * self.covered

    def to_canonical(self, pictures: Tensor, shapes: Tensor, bounds: Tensor | None = None) -> Tensor:
        """W(I, s): pictures (B, C, H, W) of shapes (B, m, 2), redrawn on the canonical shape.

        Pixels outside the mesh are 0. Only the part `within` any bounds is read.
        """
        grid = self.grid(shapes)
        return sample(pictures, grid if bounds is None else within(grid, bounds)) * self.covered

    def from_canonical(self, views: Tensor, shapes: Tensor) -> Tensor:
        """The inverse: canonical views (B, C, H, W), redrawn on shapes (B, m, 2), and 0 outside the mesh."""
        grid, covered = self.inverse_grid(shapes)
        return sample(views, grid) * covered[:, None]

    def grid(self, shapes: Tensor) -> Tensor:
        """Where each canonical pixel lies in the pictures (B, size, size, 2)."""
        # One wide product is many times faster than a narrow one for each picture.
        places = self.mesh.vertices(shapes).mT.contiguous() @ self.weights.T
        return places.mT.unflatten(1, (self.size, self.size))

    def inverse_grid(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """Where each pixel lies in the canonical frame (B, size, size, 2), and whether it does."""
        found, barycentric = self.locate(shapes)
        return self.canonical_places(found, barycentric), barycentric.sum(-1) > 0.5

    def locate(self, shapes: Tensor, scale: int = 1) -> tuple[Tensor, Tensor]:
        return rasterise(self.mesh, shapes, scale * self.size)

    def canonical_places(self, found: Tensor, barycentric: Tensor) -> Tensor:
        return interpolated(self.corners.expand(len(found), -1, -1, -1), found, barycentric)
