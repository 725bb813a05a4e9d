import pytest
import torch

from gagan.editing.drag import drag
from gagan.model import Face

NOSE, FAR_EYE, FAR_EAR = 30, 45, 16


def average(faces):
    return Face(faces.shapes.mean, faces.sample().appearance)


def eye_distance(face):
    return float((face.shape[42:48].mean(0) - face.shape[36:42].mean(0)).norm())


@pytest.mark.parametrize("side", [-1, 1])
def test_a_full_turn_narrows_the_face_by_a_fifth(faces, side):
    front = average(faces)
    turned = faces.edit(front, turn=2.5 * side)
    assert eye_distance(turned) / eye_distance(front) == pytest.approx(0.8, abs=0.04)


def test_the_far_eye_ends_at_the_outline(faces):
    pixels = faces.landmarks(faces.edit(average(faces), turn=2.5))
    assert abs(pixels[FAR_EYE, 0] - pixels[FAR_EAR, 0]) < 2


@pytest.mark.parametrize("seed", range(3))
def test_the_way_to_a_turn_does_not_matter(faces, seed):
    face = faces.sample(seed)
    detour = faces.edit(faces.edit(face, turn=-40, smile=1), turn=41.5, smile=-1)
    assert torch.allclose(detour.shape, faces.edit(face, turn=1.5).shape, atol=1e-5)


def test_the_slider_undoes_a_turn_that_was_dragged(faces):
    front = average(faces)
    dragged = drag(faces, front, NOSE, (0.22, 0), relative=True)
    assert eye_distance(dragged) < 0.92 * eye_distance(front)
    back = faces.edit(dragged, turn=-faces.controls(dragged)["turn"])
    assert eye_distance(back) == pytest.approx(eye_distance(front), rel=0.02)
