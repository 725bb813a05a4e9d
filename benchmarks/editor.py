"""The editor's frame rate and delay in Chromium, beside stock Gradio wiring; or its growth over time."""

import tempfile
from pathlib import Path

import click
import psutil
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
        Server(script=HERE / "stock_page.py", scratch=scratch) as server,
        browser.new_page(viewport=WINDOW) as page,
    ):
        page.goto(server.url)
        page.wait_for_selector("#smile input[type=range]", timeout=120_000)
        stock = [drag(page, length, "#smile input[type=range]")["rate"] for length in (3, seconds)][-1]
    print(f"Stock wiring: {stock:.1f} frames a second, ours {results['Slider']['rate'] / stock:.1f} times it")


def soak(browser: Browser, minutes: int, scratch: Path) -> None:
    with Server("--device", "cpu", scratch=scratch) as server, browser.new_page(viewport=WINDOW) as page:
        open_editor(page, server.url)
        process, devtools = psutil.Process(server.process.pid), page.context.new_cdp_session(page)
        for minute in range(1, minutes + 1):
            drag(page, 30, "#slider-turn")
            drag(page, 30)
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
            tabs = [
                child
                for child in psutil.Process().children(True)
                if "--type=renderer" in " ".join(child.cmdline())
            ]
            print(
                f"Minute {minute}: {page.get_attribute('#face', 'data-frames')} frames, "
                f"server {process.memory_info().rss / 2**20:.0f} MiB, "
                f"tab {max(tab.memory_info().rss for tab in tabs) / 2**20:.0f} MiB, "
                f"script heap {heap / 2**20:.1f} MiB, "
                f"{sum(path.is_file() for path in scratch.rglob('*'))} temporary files",
                flush=True,
            )


@click.command(help=__doc__)
@click.option("--seconds", default=10.0, help="The length of each timed drag.")
@click.option("--soak", "minutes", default=0, help="Drag for this many minutes, and watch memory and disk.")
def main(seconds: float, minutes: int) -> None:
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        if minutes:
            soak(browser, minutes, Path(scratch))
        else:
            compare(browser, seconds, Path(scratch))


if __name__ == "__main__":
    main()
