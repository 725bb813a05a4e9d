"""Finding faces and editing photos, on photos with human labels that nothing was trained on."""

import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

import click
import numpy as np
import torch
from PIL import Image
from skimage import data, feature
from torch import Tensor

import gagan
from benchmarks.browser import Server, chromium, open_editor
from benchmarks.editor import WINDOW, drag
from gagan.data.annotations import Annotation, find_annotations
from gagan.data.photos import contact_sheet, cut_out, open_photo
from gagan.editing.retouch import retouch
from gagan.editing.transfer import fit_face, place_frame
from gagan.evaluation.landmarks import Judge, landmark_error
from gagan.finding.faces import find_faces
from gagan.finding.landmarker import Landmarker

EDITED_COUNT = 20
EDITS = [{}, {"smile": -2}, {"smile": 2}, {"turn": -1}, {"turn": 1}]


def is_on(centre: Tensor, labels: Tensor) -> bool:
    return bool((centre - labels.mean(0)).norm() < 0.3 * (labels.amax(0) - labels.amin(0)).max())


def report_finding(entries: list[Annotation], landmarker: Landmarker) -> None:
    cascade, errors, cascade_hits = feature.Cascade(data.lbp_frontal_face_cascade_filename()), [], 0
    for entry in entries:
        photo = open_photo(entry.path)
        faces = [face for face in find_faces(photo, landmarker) if is_on(face.mean(0), entry.landmarks)]
        errors += [landmark_error(face, entry.landmarks) for face in faces[:1]]
        boxes = cascade.detect_multi_scale(np.asarray(photo), 1.2, 1, (60, 60), photo.size)
        centres = [torch.tensor([box["c"], box["r"]]) + box["width"] / 2 for box in boxes]
        cascade_hits += any(is_on(centre, entry.landmarks) for centre in centres)
    print(f"Found {len(errors)} of {len(entries)} faces; scikit-image's LBP cascade finds {cascade_hits}")
    print(f"Landmark error: mean {statistics.mean(errors):.2%}, median {statistics.median(errors):.2%}")


def report_editing(entries: list[Annotation], landmarker: Landmarker, sheet: Path | None) -> None:
    model, judge, crops, gains, differences = gagan.load(), Judge(), [], [], []
    photos = (open_photo(entry.path) for entry in entries[:: len(entries) // (EDITED_COUNT + 4)])
    found = ((photo, landmarks) for photo in photos for landmarks in find_faces(photo, landmarker)[:1])
    for photo, landmarks in islice(found, EDITED_COUNT):
        frame, face = place_frame(model, landmarks), fit_face(model, photo, landmarks)
        results = [retouch(model, photo, frame, face, model.edit(face, **amounts)) for amounts in EDITS]
        differences.append(np.abs(np.asarray(results[0], float) - photo).mean())
        crops += [cut_out(result, frame.widened(1.15), 192) for result in results]
        frown, smile = judge(crops[-4]), judge(crops[-3])
        if frown is not None and smile is not None:
            gains.append(float((smile[54] - smile[48]).norm() / (frown[54] - frown[48]).norm()) - 1)
    print(f"An edit with nothing changed differs by at most {max(differences):.4f} / 255 (mean over a photo)")
    print(f"Smile -2 to +2: the mouth widens by {statistics.median(gains):.0%} (median of {len(gains)})")
    if sheet:
        contact_sheet(crops, 2 * len(EDITS)).save(sheet)


def report_speed(entry: Annotation) -> None:
    with tempfile.TemporaryDirectory() as folder, Server("--device", "cpu") as server, chromium() as browser:
        large = np.asarray(open_photo(entry.path).resize((3464, 3464), Image.Resampling.BICUBIC))
        grain = np.random.default_rng(0).integers(-6, 7, large.shape)  # For a phone's file size.
        path = Path(folder) / "large.jpg"
        Image.fromarray((large + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
        page, times = open_editor(browser.new_page(viewport=WINDOW), server.url), []
        for _ in range(5):
            page.wait_for_timeout(1000)
            frames, started = page.get_attribute("#face", "data-frames"), time.perf_counter()
            page.set_input_files("#photo-file", path)
            page.wait_for_function(f"document.querySelector('#face').dataset.frames > {frames}")
            times.append(f"{time.perf_counter() - started:.2f}")
        print(
            f"12 megapixels, {path.stat().st_size / 2**20:.1f} MiB, from upload to face: {', '.join(times)} s"
        )
        page.click("#edit-photo")
        page.wait_for_selector("#slider-variety:disabled")
        result = drag(page, 5, "#slider-smile")
        print(f"Editing it: {result['rate']:.1f} frames a second, {result['delay']:.0f} ms delay")


@click.command(help=__doc__)
@click.argument("photos", type=Path)
@click.option(
    "--held-out", default="*[05]_*", help="The pattern of the photos that the landmark network never saw."
)
@click.option("--sheet", type=Path, help="Where to save the edited photos.")
def main(photos: Path, held_out: str, sheet: Path | None) -> None:
    entries = [
        each
        for each in find_annotations(photos)
        if isinstance(each, Annotation) and each.path.match(held_out)
    ]
    landmarker = Landmarker()
    report_finding(entries, landmarker)
    report_editing(entries, landmarker, sheet)
    report_speed(entries[0])


if __name__ == "__main__":
    main()
