"""Photos as people have them, made from the portrait that scikit-image ships."""

import numpy as np
import pytest
import torch
from PIL import Image

from gagan import InputError
from gagan.data.photos import decode_photo, flattened
from gagan.evaluation.landmarks import landmark_error
from gagan.finding.faces import find_faces
from gagan.finding.landmarker import Landmarker
from gagan.geometry.placement import Placement
from tests.portrait import LEFT_EYE, RIGHT_EYE, encoded, portrait, swapped_primaries


@pytest.fixture(scope="module")
def find():
    landmarker = Landmarker()
    return lambda file: find_faces(flattened(decode_photo(file, "photo")), landmarker)


@pytest.fixture(scope="module")
def clean(find):
    [landmarks] = find(encoded(portrait()))
    return landmarks


def turned_with_tag(encoding):
    tag = Image.Exif()
    tag[0x0112] = 6
    return encoded(portrait().transpose(Image.Transpose.ROTATE_90), encoding, exif=tag.tobytes())


def transparent():
    image = portrait().convert("RGBA")
    image.paste((255, 0, 255, 0), (0, 240, 288, 288))
    return encoded(image)


KINDS = {
    **{
        name: lambda name=name: encoded(portrait(), name)
        for name in ("jpeg", "webp", "heif", "avif", "tiff", "bmp", "gif")
    },
    **{
        f"turned {name}": lambda name=name: turned_with_tag(name)
        for name in ("jpeg", "heif", "avif", "webp", "tiff")
    },
    "transparent": transparent,
    "grey": lambda: encoded(portrait().convert("L"), "jpeg"),
    "palette": lambda: encoded(portrait().quantize()),
    "cmyk": lambda: encoded(portrait().convert("CMYK"), "jpeg"),
    "16 bits": lambda: encoded(Image.fromarray(np.asarray(portrait().convert("L"), np.uint16) * 257), "tiff"),
    "broken profile": lambda: encoded(portrait(), icc_profile=bytes(16) + b"RGB nonsense"),
}


def test_the_eyes_are_where_they_are_in_the_picture(clean):
    assert (clean[36:42].mean(0) - LEFT_EYE).norm() < 3
    assert (clean[42:48].mean(0) - RIGHT_EYE).norm() < 3


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_file_gives_the_same_landmarks(find, clean, kind):
    assert landmark_error(find(KINDS[kind]())[0], clean) < 0.02


def test_a_colour_profile_is_applied():
    swapped = Image.merge("RGB", portrait().split()[::-1])
    opened = flattened(decode_photo(encoded(swapped, icc_profile=swapped_primaries()), "photo"))
    assert np.abs(np.asarray(opened, int) - portrait()).mean() < 1


@pytest.mark.parametrize("degrees", [-45, -30, 30])
def test_a_tilted_head(find, clean, degrees):
    found = find(encoded(portrait().rotate(degrees, Image.Resampling.BICUBIC)))[0]
    upright = 288 * Placement(144, 144, 288, -np.radians(degrees)).to_frame(found)
    assert landmark_error(upright, clean) < 0.025


@pytest.mark.parametrize("scale", [0.5, 8])
def test_a_face_that_fills_the_picture(find, clean, scale):
    corner, end = clean.amin(0).floor(), clean.amax(0).ceil()
    crop = portrait().crop([*corner.tolist(), *end.tolist()])
    found = find(encoded(crop.resize([round(scale * length) for length in crop.size])))[0]
    assert landmark_error(found / scale + corner, clean) < 0.05


@pytest.mark.parametrize(
    ("size", "scale"), [((4000, 3000), 1), ((8660, 5774), 12)], ids=["small face", "50 megapixels"]
)
def test_a_large_picture(find, clean, size, scale):
    large = Image.new("RGB", size, "grey")
    large.paste(portrait().resize((288 * scale,) * 2), (3000, 2000))
    found = find(encoded(large, "jpeg"))[0]
    assert landmark_error((found - torch.tensor([3000, 2000])) / scale, clean) < 0.02


def test_several_faces_come_largest_first_and_none_is_none(find):
    group = Image.new("RGB", (720, 432))
    assert find(encoded(group)) == find(encoded(Image.new("RGB", (1, 900)))) == []
    group.paste(portrait())
    group.paste(portrait().resize((432, 432)), (288, 0))
    assert [bool(face[0, 0] > 288) for face in find(encoded(group))] == [True, False]


BAD = {
    "empty": (lambda: b"", "not a picture"),
    "cut short": (lambda: encoded(portrait(), "jpeg")[:4000], "damaged"),
    "cut short heif": (lambda: encoded(portrait(), "heif")[:2000], "damaged"),
    "postscript": (lambda: encoded(portrait(), "eps"), "not a picture"),
    "oversized": (lambda: encoded(Image.new("1", (9000, 9000))), "80 megapixels"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_gets_one_sentence(kind):
    make, cause = BAD[kind]
    with pytest.raises(InputError, match=f"^photo .*{cause}"):
        decode_photo(make(), "photo")
