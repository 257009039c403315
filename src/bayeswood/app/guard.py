"""Who may talk to the app: its own pages, at its own address, with its token."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bayeswood.app.visits import language_of

REFUSAL = "Open the whole address that bayeswood app printed in its terminal, with its token."
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; frame-src 'self'; "
    "form-action 'self'; frame-ancestors 'self'; base-uri 'none'",
    "Referrer-Policy": "same-origin",  # with no referrer at all, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guarded(application: ASGIApp, host: str, token: str) -> ASGIApp:
    """The token is in every address, and in no cookie: other local ports would be sent that."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = application
        if scope["type"] == "http" and not _is_welcome(request := Request(scope), host, token):
            answer = PlainTextResponse(language_of(request).say(REFUSAL), 403)
        await answer(scope, receive, send_with_headers)

    return checked


def _is_welcome(request: Request, host: str, token: str) -> bool:
    return (
        request.headers.get("host") == host
        and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        and hmac.compare_digest(request.query_params.get("token", "").encode(), token.encode())
    )
