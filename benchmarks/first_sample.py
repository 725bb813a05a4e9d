"""The time from pressing Start to samples in the Train tab, and the editor's speed while it trains."""

import tempfile
import time
from pathlib import Path

import click

from gagan.training import background
from gagan.training.run import Run

from .browser import Server, chromium, open_editor
from .editor import WINDOW, drag

PATIENCE_MILLISECONDS = 900_000
TRAINED = "Number(document.querySelector('#checkpoint').lastChild.value) > 0"


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--screenshot", type=Path, help="Where to save a picture of the tab.")
def main(data: Path, screenshot: Path | None) -> None:
    with tempfile.TemporaryDirectory() as runs, Server("--runs", runs) as server, chromium() as browser:
        page = open_editor(browser.new_page(viewport=WINDOW), server.url)
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.get_by_role("tab", name="Train").click()
        page.get_by_label("Path of the data").fill(str(data.resolve()))
        page.get_by_role("button", name="Start", exact=True).click()
        started, run = time.perf_counter(), Run(Path(runs, "run-1"))
        try:
            page.wait_for_selector("#preview[src]")
            print(f"{time.perf_counter() - started:4.0f} s: the contact sheet")
            page.wait_for_selector("#samples[src]")
            print(f"{time.perf_counter() - started:4.0f} s: samples of the linear model")
            page.wait_for_function(TRAINED, polling=500)
            print(f"{time.perf_counter() - started:4.0f} s: samples at step {run.checkpoints()[-1]}")
            if screenshot:
                page.screenshot(path=screenshot, quality=88)
            page.get_by_role("tab", name="Edit").click()
            rate = [drag(page, seconds, "#slider-smile")["rate"] for seconds in (2, 8)][-1]
            print(f"Dragging meanwhile: {rate:.0f} frames a second")
        finally:
            background.stop(run)
            if trainer := run.process():
                trainer.wait()


if __name__ == "__main__":
    main()
