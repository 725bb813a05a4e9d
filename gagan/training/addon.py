"""GAGAN for someone else's GAN: the shape prior, the canonical view and the LAP loss in one object."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from gagan.geometry.mesh import Mesh
from gagan.geometry.mirror import find_mirror_order
from gagan.geometry.shape_model import ShapeModel
from gagan.geometry.warp import Warp
from gagan.training.lap import draw_variants, lap_loss, perturb


class Geometry(nn.Module):
    """Fitted to the training shapes (N, m, 2), with (0, 0) and (1, 1) at the pictures' corners.

    `size` is the side of the canonical view. Without `whole_frame`, that ends at the landmarks' outline.
    """

    mirror_order: Tensor | None

    def __init__(self, shapes: Tensor, size: int, components: int = 50, *, whole_frame: bool = True):
        super().__init__()
        self.shape_model = ShapeModel.fit(shapes.cpu(), components)
        self.warp = Warp(Mesh.build(self.shape_model.mean, whole_frame=whole_frame), size)
        self.register_buffer("mirror_order", find_mirror_order(self.shape_model.mean))

    @property
    def components(self) -> int:
        """How many shape parameters the generator gets."""
        return self.shape_model.components

    def canonical(self, pictures: Tensor, shapes: Tensor) -> Tensor:
        """W(I, s): what the discriminator is to see of real pictures."""
        return self.warp.to_canonical(pictures, shapes)

    def latents(self, noise: Tensor, shapes: Tensor) -> Tensor:
        """The generator's input (B, components + d) that asks for `shapes`."""
        return torch.cat([self.shape_model.encode(shapes), noise], 1)

    def fakes(
        self,
        generator: Callable[[Tensor], Tensor],
        noise: Tensor,
        shapes: Tensor,
        perturbations: int = 2,
        deviation: float = 0.3,
    ) -> tuple[Tensor, Tensor]:
        """Canonical views (B * perturbations, C, size, size) of generated pictures, and their LAP loss."""
        shapes = perturb(shapes, self.shape_model, perturbations, deviation)
        variants = draw_variants(
            lambda *inputs: generator(self.latents(*inputs)), self.warp, noise, shapes, self.mirror_order
        )
        return variants.views.flatten(0, 1), lap_loss(variants, self.warp.object_mask)
