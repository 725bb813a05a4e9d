"""Preparing into a folder that the user names, which is replaced only by a whole set."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from gagan.data.prepared import REPORT, SET_FILES, PreparedSet
from gagan.errors import InputError
from gagan.geometry.framing import Framing
from gagan.preparing.prepare import prepare


def write_set(
    sources: Sequence[Path],
    out: Path,
    framing: Framing | None,
    size: int,
    exclude: Sequence[str],
    *,
    force: bool,
) -> PreparedSet:
    if any(source.resolve().is_relative_to(out.resolve()) for source in sources):
        raise InputError(f"The data is inside {out}: choose another --out.")
    names = {path.name for path in out.glob("*") if not path.name.startswith(".")}
    if names - set(SET_FILES):
        raise InputError(f"{out} holds files that are not a prepared set's: choose an empty folder.")
    if names and not force:
        raise InputError(f"{out} already holds a prepared set: add --force to replace it.")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".partial-") as scratch:
        prepare(sources, Path(scratch), framing, size, exclude)
        (out / REPORT).unlink(missing_ok=True)  # Without it, a half-replaced set is no set.
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == REPORT):
            file.replace(out / file.name)
    return PreparedSet(out)
