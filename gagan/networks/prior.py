"""The distribution that new faces are drawn from: a small flow over shape and appearance together.

A Gaussian gives crossed lips, half-present glasses and beards on children's shapes. The flow starts
as that Gaussian, and learns the difference by flow matching (Lipman et al., 2023).
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

MAX_HIDDEN = 384
VALUES_PER_WEIGHT = 1.5  # A small set gets a small flow, which cannot learn its photos by heart.
BORROWED_VECTORS = 32
NOISE_POWER = -0.22  # Guidance spreads the vectors out, and narrower noise offsets that.
BLOCKS, TIME_FEATURES, SOLVER_STEPS = 2, 8, 8
SWITCH_OFF, SWITCH_EDGE, SWITCH_ON = -1.0, 0.5, 2.5  # In standard deviations.
SWITCH_TYPICAL = 4.0
DRAWS = 6


class Prior(nn.Module):
    mean: Tensor  # (d,)
    factor: Tensor  # (d, d), the covariance's Cholesky factor
    switch: Tensor  # (2, d): the gauge and the motion of something that is either there or not, or zeros
    spread: Tensor  # (d,): the share of its distance from a typical one that each value keeps when that is on

    def __init__(self, mean: Tensor, factor: Tensor, hidden: int):
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("factor", factor.contiguous())
        self.register_buffer("switch", mean.new_zeros(2, len(mean)))
        self.register_buffer("spread", torch.ones_like(mean))
        self.enter = nn.Linear(len(mean) + TIME_FEATURES, hidden)
        self.blocks = nn.ModuleList(_GatedBlock(hidden) for _ in range(BLOCKS))
        self.leave = nn.Linear(hidden, len(mean), bias=False)
        nn.init.zeros_(self.leave.weight)
        self.enter.weight.data[:, len(mean) :] *= 0.1  # Or the clock drowns a short vector at first.

    @classmethod
    def gaussian(cls, vectors: Tensor, like: Prior | None = None) -> Prior:
        """The Gaussian of (N, d) vectors of about unit variance, ready to be trained on them.

        `like` supplies the directions that a few vectors cannot span.
        """
        covariance = vectors.T.cov() + 1e-3 * torch.eye(vectors.shape[1])
        if like:
            covariance = covariance.lerp(
                like.covariance(), BORROWED_VECTORS / (BORROWED_VECTORS + len(vectors))
            )
        hidden = int(math.sqrt(vectors.numel() / VALUES_PER_WEIGHT / (3 * BLOCKS + 1)))
        return cls(vectors.mean(0), torch.linalg.cholesky(covariance), min(max(hidden, 8), MAX_HIDDEN))

    @torch.no_grad()
    def move_to(self, vectors: Tensor) -> None:
        """Take the Gaussian of (N, d) vectors, and keep the flow.

        Whitening is free up to a rotation. The flow is given the one that moves its samples least.
        """
        new = Prior.gaussian(vectors, like=self)
        left, _, right = torch.linalg.svd(new.factor.T @ self.factor)
        rotation, entry = left @ right, self.enter.weight[:, : len(self.mean)]
        entry.copy_(entry @ rotation.T)
        self.leave.weight.copy_(rotation @ self.leave.weight)
        self.mean, self.factor = new.mean, new.factor

    def covariance(self) -> Tensor:
        return self.factor @ self.factor.T

    def velocity(self, x: Tensor, time: Tensor, guidance: float = 1.0) -> Tensor:
        """Of whitened vectors (B, d) on the way from noise at `time` (B, 1) 0 to data at 1."""
        variance = time**2 + (1 - time) ** 2
        clock = 3 * (math.pi * time * torch.arange(1, TIME_FEATURES + 1, device=x.device)).cos()
        hidden = self.enter(torch.cat([x * variance.rsqrt(), clock], 1))
        for block in self.blocks:
            hidden = block(hidden)
        return x * (2 * time - 1) / variance + guidance * self.leave(F.rms_norm(hidden, hidden.shape[1:]))

    def whitened(self, vectors: Tensor) -> Tensor:
        white: Tensor = torch.linalg.solve_triangular(self.factor, (vectors - self.mean).T, upper=False)
        return white.T

    def loss(self, vectors: Tensor) -> Tensor:
        data = self.whitened(vectors)
        noise, time = torch.randn_like(data), (0.8 * torch.randn_like(data[:, :1])).sigmoid()
        return F.mse_loss(self.velocity(noise.lerp(data, time), time), data - noise)

    @torch.no_grad()
    def forward(self, noise: Tensor, guidance: float = 1.0) -> Tensor:
        """Standard normal noise (B, d) to vectors, by the midpoint rule.

        A flow that must not learn its photos by heart stays too near its Gaussian. `guidance` scales the
        difference, as autoguidance does (Karras et al., 2024).
        """
        x, stride = guidance**NOISE_POWER * noise.to(self.mean), 1 / SOLVER_STEPS
        for step in range(SOLVER_STEPS):
            time = x.new_full((len(x), 1), step * stride)
            halfway = x + stride / 2 * self.velocity(x, time, guidance)
            x = x + stride * self.velocity(halfway, time + stride / 2, guidance)
        return self.mean + x @ self.factor.T

    def chosen_noise(self, draws: Tensor, guidance: float, reach: float) -> Tensor:
        """Of each row of draws (B, DRAWS, d), the first whose vector is within `reach`, or else the nearest.

        The flow has half learned its oddest photos, and guidance makes caricatures of them. Without those
        the vectors are spread no further than the photos' are, so the narrowing of the noise is undone.
        """
        if not reach:
            return draws[:, 0]
        draws = guidance**-NOISE_POWER * draws.to(self.mean)
        distances = self.whitened(self(draws.flatten(0, 1), guidance)).square().mean(1).sqrt()
        first = distances.view(len(draws), -1).clamp(min=reach).argmin(1)
        return draws.take_along_dim(first[:, None, None], 1)[:, 0]

    def settled(self, vectors: Tensor) -> Tensor:
        """Vectors (B, d) with the switch pushed well on or well off."""
        gauge, motion = self.switch
        values = (vectors - self.mean) @ gauge[:, None]
        on = vectors + (SWITCH_ON - values).relu() * motion
        off = vectors + (SWITCH_OFF - values.relu()) * motion
        return (self.mean + SWITCH_TYPICAL * motion).lerp(on, self.spread).where(values > SWITCH_EDGE, off)


class _GatedBlock(nn.Module):
    def __init__(self, hidden: int):
        super().__init__()
        self.widen, self.narrow = nn.Linear(hidden, 2 * hidden), nn.Linear(hidden, hidden)

    def forward(self, x: Tensor) -> Tensor:
        values, gates = self.widen(F.rms_norm(x, x.shape[1:])).chunk(2, 1)
        return x + self.narrow(values * F.silu(gates))
