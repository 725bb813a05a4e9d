"""The package as others install it. It borrows the tests' dependencies, and cannot see the clone."""

import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from benchmarks.browser import Server, open_editor
from tests.portrait import portrait
from tests.toy import SMALL

ROOT = Path(__file__).parent.parent
SOURCES = ("gagan", "demo", "checkpoints")
LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__")
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def files_in(folder):
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    for folder in (*SOURCES, "tests", "benchmarks", "examples"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=LEFT_OUT)
    for file in ("app.py", "start.py", "pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, clone)
    return clone


@pytest.fixture(scope="module")
def installed(clone, tmp_path_factory):
    """The `gagan` command of a new environment, and that environment's folder of packages."""
    home = tmp_path_factory.mktemp("environment")
    subprocess.check_call([*PIP, "wheel", *OFFLINE, "--wheel-dir", home, clone])
    venv.create(home)
    paths = {name: Path(path) for name, path in sysconfig.get_paths("venv", {"base": home}).items()}
    python = shutil.which("python", path=paths["scripts"])
    subprocess.check_call([*PIP, "--python", python, "install", *OFFLINE, *home.glob("*.whl")])
    (paths["purelib"] / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return shutil.which("gagan", path=paths["scripts"]), paths["purelib"]


def test_it_adds_one_name_and_holds_every_source_file(clone, installed):
    _, packages = installed
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {"gagan", "borrowed.pth"}
    wanted = {Path("" if top == "gagan" else top, path) for top in SOURCES for path in files_in(clone / top)}
    assert {path for path in files_in(packages / "gagan") if path.suffix != ".pyc"} == wanted


def test_it_works_from_another_folder_and_writes_nothing_into_itself(
    installed, browser, toy_photos, tmp_path, monkeypatch
):
    (command, packages), small = installed, [f"--set={name}={value}" for name, value in SMALL.items()]
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    before = files_in(packages)
    portrait().save("me.png")
    subprocess.check_call([command, "render", "--model", "cats", "--out", "cat.png"])
    subprocess.check_call([command, "transfer", "me.png", "--out", "like.png"])
    subprocess.check_call([command, "train", toy_photos, "--out", "run", "--steps", "2", *small])
    with Server("--runs", "runs", command=[command, "app"]) as server, browser.new_page() as page:
        assert open_editor(page, server.url).get_by_label("Smile").is_visible()
    assert {path.stem for path in tmp_path.iterdir()} == {"cat", "like", "me", "run"}
    assert files_in(packages) == before
