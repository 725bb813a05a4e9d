"""Memory and disk over ten minutes of dragging: five on a slider, then five on a landmark.

A debugger keeps every response that it sees, so Playwright starts each drag and then detaches.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.browser import QUIET, Server, free_port, landmark, open_editor

DRAG = (Path(__file__).parent / "drag.js").read_text(encoding="utf-8")
MINUTES_EACH = 5


def start_drag(port: int, url: str, slider: str | None) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].pages[0]
        if not page.url.startswith(url):
            open_editor(page, url)
        place = landmark(page, 54)
        if not slider:
            page.mouse.move(*place)
            page.mouse.down()
        options = {"seconds": 60 * MINUTES_EACH, "slider": slider, "landmark": place}
        page.evaluate(f"(options) => {{ ({DRAG})(options); }}", options)


def frames_shown(port: int) -> str | None:
    with sync_playwright() as playwright:
        page = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].pages[0]
        return page.get_attribute("#face", "data-frames")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        Server("--device", "cpu", scratch=Path(scratch)) as server,
    ):
        port = free_port()
        flags = ["--headless", "--no-first-run", "--window-size=1366,900", *QUIET]
        flags += [f"--user-data-dir={profile}", f"--remote-debugging-port={port}"]
        flags += ["--no-sandbox"] if psutil.Process().username() == "root" else []
        browser = psutil.Popen([shutil.which("chromium"), *flags, "about:blank"], stderr=subprocess.DEVNULL)
        try:
            time.sleep(5)
            for slider in ("#slider-turn", None):
                start_drag(port, server.url, slider)
                for _ in range(MINUTES_EACH):
                    time.sleep(60)
                    served = psutil.Process(server.process.pid).memory_info().rss >> 20
                    shown = (
                        sum(part.memory_full_info().uss for part in [browser, *browser.children(True)]) >> 20
                    )
                    files = sum(path.is_file() for path in Path(scratch).rglob("*"))
                    print(f"Server {served} MiB, browser {shown} MiB, {files} temporary files", flush=True)
                print(f"{frames_shown(port)} frames so far", flush=True)
        finally:
            browser.terminate()
            browser.wait()


if __name__ == "__main__":
    main()
