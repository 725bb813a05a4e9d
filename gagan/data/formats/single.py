"""Formats with a file for each photo: 300-W's .pts, the CAT data set's .cat and menpo's .ljson."""

from collections.abc import Iterator

from gagan.data.formats.record import Record, number, parse_json
from gagan.data.pts import decode_text, parse_pts
from gagan.errors import InputError


def read_pts(content: bytes, name: str) -> Iterator[Record]:
    yield Record(None, (parse_pts(content, name) - 0.5).flatten().tolist())


def read_cat(content: bytes, name: str) -> Iterator[Record]:
    """`NAME.jpg.cat` has a count, then x y pairs."""
    words = decode_text(content, name).split()
    if not words or 2 * number(words[0]) != len(words) - 1:
        raise InputError(f"{name} is not a count followed by that many pairs of numbers.")
    yield Record(name[: -len(".cat")], words[1:])


def read_ljson(content: bytes, name: str) -> Iterator[Record]:
    """Versions 1 to 3. menpo's points are (y, x)."""
    document = parse_json(content, name)
    try:
        groups = document.get("groups")
        if isinstance(groups, list):
            shapes = [[mark["point"] for group in groups for mark in group["landmarks"]]]
        else:
            shapes = [group["landmarks"]["points"] for group in (groups.values() if groups else [document])]
        records = [Record(None, [value for y, x in points for value in (x, y)]) for points in shapes]
    except AttributeError, LookupError, TypeError, ValueError:
        raise InputError(f"{name} does not hold menpo's 2D landmarks.") from None
    yield from records
