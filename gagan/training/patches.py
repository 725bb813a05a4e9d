"""Drawing the patch at each inner landmark towards the photos' most similar patches at that landmark.

Frozen networks are content with strokes that suggest teeth. The mean of a few near patches has no such
strokes, and unlike a discriminator's gradient it is not noisy.
"""

import torch
from scipy.spatial import ConvexHull
from torch import Tensor, nn

from gagan.geometry.warp import pixel_centres, sample
from gagan.networks.filters import luma
from gagan.training.examples import Examples, spread

SIDE, NEIGHBOURS = 12, 8
MAX_LANDMARKS = 48
LEAST_CONTRAST = 0.03  # A flatter patch is not stretched, since it is mostly noise.


class PatchLoss(nn.Module):
    """It learns nothing, and is made again from the examples when a run resumes."""

    landmarks: Tensor  # (l,)
    window: Tensor  # (SIDE²,)
    known: Tensor  # (l, examples, SIDE²)
    energies: Tensor  # (l, 1, examples)

    def __init__(self, examples: Examples, canonical: Tensor, dtype: torch.dtype):
        super().__init__()
        # A patch on the outline is half background, which no other photo shares.
        every = set(range(len(canonical)))
        inner = torch.tensor(sorted(every - set(ConvexHull(canonical.cpu()).vertices) or every))
        taper = torch.hann_window(SIDE + 2, periodic=False)[1:-1].sqrt()
        self.register_buffer("landmarks", inner[spread(len(inner), MAX_LANDMARKS)], persistent=False)
        self.register_buffer("window", taper.outer(taper).flatten(), persistent=False)
        self.to(examples.device)
        known = torch.cat(
            [self.cut(batch.pictures, batch.shapes).to(dtype) for batch in examples.survey()], 1
        )
        energies = torch.stack([patches.float().square().sum(1) for patches in known])
        self.register_buffer("known", known, persistent=False)
        self.register_buffer("energies", energies[:, None], persistent=False)

    def cut(self, pictures: Tensor, shapes: Tensor) -> Tensor:
        """(l, B, SIDE²): grey patches without their brightness and contrast, which are not to be changed."""
        offsets = (pixel_centres(SIDE, shapes.device).flatten(0, 1) - 0.5) * SIDE / pictures.shape[-1]
        patches = sample(luma(pictures), shapes[:, self.landmarks, None] + offsets)[:, 0].transpose(0, 1)
        weights = self.window.square()
        patches = self.window * (patches - (patches * weights).sum(2, keepdim=True) / weights.sum())
        return patches / (patches.detach().square().mean(2, keepdim=True) + LEAST_CONTRAST**2).sqrt()

    def forward(self, pictures: Tensor, shapes: Tensor) -> Tensor:
        patches = self.cut(pictures, shapes)
        with torch.no_grad():
            nearness = (2 * patches.to(self.known.dtype) @ self.known.mT).float().sub_(self.energies)
            rows = torch.arange(len(patches), device=patches.device)[:, None, None]
            pull = self.known[rows, nearness.topk(NEIGHBOURS).indices].float().mean(2) - patches
            # A mean is fainter than its parts. Following that would wash the features out.
            along = (pull * patches).sum(2) / patches.square().sum(2).clamp(1e-3)
            targets = patches + pull - along[..., None] * patches
        return (patches - targets).square().mean()
