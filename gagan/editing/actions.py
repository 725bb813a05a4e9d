"""Every change that the editor can make to an edit.

An action says where to end up, not how far to go. The page can therefore drop all but the newest
action of a gesture, and apply that one to the edit with which the gesture began.
"""

from typing import Annotated, Literal

from pydantic import Field

from gagan.editing.drag import drag
from gagan.editing.edit import Checked, Edit, Landmarks, Number, Seed, Variety, landmarks_tensor
from gagan.editing.transfer import Part, transfer_shape
from gagan.model import MAX_AMOUNT, Face, Model


class Show(Checked):
    kind: Literal["show"] = "show"

    def apply(self, model: Model, edit: Edit) -> Edit:
        return edit


class SetControl(Checked):
    kind: Literal["set"]
    control: str = Field(max_length=40)
    value: Number

    def apply(self, model: Model, edit: Edit) -> Edit:
        face = edit.face
        amount = self.value - model.controls(face).get(self.control, 0)
        return edit.showing(model.edit(face, **{self.control: max(-MAX_AMOUNT, min(amount, MAX_AMOUNT))}))


class Drag(Checked):
    kind: Literal["drag"]
    point: int
    target: tuple[Number, Number]
    relative: bool = False  # The target counts from where the landmark is.
    symmetric: bool = False
    free: bool = False

    def apply(self, model: Model, edit: Edit) -> Edit:
        modes = {"relative": self.relative, "symmetric": self.symmetric, "free": self.free}
        return edit.showing(drag(model, edit.face, self.point, self.target, pins=edit.pins, **modes))


class Pin(Checked):
    """Pin a landmark or let it go. Without one, let all go."""

    kind: Literal["pin"]
    point: int | None = Field(default=None, ge=0)

    def apply(self, model: Model, edit: Edit) -> Edit:
        pins = [] if self.point is None else sorted(set(edit.pins) ^ {self.point})
        return edit.model_copy(update={"pins": pins})


class Reseed(Checked):
    """Draw a new shape, a new appearance or both. A photo that was being edited is left."""

    kind: Literal["reseed"]
    shape_seed: Seed | None = None
    appearance_seed: Seed | None = None

    def apply(self, model: Model, edit: Edit) -> Edit:
        origin = edit.origin.model_copy(update=self.model_dump(exclude={"kind"}, exclude_none=True))
        old, new = edit.face, origin.face(model)
        shape = old.shape if self.shape_seed is None else new.shape
        appearance = old.appearance if self.appearance_seed is None else new.appearance
        return edit.showing(Face(shape, appearance), origin=origin, photo=None)


class SetVariety(Checked):
    """Move the starting face, and carry the changes made to it along."""

    kind: Literal["variety"]
    value: Variety

    def apply(self, model: Model, edit: Edit) -> Edit:
        origin = edit.origin.model_copy(update={"variety": self.value})
        face, (old, new) = edit.face, origin.at_varieties(model, [edit.origin.variety, self.value])
        moved = Face(
            new.shape + (face.shape - old.shape), new.appearance + (face.appearance - old.appearance)
        )
        return edit.showing(moved, origin=origin)


class Transfer(Checked):
    kind: Literal["transfer"]
    landmarks: Landmarks
    part: Part = "everything"
    strength: Number = 1

    def apply(self, model: Model, edit: Edit) -> Edit:
        landmarks = landmarks_tensor(self.landmarks)
        return edit.showing(transfer_shape(model, edit.face, landmarks, self.part, self.strength))


class SetAppearance(Checked):
    """Give the generated face another appearance. A photo that was being edited is left."""

    kind: Literal["appearance"]
    values: list[Number]

    def apply(self, model: Model, edit: Edit) -> Edit:
        return edit.model_copy(update={"appearance": self.values, "photo": None})


class Reset(Checked):
    kind: Literal["reset"]

    def apply(self, model: Model, edit: Edit) -> Edit:
        return edit.showing(edit.photo.face if edit.photo else edit.origin.face(model), pins=[])


Action = Annotated[
    Show | SetControl | Drag | Pin | Reseed | SetVariety | Transfer | SetAppearance | Reset,
    Field(discriminator="kind"),
]
