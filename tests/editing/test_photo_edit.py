import numpy as np
import pytest
import torch
from PIL import Image

from gagan import InputError
from gagan.data.photos import cut_out
from gagan.editing.photo_edit import saved_landmarks, saved_picture, start_photo_edit
from gagan.editing.retouch import WINDOW, retouch
from gagan.editing.transfer import PART_TRAITS, fit_face, place_frame, transfer_shape
from gagan.finding.faces import find_faces
from gagan.finding.landmarker import Landmarker
from gagan.geometry.placement import Placement
from gagan.model import Face
from tests.portrait import encoded, portrait, swapped_primaries


def found(photo):
    return find_faces(photo, Landmarker())[0]


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second))


@pytest.fixture(scope="module")
def fitted(faces):
    return place_frame(faces, found(portrait())), fit_face(faces, portrait(), found(portrait()))


def test_a_whole_transfer_takes_the_shape_and_strength_scales_it(faces):
    face, source = faces.sample(1), faces.sample(2).shape
    whole, half = (transfer_shape(faces, face, 500 * source + 40, strength=strength) for strength in (1, 0.5))
    assert torch.allclose(whole.shape, faces.framing.place(source), atol=1e-5)
    assert torch.allclose(half.shape, (face.shape + whole.shape) / 2, atol=1e-5)
    assert torch.equal(whole.appearance, face.appearance)


@pytest.mark.parametrize("part", PART_TRAITS)
def test_a_part_takes_its_traits_and_no_others(faces, part):
    face = Face(faces.shapes.mean, faces.sample().appearance)
    source = faces.edit(face, **dict.fromkeys(faces.traits, 1))
    values = faces.controls(transfer_shape(faces, face, source.shape, part))
    for name in faces.traits:
        assert values[name] == pytest.approx(1 if name in PART_TRAITS[part] else 0, abs=0.3)


def test_the_fitted_face_is_nearer_the_photo_than_any_other_appearance(faces, fitted):
    frame, face = fitted
    photo = cut_out(portrait(), frame, faces.size)
    others = [
        difference(faces.render(Face(face.shape, faces.sample(k).appearance)), photo).mean()
        for k in range(10)
    ]
    assert difference(faces.render(face), photo).mean() < 0.7 * min(others)


@pytest.mark.parametrize("angle", [0, 0.5])
def test_nothing_changed_returns_the_photo(faces, fitted, angle):
    frame, face = fitted
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 260, 4), np.uint8))
    assert (
        difference(
            retouch(faces, noise, Placement(frame.x, frame.y, frame.side, angle), face, face), noise
        ).max()
        <= 1
    )


@pytest.mark.parametrize(
    ("amounts", "reach"),
    [
        ({"smile": 2}, 0.6),
        ({"turn": 2, "mouth": 3, "appearance1": 3}, WINDOW / 2),
        ({"shape49": 40, "smile": -30}, WINDOW / 2),
    ],
)
def test_an_edit_leaves_all_that_is_away_from_the_head(faces, fitted, amounts, reach):
    frame, face = fitted
    changed = difference(retouch(faces, portrait(), frame, face, faces.edit(face, **amounts)), portrait())
    rows, columns = np.indices(changed.shape[:2])
    assert changed.mean() > 0.1
    assert not changed[np.hypot(columns - frame.x, rows - frame.y) > reach * frame.side].any()


def test_smile_widens_the_photos_mouth(faces, fitted):
    frame, face = fitted
    frown, smile = (
        found(retouch(faces, portrait(), frame, face, faces.edit(face, smile=k))) for k in (-2, 2)
    )
    assert (smile[54] - smile[48]).norm() > 1.2 * (frown[54] - frown[48]).norm()


def test_a_saved_photo_keeps_its_size_and_colours_and_loses_its_location(faces):
    tags = Image.Exif()
    tags[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0)}
    file = encoded(portrait(), exif=tags, icc_profile=swapped_primaries())
    edit = start_photo_edit(faces, file, "photo", found(portrait()))
    picture, landmarks = saved_picture(faces, edit, file), saved_landmarks(faces, edit, file)
    assert picture.info == {"icc_profile": swapped_primaries()}
    assert not picture.getexif()
    assert difference(picture, portrait()).mean() < 0.01
    assert (landmarks - found(portrait())).abs().max() < 1
    with pytest.raises(InputError, match="not the photo"):
        saved_picture(faces, edit, encoded(portrait()))


def test_a_turn_cuts_no_notch_into_the_temple(faces):
    face = Face(faces.shapes.mean, faces.sample().appearance)
    frame, turned = Placement(300, 300, 400), faces.edit(face, turn=1.5)
    (ear, _), (brow, _) = frame.to_photo(face.shape)[[0, 17]].long().tolist()
    (new_ear, _), (new_brow, row) = frame.to_photo(turned.shape)[[0, 17]].long().tolist()
    photo = Image.new("RGB", (600, 600))
    photo.paste("white", (ear + 6, 0, 600, 600))
    outline = np.argmax(np.asarray(retouch(faces, photo, frame, face, turned))[row - 10, :, 1] > 127)
    assert new_brow - brow > 20
    assert abs(outline - (new_ear + 6)) < 5
