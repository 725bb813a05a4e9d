"""The folder in which the page keeps runs, and the data that was uploaded for them."""

import re
import shutil
import time
from itertools import count
from pathlib import Path, PureWindowsPath

from gagan.errors import InputError
from gagan.files import leaves_folder
from gagan.training.run import Run

# Safe as a folder's name on every system.
RUN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .-]{0,58}\w)?", re.IGNORECASE)
MAX_UPLOAD_BYTES = 4 * 2**30
UPLOAD_SECONDS = 3600


class RunFolders:
    def __init__(self, root: Path):
        self.root = root.resolve()
        self._uploads = self.root / ".uploads"
        self._received: dict[str, int] = {}

    def named(self, name: str) -> Run:
        if not RUN_NAME.fullmatch(name):
            raise InputError(
                "A run's name has up to 60 letters and digits, with any of . - _ or space between."
            )
        return Run(self.root / name)

    def all(self) -> list[Run]:
        """The newest first."""
        runs = [Run(path) for path in self.root.glob("*") if RUN_NAME.fullmatch(path.name)]
        runs = [run for run in runs if run.plan_file.exists() or run.log_file.exists()]
        return sorted(runs, key=lambda run: -run.folder.stat().st_mtime)

    def free_name(self, stem: str) -> str:
        return next(name for number in count(1) if not (self.root / (name := f"{stem}-{number}")).exists())

    def receive(self, upload: str, path: str, offset: int, content: bytes) -> None:
        """Store a piece of a file. Pieces come in order, and one that is sent again does no harm."""
        name = PureWindowsPath(path)
        if leaves_folder(name) or not name.parts or "\0" in path:
            raise InputError(f"The file name {path!r} leads outside the upload.")
        self._received[upload] = self._received.get(upload, 0) + len(content)
        if self._received[upload] > MAX_UPLOAD_BYTES:
            raise InputError(f"An upload may be at most {MAX_UPLOAD_BYTES >> 30} GiB: give the data's path.")
        file = self._uploads.joinpath(upload, *name.parts)
        if offset > (file.stat().st_size if file.exists() else 0):
            raise InputError(f"A piece of {name.name} is missing: upload it again.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("r+b" if offset else "wb") as opened:
            opened.seek(offset)
            opened.write(content)
        (self._uploads / upload).touch()

    def uploaded(self, upload: str) -> Path:
        """The folder or zip that was sent."""
        sent = list((self._uploads / upload).glob("*"))
        if not sent:
            raise InputError("An upload is kept for an hour, and this one is gone: upload it again.")
        (self._uploads / upload).touch()
        return sent[0] if len(sent) == 1 else self._uploads / upload

    def forget_old_uploads(self) -> None:
        """A run has its own framed copies, so once it is prepared it needs no upload."""
        old = [
            path for path in self._uploads.glob("*") if path.stat().st_mtime < time.time() - UPLOAD_SECONDS
        ]
        if old and not any(run.process() and not run.data_folder.exists() for run in self.all()):
            for folder in old:
                shutil.rmtree(folder, ignore_errors=True)
