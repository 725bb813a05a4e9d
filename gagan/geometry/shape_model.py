"""The statistical shape model of the paper's section 3."""

import torch
from torch import Tensor, nn

from gagan.geometry.procrustes import generalised_procrustes

SIMILARITY_NAMES = ("scale", "roll", "x", "y")
# Cropping removes most similarity variance, and an ordinary photo would be a 50 sigma outlier.
# These least deviations are fractions of the mean shape's RMS radius.
SIMILARITY_FLOORS = (0.03, 0.05, 0.06, 0.06)


class ShapeModel(nn.Module):
    """Equation 1, s = s0 + S p, with p normalised to unit variance on the training shapes.

    The components are the deformations by falling variance, then scale, roll, x and y.
    """

    mean: Tensor  # (m, 2)
    basis: Tensor  # (2m, n), orthonormal
    deviations: Tensor  # (n,), the square roots of the paper's lambdas
    distance_quantiles: Tensor  # (101,), of `squared_distance` on the training shapes

    def __init__(self, mean: Tensor, basis: Tensor, deviations: Tensor, distance_quantiles: Tensor):
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("basis", basis)
        self.register_buffer("deviations", deviations)
        self.register_buffer("distance_quantiles", distance_quantiles)

    @classmethod
    def fit(cls, shapes: Tensor, components: int = 50) -> ShapeModel:
        """Fit (N, m, 2) shapes. There are fewer components if the shapes do not span that many."""
        exact = shapes.double()
        aligned, mean = generalised_procrustes(exact)
        similarity = _similarity_basis(mean)
        residuals = (aligned - mean).flatten(1)
        residuals = residuals - residuals @ similarity @ similarity.T
        _, spreads, directions = torch.linalg.svd(residuals - residuals.mean(0), full_matrices=False)
        radius = (mean - mean.mean(0)).norm()
        rank = int((spreads > 1e-5 * radius * len(shapes) ** 0.5).sum())
        deformations = directions[: min(rank, components - len(SIMILARITY_NAMES))].T
        basis = torch.cat([_with_fixed_signs(deformations), similarity], 1)

        projections = (exact - mean).flatten(1) @ basis
        deviations = projections.square().mean(0).sqrt()
        deviations[-4:] = deviations[-4:].maximum(radius * exact.new_tensor(SIMILARITY_FLOORS))
        levels = torch.linspace(0, 1, 101).to(exact)
        model = cls(mean, basis.contiguous(), deviations, levels)
        model.distance_quantiles = model.squared_distance(exact).quantile(levels)
        return model.to(shapes.dtype)

    @property
    def components(self) -> int:
        return self.basis.shape[1]

    @property
    def deformations(self) -> int:
        """How many components are not similarities."""
        return self.components - len(SIMILARITY_NAMES)

    @property
    def similarity_names(self) -> list[str | None]:
        """For each component, the similarity that it is, if any."""
        return [*[None] * self.deformations, *SIMILARITY_NAMES]

    @property
    def variance_shares(self) -> Tensor:
        """(n,): each deformation's share of their total variance, and 0 for the similarities."""
        variances = self.deviations[: self.deformations].square()
        return nn.functional.pad(variances / variances.sum(), (0, len(SIMILARITY_NAMES)))

    @property
    def modes(self) -> Tensor:
        """(n, m, 2): how far the landmarks move for one unit of each normalised parameter."""
        return (self.basis * self.deviations).T.unflatten(1, (-1, 2))

    def encode(self, shapes: Tensor) -> Tensor:
        """Shapes (..., m, 2) to normalised parameters (..., n)."""
        return (shapes - self.mean).flatten(-2) @ self.basis / self.deviations

    def decode(self, parameters: Tensor) -> Tensor:
        """Normalised parameters (..., n) to shapes (..., m, 2)."""
        return self.mean + ((parameters * self.deviations) @ self.basis.T).unflatten(-1, (-1, 2))

    def p_value(self, parameters: Tensor) -> Tensor:
        """The paper's test: the chance that a Gaussian shape has a larger sum of p^2 / lambda."""
        statistic = parameters.square().sum(-1)
        return torch.special.gammaincc(statistic.new_tensor(self.components / 2), statistic / 2)

    def squared_distance(self, shapes: Tensor) -> Tensor:
        """That sum, plus what the components cannot express, counted as the faintest of them is."""
        parameters = self.encode(shapes)
        residuals = (shapes - self.decode(parameters)).flatten(-2) / self.deviations.min()
        return parameters.square().sum(-1) + residuals.square().sum(-1)

    def plausibility(self, shapes: Tensor) -> Tensor:
        """The share of training shapes that are further from the mean. Real shapes fail `p_value`."""
        return (self.distance_quantiles > self.squared_distance(shapes)[..., None]).to(shapes.dtype).mean(-1)


def _similarity_basis(mean: Tensor) -> Tensor:
    x, y = (mean - mean.mean(0)).T
    one, zero = torch.ones_like(x), torch.zeros_like(x)
    motions = [(x, y), (-y, x), (one, zero), (zero, one)]
    basis = torch.stack([torch.stack(motion, 1).flatten() for motion in motions], 1)
    return basis / basis.norm(dim=0)


def _with_fixed_signs(columns: Tensor) -> Tensor:
    """PCA's signs are arbitrary. The ramp breaks the tie between mirrored landmarks."""
    ramp = torch.linspace(1, 2, len(columns)).to(columns)
    return columns * torch.where(ramp @ columns**3 < 0, -1, 1)
