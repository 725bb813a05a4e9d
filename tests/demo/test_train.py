"""The Train tab, in a browser, with real training processes."""

import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.browser import Server
from gagan.training import background
from gagan.training.run import Run

PATIENCE = {"timeout": 120_000}
SMALL = {"width": "0.125", "appearance_components": "4", "pretrained": "false", "checkpoint_seconds": "2"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(autouse=True)
def no_run_left_going(runs):
    """One would keep the next test's from starting."""
    yield
    for path in runs.iterdir():
        if process := Run(path).process():
            process.kill()


@pytest.fixture(scope="module")
def app(runs):
    with Server("--runs", runs, "--device", "cpu") as running:
        yield running


@pytest.fixture
def tab(visit, app):
    page = visit(app.url)
    page.get_by_role("tab", name="Train").click()
    page.get_by_role("combobox", name="Size").select_option("64")
    page.get_by_text("Advanced settings").click()
    for name, value in SMALL.items():
        page.get_by_label(name, exact=True).fill(value)
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_start_reload_restart_stop_resume_and_open_in_the_editor(tab, app, runs, toy_photos):
    tab.set_input_files("#folder-files", toy_photos)
    expect(tab.locator("#data-note")).to_contain_text("Chosen", **PATIENCE)
    press(tab, "Check the data")
    expect(tab.locator("#checked-report")).to_contain_text("with 7 landmarks", **PATIENCE)
    press(tab, "Close")
    tab.get_by_label("Name", exact=True).fill("my kites")
    expect(tab.locator("#command")).to_contain_text("my kites' --minutes=30 --device=cpu --set=size=64")
    press(tab, "Start")
    expect(tab.locator("#curves svg").first).to_be_visible(**PATIENCE)
    run = Run(runs / "my kites")
    trainer = run.process()

    tab.reload()
    expect(tab.locator("#phase")).to_have_text("training", **PATIENCE)
    with app.away():
        assert trainer.is_running()
    tab.reload()
    expect(tab.locator("#activity")).to_contain_text("left", **PATIENCE)
    assert run.process() == trainer
    expect(tab.locator("#preview")).to_be_visible()
    press(tab, "Start")
    expect(tab.locator("#train .notice")).to_have_text("my kites is training: stop it first.")

    tab.get_by_role("tab", name="Edit").click()
    frames = tab.locator("#face").get_attribute("data-frames")
    press(tab, "New face")
    expect(tab.locator("#face")).not_to_have_attribute("data-frames", frames, **PATIENCE)
    tab.get_by_role("tab", name="Train").click()

    press(tab, "Stop")
    expect(tab.locator("#phase")).to_have_text("stopped", **PATIENCE)
    stopped_at = background.status(run).step
    press(tab, "Resume")
    latest = "() => Number(document.querySelector('#checkpoint').lastChild.value)"
    tab.wait_for_function(f"({latest})() > {stopped_at}", **PATIENCE)
    press(tab, "Stop")
    expect(tab.locator("#phase")).to_have_text("stopped", **PATIENCE)

    samples = tab.locator("#samples").get_attribute("src")
    tab.get_by_label("Checkpoint").last.select_option("0")
    expect(tab.locator("#samples")).not_to_have_attribute("src", samples)
    press(tab, "Open in the editor")
    expect(tab.locator("#points circle")).to_have_count(7, **PATIENCE)
    expect(tab.locator("#model")).to_have_value("my kites, step 0")
    expect(tab.locator("#face")).to_be_visible()


def test_with_no_data_a_practice_set_is_drawn_and_labelled_and_a_kill_is_reported(tab, runs):
    expect(tab.locator("#data-note")).to_contain_text("practice set")
    press(tab, "Start")
    expect(tab.locator("#run-credits")).to_contain_text("drawn by the bundled model", **PATIENCE)
    expect(tab.locator("#activity")).to_contain_text("left", **PATIENCE)
    Run(runs / "practice-1").process().kill()
    expect(tab.locator("#failure")).to_contain_text("it was killed", **PATIENCE)
    expect(tab.locator("#resume")).to_be_visible()


def test_a_failure_shows_its_cause_as_text(tab, toy_photos, tmp_path):
    (tmp_path / "few").mkdir()
    for file in toy_photos.glob("00[012].*"):
        shutil.copy(file, tmp_path / "few")
    (tmp_path / "few" / "003.pts").write_text("<b>bold</b>")
    tab.set_input_files("#zip-file", shutil.make_archive(str(tmp_path / "few"), "zip", tmp_path / "few"))
    expect(tab.locator("#data-note")).to_contain_text("Chosen: few.zip", **PATIENCE)
    press(tab, "Start")
    expect(tab.locator("#failure")).to_contain_text("at least 16 usable photos, and has 3", **PATIENCE)
    expect(tab.locator("#failure")).to_contain_text("<b>bold</b>")
