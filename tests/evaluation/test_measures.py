import math

import pytest
import torch

from gagan.evaluation.disentanglement import appearance_drift, shape_drift
from gagan.evaluation.landmarks import error_curve, error_summary, landmark_error, point_to_point_error
from gagan.evaluation.quality import frechet_distance, nearest, precision_and_recall
from gagan.model import Face


def test_frechet_distance_of_known_gaussians():
    vectors = torch.randn(20_000, 3)
    assert frechet_distance(vectors, vectors) == pytest.approx(0, abs=1e-6)
    assert frechet_distance(vectors, vectors + 2) == pytest.approx(3 * 2**2, abs=1e-3)
    assert frechet_distance(vectors, 3 * vectors) == pytest.approx(3 * (3 - 1) ** 2, rel=0.03)


def test_landmark_error_is_in_outer_eye_distances():
    wanted = torch.zeros(68, 2)
    wanted[45, 0] = 50
    assert landmark_error(wanted + torch.tensor([3, 4]), wanted) == pytest.approx(0.1)


def test_the_papers_error_is_rms_over_the_mean_side_of_the_box():
    wanted = torch.tensor([[0.0, 0], [60, 0], [0, 140], [60, 140]])
    assert point_to_point_error(
        wanted + torch.tensor([[6, 8], [0, 0], [0, 0], [0, 0]]), wanted
    ) == pytest.approx(0.05)


def test_a_picture_with_no_face_counts_as_a_failure():
    errors = torch.tensor([0, 0.0495, 0.5, point_to_point_error(None, torch.eye(2))])
    assert error_curve(errors)[1][[0, 49, 50, 100]].tolist() == [0.25, 0.25, 0.5, 0.5]
    assert error_summary(errors) == pytest.approx(
        {"found": 0.75, "median_error": 0.0495, "curve_area": 1.505 / 4}
    )
    assert error_summary(torch.tensor([math.inf])) == {"found": 0, "median_error": None, "curve_area": 0}


def test_a_dropped_mode_costs_recall_and_an_invented_one_precision():
    one, both = torch.randn(1000, 2), torch.cat([torch.randn(500, 2), 50 + torch.randn(500, 2)])
    assert precision_and_recall(one, both) == pytest.approx((1, 0.5), abs=0.05)
    assert precision_and_recall(both, one) == pytest.approx((0.5, 1), abs=0.05)


def test_a_copy_is_traced_to_its_original():
    known = torch.randn(300, 8)
    distances, indices = nearest(known.flip(0) + 0.01, known)
    assert indices.tolist() == list(range(299, -1, -1))
    assert distances.max() < 0.05


@pytest.mark.parametrize(("leak", "drift"), [(0, 0), (1, 0.5**0.5), (1000, 1)])
def test_drifts_measure_a_known_leak(leak, drift):
    pairs = [[Face(torch.randn(200, 2), torch.randn(400)) for _ in "ab"] for _ in range(50)]

    def look_of(faces):
        return torch.stack([face.appearance + leak * face.shape.flatten() for face in faces])

    assert appearance_drift(pairs, look_of) == pytest.approx(drift, abs=0.03)
    found = shape_drift(pairs, lambda face: face.shape + leak * face.appearance.view(200, 2))
    assert found == pytest.approx(drift, abs=0.03)
    assert shape_drift(pairs, lambda face: None) is None
