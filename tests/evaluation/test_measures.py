import pytest
import torch

from gagan.evaluation.landmarks import landmark_error
from gagan.evaluation.quality import frechet_distance


def test_frechet_distance_of_known_gaussians():
    vectors = torch.randn(20_000, 3)
    assert frechet_distance(vectors, vectors) == pytest.approx(0, abs=1e-6)
    assert frechet_distance(vectors, vectors + 2) == pytest.approx(3 * 2**2, abs=1e-3)
    assert frechet_distance(vectors, 3 * vectors) == pytest.approx(3 * (3 - 1) ** 2, rel=0.03)


def test_landmark_error_is_in_outer_eye_distances():
    wanted = torch.zeros(68, 2)
    wanted[45, 0] = 50
    assert landmark_error(wanted + torch.tensor([3, 4]), wanted) == pytest.approx(0.1)
