"""Framing every usable photo of some sources, one after the other, so that none stays in memory."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch

from gagan.data import prepared
from gagan.data.annotations import Skipped
from gagan.data.photos import save_photo
from gagan.data.prepared import PreparedSet, is_prepared
from gagan.errors import InputError
from gagan.geometry.framing import WHOLE_HEAD, Framing, usual_framing
from gagan.preparing.cutting import framed_in_order
from gagan.preparing.preview import draw_preview
from gagan.preparing.sources import Candidate, list_source
from gagan.progress import progress


def prepare(
    sources: Sequence[Path],
    folder: Path,
    framing: Framing | None,
    size: int,
    exclude: Sequence[str] = (),
    *,
    at_most: int | None = None,
) -> PreparedSet:
    """Fill `folder` with the photos whose path matches no pattern of `exclude`.

    Without `framing`, a prepared source keeps its own, and others get the usual one for their markup.
    `at_most` takes photos from all through the sources, for a quick look.
    """
    folder.mkdir(parents=True, exist_ok=True)
    sets = [PreparedSet(source) for source in sources if is_prepared(source)]
    framing = framing or next((photos.framing for photos in sets if not photos.framing.stretch), None)
    if (
        sets
        and len(sources) == 1
        and not (exclude or at_most)
        and (sets[0].framing, sets[0].size) == (framing, size)
    ):
        return _shared_copy(sets[0], folder)

    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        entries = [
            entry for k, source in enumerate(sources) for entry in list_source(source, Path(scratch, str(k)))
        ]
        entries = _without(entries, exclude)
        skipped = [entry for entry in entries if isinstance(entry, Skipped)]
        candidates = [entry for entry in entries if isinstance(entry, Candidate)]
        if not candidates:
            raise InputError(f"No usable photos were found. {skipped[0].reason if skipped else ''}".strip())
        [(markup, _)] = Counter(candidate.points for candidate in candidates).most_common(1)
        framing = framing or _usual_framing(candidates, markup)
        for photos in sets:
            _check_reframing(photos, framing, size)
        if at_most:
            candidates = candidates[:: 1 + (len(candidates) - 1) // at_most]
        kept = _write_arrays(candidates, skipped, folder, markup, framing, size)

    report = prepared.Report(
        size,
        framing,
        kept=[str(entry.path) for entry in kept],
        skipped=[prepared.Omission(str(entry.path), entry.reason) for entry in skipped],
        model_labelled=sum(entry.landmarks is None for entry in kept),
    )
    prepared.SET_FORMAT.write(folder / prepared.REPORT, asdict(report))
    photos = PreparedSet(folder)
    save_photo(draw_preview(photos), photos.preview_file)
    return photos


def _without(entries: list[Candidate | Skipped], patterns: Sequence[str]) -> list[Candidate | Skipped]:
    for pattern in patterns:
        if not Path(pattern).parts or not any(entry.path.match(pattern) for entry in entries):
            raise InputError(f"No photo matches the pattern '{pattern}' that you asked to exclude.")
    return [entry for entry in entries if not any(map(entry.path.match, patterns))]


def _usual_framing(candidates: list[Candidate], markup: int) -> Framing:
    shapes = [each.landmarks for each in candidates if each.landmarks is not None and each.points == markup]
    return usual_framing(torch.stack(shapes[:: 1 + len(shapes) // 1000])) if shapes else WHOLE_HEAD


def _check_reframing(photos: PreparedSet, framing: Framing, size: int) -> None:
    if photos.framing.stretch and not framing.stretch:
        raise InputError(
            f"{photos.folder} holds tight crops, and this needs the whole object: give the photos."
        )
    if photos.size * photos.framing.extent < 0.8 * size * framing.extent:
        raise InputError(
            f"{photos.folder} is too small at {photos.size} px: prepare it with a larger --size."
        )


def _shared_copy(photos: PreparedSet, folder: Path) -> PreparedSet:
    """Hard links take no room, and outlast the set. A set's files are never changed in place."""
    for name in prepared.SET_FILES:
        if (photos.folder / name).exists():
            try:
                os.link(photos.folder / name, folder / name)
            except OSError:
                shutil.copyfile(photos.folder / name, folder / name)
    return PreparedSet(folder)


def _write_arrays(
    candidates: list[Candidate],
    skipped: list[Skipped],
    folder: Path,
    markup: int,
    framing: Framing,
    size: int,
) -> list[Candidate]:
    """Returns the candidates that were kept, and adds the others to `skipped`."""
    kept: list[Candidate] = []
    shapes, coverage = torch.empty(len(candidates), markup, 2), torch.empty(len(candidates), 2, 2)
    results = progress(framed_in_order(candidates, markup, framing, size), "Framing photos", len(candidates))
    with (folder / prepared.PICTURES).open("wb") as pictures:
        _write_header(pictures, len(candidates), size)
        for result, candidate in zip(results, candidates, strict=True):
            if isinstance(result, Skipped):
                skipped.append(result)
            else:
                pictures.write(result.picture.tobytes())
                shapes[len(kept)], coverage[len(kept)] = result.shape, result.coverage
                kept.append(candidate)
        _write_header(pictures, len(kept), size)  # NumPy leaves room for any count.
    if not kept:
        raise InputError(f"None of the photos could be used. {skipped[-1].reason}")
    np.save(folder / prepared.SHAPES, shapes[: len(kept)].numpy())
    np.save(folder / prepared.COVERAGE, coverage[: len(kept)].numpy())
    return kept


def _write_header(file: BinaryIO, count: int, size: int) -> None:
    file.seek(0)
    np.lib.format.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": (count, size, size, 3)}
    )
