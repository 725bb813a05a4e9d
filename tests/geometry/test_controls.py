import pytest
import torch

from gagan.geometry import face68


def change(faces, **amounts):
    face = faces.sample(0)
    return faces.edit(face, **amounts).shape - face.shape


@pytest.mark.parametrize("name", face68.TRAITS)
def test_a_trait_moves_its_own_slider_and_no_other(faces, name):
    face = faces.sample(3)
    before, after = faces.controls(face), faces.controls(faces.edit(face, **{name: 1.5}))
    for other in face68.TRAITS:
        assert after[other] - before[other] == pytest.approx(1.5 * (other == name), abs=0.01)


def test_positive_is_right_up_clockwise_wider_open_and_raised(faces):
    nose, ear, x, y = 30, 0, 0, 1
    turn, nod, tilt, smile, mouth, eyes, brows = (change(faces, **{name: 1}) for name in face68.TRAITS)
    assert turn[nose, x] > turn[ear, x]
    assert nod[nose, y] < nod[ear, y]
    assert tilt[45, y] > tilt[36, y]
    assert smile[54, x] > 0 > smile[48, x]
    assert mouth[66, y] > mouth[62, y]
    assert eyes[41, y] > eyes[37, y]
    assert brows[19, y] < 0


@pytest.mark.parametrize("seed", range(5))
def test_smile_widens_the_mouth_by_a_fifth_and_leaves_the_eyes(faces, seed):
    frown, smile = (faces.landmarks(faces.edit(faces.sample(seed), smile=amount)) for amount in (-2, 2))
    assert (smile[54] - smile[48]).norm() > 1.2 * (frown[54] - frown[48]).norm()
    assert (smile - frown)[face68.EYES].abs().max() < 1


def test_a_nod_arches_the_mouth_and_does_not_widen_it(faces):
    nod, smile = change(faces, nod=1), change(faces, smile=1)
    assert abs(nod[54, 0] - nod[48, 0]) < 0.25 * (smile[54, 0] - smile[48, 0])
    assert nod[51, 1] < nod[48, 1]


def test_lips_and_lids_stop_where_they_meet(faces):
    face = faces.edit(faces.sample(0), mouth=-6, eyes=-9)
    drawn = faces.drawn_shape(face)
    for name in ("mouth", "eyes"):
        assert face68.TRAITS[name].measure(face.shape) < -0.01
        assert float(face68.TRAITS[name].measure(drawn)) == pytest.approx(0, abs=1e-5)
    assert torch.allclose(face68.uncross(drawn), drawn, atol=1e-6)
