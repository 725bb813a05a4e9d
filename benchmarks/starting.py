"""How long `gagan --help` takes, and how long from starting the app to a face in a browser that is open."""

import statistics
import subprocess
import sys
import time

from benchmarks.browser import Server, chromium, open_editor


def seconds_to_help() -> float:
    started = time.perf_counter()
    subprocess.check_output([sys.executable, "-m", "gagan", "--help"])
    return time.perf_counter() - started


def main() -> None:
    print(f"--help: {statistics.median(seconds_to_help() for _ in range(9)):.2f} s (median)")
    with chromium() as browser:
        for _ in range(3):
            page, started = browser.new_page(), time.perf_counter()
            with Server() as server, page:
                served = time.perf_counter() - started
                open_editor(page, server.url)
                print(f"Served after {served:.1f} s, first face after {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
