import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gagan.editing.drag import drag
from gagan.geometry import face68
from gagan.model import Face

CORNER, OTHER_CORNER, NOSE = 54, 48, 30


@pytest.fixture
def face(faces):
    return Face(faces.shapes.mean, faces.sample().appearance)


def test_pulling_a_mouth_corner_makes_a_smile(faces, face):
    pulled = drag(faces, face, CORNER, (0.02, -0.02), relative=True)
    values, change = faces.controls(pulled), pulled.shape - face.shape
    assert values["smile"] > 0.5
    assert max(abs(values[name]) for name in ("turn", "nod", "tilt")) < 0.4
    assert change[OTHER_CORNER, 0] < 0 and change[OTHER_CORNER, 1] < 0
    assert change[face68.EYES].norm(dim=1).max() < 0.004


def test_pulling_the_nose_turns_the_head(faces, face):
    assert faces.controls(drag(faces, face, NOSE, (0.1, 0), relative=True))["turn"] > 0.7


@given(
    point=st.integers(0, 67),
    pins=st.sets(st.integers(0, 67), max_size=68),
    target=st.tuples(*[st.floats(0, 1)] * 2),
)
def test_the_point_lands_on_its_target_and_pins_hold(faces, point, pins, target):
    face = faces.sample(1)
    pulled = drag(faces, face, point, target, pins=pins)
    held = list(pins - {point})
    assert torch.allclose(pulled.shape[point], torch.tensor(target), atol=1e-6)
    assert torch.equal(pulled.shape[held], faces.drawn_shape(face)[held])
    assert faces.picture(pulled).isfinite().all()


def test_free_mode_moves_one_point_and_symmetry_adds_its_opposite(faces, face):
    for symmetric, moved in ((False, [CORNER]), (True, [OTHER_CORNER, CORNER])):
        change = (
            drag(faces, face, CORNER, (0.03, -0.01), relative=True, free=True, symmetric=symmetric).shape
            - face.shape
        )
        assert change.any(1).nonzero().flatten().tolist() == moved
    assert torch.allclose(change[OTHER_CORNER], torch.tensor([-0.03, -0.01]), atol=1e-4)


def test_with_symmetry_a_midline_point_slides_along_the_midline(faces, face):
    change = drag(faces, face, NOSE, (0.05, 0.02), relative=True, symmetric=True).shape - face.shape
    assert torch.allclose(change[NOSE], torch.tensor([0, 0.02]), atol=1e-4)


def test_any_markup_can_be_dragged(kites):
    face = kites.sample()
    change = drag(kites, face, 1, (0.05, 0), relative=True).shape - face.shape
    assert change[1].tolist() == pytest.approx([0.05, 0], abs=1e-6)
    assert change[[0, 2, 3]].abs().max() > 0.005
