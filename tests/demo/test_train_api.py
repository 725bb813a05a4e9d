import base64
import os
import shlex
import shutil

import pytest

from demo.run_folders import RunFolders
from demo.shelf import Shelf
from demo.train_api import TrainApi
from gagan import InputError
from gagan.cli.train import train

UPLOAD = "0123456789abcdef" * 2


@pytest.fixture
def api(tmp_path):
    runs = RunFolders(tmp_path / "runs")
    return TrainApi(runs, Shelf([], runs, "cpu"))


def send(api, path, content=b"x", offset=0):
    piece = {"path": path, "offset": offset, "content": base64.b64encode(content).decode()}
    api.upload({"upload": UPLOAD, "pieces": [piece]})


@pytest.mark.parametrize(
    "name", ["..", "../up", "a/b", "a\\b", "/abs", "C:x", ".hidden", "nul", "a.", "x" * 61]
)
def test_a_runs_name_cannot_leave_its_folder(api, tmp_path, name):
    for call in (api.start, api.stop, api.resume):
        with pytest.raises(InputError, match="A run's name"):
            call({"name": name})
    assert f"{name}, step 0" not in api.shelf
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", ["../x", "a/../../x", "..\\x", "/x", "C:x", ""])
def test_an_upload_cannot_leave_its_folder(api, tmp_path, path):
    with pytest.raises(InputError, match="outside"):
        send(api, path)
    assert list(tmp_path.iterdir()) == []


def test_an_upload_is_joined_limited_and_forgotten(api, monkeypatch):
    send(api, "a.zip", b"abc")
    send(api, "a.zip", b"de", 3)
    file = api.runs.uploaded(UPLOAD)
    assert file.read_bytes() == b"abcde"
    with pytest.raises(InputError, match="missing"):
        send(api, "a.zip", b"z", 10**12)
    monkeypatch.setattr("demo.run_folders.MAX_UPLOAD_BYTES", 9)
    with pytest.raises(InputError, match="at most"):
        send(api, "b.zip", b"too much")
    os.utime(file.parent, (0, 0))
    api.watch({})
    assert not file.exists()


@pytest.mark.skipif(os.name == "nt", reason="It is quoted for another shell there.")
def test_the_command_that_is_shown_means_the_form_and_keeps_text_as_text(api, tmp_path):
    data, credits = tmp_path / "it's $(here)", "--force; echo `x`"
    data.mkdir()
    form = {
        "path": f'"{data}"',
        "start": "faces",
        "credits": credits,
        "minutes": 2.5,
        "settings": {"batch": "4"},
    }
    given = train.make_context("train", shlex.split(api.explain(form)["command"])[2:]).params
    assert (given["data"], given["credits"], given["force"]) == ((data,), credits, False)
    assert (given["start"], given["minutes"], given["changes"]) == ("faces", 2.5, ("batch=4",))


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"path": "/no/such/folder"}, "does not exist"),
        ({"preset": "best"}, "no preset"),
        ({"settings": {"batch": "many"}}, "whole number"),
        ({"start": "/etc/passwd"}, "not here"),
        ({"minutes": 0}, "minutes"),
    ],
)
def test_a_bad_form_starts_nothing(api, tmp_path, form, cause):
    with pytest.raises(InputError, match=cause):
        api.start(form)
    assert list(tmp_path.iterdir()) == []


def test_a_run_from_the_command_line_is_found_and_never_replaced(api, toy_run):
    shutil.copytree(toy_run.folder, api.runs.root / "kites")
    shutil.copytree(toy_run.folder, api.runs.root / "broken")
    (api.runs.root / "broken" / "run.json").write_text("{")
    reply = api.watch({"name": "kites"})
    assert {run["name"]: run["phase"] for run in reply["runs"]} == {"kites": "finished", "broken": "failed"}
    assert (reply["run"]["step"], reply["run"]["checkpoint"]) == (150, 150)
    assert api.explain({"start": "kites (run)"})["defaults"]["size"] == 32
    with pytest.raises(InputError, match="already"):
        api.start({"name": "kites"})


def test_stopping_before_the_first_step_ends_the_process(api):
    run = api.runs.named(api.start({})["name"])
    api.stop({"name": run.folder.name})
    assert (run.process(), api.watch({})["run"]["phase"]) == (None, "stopped")
