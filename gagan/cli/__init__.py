"""The command line: it parses arguments, calls the library and prints.

Commands import the library lazily, so that `--help` answers at once.
"""

import sys

import click

from gagan.cli.app import app
from gagan.cli.blend import blend
from gagan.cli.evaluate import evaluate
from gagan.cli.photos import edit, landmarks, transfer
from gagan.cli.pictures import animate, render, sample
from gagan.cli.train import prepare, train, train_landmarks
from gagan.errors import InputError

gagan = click.Group(
    "gagan",
    [
        app,
        sample,
        render,
        animate,
        landmarks,
        transfer,
        edit,
        prepare,
        train,
        train_landmarks,
        blend,
        evaluate,
    ],
    help="A face generator that you steer by geometry.",
)


def main(command: click.Command = gagan) -> None:
    """Run a command, and turn whatever the user can mend into one sentence."""
    try:
        command.main(standalone_mode=False, show_default=True, max_content_width=100)
    except click.ClickException as error:
        sys.exit(error.format_message())
    except (InputError, OSError) as error:
        sys.exit(str(error))
    except click.Abort:
        sys.exit("Interrupted.")
