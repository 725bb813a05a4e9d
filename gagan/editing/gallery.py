"""Faces that are good to start editing from."""

from gagan.model import Model

CANDIDATES = 120
LEADING_COMPONENTS = 12


def starting_seeds(model: Model, count: int) -> list[int]:
    """Among the first seeds, those nearest the average in pose and light, with room to move every way."""

    def oddness(seed: int) -> float:
        face = model.sample(seed)
        parameters = model.shapes.encode(face.shape)
        return float(
            3 * parameters[:2].square().sum()
            + parameters.square().mean()
            + face.appearance[:LEADING_COMPONENTS].square().sum()
        )

    return sorted(range(CANDIDATES), key=oddness)[:count]
