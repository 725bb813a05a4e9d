"""`gagan app`."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from gagan.cli import options
from gagan.errors import InputError

MIN_PASSWORD = 12


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free port from 7860.")
@click.option("--host", default="127.0.0.1", help="Another address, such as 0.0.0.0, turns training off.")
@click.option(
    "--login", metavar="NAME", help="Ask visitors for NAME and $GAGAN_PASSWORD, and let them train."
)
@click.option("--model", "models", multiple=True, help="A model to offer before the bundled ones. Repeats.")
@click.option("--runs", type=options.FOLDER, help="The Train tab's folder. By default, in your user data.")
@click.option("--browser/--no-browser", default=False, help="Open the page in your browser.")
@options.device
def app(
    port: int | None,
    host: str,
    login: str | None,
    models: tuple[str, ...],
    runs: Path | None,
    browser: bool,
    device: str,
) -> None:
    """Serve the page, by default to this computer alone."""
    account = (login, _password()) if login else None
    # An installed package holds `demo`; a clone has it beside the package.
    demo = "gagan.demo" if find_spec("gagan.demo") else "demo"
    import_module(f"{demo}.page").serve(
        models, host=host, port=port, login=account, runs=runs, device=device, browser=browser
    )


def _password() -> str:
    """Not an option, since anyone on the computer can read a command line."""
    password = os.environ.pop("GAGAN_PASSWORD", None) or click.prompt("Password", hide_input=True)
    if len(password) < MIN_PASSWORD:
        raise InputError(f"The password needs at least {MIN_PASSWORD} characters.")
    return password
