"""The XML of dlib's imglab."""

import math
from collections.abc import Iterator
from xml.etree import ElementTree

from gagan.data.formats.record import Record, UnrelatedFileError
from gagan.data.pts import MAX_LANDMARKS
from gagan.errors import InputError


def read_imglab(content: bytes, name: str) -> Iterator[Record]:
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is not valid XML ({error}).") from None
    objects = [
        (image.get("file", ""), {part.get("name", ""): part for part in box.iter("part")})
        for image in root.iter("image")
        for box in image.iter("box")
        if box.get("ignore") != "1" and box.find("part") is not None
    ]
    if not objects:
        raise UnrelatedFileError(f"{name} has no boxes with parts, as dlib's landmark files do.")
    # Some tools write part 10 before part 2.
    names = {part for _, parts in objects for part in parts}
    if len(names) > MAX_LANDMARKS:
        raise InputError(f"{name} names {len(names)} parts, and a shape has at most {MAX_LANDMARKS}.")
    order = sorted(names, key=lambda part: (len(part) if part.isdecimal() else math.inf, part))
    for photo, parts in objects:
        yield Record(
            photo,
            [parts[part].get(axis) if part in parts else None for part in order for axis in "xy"],
        )
