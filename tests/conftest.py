import os

import pytest
import torch
from hypothesis import settings

import gagan
from benchmarks.browser import chromium
from gagan.training import monitor
from gagan.training.creation import create_run
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from tests.toy import toy_settings, write_toy_photos

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=400)
settings.load_profile("seeded")
torch.set_num_threads(1)  # The tests' networks are too small to share out.
os.environ["OMP_NUM_THREADS"] = "1"  # The same for the commands that they start.
monitor.SHEET_COLUMNS, monitor.SHEET_ROWS = 2, 1  # Every checkpoint of every toy run draws a sheet.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, as do all that use the shared server, so that it starts once."""
    served = {item.path for item in items if {"server", "page"} & set(item.fixturenames)}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("server" if item.path in served else item.path.stem))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    """A plot takes longer than most tests' training. `toy_run` and other processes still draw theirs."""
    monkeypatch.setattr("gagan.training.loop.draw_losses", lambda run: None)


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def faces():
    return gagan.load(device="cpu")


@pytest.fixture(scope="session")
def toy_photos(tmp_path_factory):
    return write_toy_photos(tmp_path_factory.mktemp("photos"), 96)


@pytest.fixture(scope="session")
def toy_run(toy_photos, tmp_path_factory):
    plan = Plan(toy_settings(warm_up_steps=100, generator_rate=3e-3, pixel_weight=1), Budget(steps=150))
    run = create_run(tmp_path_factory.mktemp("runs") / "kites", [toy_photos], plan)
    train(run, "cpu")
    return run


@pytest.fixture(scope="session")
def kites(toy_run):
    return gagan.load(toy_run.folder, "cpu")
