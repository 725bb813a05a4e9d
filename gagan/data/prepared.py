"""A prepared set: framed pictures and their shapes, on disk, ready to be read in any order."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gagan.checking import blaming, validated
from gagan.files import Format
from gagan.geometry.framing import Framing

SET_FORMAT = Format("prepared set", version=2)
REPORT, PICTURES, SHAPES, COVERAGE, PREVIEW = (
    "set.json",
    "pictures.npy",
    "shapes.npy",
    "coverage.npy",
    "preview.jpg",
)
SET_FILES = (REPORT, PICTURES, SHAPES, COVERAGE, PREVIEW)
WHOLE_FRAME = torch.tensor([[0.0, 0.0], [1.0, 1.0]])


def is_prepared(folder: Path) -> bool:
    return (folder / REPORT).is_file() and (folder / PICTURES).is_file()


@dataclass(frozen=True)
class Omission:
    path: str
    reason: str


@dataclass(frozen=True)
class Report:
    size: int
    framing: Framing
    kept: list[str]
    skipped: list[Omission]
    model_labelled: int | None = None  # Version 1 has neither this nor a record of where its photos ended.


class PreparedSet:
    def __init__(self, folder: Path):
        self.folder, self.report_file, self.preview_file = folder, folder / REPORT, folder / PREVIEW
        report = validated(Report, SET_FORMAT.read(self.report_file), self.report_file)
        self.size, self.framing = report.size, report.framing
        self.kept, self.skipped, self.model_labelled = report.kept, report.skipped, report.model_labelled or 0
        with blaming(f"The prepared set {folder}"):
            self.shapes = torch.from_numpy(np.load(folder / SHAPES))
            self._pictures = np.load(folder / PICTURES, mmap_mode="r")
            self.coverage = (
                WHOLE_FRAME.expand(len(self.shapes), 2, 2)
                if report.model_labelled is None
                else torch.from_numpy(np.load(folder / COVERAGE))
            )
            if not (
                0 < len(self.kept) == len(self.shapes) == len(self.coverage) <= len(self._pictures)
                and (self._pictures.shape[1:], self._pictures.dtype) == ((self.size, self.size, 3), np.uint8)
                and self.shapes.shape[2:] == (2,)
                and self.shapes.isfinite().all()
            ):
                raise ValueError("its arrays do not suit each other")

    def __len__(self) -> int:
        return len(self.shapes)

    def pixels(self, indices: Tensor) -> Tensor:
        """Bytes (B, size, size, 3)."""
        return torch.from_numpy(self._pictures[indices.numpy()])

    def summary(self, examples: int = 5) -> str:
        """What was kept, and the commonest reasons for skipping."""
        labelled = f" ({self.model_labelled} model-labelled)" if self.model_labelled else ""
        lines = [
            f"Kept {len(self)} pictures{labelled} with {self.shapes.shape[1]} landmarks, "
            f"and skipped {len(self.skipped)}."
        ]
        # A reason often names its file, which would make each one unique.
        kinds = [entry.reason.replace(Path(entry.path).stem, "") for entry in self.skipped]
        for kind, count in Counter(kinds).most_common(examples):
            first = self.skipped[kinds.index(kind)]
            others = f" (and {count - 1} more like it)" if count > 1 else ""
            lines.append(f"  {Path(first.path).name}: {first.reason}{others}")
        return "\n".join(lines)
