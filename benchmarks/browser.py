"""A served app and a Chromium to drive it, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

APP = Path(__file__).parent.parent / "app.py"
START_SECONDS = 120
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
STAND_IN_CAMERA = "--use-fake-device-for-media-stream"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """A command that takes --port, run on a free loopback port for the length of a `with`."""

    def __init__(
        self,
        *arguments: str | Path,
        command: Sequence[str | Path] = (sys.executable, APP),
        scratch: Path | None = None,
        host: str = "127.0.0.1",
    ):
        self.host, self.port = host, free_port()
        self.url = f"http://{host}:{self.port}"
        self.environment = os.environ | ({"TMPDIR": str(scratch)} if scratch else {})
        self.command = [*command, "--port", str(self.port), *arguments]

    def __enter__(self) -> Server:
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, env=self.environment)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex((self.host, self.port)) == 0:
                    return self
            time.sleep(0.1)
        self.stop()
        raise RuntimeError("The app did not start.")

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    @contextmanager
    def away(self) -> Iterator[None]:
        """Killed for the length of a `with`, and then started again."""
        self.stop()
        try:
            yield
        finally:
            self.__enter__()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, STAND_IN_CAMERA]
        )


def open_editor(page: Page, url: str) -> Page:
    page.goto(url)
    page.wait_for_function(
        "document.querySelector('#face')?.dataset.frames > 0", timeout=START_SECONDS * 1000
    )
    return page


def landmark(page: Page, point: int) -> tuple[float, float]:
    """Where a landmark is on the screen."""
    box = page.locator("#points circle").nth(point).bounding_box()
    assert box
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
