"""The editor's frame rate and delay in Chromium, beside stock Gradio wiring."""

import sys
import tempfile
from pathlib import Path

import click
from playwright.sync_api import Browser, Page, ViewportSize

from benchmarks.browser import Server, chromium, landmark, open_editor

HERE = Path(__file__).parent
WINDOW = ViewportSize(width=1366, height=768)


def drag(page: Page, seconds: float, slider: str | None = None) -> dict[str, float]:
    """Drag a slider, or else a mouth corner."""
    place = None if slider else landmark(page, 54)
    if place:
        page.mouse.move(*place)
        page.mouse.down()
    script = (HERE / "drag.js").read_text(encoding="utf-8")
    result = page.evaluate(script, {"seconds": seconds, "slider": slider, "landmark": place})
    page.mouse.up()
    return result


def compare(browser: Browser, seconds: float, scratch: Path) -> None:
    with Server("--device", "cpu", scratch=scratch) as server, browser.new_page(viewport=WINDOW) as page:
        drag(open_editor(page, server.url), 2, "#slider-turn")
        results = {"Slider": drag(page, seconds, "#slider-smile"), "Landmark": drag(page, seconds)}
    for name, result in results.items():
        print(f"{name}: {result['rate']:.1f} frames a second, {result['delay']:.0f} ms delay")
    with (
        Server(command=[sys.executable, HERE / "stock_page.py"], scratch=scratch) as server,
        browser.new_page(viewport=WINDOW) as page,
    ):
        page.goto(server.url)
        page.wait_for_selector("#smile input[type=range]", timeout=120_000)
        stock = [drag(page, length, "#smile input[type=range]")["rate"] for length in (3, seconds)][-1]
    print(f"Stock wiring: {stock:.1f} frames a second, ours {results['Slider']['rate'] / stock:.1f} times it")


@click.command(help=__doc__)
@click.option("--seconds", default=10.0, help="The length of each timed drag.")
def main(seconds: float) -> None:
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        compare(browser, seconds, Path(scratch))


if __name__ == "__main__":
    main()
