"""The Edit tab."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from gagan.model import Model

from .editor_api import EditorApi
from .photo_api import PhotoApi
from .tab import add_tab, served

SCRIPTS = ("session", "stage", "sliders", "gallery", "photo", "files", "main")


def add_editor(models: Mapping[str, Model]) -> None:
    api, photos = EditorApi(models), PhotoApi(models)
    # One thread draws the live frames in order of arrival, which is fair to every visitor and keeps
    # torch's per-thread caches warm. Slow work has its own, so that an animation stalls no drag.
    live, slow = ThreadPoolExecutor(1, "live"), ThreadPoolExecutor(1, "slow")
    quick = (api.catalogue, api.frame, api.reopen)
    lengthy = (api.describe, api.preview, api.figures, api.save, api.animate, photos.find, photos.fit)
    add_tab(
        "editor", SCRIPTS, [served(each, live) for each in quick] + [served(each, slow) for each in lengthy]
    )
