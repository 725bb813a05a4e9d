"""`gagan landmarks`, `gagan transfer` and `gagan edit`."""

from pathlib import Path

import click
lazy from PIL import Image
lazy from torch import Tensor

from gagan.cli import options, pictures
from gagan.errors import InputError
lazy from gagan.data.photos import open_photo, save_photo
lazy from gagan.data.pts import read_pts, write_pts
lazy from gagan.editing.edit import read_edit
lazy from gagan.editing.photo_edit import saved_picture, start_photo_edit
lazy from gagan.editing.transfer import Part, fit_face, transfer_shape
lazy from gagan.finding.faces import find_faces
lazy from gagan.finding.landmarker import BUNDLED, Landmarker
lazy from gagan.geometry.placement import Placement
lazy from gagan.model import Face
lazy from gagan.model_file import load, model_path
lazy from gagan.progress import progress

photo = click.argument("photo", type=options.INPUT_FILE)
face = click.option("--face", type=click.IntRange(1), default=1, help="Which face, from the largest.")
own_landmarks = click.option(
    "--landmarks", type=options.INPUT_FILE, help="The photo's own .pts file, in place of finding the face."
)


@click.command()
@click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", type=options.FOLDER, required=True, help="The folder for the .pts files.")
@face
@click.option(
    "--network", type=options.INPUT_FILE, help="A network from train-landmarks, in place of the bundled."
)
@click.option("--cropped", is_flag=True, help="Each photo is a crop of one object: look for no face.")
@options.force
def landmarks(
    photos: tuple[Path, ...], out: Path, face: int, network: Path | None, cropped: bool, force: bool
) -> None:
    """Write NAME.pts for each photo, in the upright photo's pixels."""
    landmarker, written = Landmarker(network or BUNDLED), set[str]()
    for path in progress(photos, "Finding landmarks"):
        target = out / f"{path.stem}.pts"
        try:
            if target.name.casefold() in written:
                raise InputError(f"{path} was skipped: another photo has already written {target.name}.")
            options.check_outputs([target], [path], force=force)
            image = open_photo(path)
            whole = Placement(image.width / 2, image.height / 2, max(image.size))
            write_pts(
                target, landmarker.locate(image, whole) if cropped else _find(image, path, face, landmarker)
            )
            written.add(target.name.casefold())
        except InputError as error:
            if len(photos) == 1:
                raise
            click.echo(error, err=True)
    if len(written) < len(photos):
        raise InputError(f"Wrote {len(written)} to {out}, and skipped {len(photos) - len(written)}.")
    click.echo(f"Wrote {len(written)} to {out}.")


@click.command()
@photo
@options.seed
@click.option("--part", type=click.Choice(["everything", "pose", "expression"]), default="everything")
@click.option("--strength", default=1.0, help="From 0, the seed's own shape, to 2, a caricature.")
@click.option("--appearance", is_flag=True, help="Take the photo's appearance too.")
@face
@own_landmarks
@pictures.set_controls
@pictures.picture_out
@options.drawing
def transfer(
    photo: Path,
    seed: int,
    part: Part,
    strength: float,
    appearance: bool,
    face: int,
    landmarks: Path | None,
    changes: tuple[str, ...],
    out: Path,
    model: str,
    device: str,
    force: bool,
) -> None:
    """Draw a face with the shape of PHOTO, which may also be a .pts file."""
    pictures.check_picture(out, [photo, landmarks, model_path(model)], force=force)
    loaded = load(model, device)
    start = loaded.sample(seed)
    if photo.suffix.lower() == ".pts":
        if appearance:
            raise InputError("--appearance needs a photo, not a .pts file.")
        points = read_pts(photo)
    else:
        image = open_photo(photo)
        points = read_pts(landmarks) if landmarks else _find(image, photo, face)
        if appearance:
            start = Face(start.shape, fit_face(loaded, image, points).appearance)
    result = pictures.edited(loaded, transfer_shape(loaded, start, points, part, strength), changes)
    pictures.write_face(loaded, result, out)
    click.echo(f"Wrote {out} and {out.with_suffix('.pts')}.")


@click.command()
@photo
@pictures.set_controls
@click.option(
    "--edit", "saved", type=options.INPUT_FILE, help="Start from an edit of PHOTO saved in the page."
)
@face
@own_landmarks
@click.option("--out", type=options.OUTPUT_FILE, required=True, help="The changed photo. PNG loses nothing.")
@options.drawing
def edit(
    photo: Path,
    changes: tuple[str, ...],
    saved: Path | None,
    face: int,
    landmarks: Path | None,
    out: Path,
    model: str,
    device: str,
    force: bool,
) -> None:
    """Change the face in PHOTO itself, at the photo's own size."""
    pictures.check_picture(out, [photo, landmarks, saved, model_path(model)], force=force, with_pts=False)
    loaded, image = load(model, device), open_photo(photo)  # What is no photo is refused unread.
    file = photo.read_bytes()
    if saved:
        start = read_edit(loaded, saved)
        if start.photo is None:
            raise InputError(f"{saved} is an edit of a generated face: use gagan render --edit.")
    else:
        points = read_pts(landmarks) if landmarks else _find(image, photo, face)
        start = start_photo_edit(loaded, file, photo.name, points)
    changed = start.showing(pictures.edited(loaded, start.face, changes))
    save_photo(saved_picture(loaded, changed, file, photo.name), out)
    click.echo(f"Wrote {out}.")


def _find(image: Image.Image, path: Path, number: int, landmarker: Landmarker | None = None) -> Tensor:
    faces = find_faces(image, landmarker or Landmarker())
    if not faces:
        raise InputError(f"No face was found in {path.name}.")
    if number > len(faces):
        raise InputError(f"{path.name} has no face {number}: {len(faces)} found.")
    return faces[number - 1]
