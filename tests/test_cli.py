import json
import os
import shutil
import signal
import subprocess
import sys
import time
from unittest.mock import MagicMock

import pytest
import torch
from PIL import Image, ImageChops

from gagan import load
from gagan.cli import gagan, main
from gagan.data.pts import format_pts, read_pts
from gagan.editing.edit import Edit, Origin, dump_edit
from gagan.training.run import Run
from tests.portrait import LEFT_EYE, portrait
from tests.toy import SMALL


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs a command line in an empty folder, and returns its complaint, if any."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["gagan", *line.split()])
        try:
            main()
        except SystemExit as stop:
            return stop.code
        return None

    return run


def test_help_imports_no_torch():
    script = "import sys, gagan.cli; gagan.cli.main(); assert 'torch' not in sys.modules"
    shown = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)
    assert all(command in shown for command in gagan.commands)


def test_the_first_samples_are_the_same_for_any_count(run, tmp_path):
    assert run("sample --count 1 --seed 3 --out few") is None
    assert run("sample --count 3 --seed 3 --out many") is None
    assert run("render --seed 3 --out one.png") is None
    assert (
        len({(tmp_path / name).read_bytes() for name in ("few/00000.png", "many/00000.png", "one.png")}) == 1
    )
    assert (tmp_path / "many/00001.png").read_bytes() != (tmp_path / "one.png").read_bytes()
    assert len(read_pts(tmp_path / "many/00002.pts")) == 68
    assert json.loads((tmp_path / "many/manifest.json").read_text())["seed"] == 3


def test_a_blend_opens_and_never_replaces_a_runs_model(run, tmp_path, toy_run, kites):
    (tmp_path / "mine").mkdir()
    shutil.copy(toy_run.model_file, tmp_path / "mine")
    assert "is an input" in run("blend mine mine --force --out mine/model.safetensors")
    assert run("blend mine mine --share 1 --share 3 --out both.safetensors") is None
    assert torch.allclose(
        load("both.safetensors").picture(kites.sample()), kites.picture(kites.sample()), atol=1e-4
    )


def test_set_adds_up(run, tmp_path, faces):
    assert run("render --seed 2 --set smile=1 --set SMILE=0.5 --set shape3=-1 --out a.png") is None
    expected = faces.landmarks(faces.edit(faces.sample(2), smile=1.5, shape3=-1))
    assert torch.allclose(read_pts(tmp_path / "a.pts").float(), expected, atol=2e-3)


def test_landmarks_may_be_at_any_position_and_scale(run, tmp_path, faces):
    landmarks = faces.landmarks(faces.sample(8))
    (tmp_path / "far.pts").write_text(format_pts(landmarks * 17 + 900))
    assert run("render --landmarks far.pts --out a.png") is None
    assert torch.allclose(
        read_pts(tmp_path / "a.pts").float(), 128 * faces.framing.place(landmarks), atol=0.01
    )


def test_nothing_is_overwritten_without_force_and_an_input_never(run):
    assert run("render --out a.png") is None
    assert "--force" in run("render --out a.png")
    assert run("render --out a.png --force") is None
    assert "is an input" in run("render --landmarks a.pts --out a.png --force")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("render --set grin=1 --out a.png", "no control 'grin'"),
        ("render --set shape0=1 --out a.png", "no control 'shape0'"),
        ("render --set smile=nan --out a.png", "amount for smile"),
        ("render --set smile --out a.png", "NAME=VALUE"),
        ("render --out a.txt", ".png"),
        ("render --model nobody --out a.png", "faces"),
        ("render --device abacus --out a.png", "no device"),
        ("sample --count 0 --out s", "--count"),
        ("sample --variety 9 --out s", "Variety"),
        ("animate --sweep smile --frames 501 --out a.gif", "500"),
        ("animate --sweep smile --out a.mp4", ".gif"),
        ("train --resume nowhere", "not a GAGAN run"),
        ("train --resume nowhere --seed 2", "only --minutes"),
        ("train . --out run --preset best", "no preset"),
        ("train --out run", "either DATA or --practice"),
        ("train --practice --out run --from nobody", "faces"),
        ("prepare . --out . --force", "inside"),
        ("prepare . --out set --extent 3", "between 0 and 1"),
        ("sample --pose-spread 9 --out s", "spread"),
        ("evaluate nobody --data . --out report", "faces"),
    ],
)
def test_bad_input_gets_one_sentence_and_writes_nothing(run, tmp_path, line, cause):
    complaint = run(line)
    assert cause in complaint
    assert "\n" not in complaint
    assert not list(tmp_path.iterdir())


def test_a_set_is_prepared_trained_on_and_fine_tuned_on(run, toy_photos, tmp_path, capsys):
    shutil.make_archive("kites", "zip", toy_photos)
    small = " ".join(f"--set {name}={value}" for name, value in SMALL.items())
    assert run("prepare kites.zip --size 64 --extent 0.6 --exclude 09* --out set") is None
    assert "Kept 90 pictures with 7 landmarks, and skipped 0." in capsys.readouterr().out
    assert run(f"train set --out first --steps 2 --credits Mine. {small}") is None
    assert "inside" in run("train set --out first --from first --force")
    assert run("train kites.zip --out second --steps 2 --from first") is None
    first, second = load("first"), load("second")
    assert (second.lineage, second.framing.extent, second.about["credits"]) == (first.lineage, 0.6, "Mine.")


def test_a_run_of_minutes_shares_the_cores_and_one_of_steps_does_not(run, toy_photos, monkeypatch):
    sharing = MagicMock()
    monkeypatch.setattr(sys.modules["gagan.cli.train"], "threads_on_free_cores", sharing)
    small = " ".join(f"--set {name}={value}" for name, value in SMALL.items())
    for line, shares in (
        (f"train {toy_photos} --out run --steps 1 {small}", 0),
        ("train --resume run", 0),
        ("train --resume run --minutes 0.001", 1),
    ):
        assert run(f"{line} --device cpu") is None
        assert sharing.return_value.__enter__.call_count == sharing.return_value.__exit__.call_count == shares


def test_animations_loop(run, tmp_path, faces):
    for seed in (1, 2):
        (tmp_path / f"{seed}.json").write_text(dump_edit(Edit.start(faces, Origin(shape_seed=seed))))
    assert run("animate --sweep smile --frames 8 --out a.gif") is None
    assert run("animate --morph 1.json --morph 2.json --frames 6 --out b.webp") is None
    for name, frames in (("a.gif", 8), ("b.webp", 6)):
        with Image.open(tmp_path / name) as animation:
            assert (animation.n_frames, animation.info["loop"]) == (frames, 0)


def test_one_bad_photo_does_not_stop_a_batch(run, tmp_path, capsys):
    portrait().save("ä;b.JPG")
    portrait().save("ä;b.png")
    Image.new("RGB", (99, 99)).save("wall.png")
    (tmp_path / "empty.jpg").touch()
    assert "skipped 4" in run("landmarks empty.jpg gone.jpg wall.png ä;b.JPG ä;b.png --out found")
    assert (read_pts(tmp_path / "found/ä;b.pts")[36:42].mean(0) - LEFT_EYE).norm() < 3
    complaints = capsys.readouterr().err
    assert all(cause in complaints for cause in ("empty", "not exist", "No face", "already written"))


def test_transfer_takes_a_photo_or_its_landmarks(run, tmp_path):
    portrait().save("me.png")
    for line in ("landmarks me.png --out .", "transfer me.png --out a.png", "transfer me.pts --out b.png"):
        assert run(line) is None
    assert torch.allclose(read_pts(tmp_path / "a.pts"), read_pts(tmp_path / "b.pts"), atol=0.01)
    assert "is an input" in run("transfer me.png --out me.png --force")


def test_edit_changes_the_photo_at_its_own_size(run):
    portrait().save("me.png")
    assert run("edit me.png --set smile=-2 --out sad.png") is None
    with Image.open("sad.png") as sad:
        left, top, right, bottom = ImageChops.difference(sad, portrait()).getbbox()
        assert sad.size == portrait().size
    assert 0 < left < 144 < right < 288 and top < 144 < bottom < 288


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process there")
def test_ctrl_c_saves_and_the_run_resumes(run, toy_photos, tmp_path, capsys):
    train, folder = [sys.executable, "-m", "gagan", "train"], Run(tmp_path)
    small = [f"--set={name}={value}" for name, value in SMALL.items()]
    command = [*train, toy_photos, "--out", tmp_path, "--minutes", "3", *small]
    two_threads = os.environ | {"OMP_NUM_THREADS": "2"}  # So that it is also watching for free cores.
    with subprocess.Popen(command, env=two_threads) as process:
        while not folder.metrics() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert folder.model_file.exists()
    steps = folder.metrics()[-1]["step"] + 30
    assert run(f"train --resume . --steps {steps}") is None
    assert f"Finished at step {steps}" in capsys.readouterr().out
