"""`gagan blend`."""

from pathlib import Path

import click

from gagan.cli import options
lazy from gagan.model_file import load, model_path, save
lazy from gagan.training import blending


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option(
    "--share", "shares", type=float, multiple=True, help="One for each model, unless all are equal."
)
@click.option("--out", type=options.OUTPUT_FILE, required=True, help="The model file to write.")
@options.force
def blend(models: tuple[str, ...], shares: tuple[float, ...], out: Path, force: bool) -> None:
    """Average the weights of MODELS that were trained from one model."""
    options.check_outputs([out], [model_path(model) for model in models], force=force)
    save(blending.blend([load(model, "cpu") for model in models], shares), out)
    click.echo(f"The blend is {out}.")
