"""A prepared set: framed pictures and their shapes, on disk, ready to be read in any order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from gagan.data.annotations import Annotation, Skipped, find_annotations
from gagan.data.photos import frame_photo, open_photo
from gagan.errors import InputError
from gagan.files import Format
from gagan.geometry.framing import Framing

SET_FORMAT = Format("prepared set", version=1)


class PreparedSet:
    def __init__(self, folder: Path):
        self.report_file = folder / "set.json"
        self.skipped: list[dict[str, str]] = SET_FORMAT.read(self.report_file)["skipped"]
        self.shapes = torch.from_numpy(np.load(folder / "shapes.npy"))
        self._pictures = np.load(folder / "pictures.npy", mmap_mode="r")

    def __len__(self) -> int:
        return len(self.shapes)

    def pixels(self, indices: Tensor) -> Tensor:
        """Bytes (B, size, size, 3)."""
        return torch.from_numpy(self._pictures[indices.numpy()])


def prepare(
    sources: Sequence[Path], folder: Path, framing: Framing, size: int, exclude: Sequence[str] = ()
) -> PreparedSet:
    """Frame every usable photo of `sources` whose path matches no pattern of `exclude`."""
    entries = [entry for source in sources for entry in find_annotations(source)]
    for pattern in exclude:
        if not pattern or not any(entry.path.match(pattern) for entry in entries):
            raise InputError(f"No photo matches the pattern '{pattern}' that you asked to exclude.")
    entries = [entry for entry in entries if not any(map(entry.path.match, exclude))]
    annotations = [entry for entry in entries if isinstance(entry, Annotation)]
    skipped = [entry for entry in entries if isinstance(entry, Skipped)]
    if not annotations:
        hint = skipped[0].reason if skipped else "they need a .pts or .cat file each, or a .csv table."
        raise InputError(f"No annotated photos were found: {hint}")
    [(markup, _)] = Counter(len(entry.landmarks) for entry in annotations).most_common(1)

    folder.mkdir(parents=True, exist_ok=True)
    pictures = np.lib.format.open_memmap(
        folder / "pictures.npy", "w+", np.uint8, (len(annotations), size, size, 3)
    )
    kept: list[Annotation] = []
    for entry in tqdm(annotations, "Framing photos", leave=False, disable=None):
        try:
            if len(entry.landmarks) != markup:
                raise InputError(f"It has {len(entry.landmarks)} points, and most have {markup}.")
            pictures[len(kept)] = frame_photo(open_photo(entry.path), entry.landmarks, framing, size)
            kept.append(entry)
        except InputError as error:
            skipped.append(Skipped(entry.path, str(error)))
    pictures.flush()
    if not kept:
        raise InputError(f"None of the photos could be used: {skipped[0].reason}")
    shapes = framing.place(torch.stack([entry.landmarks for entry in kept]))
    np.save(folder / "shapes.npy", shapes.float().numpy())
    report = {
        "size": size,
        "framing": asdict(framing),
        "kept": [str(entry.path) for entry in kept],
        "skipped": [{"path": str(entry.path), "reason": entry.reason} for entry in skipped],
    }
    SET_FORMAT.write(folder / "set.json", report)
    return PreparedSet(folder)
