"""The object itself, finished in the canonical frame and laid over the picture.

Layers after the warp draw an eye differently at each offset from their grid, so it flickers as it moves.
Here an eye is always on the same pixels. Hair and background stay with those layers, which hide the
mesh's creases and give stretched places fine detail.
"""

import copy
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.mesh import Mesh
from gagan.geometry.warp import pixel_centres, rasterise
from gagan.networks.filters import smooth, without_grid
from gagan.networks.layers import Canvas, Finisher, channels_last, resized

CELL = 4  # The side of the painter's last features, in pixels.
FEATHER, FOREHEAD = 3 / 128, 6 / 128  # In frame units.
SHARP_UP_TO, BLURRED_FROM = 2, 3.5  # The norm of the warp's Jacobian, which is √2 where nothing is squeezed.


class Inlay(nn.Module):
    opacity: Tensor  # (1, 1, side, side)
    corner: Tensor  # (2, 1, 1), of the square that it covers, in frame units

    def __init__(self, mesh: Mesh, size: int, canvas: Canvas, finisher: Finisher):
        """It starts as a copy of the layers that finish the whole picture."""
        super().__init__()
        opacity, self.cells = _opacity(mesh, size), size // CELL
        (self.top, self.left), self.side = _square_around(F.max_pool2d(opacity, CELL)[0, 0] > 0)
        self.register_buffer("opacity", self._cut(opacity), persistent=False)
        corner = opacity.new_tensor([self.left, self.top]) / self.cells
        self.register_buffer("corner", corner[:, None, None], persistent=False)
        self.canvas, self.finisher = canvas.part(self._window(2)), copy.deepcopy(finisher)
        self.strain = nn.Conv2d(4, canvas.hints.out_channels, 1, bias=False, device=opacity.device)
        nn.init.zeros_(self.strain.weight)

    def forward(
        self, x: Tensor, sketch: Tensor, appearance: Tensor, style: Tensor, destinations: Tensor
    ) -> Tensor:
        """The square's colours. The inputs cover the whole canonical frame, as does `Warp.grid`."""
        sketch = self._cut(resized(sketch.float(), 2 * self.cells))
        displacement = self._cut((pixel_centres(2 * self.cells, x.device) - destinations).movedim(-1, 1))
        # How much each place will be squeezed tells where lids and lips are closed.
        strain = (2 * self.cells * _slopes(displacement)).tanh()
        x = self.canvas(channels_last(self._cut(x)), sketch, appearance) + self.strain(channels_last(strain))
        return resized(sketch, CELL * self.side) + without_grid(self.finisher(x, displacement, style))

    def laid(self, colours: Tensor, pictures: Tensor, places: Tensor) -> Tensor:
        """Pictures with the colours on them, given each pixel's canonical place (B, 2, size, size)."""
        layer = torch.cat([colours * self.opacity, self.opacity.expand(len(colours), -1, -1, -1)], 1)
        # Smoothing rounds the mesh's creases. Four reads for each pixel keep squeezed places from flickering.
        places = smooth(places)
        grid = (places - self.corner) * (2 * self.cells / self.side) - 1
        reads = F.grid_sample(layer, resized(grid, 2 * grid.shape[-1]).movedim(1, -1), align_corners=False)
        colours, opacity = resized(reads, grid.shape[-1]).split(3, 1)
        pictures = colours + (1 - opacity) * pictures
        # Where a whole cheek falls on one pixel, it would show as a hairline.
        squeeze = (grid.shape[-1] * _slopes(places)).square().sum(1, keepdim=True).clamp(1).sqrt()
        blurred = smooth(((squeeze - SHARP_UP_TO) / (BLURRED_FROM - SHARP_UP_TO)).clamp(0, 1))
        return pictures.lerp(smooth(pictures), blurred)

    def _window(self, scale: int) -> tuple[slice, slice]:
        rows, columns = (slice(scale * start, scale * (start + self.side)) for start in (self.top, self.left))
        return rows, columns

    def _cut(self, whole: Tensor) -> Tensor:
        return whole[..., *self._window(whole.shape[-1] // self.cells)]


def _slopes(field: Tensor) -> Tensor:
    return torch.cat(torch.gradient(field, dim=(2, 3)), 1)


def _opacity(mesh: Mesh, size: int) -> Tensor:
    """It fades out towards the landmarks' hull, and reaches a little above it, so that brows are inside."""
    hull = Mesh.build(mesh.landmarks, whole_frame=False).to(mesh.landmarks.device)
    mask = rasterise(hull, hull.landmarks[None], size)[1].sum(-1).round()[None]
    reach, rise = math.ceil(FEATHER * size), math.ceil(FOREHEAD * size)
    mask = F.max_pool2d(F.pad(mask, (0, 0, 0, rise)), (rise + 1, 1), 1)
    for _ in range(2):
        mask = F.avg_pool2d(mask, 2 * reach + 1, 1, reach)
    return (2 * mask - 1).clamp(0, 1)


def _square_around(marked: Tensor) -> tuple[list[int], int]:
    """The first row and column, and the side, of a square within a grid that holds all its marks."""
    places = marked.nonzero() if marked.any() else torch.zeros(1, 2, dtype=torch.long)
    first, last = places.aminmax(dim=0)
    side = int((last - first).max()) + 1
    return first.clamp(max=len(marked) - side).tolist(), side
