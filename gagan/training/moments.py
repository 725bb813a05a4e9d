"""Losses on the mean and covariance of frozen features, which patch heads are slow to notice."""

import torch
from torch import Tensor, nn

REAL_PATIENCE = 10  # The photos do not change, so their average is this many times longer.
RIDGE = 0.3  # Relative to the mean variance. Faint directions are mostly noise.
FRECHET_RIDGE = 0.05
LEAST_ROOT = 5e-4  # Of the root of an eigenvalue over its matrix's norm. The ridge keeps them above this.


class MomentLoss(nn.Module):
    """The distance between running moments, with the gradient that one batch contributes to it."""

    steps: Tensor
    means: Tensor  # (2, sets, 1, d), of real features and then of fake ones
    products: Tensor  # (2, sets, d, d)
    distance: Tensor
    offsets: Tensor  # (sets, 1, d). A fake's slope is this, plus its deviation from their mean times `bends`.
    bends: Tensor  # (sets, d, d)

    def __init__(self, sets: int, channels: int, horizon: int):
        """`horizon` is the number of steps over which fakes are averaged."""
        super().__init__()
        self.horizons = REAL_PATIENCE * horizon, horizon
        self.register_buffer("steps", torch.zeros(()))
        self.register_buffer("means", torch.zeros(2, sets, 1, channels))
        self.register_buffer("products", torch.zeros(2, sets, channels, channels))
        self.register_buffer("distance", torch.zeros(()))
        self.register_buffer("offsets", torch.zeros(sets, 1, channels))
        self.register_buffer("bends", torch.zeros(sets, channels, channels))

    def forward(self, real: Tensor, fake: Tensor, *, refresh: bool = True) -> Tensor:
        """Both are (sets, vectors, d). The moments change slowly, so not every step need `refresh`."""
        with torch.no_grad():
            self._absorb(real, fake)
            if refresh:
                results = self._compare(self.products - self.means.mT @ self.means)
                for kept, result in zip((self.distance, self.offsets, self.bends), results, strict=True):
                    kept.copy_(result)
            slopes = self.offsets + (fake - self.means[1]) @ self.bends
        pull = (slopes * fake).sum(2).mean()
        return self.distance + pull - pull.detach()

    def _absorb(self, *batches: Tensor) -> None:
        self.steps += 1
        for mean, product, batch, horizon in zip(
            self.means, self.products, batches, self.horizons, strict=True
        ):
            share = 1 / self.steps.clamp(max=horizon)
            mean.lerp_(batch.mean(1, keepdim=True), share)
            product.lerp_(batch.mT @ batch / batch.shape[1], share)

    def _compare(self, covariances: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Differences are whitened by the covariance that both sides share."""
        shared, identity = covariances.mean(0), torch.eye(covariances.shape[2], device=covariances.device)
        ridge = RIDGE * shared.diagonal(dim1=1, dim2=2).mean(1)[:, None, None] + 1e-4
        _, whitening = _factors_and_inverses(shared + ridge * identity)
        precision = whitening.mT @ whitening

        shift, stretch = self.means[1] - self.means[0], precision @ (covariances[1] - covariances[0])
        squares = (shift @ precision * shift).sum((1, 2)) + (stretch * stretch.mT).sum((1, 2)) / 4
        distances = squares.clamp(0).sqrt()
        precision = precision / (distances[:, None, None] + 1e-3)
        return distances.mean(), shift @ precision, stretch @ precision / 2


class FrechetLoss(MomentLoss):
    """Not whitened. With few vectors, only the strong directions stand out from the noise."""

    def _compare(self, covariances: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A slope points back along the cheapest transport of the fakes' Gaussian to the photos'."""
        identity = torch.eye(covariances.shape[2], device=covariances.device)
        variance = _traces(covariances).mean(0) / len(identity) + 1e-4
        wanted, drawn = covariances / variance + FRECHET_RIDGE * identity
        factor, whitening = _factors_and_inverses(drawn)
        root = _square_roots(factor.mT @ wanted @ factor)

        shift = self.means[1] - self.means[0]
        squares = shift @ shift.mT / variance + _traces(wanted + drawn - 2 * root)
        distances = squares.clamp(0).sqrt()
        scale = variance * (distances + 0.1)
        return distances.mean(), shift / scale, (identity - whitening.mT @ root @ whitening) / scale


def _factors_and_inverses(covariances: Tensor) -> tuple[Tensor, Tensor]:
    factors = torch.linalg.cholesky_ex(covariances).L
    identity = torch.eye(covariances.shape[1], device=covariances.device)
    return factors, torch.linalg.solve_triangular(factors, identity, upper=False)


def _traces(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=-2, dim2=-1).sum(-1)[..., None, None]


def _square_roots(matrices: Tensor) -> Tensor:
    if not matrices.is_cpu:
        return iterated_roots(matrices)
    values, vectors = torch.linalg.eigh(matrices.nan_to_num())  # The loop reports divergence itself.
    return vectors * values[:, None].clamp(0).sqrt() @ vectors.mT


def iterated_roots(matrices: Tensor) -> Tensor:
    """By Newton and Schulz's iteration, since an eigendecomposition makes the CPU wait for a GPU."""
    norms = torch.linalg.matrix_norm(matrices, keepdim=True)
    identity = torch.eye(matrices.shape[1], device=matrices.device)
    root, inverse, least = matrices / norms, identity, LEAST_ROOT
    while least < 0.9999:
        gain = (3 / (1 + least + least**2)) ** 0.5  # Chen and Chow's scaling halves the number of steps.
        correction = gain / 2 * (3 * identity - gain**2 * inverse @ root)
        root, inverse = root @ correction, correction @ inverse
        least *= gain / 2 * (3 - (gain * least) ** 2)
    return root * norms.sqrt()
