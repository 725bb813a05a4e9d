"""An edit: a face, with where it started and what is pinned. It is the page's whole state, and a file."""

from pathlib import Path
from typing import Annotated, Self

import torch
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from gagan.checking import validated
from gagan.data.pts import MAX_LANDMARKS, checked_landmarks
from gagan.defaults import DEFAULT_VARIETY, MAX_SEED
from gagan.errors import InputError
from gagan.files import Format
from gagan.model import MAX_LINEAGE, MAX_VARIETY, Face, Model

EDIT_FORMAT = Format("edit", version=1)
MAX_BYTES = 2**20
REACH = 1000  # No coordinate or appearance value is larger.

Number = Annotated[float, Field(ge=-REACH, le=REACH, allow_inf_nan=False, strict=True)]
Pixels = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False, strict=True)]
Landmarks = Annotated[list[tuple[Pixels, Pixels]], Field(max_length=MAX_LANDMARKS)]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED, strict=True)]
Variety = Annotated[float, Field(ge=0, le=MAX_VARIETY, allow_inf_nan=False, strict=True)]


class Checked(BaseModel):
    """Data from outside, which is refused in one sentence unless it is exactly as declared."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def parse(cls, data: object, what: str) -> Self:
        return validated(cls, data, what)


class Origin(Checked):
    """The sampled face that an edit started from."""

    shape_seed: Seed = 0
    appearance_seed: Seed = 0
    variety: Variety = DEFAULT_VARIETY

    def face(self, model: Model) -> Face:
        return self.at_varieties(model, [self.variety])[0]

    def at_varieties(self, model: Model, varieties: list[float]) -> list[Face]:
        seeds = {self.shape_seed, self.appearance_seed}
        faces = {seed: model.at_varieties(seed, 0, varieties) for seed in seeds}
        pairs = zip(faces[self.shape_seed], faces[self.appearance_seed], strict=True)
        return [Face(first.shape, second.appearance) for first, second in pairs]


class StoredFace(Checked):
    shape: list[tuple[Number, Number]]
    appearance: list[Number]

    @property
    def face(self) -> Face:
        return Face(torch.tensor(self.shape), torch.tensor(self.appearance))

    def check(self, model: Model) -> None:
        points, components = len(model.shapes.mean), model.architecture.appearance_components
        if (len(self.shape), len(self.appearance)) != (points, components):
            raise InputError(
                f"This model needs {points} landmarks and {components} appearance values, "
                f"not {len(self.shape)} and {len(self.appearance)}."
            )


class Photo(StoredFace):
    """The photo that an edit changes, with the face that was fitted to it."""

    crop: Base64Bytes = Field(max_length=MAX_BYTES // 2)  # A JPEG of the window around the frame.
    frame: tuple[Pixels, Pixels, Annotated[Pixels, Field(ge=1)], Number]  # A `Placement`.
    digest: str = Field(max_length=64)  # The SHA-256 of the photo's file.


class Edit(StoredFace):
    lineage: str = Field(max_length=MAX_LINEAGE)
    pins: list[Annotated[int, Field(ge=0, strict=True)]] = Field(default=[], max_length=MAX_LANDMARKS)
    origin: Origin = Origin()
    photo: Photo | None = None

    @classmethod
    def start(cls, model: Model, origin: Origin) -> Edit:
        return cls(lineage=model.lineage, shape=[], appearance=[], origin=origin).showing(origin.face(model))

    def showing(self, face: Face, **changes: object) -> Edit:
        shape = [tuple(point) for point in face.shape.clamp(-REACH, REACH).tolist()]
        appearance = face.appearance.clamp(-REACH, REACH).tolist()
        return self.model_copy(update={"shape": shape, "appearance": appearance, **changes})

    def check(self, model: Model) -> None:
        if self.lineage != model.lineage:
            raise InputError("This edit was made with another model: choose that model to open it.")
        super().check(model)
        if self.photo:
            self.photo.check(model)
        if any(pin >= len(self.shape) for pin in self.pins):
            raise InputError(f"A pin is on a landmark that this model lacks: it has {len(self.shape)}.")


def landmarks_tensor(landmarks: Landmarks) -> torch.Tensor:
    return checked_landmarks(torch.tensor(landmarks), "The shape")


def dump_edit(edit: Edit) -> str:
    return EDIT_FORMAT.dumps(edit.model_dump(mode="json"))


def parse_edit(text: str | bytes, name: str) -> Edit:
    if len(text) > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES >> 20} MiB, the limit for a saved edit.")
    return Edit.parse(EDIT_FORMAT.loads(text, name), name)


def read_edit(model: Model, path: Path) -> Edit:
    with path.open("rb") as file:
        edit = parse_edit(file.read(MAX_BYTES + 1), path.name)
    edit.check(model)
    return edit
