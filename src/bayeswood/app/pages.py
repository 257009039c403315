"""What each page shows. Nothing here changes anything."""

from typing import Any

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response

from bayeswood import export, methods
from bayeswood.api.models.fit import fitted_of
from bayeswood.app.columns import PER_PAGE, TableView, cells_of, directions_in
from bayeswood.app.downloads import Downloads, export_options
from bayeswood.app.forms import blamed, fields_of
from bayeswood.app.jobs import OF_MODEL, OF_TABLE, Job, TaskKind
from bayeswood.app.tasks import READING, model_job, model_of, options_of, report_of
from bayeswood.app.visits import Visit, prepare
from bayeswood.app.workspace import EXAMPLES
from bayeswood.report.model.view import ModelView
from bayeswood.report.widgets import widget
from bayeswood.schema.interpretation import is_reading_note

MOST_BESIDE = 4
_SECONDS_TO_HOLD = 0.2
_FIRST_METHODS = ("card", *methods.COMPARED)
_STARTING: dict[TaskKind, dict[str, Any]] = {"score": {"reasons": "3"}}


def home(visit: Visit) -> Response:
    """The address that was printed: the file of the command line, or else the first screen."""
    first = visit.workspace.first
    return start(visit) if first is None else visit.go(first)


def start(visit: Visit, failed: Job | None = None) -> Response:
    jobs = list(visit.workspace.jobs.values())
    tables = {job.task.file: job for job in jobs if job.kind == "read" and job.state == "done"}
    more = {"examples": EXAMPLES, "tables": [*tables.values()][::-1], "failed": failed}
    page = visit.page("start", None, **more)
    page.background = BackgroundTask(prepare, visit.lang)
    return page


def job_page(visit: Visit) -> Response:
    """Progress, then the result; or the form again, with what went wrong."""
    job = visit.job
    if (stage := job.stage) in ("running", "early"):
        card, more = None, {}
        if stage == "early":
            view = ModelView(fitted_of(job.early), None, visit.language).card
            card, more = widget("card", visit.language, view=view, zoom=1).html, _card_controls(job)
        return visit.page("progress", job, stage=stage, card=card, **more)
    if job.kind == "read":
        return _table_page(visit, job)
    if (parent := job.task.parent) and parent.state != "done":
        return visit.go(parent)
    if stage != "done":
        return start(visit, job) if job.kind == "open" else _form_page(visit, job, job.kind)
    if job.kind == "score":
        return downloads_page(visit)
    # The report's own page goes inside ours, with its styles and scripts.
    head, _, rest = report_of(job, visit.lang).html.partition("<body>")
    report = {"style": head[head.index("<style>") : head.rindex("</head>")]}
    report["body"] = rest.rpartition("</body>")[0]
    more = _card_controls(job) if job.task.methods == ("card",) and job.kind == "fit" else {}
    return visit.page("result", job, report=report, **({"controls": None} | more))


def state(visit: Visit) -> Response:
    """Held for a moment, so that the page hears of the end as soon as it comes."""
    job = visit.job
    job.wait(_SECONDS_TO_HOLD, visit.form.get("stage", ""))
    label, share = job.progress
    return JSONResponse({"stage": job.stage, "label": visit.language.text(label), "share": share})


def _table_page(visit: Visit, job: Job) -> Response:
    table = TableView(job)
    firsts = range(0, len(table.names), PER_PAGE)
    first = next((each for each in firsts if str(each) == visit.form.get("first")), 0)
    cells = None
    if preview := table.preview:
        names = table.names[first : first + PER_PAGE]
        present = [name for name in names if name in preview.first_rows.column_names]
        cells = cells_of(preview.first_rows.select(present), preview.shapes)
    fields = [field.name for field in table.reading]
    return visit.page(
        "table",
        job,
        table=table,
        columns=table.columns[first : first + PER_PAGE],
        first=first,
        firsts=firsts,
        cells=cells,
        blamed=blamed(job.error, job.refused, fields, job.task.options),
        # The page has the facts of the reading in a line of its own.
        told={text: kind for text, kind in job.told.items() if not is_reading_note(text)},
    )


def form_page(visit: Visit) -> Response:
    return _form_page(visit, visit.job, visit.request.path_params["kind"])


def source_for(job: Job, kind: str) -> Job:
    """The finished job whose table or model a new task of this kind would take."""
    source = job.table if kind in OF_TABLE else model_job(job) if kind in OF_MODEL else None
    if source is None:
        raise HTTPException(404)
    return source


def _form_page(visit: Visit, job: Job, kind: TaskKind) -> Response:
    if (source := source_for(job, kind)).state != "done":
        return visit.go(source)
    task, is_again = job.task, job.kind == kind
    values = task.options if is_again else _STARTING.get(kind, {})
    chosen = visit.form.getlist("method") or (task.methods if is_again else ())
    more: dict[str, Any] = {}
    if kind in OF_TABLE:
        table = TableView(source)
        wanted = next((name for name in visit.form.getlist("target")), None) or task.target
        more = {"table": table, "target": table.target(wanted)}
        names = dict.fromkeys([*_FIRST_METHODS, *methods.NAMES])
        more["methods"] = {name: methods.learner_of(name).summary for name in names}
        chosen = [name for name in chosen if name in names] or _FIRST_METHODS
    else:
        more = {"model": model_of(job), "reading": READING, "file": None}
        if is_again:
            more["file"] = visit.workspace.files.index(task.file)
    if kind == "fit":
        chosen = chosen[:1]
        own = {name: values if (name,) == task.methods else {} for name in more["methods"]}
        ways, rest = directions_in(own["card"].get("monotone"))
        more["controls"] = {"attributes": table.attributes(None), "ways": ways}
        more["controls"]["kept"] = own["card"].get("keep", ())
        own["card"] = {**own["card"], "monotone": rest}
        more["fields_by_method"] = {n: fields_of(options_of(kind, [n]), own[n]) for n in own}
    fields = fields_of(options_of(kind, chosen), values)
    ended = job if is_again and job.state in ("failed", "cancelled") else None
    culprit = ended and blamed(job.error, job.refused, fields, values)
    more |= {"kind": kind, "fields": fields, "chosen": chosen, "ended": ended, "blamed": culprit}
    return visit.page(kind if kind in OF_TABLE else "new_rows", job, **more)


def _card_controls(job: Job) -> dict[str, Any]:
    assert job.task.parent is not None
    table, options, model = TableView(job.task.parent), job.task.options, job.early
    ways, rest = directions_in(options.get("monotone"))
    kept = options.get("keep", ())
    controls = {
        "target": table.names.index(model.target),
        "fields": fields_of(options_of("fit", ["card"]), {**options, "monotone": rest}),
        "attributes": table.attributes(model.target, [*kept, *ways, *model.attributes]),
        "used": model.attributes,
        "ways": ways if len(model.classes) == 2 else None,
        "kept": kept,
    }
    return {"controls": controls}


def downloads_page(visit: Visit, error: tuple[str, str] | None = None) -> Response:
    """`error` is the key of a file that could not be made, and why."""
    job = visit.job
    if job.state != "done" or job.kind == "read":
        return visit.go(job)
    files, status = Downloads(job, visit.lang, visit.form), 422 if error else 200
    if job.kind == "score":
        cells = cells_of(job.result.first_rows, form=".4f")
        return visit.page("scored", job, status, cells=cells, files=files, error=error)
    exports = {name: fields_of(export_options(name), visit.form) for name in export.BACK_ENDS}
    return visit.page("downloads", job, status, files=files, exports=exports, error=error)


def runs_page(visit: Visit) -> Response:
    near = next(iter(visit.jobs("near")), None)
    return visit.page("runs", near, most=MOST_BESIDE, too_few=False)


def beside_page(visit: Visit) -> Response:
    near = next(iter(visit.jobs("near")), None)
    chosen = [job for job in visit.jobs("job") if job.state == "done" and job.reports]
    if not 2 <= len(chosen) <= MOST_BESIDE:
        return visit.page("runs", near, most=MOST_BESIDE, too_few=True)
    return visit.page("beside", near, chosen=sorted(chosen, key=lambda job: job.number))


def report_page(visit: Visit) -> Response:
    if not visit.job.reports:
        raise HTTPException(404)
    return HTMLResponse(report_of(visit.job, visit.lang).html.encode(errors="replace"))
