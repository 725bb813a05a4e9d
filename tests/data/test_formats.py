import json

import pytest
import torch

from gagan.data.annotations import Skipped, find_annotations

POINTS = [[0, 0], [9, 1.5], [4, 7], [3, 3], [8, 8]]  # Counted from 0, as all of these formats do.
FLAT = [value for point in POINTS for value in point]
SWAPPED = [[y, x] for x, y in POINTS]


def coco(visibility=2):
    keypoints = [value for point in POINTS for value in (*point, visibility)]
    images = [{"id": 3, "file_name": "other.png"}, {"id": 7, "file_name": "my face.png"}]
    return json.dumps({"images": images, "annotations": [{"image_id": 7, "keypoints": keypoints}]})


def imglab(*boxes):
    parts = ["".join(f"<part name='{k}' x='{x}' y='{y}'/>" for k, (x, y) in box) for box in boxes]
    image = f"<image file='my face.png'><box>{'</box><box>'.join(parts)}</box></image>"
    return f"<dataset><images>{image}</images></dataset>"


FILES = {
    "my face.ljson": json.dumps({"version": 2, "labels": [], "landmarks": {"points": SWAPPED}}),
    "my face.LJSON": json.dumps({"version": 3, "groups": {"all": {"landmarks": {"points": SWAPPED}}}}),
    "MY FACE.ljson": json.dumps({"version": 1, "groups": [{"landmarks": [{"point": p} for p in SWAPPED]}]}),
    "my face.png.cat": " ".join(map(str, [5, *FLAT])),
    "coco.json": "\ufeff" + coco(),
    "dlib.xml": imglab(reversed(list(enumerate(POINTS, 8)))),
    "celeba.txt": "202599\r\nlefteye_x lefteye_y\r\n\r\nmy face.png " + "  ".join(map(str, FLAT)),
    "tabs.TXT": "\t".join(map(str, ["MY FACE.PNG", *FLAT])),
    "kaggle.csv": "image_id,lefteye_x,lefteye_y\n"
    + ",".join(map(str, ["C:\\old\\images\\my face.png", *FLAT])),
}


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "my face.png").touch()
    return tmp_path / "images" / "my face.png"


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_landmarks_and_finds_its_photo(tmp_path, photo, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8")
    for source in (tmp_path, tmp_path / name):
        [entry] = find_annotations(source)
        assert (entry.path, (entry.landmarks - 0.5).tolist()) == (photo, POINTS)


def test_wflws_box_and_attributes_are_not_landmarks(tmp_path, photo):
    (tmp_path / "list.txt").write_text(" ".join(map(str, range(206))) + " images/my face.png\n")
    [entry] = find_annotations(tmp_path)
    assert entry.path == photo
    assert torch.equal(entry.landmarks - 0.5, torch.arange(196.0).double().view(98, 2))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", coco(visibility=0), "missing"),
        ("a.json", coco()[:-9], "not valid JSON"),
        ("a.json", coco().replace('"image_id": 7', '"image_id": 8'), "listed image"),
        ("a.xml", imglab(enumerate(POINTS), enumerate(POINTS[:4])), "missing"),
        ("a.xml", "<dataset>", "not valid XML"),
        ("my face.ljson", '{"landmarks": {"points": [[1, 1], [null, null], [9, 9]]}}', "missing"),
        ("my face.ljson", '{"landmarks": {"points": [[1, 1, 1]]}}', "2D"),
        ("a.csv", "my face.png,0.1,0.1,0.9,0.2,0.5,0.8", "in pixels"),
        ("a.csv", 'my face.png,10,10,"1,080",20,50,80', "1,080, which may be thousands"),
        ("a.csv", "my face.png;10,5;10;1.080;20;50;80", "1.080, which may be thousands"),
        ("a.csv", "my face.png,10,10,#REF!,20,50,80", "'#REF!' where a number"),
        ("a.txt", "my face.png 1 2 30 4 50 6 70 8 n/a 9", "'n/a' where a number"),
    ],
)
def test_a_fault_is_skipped_with_its_cause(tmp_path, photo, name, text, cause):
    (tmp_path / name).write_text(text)
    [skipped] = [entry for entry in find_annotations(tmp_path) if isinstance(entry, Skipped)]
    assert cause in skipped.reason


def test_three_decimals_are_a_fraction_beside_other_fractions(tmp_path, photo):
    (tmp_path / "a.csv").write_text("my face.png;1,125;10;80,5;20;50;80")
    [entry] = find_annotations(tmp_path)
    assert entry.landmarks[0, 0] == 1.625


def test_an_accent_matches_however_it_is_stored(tmp_path):
    (tmp_path / "e\u0301.png").touch()
    (tmp_path / "a.csv").write_text("\u00c9.png,10,10,80,20,50,80", encoding="utf-8")
    [entry] = find_annotations(tmp_path)
    assert entry.path.exists()


def test_a_row_whose_photo_has_no_suffix_is_not_dropped(tmp_path, photo):
    (tmp_path / "a.csv").write_text(
        ",0,1,2,3,4,5\nmy face.png,10,10,80,20,50,80\nother,10,10,80,20,50,80\nEnd"
    )
    assert [entry.path.name for entry in find_annotations(tmp_path)] == ["my face.png", "other"]


def test_a_name_that_fits_two_photos_is_not_guessed(tmp_path, photo):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / photo.name).touch()
    (tmp_path / "a.json").write_text(coco())
    [entry] = find_annotations(tmp_path)
    assert "2 photos are named" in entry.reason


def test_other_files_in_a_folder_are_left_alone(tmp_path, photo):
    (tmp_path / "README.txt").write_text("See my face.png for an example.")
    (tmp_path / "list_bbox.txt").write_text("my face.png 1 2 30 40")
    (tmp_path / "manifest.json").write_text("{}")
    (tmp_path / "._my face.pts").write_bytes(b"\0\5")
    assert list(find_annotations(tmp_path)) == []
