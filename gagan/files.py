"""Writing files safely, and the versioned container behind models and training state."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from gagan.errors import InputError

REPLACE_TRIES, REPLACE_PAUSE = 40, 0.05


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` once it is whole, so a crash keeps the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while the target is open, as a run's files are whenever the page looks at them."""
    for _ in range(REPLACE_TRIES):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(REPLACE_PAUSE)
    source.replace(target)


def leaves_folder(name: PureWindowsPath) -> bool:
    """For a name from outside. As a Windows path, it is split at either kind of slash."""
    return bool(name.anchor) or ".." in name.parts


@dataclass(frozen=True)
class Format:
    """A kind of stored file. Its header is a JSON object with `format` and `version`."""

    name: str
    version: int
    max_bytes: int | None = None

    def dumps(self, header: Mapping[str, Any]) -> str:
        return json.dumps({"format": f"gagan {self.name}", "version": self.version, **header}, indent=1)

    def loads(self, text: str | bytes, origin: str) -> dict[str, Any]:
        try:
            header = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = f": its JSON is broken ({error})" if text else ""
            raise InputError(f"{origin} is not a GAGAN {self.name}{cause}.") from None
        if not isinstance(header, dict) or header.pop("format", None) != f"gagan {self.name}":
            raise InputError(f"{origin} is not a GAGAN {self.name}.")
        version = header.pop("version", None)
        if not isinstance(version, int) or version < 1:
            raise InputError(f"{origin} has no valid format version.")
        if version > self.version:
            raise InputError(f"{origin} was saved by a newer GAGAN (format {version}): upgrade to open it.")
        return header

    def write(self, path: Path, header: Mapping[str, Any]) -> None:
        with replacing(path) as scratch:
            scratch.write_text(self.dumps(header), encoding="utf-8")

    def read(self, path: Path) -> dict[str, Any]:
        if not path.is_file():
            raise InputError(f"{path.parent} is not a GAGAN {self.name}: it has no {path.name}.")
        return self.loads(path.read_bytes(), str(path))

    def write_tensors(self, path: Path, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        packed = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
        with replacing(path) as scratch:
            scratch.write_bytes(safetensors.torch.save(packed, {"gagan": self.dumps(header)}))

    def read_header(self, path: Path) -> dict[str, Any]:
        with self._opened(path) as (header, _):
            return header

    def read_tensors(self, path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
        if self.max_bytes and path.stat().st_size > self.max_bytes:
            raise InputError(
                f"{path} is larger than {self.max_bytes >> 20} MiB, the limit for a {self.name}."
            )
        with self._opened(path) as (header, file):
            names = file.keys()
            return header, {name: torch.tensor(file.get_tensor(name)) for name in names}

    @contextmanager
    def _opened(self, path: Path) -> Iterator[tuple[dict[str, Any], Any]]:
        try:
            # For "pt", the path is opened a second time, and a trainer may have replaced the file by then.
            with safetensors.safe_open(path, "numpy") as file:
                yield self.loads((file.metadata() or {}).get("gagan", ""), str(path)), file
        except safetensors.SafetensorError, TypeError, AttributeError:  # numpy lacks some dtypes.
            raise InputError(f"{path} is damaged, or is not a GAGAN {self.name}.") from None


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors named `prefix.rest`, by `rest`."""
    start = prefix + "."
    return {name.removeprefix(start): value for name, value in tensors.items() if name.startswith(start)}
