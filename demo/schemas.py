"""What the page may send. Server functions bypass Gradio's checks, so everything is declared here."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Base64Bytes, Field

from gagan.editing.actions import Action, Show
from gagan.editing.edit import Checked, Edit, Landmarks
from gagan.errors import InputError
from gagan.model import Model

MAX_MORPH_FACES = 12


class ModelRequest(Checked):
    model: str

    @classmethod
    def open(cls, data: object, models: Mapping[str, Model]) -> tuple[Self, Model]:
        """The request, and the model that it names."""
        request = cls.parse(data, "The request")
        if request.model not in models:
            raise InputError("That model is not open here: reload the page.")
        request.check(models[request.model])
        return request, models[request.model]

    def check(self, model: Model) -> None:
        """Refuse what does not fit the model."""


class EditRequest(ModelRequest):
    edit: Edit

    def check(self, model: Model) -> None:
        self.edit.check(model)


class FrameRequest(EditRequest):
    action: Action = Show()
    canonical: bool = False


class PreviewRequest(EditRequest):
    control: str = Field(max_length=40)


class SaveRequest(EditRequest):
    kind: Literal["png", "pts", "json"]
    file: Base64Bytes | None = None  # The whole photo, if the edit is of one.


class AnimationRequest(EditRequest):
    encoding: Literal["gif", "webp"]
    sweep: str | None = Field(default=None, max_length=40)
    morph: list[Edit] = Field(default=[], max_length=MAX_MORPH_FACES)

    def check(self, model: Model) -> None:
        for edit in (self.edit, *self.morph):
            edit.check(model)


class FileRequest(ModelRequest):
    name: str = Field(max_length=300)
    file: Base64Bytes


class FitRequest(FileRequest):
    landmarks: Landmarks
