"""What a reader gives for each annotated object."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gagan.data.pts import decode_text
from gagan.errors import InputError

MAYBE_THOUSANDS = re.compile(r"[1-9]([.,])\d{3}")


class Record(NamedTuple):
    photo: str | None  # As the file names it. None for the photo that has the file's own name.
    coordinates: Sequence[object]  # x, y, x, y... as written, from 0 at the first pixel's centre.


class UnrelatedFileError(InputError):
    """A file with an annotation's suffix that holds something else, such as a README."""


def number(value: object) -> float:
    """A number, perhaps with a decimal comma. Anything else is NaN."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan


def numbers(values: Sequence[object], origin: str) -> list[float]:
    """A record's coordinates. 1,080 is a fraction only beside other fractions with that mark."""
    texts = [value for value in values if isinstance(value, str)]
    doubtful = {text: match[1] for text in texts if (match := MAYBE_THOUSANDS.fullmatch(text))}
    certain = "".join(text for text in texts if text not in doubtful)
    for text, mark in doubtful.items():
        if certain and mark not in certain:
            raise InputError(f"{origin} has {text}, which may be thousands: save numbers without grouping.")
    result = [number(value) for value in values]
    for value, read in zip(values, result, strict=True):
        if value in (None, ""):
            raise InputError(f"{origin} has a point that is missing.")
        if not math.isfinite(read):
            raise InputError(f"{origin} has {str(value)[:40]!r} where a number such as 1080.5 belongs.")
    return result


def parse_json(content: bytes, name: str) -> Any:
    try:
        return json.loads(decode_text(content, name))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}).") from None
