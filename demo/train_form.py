"""The Train tab's form, and the command line that it stands for."""

from pathlib import Path
from typing import Annotated

from pydantic import Base64Bytes, Field

from gagan.editing.edit import Checked, Seed

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
UploadId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Minutes = Annotated[float, Field(gt=0, le=1e6, allow_inf_nan=False)]


class Form(Checked):
    name: Text = ""
    path: Text = ""
    upload: UploadId | None = None
    preset: Text = "auto"
    start: Text = ""
    minutes: Minutes = 60
    seed: Seed = 0
    exclude: Text = ""
    credits: Text = ""
    settings: dict[Text, Text] = Field(default={}, max_length=100)

    def arguments(self, data: Path | None, out: Path, start: str | None, device: str) -> list[str]:
        """For `gagan`. Paths are absolute and values follow an equals sign, so no text can be an option."""
        options = {
            "out": out,
            "preset": self.preset != "auto" and self.preset,
            "from": start,
            "minutes": f"{self.minutes:g}",
            "seed": self.seed,
            "exclude": self.exclude,
            "credits": self.credits,
            "device": device != "auto" and device,
        }
        return [
            "train",
            str(data) if data else "--practice",
            *(f"--{name}={value}" for name, value in options.items() if value),
            *(f"--set={name}={value}" for name, value in self.settings.items()),
        ]


class RunRequest(Checked):
    name: Text


class WatchRequest(Checked):
    name: Text = ""
    step: int | None = None  # The checkpoint whose samples are wanted, if not the latest.
    shown: Text = ""  # The picture that the page already has.


class ResumeRequest(RunRequest):
    more_minutes: Minutes | None = None
    batch: Annotated[int, Field(ge=1)] | None = None


class OpenRequest(RunRequest):
    step: Annotated[int, Field(ge=0)]


class Piece(Checked):
    path: Text
    offset: Annotated[int, Field(ge=0)]
    content: Base64Bytes


class UploadRequest(Checked):
    upload: UploadId
    pieces: list[Piece] = Field(max_length=1000)
