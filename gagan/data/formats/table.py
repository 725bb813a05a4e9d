"""Landmarks in CSV: a row for each photo, in pixels counted from 0 at the first pixel's centre."""

import csv
import math
import re
from collections.abc import Iterator

from gagan.data.formats.record import Record, number
from gagan.data.photos import PHOTO_SUFFIXES
from gagan.data.pts import decode_text
from gagan.errors import InputError

COORDINATE_HEADER = re.compile(r"([xy])[ _]?(\d{1,4})", re.IGNORECASE)


def read_table(content: bytes, name: str) -> Iterator[Record]:
    """Each row's photo and its x0, y0, x1, y1...: by those headers, or else as they follow the photo."""
    text = decode_text(content, name)
    # A table with decimal commas has about as many of them as separators.
    separator = max(";\t,", key=lambda mark: text.count(mark) * (1 if mark == "," else 3))
    columns: list[int] = []
    found = False
    try:
        for cells in csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True):
            row = dict(enumerate(cell.strip() for cell in cells))
            photo = next((k for k, cell in row.items() if cell.lower().endswith(tuple(PHOTO_SUFFIXES))), None)
            found = found or photo is not None
            if photo is None and (columns or found):
                photo = _misnamed_photo(row)
            if photo is None:  # A title, a blank row or the header.
                columns = _coordinate_columns(row) or columns
                continue
            last = max(k for k, cell in row.items() if cell)
            yield Record(row[photo], [row.get(k) for k in columns or range(photo + 1, last + 1)])
    except csv.Error as error:
        raise InputError(f"{name} is not a table ({error}).") from None
    if not found:
        raise InputError(f"No row of {name} names a photo's file.")


def _misnamed_photo(row: dict[int, str]) -> int | None:
    """In a row of landmarks whose photo has no known suffix, which must not vanish unreported."""
    texts = [column for column, cell in row.items() if cell and math.isnan(number(cell))]
    return next(iter(texts), 0) if sum(map(bool, row.values())) - len(texts) >= 6 else None


def _coordinate_columns(header: dict[int, str]) -> list[int]:
    matches = {column: COORDINATE_HEADER.fullmatch(cell) for column, cell in header.items()}
    order = {column: (int(match[2]), match[1].lower()) for column, match in matches.items() if match}
    return sorted(order, key=order.__getitem__)
