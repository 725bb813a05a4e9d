"""What every generator is given, and what it must offer."""

from dataclasses import dataclass

from torch import Tensor, nn

from gagan.geometry.mesh import Mesh
from gagan.geometry.shape_model import ShapeModel

SIZES = (32, 64, 128, 256)
MAX_WIDTH, MAX_DEPTH, MAX_GUIDANCE, MAX_REACH = 4, 4, 3, 10
MAX_APPEARANCE_COMPONENTS = 1024
MAX_DESCRIPTION = 1 << 14


@dataclass(frozen=True)
class Architecture:
    generator: str
    size: int  # The pictures' side, in pixels.
    appearance_components: int
    width: float = 1.0  # Scales the number of channels.
    description: int = 0  # The length of the vector that appearance codes are made from, if any.
    depth: int = 0  # Extra layers of the warped generator, which a trained model can be given.
    guidance: float = 1.0  # How far sampling exaggerates what the prior has learned.
    inlay: bool = False  # Whether the warped generator finishes the object before it is warped.
    reach: float = 0.0  # If above 0, a sample that is further from the mean is drawn again.

    def __post_init__(self) -> None:
        # These come from a file's header, and decide how much memory is asked for.
        if not (
            self.size in SIZES
            and 0 < self.width <= MAX_WIDTH
            and 0 < self.appearance_components <= MAX_APPEARANCE_COMPONENTS
            and self.depth in range(MAX_DEPTH + 1)
            and 1 <= self.guidance <= MAX_GUIDANCE
            and 0 <= self.reach <= MAX_REACH
            and 0 <= self.description <= MAX_DESCRIPTION
        ):
            raise ValueError("one of its sizes is outside the limits")


class Generator(nn.Module):
    """G(c, p). A new one is a subclass, and a line in `gagan.model.GENERATORS`."""

    def __init__(self, architecture: Architecture, shape_model: ShapeModel, mesh: Mesh):
        super().__init__()

    def forward(self, appearance: Tensor, parameters: Tensor, shapes: Tensor) -> Tensor:
        """Pictures (B, 3, size, size) for appearance (B, d) and for shapes, as (B, n) and as (B, m, 2)."""
        raise NotImplementedError

    def variance_shares(self) -> Tensor | None:
        """Each appearance component's share of the variance, where the components are ordered."""
        return None
