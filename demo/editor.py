"""The Edit tab."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from gagan.finding.landmarker import Landmarker
from gagan.model import Model

from .editor_api import EditorApi
from .guards import Access
from .photo_api import PhotoApi
from .shelf import Shelf
from .tab import Handler, add_tab, served

SCRIPTS = ("session", "stage", "sliders", "gallery", "photo", "files", "main")
LIVE = ("catalogue", "frame", "reopen")


def add_editor(shelf: Shelf, access: Access) -> None:
    # One thread draws the live frames in order of arrival, which is fair to every visitor and keeps
    # torch's per-thread caches warm. Slow work has its own, so that an animation stalls no drag.
    live, slow = ThreadPoolExecutor(1, "live"), ThreadPoolExecutor(1, "slow")
    landmarker = Landmarker()
    # A run's checkpoints have learned the owner's photos, so a guest gets none.
    owners, guests = _handlers(shelf, landmarker), _handlers(shelf.fixed, landmarker)
    functions = [
        served(own, live if own.__name__ in LIVE else slow, access, guest)
        for own, guest in zip(owners, guests, strict=True)
    ]
    add_tab("editor", SCRIPTS, functions)


def _handlers(models: Mapping[str, Model], landmarker: Landmarker) -> list[Handler]:
    api, photos = EditorApi(models), PhotoApi(models, landmarker)
    drawing = [api.frame, api.preview, api.figures, api.animate]
    return [api.catalogue, api.describe, *drawing, api.save, api.reopen, photos.find, photos.fit]
