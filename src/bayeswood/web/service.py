"""The routes of `bayeswood serve`. docs/serving.md is the guide."""

import asyncio
import hmac
import traceback
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bayeswood.api.models.fit import fitted_of
from bayeswood.base.language import SPOKEN
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message
from bayeswood.base.work import Cancelled
from bayeswood.web.guard import guarded, is_addressed_here
from bayeswood.web.model_file import ModelFile, Served
from bayeswood.web.openapi import description
from bayeswood.web.server import body_of, while_connected

MOST_BYTES = 10_000_000
MOST_VALUES = {"predict": 2_000_000, "explain": 50_000}  # rows times attributes and classes
SECONDS_BETWEEN_LOOKS = 0.1
_SMALL_BYTES = 20_000
_TOO_LONG = Message(
    "The body is over the limit of {n} MB. Send fewer rows at a time.", n=MOST_BYTES // 10**6
)
_ROUTES = Message("The routes are POST /predict, POST /explain, GET /health and GET /openapi.json.")
_NO_TOKEN = Message("The token is absent or wrong. Send the header Authorization: Bearer TOKEN.")
_OTHER_HOST = Message(
    "This server does not answer to that Host. Use localhost, or add --allow-host NAME."
)


def service(
    source: ModelFile,
    token: str | None = None,
    hosts: Collection[str] | None = (),
    origins: Sequence[str] = (),
) -> Starlette:
    """The application. With a `token`, every request must bear it.

    It answers to loopback names and to `hosts`, or to any name if that is None. Pages from
    `origins` may call it.
    """

    async def answer(job: str, request: Request) -> Response:
        body = b"".join([piece async for piece in body_of(request, MOST_BYTES, _TOO_LONG)])
        work = partial(_answered, source.served, job, request.scope["query_string"], body)
        # One row takes less time than handing it to a thread. More must not hold up the others.
        is_quick = job == "predict" and len(body) < _SMALL_BYTES and body.startswith(b"{")
        return work() if is_quick else await while_connected(request, work)

    async def health(request: Request) -> Response:
        served = source.served
        about = {name: getattr(served.model, name) for name in ("method", "target", "classes")}
        about |= fitted_of(served.model).edit_keys
        return _json({"status": "ok", **about, "sha256": served.sha256, "problem": source.problem})

    def openapi(request: Request) -> Response:
        served = source.served
        return _json(description(served.model, served.sha256[:12], token is not None))

    async def watch() -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            await run_in_threadpool(source.refresh)

    @asynccontextmanager
    async def lifespan(application: Starlette) -> AsyncIterator[None]:
        watching = asyncio.create_task(watch())
        yield
        watching.cancel()

    # Outermost, since a preflight bears no token, and a page must be able to read a refusal.
    allowed: dict[str, Any] = {
        "allow_methods": ("GET", "POST"),
        "allow_headers": ("Authorization",),
    }
    sharing = [Middleware(CORSMiddleware, origins, **allowed)] if origins else []
    return Starlette(
        routes=[
            *(Route(f"/{job}", partial(answer, job), methods=["POST"]) for job in MOST_VALUES),
            Route("/health", health),
            Route("/openapi.json", openapi),
        ],
        middleware=[*sharing, Middleware(guarded, partial(_refusal, token, hosts))],
        exception_handlers={HTTPException: _refused},
        lifespan=lifespan,
    )


def _answered(served: Served, job: str, query: bytes, body: bytes) -> Response:
    try:
        sent = msgspec.json.decode(body.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = Message("it is nested too deeply") if isinstance(error, RecursionError) else error
        raise HTTPException(
            400,
            Message(
                "The body is not valid JSON ({cause}). Send a row as an object, or a list of "
                "them, in UTF-8 and with null for a missing value.",
                cause=cause,
            ),
        ) from None
    rows, schema = (
        sent if isinstance(sent, list) else [sent],
        fitted_of(served.model).predictor.schema,
    )
    most = max(1, MOST_VALUES[job] // (len(schema.attributes) + len(schema.classes)))
    if len(rows) > most:
        raise HTTPException(
            413,
            Message(
                "There are {n:,} rows, and the limit is {most:,}. Send fewer at a time.",
                n=len(rows),
                most=most,
            ),
        )
    try:
        answers = getattr(served.answerer(query), job)(rows)
    except BayeswoodError as error:
        raise HTTPException(422, error.message) from None
    except Cancelled:
        raise
    except Exception as error:
        # Its own message may quote a row, so the log gets only its kind and its place.
        place = "".join(traceback.format_tb(error.__traceback__))
        warn("A request failed with {name}, at:\n{place}", name=type(error).__name__, place=place)
        raise HTTPException(
            500, Message("The server failed on this request. Its log says where.")
        ) from None
    return _json(answers if isinstance(sent, list) else answers[0])


def _refusal(token: str | None, hosts: Collection[str] | None, request: Request) -> Response | None:
    if hosts is not None and not is_addressed_here(request, hosts):
        return _json({"error": _OTHER_HOST}, 403)
    if token is None:
        return None
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    expected = token.encode(errors="surrogateescape")
    is_right = hmac.compare_digest(given.strip().encode("latin-1"), expected)
    if is_right and scheme.lower() == "bearer":
        return None
    return _json({"error": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})


async def _refused(request: Request, error: Any) -> Response:
    text = f"{error.detail}. {_ROUTES}" if error.status_code in (404, 405) else error.detail
    return _json({"error": text}, error.status_code, error.headers)


def _json(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(
        msgspec.json.encode(content, enc_hook=SPOKEN.get().text),
        status,
        headers,
        "application/json",
    )
