"""`gagan app`."""

from importlib import import_module
from importlib.util import find_spec

import click

from gagan.cli import options


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free port from 7860.")
@click.option("--model", "models", multiple=True, help="A model to offer before the bundled ones. Repeats.")
@click.option("--browser/--no-browser", default=False, help="Open the page in your browser.")
@options.device
def app(port: int | None, models: tuple[str, ...], browser: bool, device: str) -> None:
    """Serve the editor on 127.0.0.1."""
    # An installed package holds `demo`; a clone has it beside the package.
    demo = "gagan.demo" if find_spec("gagan.demo") else "demo"
    import_module(f"{demo}.page").serve(models, port=port, device=device, browser=browser)
