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
from gagan.training.muon import Muon
from gagan.training.plan import Budget
from gagan.training.run import RUN_FORMAT, Run
from gagan.training.state import STATE_FORMAT

VERSIONS = [Path(__file__).parent / "stored" / str(number) for number in range(1, 11)]
VERSION_1, VERSION_2, VERSION_3, VERSION_4, VERSION_5 = VERSIONS[:5]
VERSION_6, VERSION_7, VERSION_8, VERSION_9, VERSION_10 = VERSIONS[5:]


def largest_difference(image, path):
    return np.abs(np.asarray(image, int) - Image.open(path)).max()


def test_a_model_and_its_edit_give_the_picture_that_they_gave():
    model = gagan.load(VERSION_1 / "run", "cpu")
    edit = read_edit(model, VERSION_1 / "kite.json")
    assert edit.pins == [2]
    assert largest_difference(model.render(edit.face), VERSION_1 / "kite.png") <= 1


@pytest.mark.parametrize(
    "path", [VERSION_2 / "heatmap-cgan.safetensors", *(version / "run" for version in VERSIONS[1:])]
)
def test_models_of_each_kind_give_the_pictures_that_they_gave(path):
    model = gagan.load(path, "cpu")
    assert largest_difference(model.render(model.sample(1)), path.with_suffix(".png")) <= 1


def test_the_picture_of_version_5_shows_the_shadow_in_a_mouth():
    model = gagan.load(VERSION_5 / "run", "cpu")
    model.generator.shadow_depth.zero_()
    assert (np.asarray(model.render(model.sample(1)), int) - Image.open(VERSION_5 / "run.png")).max() > 10


@pytest.mark.parametrize("version", [VERSION_1, VERSION_2], ids="12")
def test_a_prepared_set_is_a_source(version, tmp_path):
    photos = prepare([version / "run" / "data"], tmp_path, TIGHT, 24)
    assert (len(photos), photos.coverage[:, 0].max(), photos.coverage[:, 1].min()) == (16, 0, 1)


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_a_run_resumes(version, tmp_path):
    run = Run(shutil.copytree(version / "run", tmp_path / "run"))
    assert train(run, "cpu", Budget(steps=32)).step == 32
    assert [row["step"] for row in run.metrics()] == [25, 30, 32]


def test_a_polishing_run_of_version_2_keeps_its_recipe():
    settings = Run(VERSION_2 / "run").read_plan().settings
    assert (settings.panel, settings.guidance, settings.moment_weight) == ("imagenet", 1, 0)


def test_a_polishing_run_of_version_3_keeps_its_recipe(tmp_path):
    run = Run(shutil.copytree(VERSION_3 / "run", tmp_path / "run"))
    assert not train(run, "cpu", Budget(steps=32)).average.prior.switch.any()
    assert not {"patches", "shift"} & set(run.metrics()[-1])


@pytest.mark.parametrize(("version", "is_new"), [(VERSION_5, False), (VERSION_6, True)], ids="56")
def test_only_runs_from_version_6_on_have_quick_heads_and_the_teeth_loss(version, is_new, tmp_path):
    run = Run(shutil.copytree(version / "run", tmp_path / "run"))
    method = train(run, "cpu", Budget(steps=32)).method
    assert isinstance(method.optimisers[2], Muon) == ("teeth" in run.metrics()[-1]) == is_new


def test_only_models_from_the_run_of_version_7_on_have_an_inlay():
    assert [gagan.load(each / "run", "cpu").architecture.inlay for each in (VERSION_6, VERSION_7)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(("version", "is_new"), [(VERSION_7, False), (VERSION_8, True)], ids="78")
def test_only_runs_from_version_8_on_narrow_the_switch_and_remove_checks(version, is_new, tmp_path):
    run = Run(shutil.copytree(version / "run", tmp_path / "run"))
    state = train(run, "cpu", Budget(steps=32))
    assert state.method.settings.remove_checks == is_new
    for model in (state.average, gagan.load(version / "run", "cpu")):
        assert bool((model.prior.spread < 1).any()) == is_new


def test_the_picture_of_version_8_depends_on_its_spread():
    model = gagan.load(VERSION_8 / "run", "cpu")
    model.prior.spread.fill_(1)
    assert largest_difference(model.render(model.sample(1)), VERSION_8 / "run.png") > 5


@pytest.mark.parametrize(("version", "reach"), [(VERSION_8, 0), (VERSION_9, 0.4)], ids="89")
def test_only_runs_from_version_9_on_have_a_reach(version, reach, tmp_path):
    run = Run(shutil.copytree(version / "run", tmp_path / "run"))
    assert train(run, "cpu", Budget(steps=32)).method.settings.reach == reach
    assert gagan.load(run.folder, "cpu").architecture.reach == reach


@pytest.mark.parametrize(("version", "is_new"), [(VERSION_6, False), (VERSION_10, True)], ids=["6", "10"])
def test_only_faces_from_the_run_of_version_10_on_hide_the_turn(version, is_new, tmp_path):
    run = Run(shutil.copytree(version / "run", tmp_path / "run"))
    for model in (gagan.load(run.folder, "cpu"), train(run, "cpu", Budget(steps=32)).average):
        assert bool(model.generator.hidden_turn.any()) == is_new


def test_the_picture_of_version_10_depends_on_its_hidden_turn():
    model = gagan.load(VERSION_10 / "run", "cpu")
    model.generator.hidden_turn.zero_()
    assert largest_difference(model.render(model.sample(1)), VERSION_10 / "run.png") > 5


def test_a_resumed_run_of_version_6_keeps_its_finishing_layers(tmp_path):
    run = Run(shutil.copytree(VERSION_6 / "run", tmp_path / "run"))
    stored = STATE_FORMAT.read_tensors(run.state_file)[1]["method.model.generator.to_pixels.weight"]
    resumed = train(run, "cpu", Budget(steps=30)).method.model.generator.finisher.to_pixels.weight
    assert stored.any()
    assert resumed.equal(stored)


def test_an_edit_of_the_bundled_faces_opens(faces):
    """If new bundled weights fail this, they are of another lineage, and users' edits need a migration."""
    assert round(faces.controls(read_edit(faces, VERSION_1 / "face.json").face)["shape3"], 2) == 1.5


def test_every_current_version_has_an_example():
    formats = (MODEL_FORMAT, RUN_FORMAT, STATE_FORMAT, SET_FORMAT)
    assert [each.version for each in (*formats, EDIT_FORMAT)] == [9, 10, 10, 2, 1], "Add one to tests/stored."


@pytest.mark.parametrize("name", ["model.safetensors", "run.json", "state.safetensors", "data/set.json"])
def test_a_part_of_a_run_from_a_newer_version_says_so_and_is_left_alone(name, tmp_path):
    run = Run(shutil.copytree(VERSION_3 / "run", tmp_path / "run"))
    newer = re.sub(rb'(version\\?":) \d', rb"\g<1>99", (run.folder / name).read_bytes(), count=1)
    (run.folder / name).write_bytes(newer)
    with pytest.raises(gagan.InputError, match="saved by a newer GAGAN"):
        gagan.load(run.folder, "cpu")
        train(run, "cpu", Budget(steps=32))
    assert (run.folder / name).read_bytes() == newer
