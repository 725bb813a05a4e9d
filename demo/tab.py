"""A tab is one HTML component, with the functions that its JavaScript may call."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import gradio as gr

from gagan.errors import InputError

from .guards import Access
from .replies import Reply

STATIC = Path(__file__).parent / "static"

Handler = Callable[[Any], Reply]
Served = Callable[[Any, gr.Request], Awaitable[str]]


def static_text(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def add_tab(name: str, scripts: Sequence[str], functions: list[Served]) -> None:
    """A tab's scripts share one scope."""
    gr.HTML(
        html_template=static_text(f"{name}.html"),
        js_on_load=static_text(*(f"{script}.js" for script in ("dom", "server", *scripts))),
        server_functions=functions,
        apply_default_css=False,
        elem_id=f"{name}-tab",
    )


def served(function: Handler, worker: Executor, access: Access, for_guests: Handler) -> Served:
    def answer(data: object, request: gr.Request) -> str:
        # Text, because FastAPI's own encoder spends milliseconds on a frame's numbers.
        try:
            return json.dumps((function if access.may_train(request.headers) else for_guests)(data))
        except (InputError, OSError) as error:  # Raised, it would reach the page as `undefined`.
            return json.dumps({"error": str(error)})

    async def call(data: object, request: gr.Request) -> str:
        return await asyncio.wrap_future(worker.submit(answer, data, request))

    call.__name__ = function.__name__
    return call
