"""An edit of a photo. It carries a small crop to work on; the whole photo is needed only to save."""

import base64
import hashlib
import io
from dataclasses import astuple

from PIL import Image
from torch import Tensor

from gagan.data.photos import cut_out, decode_photo, flattened
from gagan.editing.edit import Edit, Photo
from gagan.editing.retouch import LIVE_GRID, WINDOW, retouch
from gagan.editing.transfer import fit_face, place_frame
from gagan.errors import InputError
from gagan.geometry.placement import Placement
from gagan.model import Face, Model

CROP_SIZE = 448
CROP_FRAME = Placement(CROP_SIZE / 2, CROP_SIZE / 2, CROP_SIZE / WINDOW)


def digest(file: bytes) -> str:
    return hashlib.sha256(file).hexdigest()


def start_photo_edit(model: Model, file: bytes, name: str, landmarks: Tensor) -> Edit:
    photo = flattened(decode_photo(file, name))
    frame, face = place_frame(model, landmarks), fit_face(model, photo, landmarks)
    crop = io.BytesIO()
    cut_out(photo, frame.widened(WINDOW), CROP_SIZE, extend=False).save(crop, "jpeg", quality=92)
    edit = Edit(lineage=model.lineage, shape=[], appearance=[]).showing(face)
    source = {"crop": base64.b64encode(crop.getvalue()), "frame": astuple(frame), "digest": digest(file)}
    source |= {"shape": edit.shape, "appearance": edit.appearance}
    return edit.showing(face, photo=Photo.parse(source, "The face's place in the photo"))


def draw(model: Model, edit: Edit, face: Face) -> Image.Image:
    """A face as an edit shows it: generated, or on the crop of the edit's photo."""
    if edit.photo is None:
        return model.render(face)
    crop = decode_photo(edit.photo.crop, "The edit's photo", max_megapixels=1).convert("RGB")
    return retouch(model, crop.resize((CROP_SIZE, CROP_SIZE)), CROP_FRAME, edit.photo.face, face, LIVE_GRID)


def saved_picture(model: Model, edit: Edit, file: bytes | None, name: str = "The photo") -> Image.Image:
    """A photo has its own size if its `file` is given."""
    if edit.photo is None or file is None:
        return draw(model, edit, edit.face)
    frame = _frame_in(edit.photo, file, name)
    return retouch(model, decode_photo(file, name), frame, edit.photo.face, edit.face)


def saved_landmarks(model: Model, edit: Edit, file: bytes | None, name: str = "The photo") -> Tensor:
    """In the pixels of `saved_picture`."""
    if edit.photo is None:
        return model.landmarks(edit.face)
    frame = CROP_FRAME if file is None else _frame_in(edit.photo, file, name)
    return frame.to_photo(model.drawn_shape(edit.face))


def _frame_in(photo: Photo, file: bytes, name: str) -> Placement:
    if digest(file) != photo.digest:
        raise InputError(f"{name} is not the photo that this edit was made from.")
    return Placement(*photo.frame)
