"""The app's addresses."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from bayeswood.app import actions, pages
from bayeswood.app.forms import Form
from bayeswood.app.guard import private
from bayeswood.app.jobs import FAULT
from bayeswood.app.visits import Visit
from bayeswood.app.workspace import Workspace
from bayeswood.base.messages import BayeswoodError
from bayeswood.web.server import body_of

_MOST_FORM_BYTES = 1_000_000
_JOB = "/jobs/{number:int}"
_ROUTES: list[tuple[str, str, Callable[[Visit], Response]]] = [
    ("GET", "/", pages.home),
    ("GET", "/start", pages.start),
    ("POST", "/open", actions.open_file),
    ("GET", "/runs", pages.runs_page),
    ("GET", "/forget", pages.forget_page),
    ("POST", "/forget", actions.forget_all),
    ("GET", "/beside", pages.beside_page),
    ("GET", _JOB, pages.job_page),
    ("POST", _JOB, actions.correct_table),
    ("GET", f"{_JOB}/state", pages.state),
    ("GET", f"{_JOB}/report", pages.report_page),
    ("GET", f"{_JOB}/downloads", pages.downloads_page),
    ("GET", f"{_JOB}/download", actions.download),
    ("POST", f"{_JOB}/remedy", actions.remedy),
    ("POST", f"{_JOB}/cancel", actions.cancel),
    ("POST", f"{_JOB}/table", actions.give_table),
    ("GET", f"{_JOB}/forget", pages.forget_page),
    ("POST", f"{_JOB}/forget", actions.forget),
    ("GET", _JOB + "/{kind}", pages.form_page),
    ("POST", _JOB + "/{kind}", actions.start_task),
]


def application(workspace: Workspace, host: str, token: str) -> ASGIApp:
    """The app, for requests to `host`, which includes the port."""
    routes = [Route("/files", actions.upload, methods=["POST"]), *(_route(*r) for r in _ROUTES)]
    inner = Starlette(
        routes=routes,
        exception_handlers=dict.fromkeys((HTTPException, BayeswoodError, Exception), _lost),
    )
    inner.state.workspace = workspace
    return private(inner, host, token)


def _route(method: str, path: str, handle: Callable[[Visit], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        sent = request.scope["query_string"]
        if method == "POST":
            sent = b"".join([piece async for piece in body_of(request, _MOST_FORM_BYTES, "")])
        form = Form(parse_qsl(sent.decode(errors="replace"), keep_blank_values=True))
        return await run_in_threadpool(handle, Visit(request, form))

    return Route(path, endpoint, methods=[method])


def _lost(request: Request, error: Any) -> Response:
    status = getattr(error, "status_code", 500)
    fault = error.message if isinstance(error, BayeswoodError) else FAULT
    return Visit(request, Form()).page("lost", None, status, status_code=status, fault=fault)
