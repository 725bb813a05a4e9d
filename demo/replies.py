"""Pictures and numbers, as they travel to the page."""

import base64
import io
from typing import Any

from PIL import Image
from torch import Tensor

Reply = dict[str, Any]


def rounded(points: Tensor, digits: int = 4) -> list[Any]:
    return points.cpu().double().round(decimals=digits).tolist()


def jpeg(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "jpeg", quality=90)
    return data_url(file.getvalue(), "image/jpeg")


def png(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "png", compress_level=1)  # Higher levels take many seconds on a phone's photo.
    return data_url(file.getvalue(), "image/png")


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
