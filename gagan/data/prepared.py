"""A prepared set: framed pictures and their shapes, on disk, ready to be read in any order."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gagan.errors import InputError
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


class PreparedSet:
    def __init__(self, folder: Path):
        self.folder, self.report_file, self.preview_file = folder, folder / REPORT, folder / PREVIEW
        report = SET_FORMAT.read(self.report_file)
        try:
            self.size: int = report["size"]
            self.framing = Framing(**report["framing"])
            self.kept: list[str] = report["kept"]
            self.skipped: list[dict[str, str]] = report["skipped"]
            self.model_labelled: int = report.get("model_labelled", 0)
            self.shapes = torch.from_numpy(np.load(folder / SHAPES))
            self._pictures = np.load(folder / PICTURES, mmap_mode="r")
            self.coverage = (  # Version 1 did not record where its photos ended.
                torch.from_numpy(np.load(folder / COVERAGE))
                if "model_labelled" in report
                else WHOLE_FRAME.expand(len(self.shapes), 2, 2)
            )
            if not len(self.kept) == len(self.shapes) == len(self.coverage) <= len(self._pictures):
                raise ValueError("its files differ in length")
        except (KeyError, TypeError, ValueError, EOFError) as error:
            raise InputError(f"The prepared set {folder} is damaged ({error}).") from None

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
        kinds = [entry["reason"].replace(Path(entry["path"]).stem, "") for entry in self.skipped]
        for kind, count in Counter(kinds).most_common(examples):
            first = self.skipped[kinds.index(kind)]
            others = f" (and {count - 1} more like it)" if count > 1 else ""
            lines.append(f"  {Path(first['path']).name}: {first['reason']}{others}")
        return "\n".join(lines)
