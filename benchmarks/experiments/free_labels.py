"""Do generated pictures help a landmark network that has only 200 real ones?"""

import shutil
import statistics
from pathlib import Path

import torch

import gagan
from gagan.data.annotations import Annotation, find_annotations
from gagan.data.photos import open_photo
from gagan.data.pts import write_pts
from gagan.editing.export import MANIFEST, Draw, export_samples
from gagan.evaluation.landmarks import landmark_error
from gagan.finding.landmarker import Landmarker, save_landmarker
from gagan.geometry.placement import Placement
from gagan.hardware import choose_device
from gagan.networks.landmarks import FRAMING
from gagan.training.creation import create_run
from gagan.training.landmarks import train_landmarks
from gagan.training.loop import train
from gagan.training.plan import Budget, Plan
from gagan.training.run import Run
from gagan.training.starting import choose_settings

REAL, GENERATED, REAL_REPEATS = 200, 2000, 5
GENERATOR_STEPS, LANDMARK_STEPS = 1200, 1200
HELD_OUT = {"300w": "*[05]_*", "ffhq": "04*"}
# Each arm's generator, and the test sets that it has never seen.
ARMS = {"real": (None, ("300w", "ffhq")), "own": ("own", ("300w", "ffhq")), "bundled": ("faces", ("ffhq",))}


def run_arm(arm: str, faces: Path, out: Path, device: str) -> dict[str, float]:
    """The mean error on each test set, over the outer-eye distance."""
    generator, tests = ARMS[arm]
    real, network = _real_photos(faces, out / "real"), out / f"{arm}.safetensors"
    if not network.exists():
        sources = (
            [real]
            if generator is None
            else [*[real] * REAL_REPEATS, _generated(generator, real, out, device)]
        )
        trained, about = train_landmarks(sources, Budget(steps=LANDMARK_STEPS), choose_device(device))
        save_landmarker(trained, network, about)
    return {name: _mean_error(Landmarker(network), _photos(faces, name, held_out=True)) for name in tests}


def _photos(faces: Path, name: str, *, held_out: bool) -> list[Annotation]:
    entries = (entry for entry in find_annotations(faces / name) if isinstance(entry, Annotation))
    return [entry for entry in entries if entry.path.match(HELD_OUT[name]) == held_out]


def _real_photos(faces: Path, folder: Path) -> Path:
    photos = _photos(faces, "300w", held_out=False)
    for entry in photos[:: len(photos) // REAL][:REAL]:
        write_pts(folder / f"{entry.path.stem}.pts", entry.landmarks)
        shutil.copyfile(entry.path, folder / entry.path.name)
    return folder


def _generated(generator: str, real: Path, out: Path, device: str) -> Path:
    folder, run = out / f"drawn-by-{generator}", Run(out / "generator")
    if not (folder / MANIFEST).exists():
        if generator == "own":
            if not run.plan_file.exists():
                plan = Plan(choose_settings("default", {"augment": "1"}), Budget(steps=GENERATOR_STEPS))
                create_run(run.folder, [real], plan)
            train(run, device)
        model = gagan.load(run.folder if generator == "own" else generator, device)
        export_samples(model, generator, Draw(GENERATED), folder)
    return folder


def _mean_error(landmarker: Landmarker, photos: list[Annotation]) -> float:
    """Each search starts from the true box, upright, so that no face finder has a say."""
    found = [
        landmarker.locate(open_photo(photo.path), Placement.around(photo.landmarks, FRAMING, 0))
        for photo in photos
    ]
    pairs = zip(found, photos, strict=True)
    return statistics.mean(
        landmark_error(points.to(torch.float64), photo.landmarks) for points, photo in pairs
    )
