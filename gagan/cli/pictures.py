"""`gagan sample`, `gagan render` and `gagan animate`."""

from collections import defaultdict
from pathlib import Path

import click

from gagan.cli import options
from gagan.defaults import DEFAULT_VARIETY, MAX_SPREAD
from gagan.errors import InputError
lazy from gagan.data.photos import save_photo
lazy from gagan.data.pts import read_pts, write_pts
lazy from gagan.editing import animation
lazy from gagan.editing.edit import read_edit
lazy from gagan.editing.export import Draw, export_samples, exported_files
lazy from gagan.files import replacing
lazy from gagan.model import Face, Model
lazy from gagan.model_file import load, model_path
lazy from gagan.progress import progress

MAX_SAMPLES = 1_000_000

set_controls = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME=AMOUNT",
    help="Add deviations to turn, nod, tilt, smile, mouth, eyes, brows, shapeK or appearanceK. Repeats.",
)
picture_out = click.option(
    "--out", type=options.OUTPUT_FILE, required=True, help="The picture. A .pts file goes beside it."
)
variety = click.option(
    "--variety", default=DEFAULT_VARIETY, help="From 0 to 2; lower gives more typical faces."
)
starting_face = options.stacked(
    options.seed,
    variety,
    click.option("--edit", type=options.INPUT_FILE, help="Start from an edit saved in the page, not a seed."),
    click.option("--landmarks", type=options.INPUT_FILE, help="A .pts file, at any position and scale."),
    set_controls,
)


@click.command()
@click.option("--count", type=click.IntRange(1, MAX_SAMPLES), default=16, help="How many faces.")
@options.seed
@variety
@click.option("--pose-spread", default=1.0, help=f"From 0 to {MAX_SPREAD}; scales turn, nod and tilt.")
@click.option("--expression-spread", default=1.0, help="The same for smile, mouth, eyes and brows.")
@click.option(
    "--format",
    "formats",
    type=click.Choice(["pts", "csv", "coco"], case_sensitive=False),
    multiple=True,
    default=["pts"],
    help="How to write the landmarks. Repeats.",
)
@click.option("--out", type=options.FOLDER, required=True, help="The folder to fill.")
@options.drawing
def sample(
    count: int,
    seed: int,
    variety: float,
    pose_spread: float,
    expression_spread: float,
    formats: tuple[str, ...],
    out: Path,
    model: str,
    device: str,
    force: bool,
) -> None:
    """Draw new faces, each with its landmarks."""
    options.check_outputs(exported_files(out, count, formats), [model_path(model)], force=force)
    draw = Draw(count, seed, variety, pose_spread, expression_spread)
    export_samples(load(model, device), Path(model).name, draw, out, formats)
    click.echo(f"Wrote {count} to {out}.")


@click.command()
@starting_face
@picture_out
@options.drawing
def render(
    seed: int,
    variety: float,
    edit: Path | None,
    landmarks: Path | None,
    changes: tuple[str, ...],
    out: Path,
    model: str,
    device: str,
    force: bool,
) -> None:
    """Draw one face."""
    check_picture(out, [landmarks, edit, model_path(model)], force=force)
    loaded = load(model, device)
    write_face(loaded, edited(loaded, _start(loaded, seed, variety, edit, landmarks), changes), out)
    click.echo(f"Wrote {out} and {out.with_suffix('.pts')}.")


@click.command()
@starting_face
@click.option("--sweep", metavar="CONTROL", help="The control to swing, such as smile.")
@click.option("--amount", default=2.0, help="How far it swings each way, in standard deviations.")
@click.option(
    "--morph", type=options.INPUT_FILE, multiple=True, help="A saved edit to pass through. Repeats."
)
@click.option("--frames", default=50, help="The loop's length, at 25 frames a second.")
@click.option("--out", type=options.OUTPUT_FILE, required=True, help="A .gif or .webp file.")
@options.drawing
def animate(
    seed: int,
    variety: float,
    edit: Path | None,
    landmarks: Path | None,
    changes: tuple[str, ...],
    sweep: str | None,
    amount: float,
    morph: tuple[Path, ...],
    frames: int,
    out: Path,
    model: str,
    device: str,
    force: bool,
) -> None:
    """Swing a control, or morph between saved edits, in a loop."""
    if bool(sweep) == bool(morph):
        raise InputError("Give either --sweep CONTROL, or --morph EDIT two or more times.")
    options.check_outputs([out], [landmarks, edit, *morph, model_path(model)], force=force)
    loaded = load(model, device)
    if sweep:
        face = edited(loaded, _start(loaded, seed, variety, edit, landmarks), changes)
        faces = animation.sweep(loaded, face, sweep.lower(), amount, frames)
    else:
        faces = animation.morph(
            [edited(loaded, read_edit(loaded, path).face, changes) for path in morph], frames
        )
    images = map(loaded.render, progress(faces, "Drawing"))
    encoded = animation.encode(images, out.suffix.lower().removeprefix("."))
    with replacing(out) as scratch:
        scratch.write_bytes(encoded)
    click.echo(f"Wrote {out}.")


def _start(model: Model, seed: int, variety: float, edit: Path | None, landmarks: Path | None) -> Face:
    face = read_edit(model, edit).face if edit else model.sample(seed, variety=variety)
    return model.with_landmarks(face, read_pts(landmarks)) if landmarks else face


def edited(model: Model, face: Face, changes: tuple[str, ...]) -> Face:
    amounts: dict[str, float] = defaultdict(float)
    for name, text in options.assignments(changes):
        try:
            amounts[name] += float(text)
        except ValueError:
            raise InputError(f"The amount for {name} must be a number such as 1.5, not '{text}'.") from None
    return model.edit(face, **amounts)


def check_picture(out: Path, inputs: list[Path | None], *, force: bool, with_pts: bool = True) -> None:
    if out.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise InputError("--out must end in .png, .jpg or .webp.")
    options.check_outputs([out, out.with_suffix(".pts")] if with_pts else [out], inputs, force=force)


def write_face(model: Model, face: Face, path: Path) -> None:
    save_photo(model.render(face), path)
    write_pts(path.with_suffix(".pts"), model.landmarks(face))
