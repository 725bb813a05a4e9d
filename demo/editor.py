"""The editor: one HTML component, and the functions that its JavaScript may call."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gradio as gr

from gagan.errors import InputError
from gagan.model import Model

from .editor_api import EditorApi
from .photo_api import PhotoApi

STATIC = Path(__file__).parent / "static"
SCRIPTS = ("dom", "session", "stage", "sliders", "gallery", "photo", "files", "main")  # They share one scope.


def add_editor(models: dict[str, Model]) -> None:
    api, photos = EditorApi(models), PhotoApi(models)
    # One thread draws the live frames in order of arrival, which is fair to every visitor and keeps
    # torch's per-thread caches warm. Slow work has its own, so that an animation stalls no drag.
    live, slow = ThreadPoolExecutor(1, "live"), ThreadPoolExecutor(1, "slow")
    quick = (api.catalogue, api.frame, api.reopen)
    lengthy = (api.describe, api.preview, api.figures, api.save, api.animate, photos.find, photos.fit)
    functions = [_served(each, live) for each in quick] + [_served(each, slow) for each in lengthy]
    gr.HTML(
        html_template=(STATIC / "editor.html").read_text(encoding="utf-8"),
        js_on_load="\n".join((STATIC / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS),
        server_functions=functions,
        apply_default_css=False,
    )


def _served(function: Callable[[Any], dict[str, Any]], worker: Executor) -> Callable[[Any], Awaitable[str]]:
    def answer(request: object) -> str:
        # Text, because FastAPI's own encoder spends milliseconds on a frame's numbers.
        try:
            return json.dumps(function(request))
        except InputError as error:  # Raised, it would reach the page as `undefined`.
            return json.dumps({"error": str(error)})

    async def served(request: object) -> str:
        return await asyncio.wrap_future(worker.submit(answer, request))

    served.__name__ = function.__name__
    return served
