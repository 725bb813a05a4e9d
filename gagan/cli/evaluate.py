"""`gagan evaluate`."""

from pathlib import Path

import click

from gagan.cli import options
lazy from gagan.evaluation import report
lazy from gagan.model_file import load, model_name


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option(
    "--data", type=click.Path(exists=True, path_type=Path), required=True, help="Photos with landmarks."
)
@click.option("--held-out", metavar="PATTERN", help="Those of the photos that no model trained on.")
@click.option("--count", type=click.IntRange(20, 1_000_000), default=10_000, help="Samples of each model.")
@click.option("--predictor", type=options.INPUT_FILE, help="dlib's 68-point predictor, if not Debian's.")
@click.option("--out", type=options.FOLDER, required=True, help="The folder to fill.")
@options.seed
@options.device
@options.force
def evaluate(
    models: tuple[str, ...],
    data: Path,
    held_out: str | None,
    count: int,
    predictor: Path | None,
    out: Path,
    seed: int,
    device: str,
    force: bool,
) -> None:
    """Measure MODELS side by side: landmarks, image quality, disentanglement and copying."""
    names = report.file_names([model_name(model) for model in models])
    sheets = [f"{name}-{kind}.jpg" for name in names for kind in ("samples", "nearest")]
    files = [out / name for name in ("report.json", "report.md", "curves.png", *sheets)]
    options.check_outputs(files, [data], force=force)
    loaded = {name: load(model, device) for name, model in zip(names, models, strict=True)}
    click.echo(report.evaluate(loaded, data, out, count, held_out=held_out, seed=seed, predictor=predictor))
    click.echo(f"The report is {out / 'report.md'}.")
