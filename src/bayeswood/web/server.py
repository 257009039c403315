"""What every server shares: its socket, its end, and the limit on a request's body."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable
from time import monotonic
from typing import TypeVar

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp

from bayeswood.base.messages import BayeswoodError, system_reason, warn
from bayeswood.base.phrases import Message, Remedy, counted
from bayeswood.base.work import STOP_SIGNALS, Cancelled, cancellable

R = TypeVar("R")
SECONDS_TO_FINISH = 30
_CUT_SHORT = Message("The request was cut short. Send it again.")


def listen(host: str, port: int) -> socket.socket:
    """A socket that already queues connections. Port 0 is any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise BayeswoodError(
            "Cannot listen on {host}, port {port}: {reason}. Check the address, or take any free "
            "port with {remedy}.",
            host=host,
            port=port,
            reason=system_reason(error),
            remedy=Remedy("port", 0),
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Such as `http://127.0.0.1:8000`."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """It ends late requests by closing their connections, as if their clients had left."""

    _is_hurried = False

    def handle_exit(self, sig: int, frame: object) -> None:
        self._is_hurried = self._is_hurried or (self.should_exit and sig == signal.SIGINT)
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        closing, end = (
            asyncio.create_task(super().shutdown(sockets)),
            monotonic() + SECONDS_TO_FINISH,
        )
        while not (closing.done() or self._is_hurried or monotonic() > end):
            await asyncio.wait([closing], timeout=0.1)
        if n_open := len(self.server_state.tasks):
            warn(
                "Stopped, with {requests} cut short.",
                requests=counted(n_open, "request", "requests"),
            )
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await closing


def server_for(application: ASGIApp) -> uvicorn.Server:
    """A server that keeps no log of requests."""
    return _Server(
        uvicorn.Config(
            application,
            access_log=False,
            log_config=None,
            log_level="error",
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=2 * SECONDS_TO_FINISH,
        )
    )


def run(application: ASGIApp, listener: socket.socket, ready: Callable[[], object]) -> None:
    """Call `ready`, and serve until Ctrl-C or SIGTERM. It returns once requests have finished."""
    server = server_for(application)
    ending = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    earlier = {each: signal.signal(each, server.handle_exit) for each in ending}
    try:
        ready()
        server.run([listener])
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


async def body_of(request: Request, most_bytes: int, refusal: str) -> AsyncIterator[bytes]:
    """The pieces of a body. One that is too long is refused unread, if it states its length."""
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise HTTPException(413, refusal)
    size = 0
    try:
        async for piece in request.stream():
            if (size := size + len(piece)) > most_bytes:
                raise HTTPException(413, refusal)
            yield piece
    except ClientDisconnect:
        raise HTTPException(400, _CUT_SHORT) from None


async def while_connected(request: Request, work: Callable[[], R]) -> R:
    """Do the work on a thread, and cancel it if the client leaves. The body has been read."""
    has_left = bytearray(1)

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        has_left[0] = 1

    watching = asyncio.create_task(watch())
    try:
        with cancellable(has_left):
            return await run_in_threadpool(work)
    except Cancelled:
        raise HTTPException(400, _CUT_SHORT) from None
    finally:
        watching.cancel()
