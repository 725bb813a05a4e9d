import numpy as np
import pytest
import torch
from PIL import Image

from gagan import InputError
from gagan.data.annotations import Annotation, find_annotations
from gagan.data.photos import open_photo
from gagan.data.pts import format_pts, read_pts
from gagan.geometry.framing import TIGHT, WHOLE_HEAD
from gagan.preparing.prepare import prepare
from tests.toy import NOSE, red_centre, write_toy_photos

POINTS = [[0.5, 0.5], [9.5, 2.0], [4.5, 7.5]]


@pytest.mark.parametrize(
    "text",
    [
        "version: 1\nn_points: 3\n{\n1 1\n10 2.5\n5 8\n}\n",
        "\ufeffMy face\r\nVERSION: 1\r\nN_POINTS:  3\r\n{\r\n\r\n1\t1\r\n10, 2.5\r\n 5;8 \r\n}",
        "1 1\n10 2.5\n\n5 8",
    ],
)
def test_pts_files_count_from_one(tmp_path, text):
    (tmp_path / "a.pts").write_bytes(text.encode())
    assert read_pts(tmp_path / "a.pts").tolist() == POINTS
    (tmp_path / "b.pts").write_text(format_pts(torch.tensor(POINTS)))
    assert read_pts(tmp_path / "b.pts").tolist() == POINTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"n_points: 4\n{\n1 1\n2 3\n4 2\n}", "promises 4"),
        (b"1 1\n2,5 3,5\n4 2", "2,5 3,5"),
        (b"1 1\nnan 3\n4 2", "not a finite"),
        (b"1 1\n1 3\n1 2", "no width"),
        (b"", "has 0 points"),
        ("1 1\n2 3\n4 2".encode("utf-16"), "UTF-8"),
        (b"1 1\n" * 70_000, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_pts_file_names_its_fault(tmp_path, content, cause):
    (tmp_path / "a.pts").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_pts(tmp_path / "a.pts")


@pytest.mark.parametrize(
    "text",
    [
        "image,x0,y0,x1,y1,x2,y2\na.png,0,0,9,1.5,4,7\n",
        "Landmarks;;\r\n\r\nIMAGE;X0;Y0;X1;Y1;X2;Y2\r\na.png;0;0;9;1,5;4;7;;\r\n;;\r\n",
        '\ufeff"a.png"\t0\t0\t9\t1.5\t4\t7',
        "image,x0,x1,x2,y0,y1,y2\na.png,0,9,4,0,1.5,7\n",
        "y0,x0,Image,x1,y1,x2,y2\n0,0,a.png,9,1.5,4,7\n",
    ],
)
def test_tables_count_from_zero(tmp_path, text):
    (tmp_path / "points.CSV").write_bytes(text.encode())
    [entry] = find_annotations(tmp_path)
    assert isinstance(entry, Annotation)
    assert (entry.path, entry.landmarks.tolist()) == (tmp_path / "a.png", POINTS)


def test_cat_files_count_from_zero_and_their_count_is_checked(tmp_path):
    (tmp_path / "a.jpg.cat").write_text("3 0 0 9 1.5 4 7 ")
    (tmp_path / "b.jpg.cat").write_text("4 0 0 9 1.5 4 7")
    good, bad = find_annotations(tmp_path)
    assert (good.path.name, good.landmarks.tolist()) == ("a.jpg", POINTS)
    assert "that many pairs" in bad.reason


def test_a_rotation_tag_and_sixteen_bits_give_the_same_photo(tmp_path):
    grey = np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8)
    tag = Image.Exif()
    tag[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=tag)
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    for name in ("turned.png", "deep.png"):
        assert np.array_equal(np.asarray(open_photo(tmp_path / name))[..., 1], grey)


@pytest.mark.parametrize("framing", [WHOLE_HEAD, TIGHT])
def test_framed_landmarks_stay_on_their_pixels(toy_photos, tmp_path, framing):
    photos = prepare([toy_photos], tmp_path, framing, 64)
    found = torch.stack([red_centre(pixels.numpy()) for pixels in photos.pixels(torch.arange(len(photos)))])
    assert (found - 64 * photos.shapes[:, NOSE]).mean(0).abs().max() < 0.05


def test_bad_photos_are_skipped_with_their_reasons(tmp_path):
    folder = write_toy_photos(tmp_path / "photos", 8)
    (folder / "000.png").write_bytes(b"not a picture")
    (folder / "001.png").unlink()
    (folder / "002.pts").write_text("1 1\n20 30\n40 2")
    (folder / "003.png").rename(folder / "003.PNG")
    photos = prepare([folder], tmp_path / "set", WHOLE_HEAD, 32, exclude=["007.*"])
    reasons = " ".join(entry.reason for entry in photos.skipped)
    assert len(photos) == 4
    assert all(cause in reasons for cause in ("not a picture", "one photo of the same name", "has 3 points"))


def test_an_exclusion_that_matches_nothing_is_refused(toy_photos, tmp_path):
    with pytest.raises(InputError, match="No photo matches"):
        prepare([toy_photos], tmp_path, WHOLE_HEAD, 32, exclude=["tset/*"])
