"""Who may talk to the app: its own pages, at its own address, with its token."""

import hmac
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from functools import partial
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from bayeswood.app.visits import language_of
from bayeswood.base.phrases import Message
from bayeswood.web.guard import guarded

REFUSAL = Message(
    "Open the whole address that bayeswood app printed in its terminal, with its token."
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; frame-src 'self'; "
    "form-action 'self'; frame-ancestors 'self'; base-uri 'none'",
    "Referrer-Policy": "same-origin",  # with no referrer at all, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def private(application: ASGIApp, host: str, token: str) -> ASGIApp:
    """The token is in every address, and in no cookie: other local ports would be sent that."""
    checked = guarded(application, partial(_refusal, host, token))

    async def with_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await checked(scope, receive, send_with_headers)

    return with_headers


def _refusal(host: str, token: str, request: Request) -> Response | None:
    is_welcome = (
        request.headers.get("host") == host
        and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        and hmac.compare_digest(request.query_params.get("token", "").encode(), token.encode())
    )
    return None if is_welcome else PlainTextResponse(language_of(request).text(REFUSAL), 403)


@contextmanager
def entrance(address: str) -> Iterator[str]:
    """The address of a file that leads to `address`, and that only this user can read.

    It is what a browser is given, since every user of the machine can list a command line.
    """
    with TemporaryDirectory(prefix="bayeswood-") as folder:
        page, link = Path(folder, "open.html"), escape(address)
        page.touch(0o600)
        page.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0;url={link}">'
            f'<title>bayeswood</title><a href="{link}">bayeswood</a>'
        )
        yield page.as_uri()
