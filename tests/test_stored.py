"""Files written by released versions. They must open in every later one: add examples, never redo them."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import gagan
from gagan.editing.edit import read_edit
from gagan.training.loop import train
from gagan.training.plan import Budget
from gagan.training.run import Run

VERSION_1 = Path(__file__).parent / "stored" / "1"


def test_a_model_and_its_edit_give_the_picture_that_they_gave():
    model = gagan.load(VERSION_1 / "run", "cpu")
    edit = read_edit(model, VERSION_1 / "kite.json")
    assert edit.pins == [2]
    assert np.abs(np.asarray(model.render(edit.face), int) - Image.open(VERSION_1 / "kite.png")).max() <= 1


def test_a_run_resumes(tmp_path):
    run = Run(shutil.copytree(VERSION_1 / "run", tmp_path / "run"))
    assert train(run, "cpu", Budget(steps=32)).step == 32
    assert [row["step"] for row in run.metrics()] == [25, 30, 32]


def test_an_edit_of_the_bundled_faces_opens(faces):
    """If new bundled weights fail this, they are of another lineage, and users' edits need a migration."""
    assert round(faces.controls(read_edit(faces, VERSION_1 / "face.json").face)["shape3"], 2) == 1.5
