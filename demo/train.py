"""The Train tab."""

from concurrent.futures import ThreadPoolExecutor

from gagan.errors import InputError

from .guards import Access
from .replies import Reply
from .shelf import Shelf
from .tab import add_tab, served
from .train_api import TrainApi

SCRIPTS = ("train-upload", "train-form", "train-run", "train-main")
TURNED_OFF = (
    "Training is off, because other computers can reach this app. Its owner can turn it on with --login."
)


def add_train(shelf: Shelf, access: Access) -> None:
    """Where training is off, the server has none of its functions."""

    def catalogue(_data: object) -> Reply:
        return {}

    def choices(_data: object) -> Reply:
        """A guest's answer to this, and to every other call."""
        raise InputError(TURNED_OFF)

    # One thread, so that two presses of Start cannot both find that nothing is training.
    quick, slow = ThreadPoolExecutor(1, "train"), ThreadPoolExecutor(1, "check")
    functions = [served(catalogue, quick, access, catalogue)]
    if shelf.runs:
        api = TrainApi(shelf.runs, shelf)
        short = (api.choices, api.explain, api.upload, api.start, api.stop, api.resume, api.open, api.watch)
        functions += [served(each, quick, access, choices) for each in short]
        functions.append(served(api.check, slow, access, choices))
    else:
        functions.append(served(choices, quick, access, choices))
    add_tab("train", SCRIPTS, functions)
