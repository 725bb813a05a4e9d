"""Image quality: the Fréchet distance between DINOv2 embeddings of samples and of photos."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gagan.data.photos import frame_photo, from_bytes
from gagan.geometry.framing import Framing
from gagan.networks.backbone import IMAGENET_DEVIATION, IMAGENET_MEAN

EMBEDDER = "facebook/dinov2-small"
# The measure has its own framing, so that it stays the same when a model's changes.
FRAMING, SIZE = Framing(extent=0.64, centre_y=0.6), 112


class Embedder:
    def __init__(self) -> None:
        from transformers import AutoModel  # Takes seconds, and `frechet_distance` does without.

        self.network = AutoModel.from_pretrained(EMBEDDER).eval()

    @torch.inference_mode()
    def __call__(self, images: Sequence[Image.Image], landmarks: Sequence[Tensor]) -> Tensor:
        """Class tokens (N, 384) of images, each framed by its landmarks in pixels."""
        framed = [
            np.asarray(frame_photo(*pair, FRAMING, SIZE)) for pair in zip(images, landmarks, strict=True)
        ]
        pictures = (from_bytes(torch.from_numpy(np.stack(framed))) + 1) / 2
        mean, deviation = (
            torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION)
        )
        batches = ((pictures - mean) / deviation).split(32)
        return torch.cat([self.network(pixel_values=batch).pooler_output for batch in batches])


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """Between the Gaussians fitted to two sets of vectors (N, d)."""
    first, second = first.double(), second.double()
    a, b = first.T.cov(), second.T.cov()
    shared = torch.linalg.eigvals(a @ b).real.clamp(0).sqrt().sum()
    return float((first.mean(0) - second.mean(0)).square().sum() + a.trace() + b.trace() - 2 * shared)
