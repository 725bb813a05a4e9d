"""Fine-tuning a polished model: its prior is moved to the new photos, and polishing goes on with those.

Reconstruction would blur what polishing has sharpened, and a few photos cannot teach a new flow.
"""

import math

import torch
from torch import Tensor

from gagan.model import Model
from gagan.networks.backbone import Backbone
from gagan.networks.prior import Prior
from gagan.training.examples import Examples, spread
from gagan.training.guided_setup import FITTING_EXAMPLES, encode_examples
from gagan.training.method import PRIOR_BATCH
from gagan.training.polish import PolishMethod
from gagan.training.settings import Settings

PASSES, RATE = 30, 2e-4  # With more of either, the flow starts to learn the photos by heart.


class TuningMethod(PolishMethod):
    @classmethod
    def begin(cls, examples: Examples, settings: Settings, start: Model | None = None) -> PolishMethod:
        assert start, "A plan to tune always has a model."
        backbone = Backbone.pretrained().to(examples.device) if settings.pretrained else None
        vectors = encode_examples(start, examples, backbone, spread(len(examples), FITTING_EXAMPLES)).cpu()
        start.cpu()
        start.prior.move_to(vectors)
        _teach(start.prior, vectors)
        return super().begin(examples, settings, start)


def _teach(prior: Prior, vectors: Tensor) -> None:
    """A moved flow still has the old photos' clusters, such as children in a set of men."""
    optimiser = torch.optim.AdamW(prior.parameters(), RATE, (0.9, 0.99))
    for _ in range(math.ceil(PASSES * len(vectors) / PRIOR_BATCH)):
        prior.loss(vectors[torch.randint(len(vectors), (PRIOR_BATCH,))]).backward()
        optimiser.step()
        optimiser.zero_grad()
