"""A loss on the mean and covariance of frozen features, which patch heads are slow to notice."""

import torch
from torch import Tensor, nn

REAL_PATIENCE = 10  # The photos do not change, so their average is this many times longer.
RIDGE = 0.3  # Relative to the mean variance. Faint directions are mostly noise.


class MomentLoss(nn.Module):
    """The distance between running moments, with the gradient that one batch contributes to it."""

    steps: Tensor
    means: Tensor  # (2, sets, 1, d), of real features and then of fake ones
    products: Tensor  # (2, sets, d, d)

    def __init__(self, sets: int, channels: int, horizon: int):
        """`horizon` is the number of steps over which fakes are averaged."""
        super().__init__()
        self.horizons = REAL_PATIENCE * horizon, horizon
        self.register_buffer("steps", torch.zeros(()))
        self.register_buffer("means", torch.zeros(2, sets, 1, channels))
        self.register_buffer("products", torch.zeros(2, sets, channels, channels))

    def forward(self, real: Tensor, fake: Tensor) -> Tensor:
        """Both are (sets, vectors, d)."""
        with torch.no_grad():
            self._absorb(real, fake)
            distances, slopes = self._distances_and_slopes(fake)
        pull = (slopes * fake).sum(2).mean()
        return distances.mean() + pull - pull.detach()

    def _absorb(self, *batches: Tensor) -> None:
        self.steps += 1
        for mean, product, batch, horizon in zip(
            self.means, self.products, batches, self.horizons, strict=True
        ):
            share = 1 / self.steps.clamp(max=horizon)
            mean.lerp_(batch.mean(1, keepdim=True), share)
            product.lerp_(batch.mT @ batch / batch.shape[1], share)

    def _distances_and_slopes(self, fake: Tensor) -> tuple[Tensor, Tensor]:
        """Differences are whitened by the covariance that both sides share."""
        covariances = self.products - self.means.mT @ self.means
        shared, identity = covariances.mean(0), torch.eye(fake.shape[2], device=fake.device)
        ridge = RIDGE * shared.diagonal(dim1=1, dim2=2).mean(1)[:, None, None] + 1e-4
        factor = torch.linalg.cholesky_ex(shared + ridge * identity).L
        whitening = torch.linalg.solve_triangular(factor, identity, upper=False)
        precision = whitening.mT @ whitening

        shift, stretch = self.means[1] - self.means[0], precision @ (covariances[1] - covariances[0])
        squares = (shift @ precision * shift).sum((1, 2)) + (stretch * stretch.mT).sum((1, 2)) / 4
        distances = squares.clamp(0).sqrt()
        slopes = (shift + (fake - self.means[1]) @ stretch / 2) @ precision
        return distances, slopes / (distances[:, None, None] + 1e-3)
