"""Image quality, from DINOv2 embeddings of samples and of photos."""

import torch
from torch import Tensor

from gagan.data.photos import from_bytes
from gagan.errors import InputError
from gagan.networks.backbone import IMAGENET_DEVIATION, IMAGENET_MEAN

EMBEDDER = "facebook/dinov2-small"
NEIGHBOURS = 3


class Embedder:
    def __init__(self, device: torch.device | str = "cpu") -> None:
        try:
            from transformers import AutoModel  # Takes seconds, and the measures do without.

            self.network = AutoModel.from_pretrained(EMBEDDER).eval().to(device)
        except ImportError:
            raise InputError(
                'Evaluation needs an extra: run pip install ".[evaluate]" in the clone.'
            ) from None
        except OSError:
            raise InputError(f"{EMBEDDER} could not be downloaded: go online once.") from None

    @torch.inference_mode()
    def __call__(self, pixels: Tensor) -> Tensor:
        """Class tokens (N, 384) of bytes (N, H, W, 3)."""
        mean, deviation = (
            torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION)
        )
        batches = (((from_bytes(batch) + 1) / 2 - mean) / deviation for batch in pixels.split(32))
        return torch.cat(
            [self.network(batch.to(self.network.device)).pooler_output.cpu() for batch in batches]
        )


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """Between the Gaussians fitted to two sets of vectors (N, d)."""
    first, second = first.double(), second.double()
    a, b = first.T.cov(), second.T.cov()
    shared = torch.linalg.eigvals(a @ b).real.clamp(0).sqrt().sum()
    return float((first.mean(0) - second.mean(0)).square().sum() + a.trace() + b.trace() - 2 * shared)


def precision_and_recall(samples: Tensor, photos: Tensor) -> tuple[float, float]:
    """Kynkäänniemi et al., 2019: the share of each set that lies among the near neighbours of the other."""

    def covered(points: Tensor, by: Tensor) -> float:
        radii = torch.cdist(by, by).kthvalue(NEIGHBOURS + 1).values
        return float((torch.cdist(points, by) <= radii).any(1).double().mean())

    return covered(samples.double(), photos.double()), covered(photos.double(), samples.double())


def nearest(vectors: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """For each vector, the distance to the nearest known one, and its index."""
    distances, indices = zip(*(torch.cdist(part, known).min(1) for part in vectors.split(128)), strict=True)
    return torch.cat(distances), torch.cat(indices)
