"""Who may reach the app, and who may train."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
OWN_NAMES = [LOOPBACK, "localhost"]
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
MAX_REQUEST_BYTES = 82 * 2**20  # A 60 MiB photo in base64, with its edit.
# Gradio's other routes would fetch any address, and serve the uploads of every Gradio app on the computer.
READ_ROUTES = re.compile(r"(?!.*gradio_api/).*|/gradio_api/(info|startup-events|heartbeat/\w+)/?")
POST_ROUTES = re.compile(r"/(login|gradio_api/component_server)/?")


@dataclass(frozen=True)
class Access:
    host: str = LOOPBACK
    has_login: bool = False

    def may_train(self, headers: Mapping[str, str]) -> bool:
        """Training reads any path and takes the whole machine, so it is for the owner alone."""
        return self.has_login or (
            self.host in OWN_NAMES and not any(name in headers for name in PROXY_HEADERS)
        )

    def middleware(self) -> list[Middleware]:
        """A website can point its own name at 127.0.0.1, but gets no login's cookie that way."""
        names = OWN_NAMES if self.host in OWN_NAMES and not self.has_login else ["*"]
        return [Middleware(TrustedHostMiddleware, allowed_hosts=names), Middleware(RequestGuard)]


class RequestGuard:
    """Keeps other websites and oversized requests away, and closes what the page does not use."""

    def __init__(self, app: ASGIApp):
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    # A proxy can name the host. Another website cannot, as its browser would first ask here.
    origin, host = headers.get("origin"), headers.get("x-forwarded-host", headers.get("host"))
    if origin is not None and origin.partition("://")[2] != host:
        return PlainTextResponse("Requests from other websites are refused.", 403)
    route = scope["path"].removeprefix(scope.get("root_path", ""))
    if not (READ_ROUTES if scope["method"] in ("GET", "HEAD") else POST_ROUTES).fullmatch(route):
        return PlainTextResponse("This app does not serve that.", 403)
    if "transfer-encoding" in headers:
        return PlainTextResponse("A request must state its length.", 411)
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return PlainTextResponse(f"A request may be at most {MAX_REQUEST_BYTES >> 20} MiB.", 413)
    return None
