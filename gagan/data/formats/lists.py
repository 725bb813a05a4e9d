"""The text lists of CelebA and WFLW: a line for each face."""

import re
from collections.abc import Iterator

from gagan.data.formats.record import Record, UnrelatedFileError
from gagan.data.photos import PHOTO_SUFFIXES
from gagan.data.pts import decode_text

CELEBA_NUMBERS = 2 * 5
WFLW_COORDINATES, WFLW_NUMBERS = 2 * 98, 2 * 98 + 4 + 6  # Points, then a box and attributes.


def read_list(content: bytes, name: str) -> Iterator[Record]:
    """CelebA's lists of boxes and attributes look alike, and are told apart by the length of their lines."""
    rows = [row for row in map(_row, decode_text(content, name).splitlines()) if row]
    if not any(len(values) in (CELEBA_NUMBERS, WFLW_NUMBERS) for _, values in rows):
        raise UnrelatedFileError(f"{name} is not CelebA's or WFLW's list of landmarks.")
    for photo, values in rows:
        yield Record(photo, values[:WFLW_COORDINATES] if len(values) == WFLW_NUMBERS else values)


def _row(line: str) -> Record | None:
    """A photo's name, which may have spaces, before or after the numbers."""
    line = line.strip(" \t,;")
    words = re.split(r"[\s;]+" if re.search(r"[\s;][-\d]", line) else ",", line)
    suffixes = tuple(PHOTO_SUFFIXES)
    last = next((k for k, word in enumerate(words) if word.strip('",').lower().endswith(suffixes)), None)
    if last is None:
        return None
    if last == len(words) - 1:
        first = min(WFLW_NUMBERS, last)
        photo, values = words[first:], words[:first]
    else:
        photo, values = words[: last + 1], words[last + 1 :]
    return Record(" ".join(photo).strip('",'), [value.strip('",') for value in values])
