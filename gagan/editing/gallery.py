"""Faces that are good to start editing from."""

from gagan.defaults import MAX_SEED
from gagan.model import Model

CANDIDATES = 120
LEADING_COMPONENTS = 12


def starting_seeds(model: Model, count: int) -> list[int]:
    """The model's own choice, or else the seeds nearest the average in pose and light."""
    chosen = model.about.get("gallery")
    if (
        isinstance(chosen, list)
        and chosen
        and all(type(seed) is int and 0 <= seed <= MAX_SEED for seed in chosen)
    ):
        return chosen[:count]

    def oddness(seed: int) -> float:
        face = model.sample(seed)
        parameters = model.shapes.encode(face.shape)
        return float(
            3 * parameters[:2].square().sum()
            + parameters.square().mean()
            + face.appearance[:LEADING_COMPONENTS].square().sum()
        )

    return sorted(range(CANDIDATES), key=oddness)[:count]
