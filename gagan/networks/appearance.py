"""The linear appearance model: a code for each photo, and a rough picture for each code."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gagan.geometry.mesh import homogeneous

SKETCH_SIZE = 32
FEATURE_GRID = 4
RIDGE = 0.02  # Of the regression on shape, relative to a parameter's unit variance.


def describe(views: Tensor, features: list[Tensor]) -> Tensor:
    """What a code is made from: canonical views as small pictures, then their pooled deep features."""
    parts = [F.adaptive_avg_pool2d(views, SKETCH_SIZE)]
    parts += [F.adaptive_avg_pool2d(level, FEATURE_GRID) for level in features[1:]]
    return torch.cat([part.float().flatten(1) for part in parts], 1)


class LinearAppearance(nn.Module):
    """An active appearance model whose whitened code is uncorrelated with the shape."""

    projection: Tensor  # (description, code)
    shape_effect: Tensor  # (deformations + 1, code)
    basis: Tensor  # (code + deformations + 1, sketch pixels)
    variance_shares: Tensor  # (code,)

    def __init__(self, description: int, code: int, deformations: int):
        super().__init__()
        self.register_buffer("projection", torch.zeros(description, code))
        self.register_buffer("shape_effect", torch.zeros(deformations + 1, code))
        self.register_buffer("basis", torch.zeros(code + deformations + 1, 3 * SKETCH_SIZE**2))
        self.register_buffer("variance_shares", torch.zeros(code))

    def fit(self, descriptions: Tensor, deformations: Tensor, importance: Tensor) -> None:
        """Fit to `describe`'s rows. `importance` (1, 1, H, W) weighs the canonical frame's pixels."""
        pixels, code = self.basis.shape[1], self.projection.shape[1]
        effect = _regress(deformations, descriptions)
        residuals = descriptions - homogeneous(deformations) @ effect

        cells = FEATURE_GRID**2
        weights = torch.cat(
            [
                F.adaptive_avg_pool2d(importance, SKETCH_SIZE).flatten().repeat(3),
                F.adaptive_avg_pool2d(importance, FEATURE_GRID)
                .flatten()
                .repeat((len(effect.T) - pixels) // cells),
            ]
        ).sqrt()
        for part in (slice(pixels), slice(pixels, None)):  # Colours and features get an equal say.
            weights[part] /= (residuals[:, part] * weights[part]).norm().clamp(1e-6)
        residuals *= weights
        _, spreads, directions = torch.svd_lowrank(residuals, min(code + 32, *residuals.shape), niter=6)
        spreads, directions = spreads[:code], directions[:, :code]
        whitening = len(residuals) ** 0.5 / spreads.clamp(1e-4)
        self.projection.copy_(weights[:, None] * directions * directions.sum(0).sign() * whitening)
        self.shape_effect.copy_(effect @ self.projection)
        self.variance_shares.copy_(spreads.square() / residuals.square().sum().clamp(1e-12))
        inputs = torch.cat([self.encode(descriptions, deformations), deformations], 1)
        self.basis.copy_(_regress(inputs, descriptions[:, :pixels]))

    def encode(self, descriptions: Tensor, deformations: Tensor) -> Tensor:
        return descriptions @ self.projection - homogeneous(deformations) @ self.shape_effect

    def sketch(self, codes: Tensor, deformations: Tensor) -> Tensor:
        """The least-squares guess (B, 3, 32, 32) at the canonical view."""
        inputs = homogeneous(torch.cat([codes, deformations], 1))
        return (inputs @ self.basis).view(-1, 3, SKETCH_SIZE, SKETCH_SIZE)

    def change(self, deformations: Tensor) -> Tensor:
        """What adding these to a shape adds to its sketch."""
        rows = self.basis[-1 - deformations.shape[1] : -1]
        return (deformations @ rows).view(-1, 3, SKETCH_SIZE, SKETCH_SIZE)


def _regress(inputs: Tensor, targets: Tensor) -> Tensor:
    """Ridge regression. The last row is the intercept, which is not shrunk."""
    design = homogeneous(inputs)
    penalty = F.pad(torch.full([inputs.shape[1]], RIDGE * len(inputs)), (0, 1)).to(design)
    return torch.linalg.solve(design.T @ design + penalty.diag(), design.T @ targets)
