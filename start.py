"""Set up all that GAGAN needs in .venv, then open the app or run the tests.

python start.py [--port N]        the app
python start.py test [ARGUMENTS]  the tests; arguments go to pytest
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TESTED_TORCH = "torch==2.16.0"


def run(*command: str | Path) -> None:
    status = subprocess.call(command, cwd=ROOT)
    if status:
        sys.exit(status)


def is_for_another_python() -> bool:
    """Its packages would not import."""
    configuration = ENVIRONMENT / "pyvenv.cfg"
    if not configuration.exists():
        return False
    version = rf"^version(_info)? = {sys.version_info.major}\.{sys.version_info.minor}\b"
    return not re.search(version, configuration.read_text(encoding="utf-8"), re.MULTILINE)


def install(target: str) -> None:
    """Install the project, unless that was done since its requirements last changed."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted + target.encode()).hexdigest()[:12]}"
    if is_for_another_python():
        print("Replacing .venv, which was made for another version of Python.", flush=True)
        venv.create(ENVIRONMENT, clear=True, with_pip=True)
    if stamp.exists():
        return
    if not PYTHON.with_name("pip.exe" if os.name == "nt" else "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", TESTED_TORCH, "--editable", target)
    stamp.touch()


def install_browser() -> None:
    """The tests take a Chromium on PATH, or else Playwright's own."""
    if shutil.which("chromium"):
        return
    if sys.platform == "linux" and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "chromium")
    else:
        run(PYTHON, "-m", "playwright", "install", "--with-deps", "chromium")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 15):
        sys.exit("GAGAN needs Python 3.15 or newer.")
    if arguments[:1] == ["test"]:
        install(".[dev]")
        install_browser()
        run(PYTHON, "-m", "pytest", *arguments[1:])
    else:
        install(".")
        sys.exit(subprocess.call([PYTHON, ROOT / "app.py", "--browser", *arguments]))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
