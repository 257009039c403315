"""What the forms do. Each starts or stops a job, and sends the browser to a page."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from bayeswood.api.file_kinds import what_file_holds
from bayeswood.app import pages
from bayeswood.app.columns import TableView, remedied
from bayeswood.app.downloads import Downloads
from bayeswood.app.forms import chosen, fields_of, values_in
from bayeswood.app.jobs import OF_TABLE, Job, Task, TaskKind, message_of
from bayeswood.app.records import digest_of
from bayeswood.app.task_options import OF_DATA, options_of
from bayeswood.app.visits import Visit, language_of
from bayeswood.app.workspace import EXAMPLES, MOST_UPLOAD_BYTES, TOO_LARGE, Workspace
from bayeswood.base.messages import listening, system_reason
from bayeswood.methods import NAMES
from bayeswood.web.server import body_of

_OPENERS: dict[str, TaskKind] = {
    "table": "read",
    "model": "open",
    "network": "open-network",
    "card workbook": "edits",
}


async def upload(request: Request) -> Response:
    """The body is the file, and goes straight to disk."""
    workspace: Workspace = request.app.state.workspace
    query, language = request.query_params, language_of(request)
    path = workspace.place_for(query.get("name", ""), workspace.file(query.get("beside", "")))
    try:
        with path.open("wb") as file:
            async for piece in body_of(request, MOST_UPLOAD_BYTES, language.text(TOO_LARGE)):
                await run_in_threadpool(file.write, piece)
    except HTTPException as error:
        status, problem = error.status_code, error.detail
    except OSError as error:
        status, problem = (
            507,
            language.say(
                "The file could not be stored: {cause}. Free some room on the disk, and try again.",
                cause=system_reason(error),
            ),
        )
    else:
        return JSONResponse({"file": workspace.add(path), "name": path.name})
    with suppress(OSError):
        path.unlink()
    return JSONResponse({"error": problem}, status)


def first_task(path: Path, target: str | None = None) -> Task:
    """What is done with a file on the first screen."""
    return Task(_OPENERS[what_file_holds(path)], path, target=target)


def open_file(visit: Visit) -> Response:
    path = _file(visit)
    target = next((example.target for example in EXAMPLES if example.path == path), None)
    return visit.go(visit.workspace.start(first_task(path, target), visit.lang))


def _file(visit: Visit) -> Path:
    if (path := visit.workspace.file(visit.form.get("file", ""))) is None:
        raise HTTPException(404)
    return path


def correct_table(visit: Visit) -> Response:
    """The form of a table's page. Its corrections hold, whichever button sent it."""
    if (job := visit.job).kind != "read" or job.state == "absent":
        raise HTTPException(404)
    then, options, choices = visit.form.get("then", ""), _corrected(visit, job), job.choices
    is_latest = visit.workspace.table_of(job) is job
    if options != job.task.options or job.state != "done" or not is_latest:
        job = visit.workspace.start(replace(job.task, options=options), earlier=job)
    if then == "card" and choices.target is not None:
        own = choices.options("fit", "card")
        task = Task("fit", job.task.file, own, job, choices.target, ("card",))
        return visit.go(visit.workspace.start(task, visit.lang))
    if then == "fit":
        return visit.go(job, "fit")
    return visit.go(job, first=then if then.isdecimal() and then != "0" else None)


def _corrected(visit: Visit, job: Job) -> dict[str, Any]:
    table = TableView(job)
    picked = next(iter(chosen(visit.form, "target", table.names)), None)
    is_offered = picked == table.target() and visit.form.get("then") not in ("card", "fit")
    if picked is not None and not is_offered:
        job.choices.target = picked
    return table.corrected(visit.form)


def give_table(visit: Visit) -> Response:
    """The table of an earlier sitting's run, which is then read as it was."""
    if (job := visit.job).state != "absent":
        raise HTTPException(404)
    if digest_of(path := _file(visit)) != job.sha256:
        return pages.absent_page(visit, job, path.name)
    return visit.go(visit.workspace.start(replace(job.task, file=path), earlier=job))


def start_task(visit: Visit) -> Response:
    """The form of any run. One that is only being left has its choices kept, and starts nothing."""
    kind, form, job = visit.request.path_params["kind"], visit.form, visit.job
    source, basis = pages.sources_for(visit, kind)
    for needed in (each for each in (source, basis) if each and each.state != "done"):
        return visit.go(needed)
    methods = tuple(name for name in form.getlist("method") if name in NAMES)
    methods = (methods or ("card",))[:1] if kind == "fit" else methods
    options = values_in(form, options_of(kind, methods))
    if kind in OF_TABLE:
        table, target = TableView(source), None
        if kind in ("fit", "compare"):
            target = table.target(next(iter(chosen(form, "target", table.names)), None))
        if kind == "fit" and methods[0] in pages.CARDS:
            options = table.constraints(form, options)
        if "leaving" in form:
            source.choices.target = target or source.choices.target
            source.choices.choose(kind, methods, options)
            return Response(status_code=204)
        graph = next((each for each in visit.jobs("graph") if pages.has_network(each)), None)
        task = Task(kind, source.task.file, options, source, target, methods, graph)
    else:
        file = source.task.file if "rate" in options and not form.get("file") else _file(visit)
        task = Task(kind, file, options, source, source.task.target, basis=basis)
    earlier = job if job.kind == kind == "fit" and job.early is not None else None
    return visit.go(visit.workspace.start(task, visit.lang, earlier))


def remedy(visit: Visit) -> Response:
    """The job again, with the option that one of its messages proposed."""
    job, workspace = visit.job, visit.workspace
    task, own = job.task, options_of(job.kind, job.task.methods)
    try:
        name, value = json.loads(visit.form.get("remedy", ""))
        if name == "method" and job.kind == "fit" and value in NAMES:
            task = replace(task, methods=(value,), options=job.choices.options("fit", value))
            return visit.go(workspace.start(task, visit.lang))
        option = (OF_DATA | own if job.kind in OF_TABLE else own)[name]
    except (ValueError, TypeError, KeyError):
        raise HTTPException(404) from None
    if not isinstance(value, str | int | float) or job.record:
        raise HTTPException(404)
    is_list = fields_of({name: option}, {})[name].kind == "lines"

    if job.kind == "read":  # what else was set on its page holds too
        task = replace(task, options=_corrected(visit, job))

    def changed(asked: Task) -> Task:
        return replace(asked, options=remedied(asked.options, name, value, is_list))

    if name in own or task.parent is None:
        task = changed(task)
    else:
        table = workspace.table_of(job) or task.parent
        task = replace(task, parent=workspace.start(changed(table.task), earlier=table))
    return visit.go(workspace.start(task, visit.lang, job if job.kind == "read" else None))


def cancel(visit: Visit) -> Response:
    visit.job.cancel()
    return visit.go(visit.job)


def forget(visit: Visit) -> Response:
    job = visit.job
    visit.workspace.forget(job)
    return visit.go("/runs", near=job.table and job.table.number)


def forget_all(visit: Visit) -> Response:
    visit.workspace.forget_all()
    return visit.go("/runs")


def download(visit: Visit) -> Response:
    job, key = visit.job, visit.form.get("item", "")
    is_ready = job.state == "done" and job.run_number > 0
    if not (item := is_ready and Downloads(job, visit.lang, visit.form).items.get(key)):
        raise HTTPException(404)
    folder = visit.workspace.new_folder()
    path, tidy = folder / f"download{Path(item.name).suffix}", partial(shutil.rmtree, folder, True)

    def named(message: str) -> str:
        return message.replace(str(path), item.name)

    try:
        with listening(lambda kind, message: job.hear(kind, named(message))):
            item.write(path)
    except Exception as error:
        tidy()
        return pages.downloads_page(visit, (key, named(message_of(error))))
    return FileResponse(path, filename=item.name, background=BackgroundTask(tidy))
