import io
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import torch
from PIL import Image

from gagan import InputError
from gagan.geometry.framing import TIGHT
from gagan.preparing.deblock import deblocked
from gagan.preparing.output import write_set
from gagan.preparing.practice import practice_photos
from gagan.preparing.prepare import prepare
from tests.toy import NOSE, red_centre, write_toy_photos


@pytest.fixture
def few(tmp_path):
    return write_toy_photos(tmp_path / "few", 5)


def zipped(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def everything(photos):
    return photos.pixels(torch.arange(len(photos))).tolist(), photos.shapes.tolist()


def test_a_zip_gives_what_its_folder_does_and_leaves_nothing_unpacked(few, tmp_path):
    members = {f"my set\\{file.name}": file.read_bytes() for file in few.iterdir()}
    archive = zipped(tmp_path / "few.ZIP", members | {"__MACOSX/my set/000.pts": b"\0"})
    photos = prepare([archive], tmp_path / "a", None, 32)
    assert everything(photos) == everything(prepare([few], tmp_path / "b", None, 32))
    assert (photos.kept[0], photos.skipped) == (str(archive / "my set" / "000.png"), [])
    assert not list(photos.folder.rglob("*.png"))


@pytest.mark.parametrize("name", ["../out.png", "a/../../out.png", "..\\out.png", "/out.png", "C:out.png"])
def test_a_member_cannot_leave_its_folder(tmp_path, name):
    with pytest.raises(InputError, match="outside its folder"):
        prepare([zipped(tmp_path / "a.zip", {name: b"x"})], tmp_path / "set", None, 32)
    assert not list(tmp_path.rglob("out.png"))


def test_a_table_in_a_zip_cannot_name_a_photo_outside_it(few, tmp_path):
    archive = zipped(tmp_path / "a.zip", {"a.csv": f"{few / '000.png'},10,10,80,10,40,80"})
    with pytest.raises(InputError, match="outside the zip"):
        prepare([archive], tmp_path / "set", None, 32)


def test_a_zip_that_is_too_large_or_damaged_is_refused(tmp_path, monkeypatch):
    archive = zipped(tmp_path / "a.zip", {"a.png": bytes(10_000)})
    (tmp_path / "b.zip").write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        prepare([tmp_path / "b.zip"], tmp_path / "set", None, 32)
    monkeypatch.setattr("gagan.preparing.archive.MAX_UNPACKED_BYTES", 9_999)
    with pytest.raises(InputError, match="past the limit"):
        prepare([archive], tmp_path / "set", None, 32)


def test_a_zip_of_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("gagan.preparing.archive.MAX_MEMBERS", 2)
    with pytest.raises(InputError, match="past the limit"):
        prepare([zipped(tmp_path / "a.zip", dict.fromkeys("abc", b"x"))], tmp_path / "set", None, 32)


def test_a_zip_whose_index_points_nowhere_is_damaged(tmp_path):
    content = zipped(tmp_path / "a.zip", {"a.png": b"x"}).read_bytes()
    (tmp_path / "a.zip").write_bytes(content[:-6] + (10**6).to_bytes(4, "little") + content[-2:])
    with pytest.raises(InputError, match="damaged"):
        prepare([tmp_path / "a.zip"], tmp_path / "set", None, 32)


def test_faces_without_landmarks_are_model_labelled(tmp_path):
    with practice_photos(3) as [folder]:
        truth = prepare([folder], tmp_path / "truth", None, 32)
        for file in folder.glob("*.pts"):
            file.unlink()
        Image.new("RGB", (90, 90), "grey").save(folder / "wall.png")
        photos = prepare([folder], tmp_path / "set", None, 32)
    assert (photos.shapes - truth.shapes).norm(dim=-1).mean() < 0.025
    assert "3 pictures (3 model-labelled)" in photos.summary()
    assert "wall.png: It has no landmarks, and no face was found" in photos.summary()


def test_a_photo_that_was_left_out_of_the_annotations_is_listed(few, tmp_path):
    (few / "001.pts").unlink()
    [skipped] = prepare([few], tmp_path / "set", None, 32).skipped
    assert (skipped.path, skipped.reason) == (str(few / "001.png"), "It has no landmarks, and others do.")


def test_one_picture_with_points_on_a_line_can_be_prepared(few, tmp_path):
    (few / "line.csv").write_text("000.png,20,20,40,40,70,70")
    photos = prepare([few / "line.csv"], tmp_path / "set", None, 32)
    assert (photos.shapes.shape, photos.preview_file.exists()) == ((1, 3, 2), True)


def test_a_long_object_fits_its_frame(few, tmp_path):
    (few / "long.csv").write_text("000.png,40,10,50,40,45,90")
    shapes = prepare([few / "long.csv"], tmp_path / "set", None, 32).shapes
    assert 0 < shapes.min() < shapes.max() < 1


def test_where_a_photo_ends_is_recorded(few, tmp_path):
    (few / "edge.csv").write_text("000.png,-0.5,30,34.5,30,20,65")
    [coverage] = prepare([few / "edge.csv"], tmp_path / "set", None, 32).coverage
    assert coverage.flatten().tolist() == pytest.approx([0.15, 0, 1, 1])


def test_a_prepared_set_is_a_source_for_any_smaller_framing(few, tmp_path):
    large = prepare([few], tmp_path / "large", None, 96)
    same = prepare([large.folder], tmp_path / "same", None, 96)
    tight = prepare([large.folder], tmp_path / "tight", TIGHT, 64)
    found = torch.stack([red_centre(pixels.numpy()) for pixels in tight.pixels(torch.arange(5))])
    assert (found - 64 * tight.shapes[:, NOSE]).abs().max() < 0.3
    with pytest.raises(InputError, match="larger --size"):
        prepare([large.folder], tmp_path / "larger", None, 256)
    with pytest.raises(InputError, match="tight crops"):
        prepare([tight.folder], tmp_path / "wide", None, 32)
    expected = everything(large)
    shutil.rmtree(large.folder, ignore_errors=True)
    assert everything(same) == expected


def test_a_set_is_replaced_only_by_force_and_only_by_a_whole_one(few, tmp_path):
    out = write_set([few], tmp_path / "set", None, 32, [], force=False).folder
    for sources, target, force, cause in [
        ([few], out, False, "--force"),
        ([few], tmp_path, True, "inside"),
        ([out], few, True, "not a prepared set's"),
        ([few / "missing"], out, True, "does not exist"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_set(sources, target, None, 32, [], force=force)
    assert len(prepare([out], tmp_path / "copy", None, 32)) == 5
    assert len(write_set([few], out, None, 32, ["000.*"], force=True)) == 4


@pytest.mark.parametrize(("quality", "is_cleaned"), [(40, True), (90, False)])
def test_only_heavy_compression_is_cleaned(faces, quality, is_cleaned):
    clean, file = faces.render(faces.sample(1)), io.BytesIO()
    clean.save(file, "JPEG", quality=quality)
    stored = Image.open(file).convert("RGB")
    before, after = (
        np.square(np.asarray(image, float) - clean).mean() for image in (stored, deblocked(stored, file))
    )
    assert after < 0.95 * before if is_cleaned else after == before
