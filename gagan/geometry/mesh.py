"""The triangle mesh on which warps are defined, for any markup."""

import math

import torch
from scipy.spatial import ConvexHull, Delaunay
from torch import Tensor, nn

from gagan.errors import InputError

FRAME_POINTS = ((0, 0), (0.5, 0), (1, 0), (1, 0.5), (1, 1), (0.5, 1), (0, 1), (0, 0.5))
RING_DIRECTIONS = 20
RING_LOCALITY = 4  # The power of distance by which an outline landmark's pull on the ring falls.
RING_PLACE = 0.4  # Of the way from the outline to the frame.
RING_ROOM = 0.14  # A ring point needs this much space between the outline and the frame.
TEETH_SHARE = 0.9  # The most of a mouth's opening that its upper teeth fill.


class Mesh(nn.Module):
    """Vertices are the landmarks, any teeth, a ring that moves with the outline, and fixed frame points."""

    landmarks: Tensor  # (m, 2), the canonical shape
    teeth: Tensor  # (k, 3, m), each tooth's upper lip, lower lip and length as combinations of landmarks
    ring: Tensor  # (r, m), each ring point as a combination of landmarks
    anchors: Tensor  # (a, 2)
    triangles: Tensor  # (t, 3), of positive area on the canonical shape
    canonical_areas: Tensor  # (t,)

    def __init__(
        self, landmarks: Tensor, ring: Tensor, anchors: Tensor, triangles: Tensor, teeth: Tensor | None = None
    ):
        super().__init__()
        self.register_buffer("landmarks", landmarks)
        self.register_buffer("teeth", ring.new_zeros(0, 3, len(landmarks)) if teeth is None else teeth)
        self.register_buffer("ring", ring)
        self.register_buffer("anchors", anchors)
        self.register_buffer("triangles", triangles)
        self.register_buffer("canonical_areas", self.areas(landmarks), persistent=False)

    @classmethod
    def build(cls, landmarks: Tensor, *, whole_frame: bool = True) -> Mesh:
        """Triangulate a canonical shape (m, 2). Without `whole_frame`, the mesh ends at its outline."""
        landmarks = landmarks.detach().cpu()
        if torch.linalg.matrix_rank(landmarks - landmarks.mean(0), rtol=1e-3) < 2:
            raise InputError("The landmarks lie on one line, so they span no mesh.")
        ring, anchors = landmarks.new_zeros(0, len(landmarks)), landmarks.new_zeros(0, 2)
        if whole_frame:
            ring, anchors = _ring(landmarks), landmarks.new_tensor(FRAME_POINTS)
        vertices = torch.cat([landmarks, ring @ landmarks, anchors])
        triangles = torch.from_numpy(Delaunay(vertices.double()).simplices).long()
        return cls(landmarks.clone(), ring, anchors, triangles)

    def vertices(self, shapes: Tensor) -> Tensor:
        """Shapes (..., m, 2) to all of the mesh's vertices (..., v, 2)."""
        anchors = self.anchors.expand(*shapes.shape[:-2], -1, -1)
        return torch.cat([shapes, self._tips_of_teeth(shapes), self.ring @ shapes, anchors], -2)

    def _tips_of_teeth(self, shapes: Tensor) -> Tensor:
        """They keep their length in a wide mouth. Hidden by a narrow one's lip, their edge would flicker."""
        upper, lower, length = (self.teeth @ shapes.unsqueeze(-3)).unbind(-2)
        gap = (lower - upper).norm(dim=-1, keepdim=True).clamp(1e-6)
        return upper.lerp(lower, (length.norm(dim=-1, keepdim=True) / gap).clamp(max=TEETH_SHARE))

    def corners(self, shapes: Tensor) -> Tensor:
        """Shapes (..., m, 2) to each triangle's corners (..., t, 3, 2)."""
        return self.vertices(shapes)[..., self.triangles, :]

    def areas(self, shapes: Tensor) -> Tensor:
        """Signed areas (..., t). A folded triangle's is negative."""
        a, b, c = self.corners(shapes).unbind(-2)
        u, v = b - a, c - a
        return (u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]) / 2

    @property
    def inner(self) -> Tensor:
        """(t,): which triangles show the object itself."""
        return (self.triangles < len(self.landmarks) + len(self.teeth)).all(1)

    @property
    def inside_mouth(self) -> Tensor:
        """(t,): which of those lie between the lips."""
        return self.inner & (self.triangles >= len(self.landmarks)).any(1)


def open_shape(aligned: Tensor, share: float = 0.2) -> Tensor:
    """The mean of those aligned shapes (N, m, 2) whose triangles are least squeezed.

    On faces it has an open mouth, so teeth get room in a canonical frame built on it.
    """
    mean = aligned.mean(0)
    mesh = Mesh.build(mean, whole_frame=False)
    stretch = mesh.areas(aligned) / mesh.areas(mean)
    openness = stretch.clamp(0.1, 3).log().mean(1)
    return aligned[openness >= openness.quantile(1 - share)].mean(0)


def _ring(landmarks: Tensor) -> Tensor:
    """Points between the outline and the frame, which keep hair and ears from shearing as a head turns."""
    hull = ConvexHull(landmarks.double())
    centre = (landmarks.amin(0) + landmarks.amax(0)) / 2
    angles = torch.arange(RING_DIRECTIONS).to(landmarks) * (2 * math.pi / RING_DIRECTIONS)
    rays = torch.stack([angles.sin(), -angles.cos()], 1)

    def reach(sides: Tensor) -> Tensor:
        """How far each ray goes inside a polygon given as rows (nx, ny, offset)."""
        return (-(sides[:, :2] @ centre + sides[:, 2]) / (rays @ sides[:, :2].T).clamp(1e-6)).amin(1)

    to_outline = reach(landmarks.new_tensor(hull.equations))
    to_frame = reach(landmarks.new_tensor([[-1, 0, 0], [1, 0, -1], [0, -1, 0], [0, 1, -1]]))
    points = centre + rays * to_outline.lerp(to_frame, RING_PLACE)[:, None]
    points = points[to_frame - to_outline > RING_ROOM]

    # Each point moves as the outline nearest to it does, and turns with the outline as a whole.
    outline = landmarks[hull.vertices]
    near = (-RING_LOCALITY * torch.cdist(points, outline).log()).softmax(1)
    affine = (homogeneous(points) - near @ homogeneous(outline)) @ torch.linalg.pinv(homogeneous(outline))
    ring = landmarks.new_zeros(len(points), len(landmarks))
    ring[:, hull.vertices] = near + affine
    return ring


def homogeneous(points: Tensor) -> Tensor:
    return nn.functional.pad(points, (0, 1), value=1.0)
