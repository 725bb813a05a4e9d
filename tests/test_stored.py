"""Files written by released versions. They must open in every later one: add examples, never redo them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gagan
from gagan.data.prepared import SET_FORMAT
from gagan.editing.edit import EDIT_FORMAT, read_edit
from gagan.geometry.framing import TIGHT
from gagan.model_file import MODEL_FORMAT
from gagan.preparing.prepare import prepare
from gagan.training.loop import train
from gagan.training.plan import Budget
from gagan.training.run import RUN_FORMAT, Run
from gagan.training.state import STATE_FORMAT

VERSION_1, VERSION_2 = (Path(__file__).parent / "stored" / version for version in "12")


def test_a_model_and_its_edit_give_the_picture_that_they_gave():
    model = gagan.load(VERSION_1 / "run", "cpu")
    edit = read_edit(model, VERSION_1 / "kite.json")
    assert edit.pins == [2]
    assert np.abs(np.asarray(model.render(edit.face), int) - Image.open(VERSION_1 / "kite.png")).max() <= 1


@pytest.mark.parametrize("name", ["run", "heatmap-cgan.safetensors"])
def test_a_deeper_model_and_a_baseline_give_the_pictures_that_they_gave(name):
    model, expected = gagan.load(VERSION_2 / name, "cpu"), Image.open((VERSION_2 / name).with_suffix(".png"))
    assert np.abs(np.asarray(model.render(model.sample(1)), int) - expected).max() <= 1


@pytest.mark.parametrize("version", [VERSION_1, VERSION_2], ids="12")
def test_a_prepared_set_is_a_source(version, tmp_path):
    photos = prepare([version / "run" / "data"], tmp_path, TIGHT, 24)
    assert (len(photos), photos.coverage[:, 0].max(), photos.coverage[:, 1].min()) == (16, 0, 1)


@pytest.mark.parametrize("version", [VERSION_1, VERSION_2], ids="12")
def test_a_run_resumes(version, tmp_path):
    run = Run(shutil.copytree(version / "run", tmp_path / "run"))
    assert train(run, "cpu", Budget(steps=32)).step == 32
    assert [row["step"] for row in run.metrics()] == [25, 30, 32]


def test_an_edit_of_the_bundled_faces_opens(faces):
    """If new bundled weights fail this, they are of another lineage, and users' edits need a migration."""
    assert round(faces.controls(read_edit(faces, VERSION_1 / "face.json").face)["shape3"], 2) == 1.5


def test_every_current_version_has_an_example():
    formats = (MODEL_FORMAT, RUN_FORMAT, STATE_FORMAT, SET_FORMAT)
    assert [each.version for each in (*formats, EDIT_FORMAT)] == [2, 2, 2, 2, 1], "Add one to tests/stored."


@pytest.mark.parametrize("name", ["model.safetensors", "run.json", "state.safetensors", "data/set.json"])
def test_a_part_of_a_run_from_a_newer_version_says_so_and_is_left_alone(name, tmp_path):
    run = Run(shutil.copytree(VERSION_2 / "run", tmp_path / "run"))
    newer = re.sub(rb'(version\\?": )2', rb"\g<1>3", (run.folder / name).read_bytes(), count=1)
    (run.folder / name).write_bytes(newer)
    with pytest.raises(gagan.InputError, match="saved by a newer GAGAN"):
        gagan.load(run.folder, "cpu")
        train(run, "cpu", Budget(steps=32))
    assert (run.folder / name).read_bytes() == newer
