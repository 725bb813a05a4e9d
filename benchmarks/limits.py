"""Input past each limit of docs/formats.md, given to a command that is ended if it takes too much."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from zipfile import ZipFile

import psutil
from PIL import Image

from gagan.data.annotations import MAX_FILE_BYTES
from gagan.preparing.archive import MAX_MEMBERS, MAX_UNPACKED_BYTES

CAP_SECONDS, CAP_MIB = 10, 1024
COMMANDS = {  # Each with a part of its refusal.
    "landmarks large.png --out found": "80 megapixels",
    "landmarks vast.png --out found": "80 megapixels",
    "edit huge.jpg --out a.png": "not a picture",
    "render --landmarks many.pts --out a.png": "3 to 1000",
    "render --landmarks huge.pts --out a.png": "256 KiB",
    "render --edit huge.json --out a.png": "1 MiB",
    "render --model huge.safetensors --out a.png": "16 MiB",
    "landmarks large.png --network huge.safetensors --out found": "16 MiB",
    "render --set smile=1e9 --out a.png": "-100 to 100",
    "prepare huge.csv --out set": "1 GiB",
    "prepare many.csv --out set": "3 to 1000",
    "prepare vast.zip --out set": "20 GiB",
    "prepare many.zip --out set": "1,000,000 files",
    "animate --sweep smile --frames 1000000000 --out a.gif": "500 frames",
    "sample --count 1000000000 --out samples": "1000000",
}


def write_inputs(folder: Path) -> None:
    Image.new("1", (9000, 9000)).save(folder / "large.png")
    Image.new("1", (30_000, 30_000)).save(folder / "vast.png")
    (folder / "many.pts").write_text("".join(f"{k} {k % 7}\n" for k in range(1001)))
    (folder / "many.csv").write_text("large.png" + ",1,2,30,40" * 100_000)
    for suffix in ("jpg", "pts", "json", "safetensors", "csv"):
        with (folder / f"huge.{suffix}").open("wb") as file:
            file.truncate(2 * MAX_FILE_BYTES)
    with ZipFile(folder / "vast.zip", "w") as archive:
        archive.writestr("a.png", b"")
        archive.infolist()[0].file_size = MAX_UNPACKED_BYTES + 1
    with ZipFile(folder / "many.zip", "w") as archive:
        for number in range(MAX_MEMBERS + 1):
            archive.writestr(str(number), b"")


def run_capped(command: str, folder: Path) -> tuple[str, float, int]:
    """What it said, its seconds, and its most memory in MiB."""
    started, most = time.perf_counter(), 0
    arguments = [sys.executable, "-m", "gagan", *command.split()]
    with psutil.Popen(arguments, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                most = max(most, process.memory_info().rss >> 20)
                if most > CAP_MIB or time.perf_counter() > started + CAP_SECONDS:
                    process.kill()
            time.sleep(0.02)
        return process.stderr.read().strip(), time.perf_counter() - started, most


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for command, cause in COMMANDS.items():
            said, seconds, memory = run_capped(command, Path(folder))
            verdict = "refused" if cause in said else f"NOT REFUSED {said!r}"
            print(f"{seconds:4.1f} s {memory:5} MiB  {command}: {verdict}", flush=True)


if __name__ == "__main__":
    main()
