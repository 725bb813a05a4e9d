"""COCO keypoints."""

from collections.abc import Iterator

from gagan.data.formats.record import Record, UnrelatedFileError, number, parse_json
from gagan.errors import InputError


def read_coco(content: bytes, name: str) -> Iterator[Record]:
    document = parse_json(content, name)
    if not (isinstance(document, dict) and "annotations" in document):
        raise UnrelatedFileError(f"{name} is not a COCO file: it has no annotations.")
    try:
        photos = {str(image["id"]): str(image["file_name"]) for image in document["images"]}
        marked = [entry for entry in document["annotations"] if "keypoints" in entry]
        if not marked:
            raise UnrelatedFileError(f"{name} has no keypoints.")
        for entry in marked:
            values = entry["keypoints"]
            points = zip(values[::3], values[1::3], values[2::3], strict=True)
            # Visibility 0 marks a point that nobody placed.
            coordinates = [value if number(seen) > 0 else None for x, y, seen in points for value in (x, y)]
            yield Record(photos[str(entry["image_id"])], coordinates)
    except LookupError, TypeError, ValueError:
        raise InputError(
            f"In {name}, each annotation needs a listed image and keypoints in threes."
        ) from None
