"""What a reader gives for each annotated object."""

import json
import math
from typing import Any, NamedTuple

from gagan.data.pts import decode_text
from gagan.errors import InputError


class Record(NamedTuple):
    photo: str | None  # As the file names it. None for the photo that has the file's own name.
    coordinates: list[float]  # x, y, x, y..., from 0 at the first pixel's centre. A missing one is NaN.


class UnrelatedFileError(InputError):
    """A file with an annotation's suffix that holds something else, such as a README."""


def number(value: object) -> float:
    """A coordinate, perhaps with a decimal comma. Anything else is a missing one."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan


def parse_json(content: bytes, name: str) -> Any:
    try:
        return json.loads(decode_text(content, name))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}).") from None
