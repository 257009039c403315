"""What each page shows. Nothing here changes anything."""

import re
from typing import Any

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response

from bayeswood import export, methods
from bayeswood.api.models.fit import fitted_of
from bayeswood.app.columns import PER_PAGE, TableView, cells_of, directions_in
from bayeswood.app.downloads import Downloads, export_options
from bayeswood.app.forms import NAMED_BY_USER, blamed, fields_of
from bayeswood.app.jobs import NETWORKS, OF_MODEL, OF_TABLE, Job, TaskKind
from bayeswood.app.task_options import READING, TESTING, Options, offered, options_of
from bayeswood.app.tasks import has_page, model_job, page_of
from bayeswood.app.visits import Visit, prepare
from bayeswood.app.workspace import EXAMPLES
from bayeswood.base.phrases import Message
from bayeswood.base.work import Seed
from bayeswood.report.model.view import ModelView
from bayeswood.report.widgets import widget
from bayeswood.schema.interpretation import is_reading_note

MOST_BESIDE = 4
_SECONDS_TO_HOLD = 0.2
CARDS = ("card",)  # methods whose attributes can be kept and directed
_FIRST_METHODS = ("card", "risk-score", *methods.COMPARED)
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
            view = ModelView(fitted_of(job.early.model), None, visit.language).card
            card = widget("card", visit.language, view=view, zoom=1).html
            more = _card_controls(visit, job)
        return visit.page("progress", job, stage=stage, card=card, **more)
    if job.kind == "read":
        if (latest := visit.workspace.table_of(job)) and latest is not job:
            return visit.go(latest)
        return absent_page(visit, job) if stage == "absent" else _table_page(visit, job)
    if job.kind == "edits":
        return _form_page(visit, job, "refit")
    if job.record and not has_page(job):
        return visit.page("kept", job)
    if (parent := job.task.parent) and parent.state != "done" and not job.record:
        return visit.go(parent)
    if stage == "cancelled" and job.earlier and job.earlier in visit.workspace.runs:
        return visit.go(job.earlier)  # the card that it would have replaced
    if stage != "done":
        return _form_page(visit, job, job.kind) if parent else start(visit, job)
    if job.kind == "score":
        return downloads_page(visit)
    # The report's own page goes inside ours, with its styles and scripts.
    head, _, rest = page_of(job, visit.lang).partition("<body>")
    report = {"style": head[head.index("<style>") : head.rindex("</head>")]}
    report["body"] = rest.rpartition("</body>")[0]
    return visit.page("result", job, report=report, **_card_controls(visit, job))


def absent_page(visit: Visit, job: Job, other: str | None = None) -> Response:
    """Ask for an earlier run's table. `other` is the name of a file that was not it."""
    files = enumerate(visit.workspace.files)
    at_hand = [place for place, path in files if path.name == job.task.file.name]
    return visit.page("absent", job, other=other, at_hand=at_hand[-1:])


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


def sources_for(visit: Visit, kind: str) -> tuple[Job, Job | None]:
    """The job whose table or model a new task of this kind would take, and any second one."""
    job, source = visit.job, None
    table = visit.workspace.table_of(job)
    if kind in OF_TABLE:
        source = table
    elif kind == "refit":
        source = job if job.kind == "edits" else job.task.parent
        source = source if source and source.kind == "edits" else None
    elif kind in OF_MODEL:
        is_retry = job.kind == kind and job.state != "done"
        source = job.task.parent if is_retry else model_job(job)
        if source and source.state == "done" and source.result.model is None:
            source = None  # a model that held rows was not kept
    if source is None or (kind == "develop" and (source.kind != "fit" or table is None)):
        raise HTTPException(404)
    return source, table if kind == "develop" else None


def has_network(job: Job) -> bool:
    return job.kind in NETWORKS and job.state == "done"


def _form_page(visit: Visit, job: Job, kind: TaskKind) -> Response:
    source, basis = sources_for(visit, kind)
    for needed in (each for each in (source, basis) if each and each.state != "done"):
        return visit.go(needed)
    task, choices, is_again = job.task, source.choices, job.kind == kind
    ended = job if is_again and job.state in ("failed", "cancelled") else None
    picked: list[str] = []
    more: dict[str, Any] = {"columns": []}
    if kind in OF_TABLE:
        table = TableView(source)
        names = dict.fromkeys([*_FIRST_METHODS, *methods.NAMES])
        picked = [name for name in visit.form.getlist("method") if name in names]
        picked = picked or list(task.methods if ended else ())
        picked = (picked[:1] or [choices.method]) if kind == "fit" else picked or choices.compared
        values = task.options if ended else choices.options(kind, choices.method)
        if kind == "strengths" and not ended:
            values = {**values, **choices.options("network")}
        more = {
            "table": table,
            "target": table.target(task.target if ended else None),
            "choices": choices,
        }
        more["methods"] = {name: methods.learner_of(name).summary for name in names}
        more["networks"] = [run for run in visit.workspace.runs if has_network(run)]
    else:
        values = task.options if is_again else _STARTING.get(kind, {})
        values = {} if is_again and kind == "recalibrate" and not ended else values
        model = None if kind == "refit" else source.result.model
        more |= {"model": model, "reading": READING, "file": None}
        if is_again and task.file in visit.workspace.files and (ended or kind != "recalibrate"):
            more["columns"] = job.columns
            more["file"] = None if "rate" in values else visit.workspace.files.index(task.file)
    if kind == "fit":
        own = {name: choices.options(kind, name) for name in more["methods"]}
        own |= {picked[0]: dict(values)} if ended else {}
        ways, rest = directions_in(own["card"].get("monotone"))
        more["controls"] = {"attributes": table.attributes(None), "ways": ways}
        more["controls"]["kept"] = own["card"].get("keep", ())
        own["card"] = {**own["card"], "monotone": rest}
        more["fields_by_method"] = {n: fields_of(_own_options(n), own[n]) for n in own}
        more["testing"] = list(fields_of(TESTING, values if ended else choices.testing).values())
    fields = fields_of(options_of(kind, picked), values)
    for name in (name for name in NAMED_BY_USER if name in fields and kind in OF_TABLE):
        usable = [column.name for column in table.attributes(None)]
        fields[name] = fields[name]._replace(kind="choice", choices=usable)
    culprit = ended and blamed(job.error, job.refused, fields, values)
    more |= {"kind": kind, "fields": fields, "chosen": picked, "ended": ended, "blamed": culprit}
    template = "network" if kind == "strengths" else kind if kind in OF_TABLE else "new_rows"
    return visit.page(template, job, **more)


def _own_options(method: str) -> Options:
    return offered(methods.learner_of(method).options, Seed)


def _card_controls(visit: Visit, job: Job) -> dict[str, Any]:
    """None for another kind of run, or if the table no longer has the card's target."""
    source, options = visit.workspace.table_of(job), job.task.options
    if job.kind != "fit" or job.task.methods[0] not in CARDS or not source:
        return {"controls": None}
    table, model = TableView(source), (job.early or job.result).model
    if model.target not in table.names:
        return {"controls": None}
    ways, rest = directions_in(options.get("monotone"))
    kept = options.get("keep", ())
    controls = {
        "target": table.names.index(model.target),
        "fields": fields_of(options_of("fit", job.task.methods), {**options, "monotone": rest}),
        "attributes": table.attributes(model.target, [*kept, *ways, *model.attributes]),
        "used": model.attributes,
        "ways": ways if len(model.classes) == 2 else None,
        "kept": kept,
    }
    return {"controls": controls}


def _scored_cells(job: Job) -> dict[str, list[str | None]]:
    """The first predictions, headed in words and with each class by its label."""
    cells = cells_of(job.result.scored.first_rows, form=".4f")
    column = fitted_of(job.result.model).predictor.schema.class_column
    if "prediction_label" in cells:
        cells["prediction"] = cells.pop("prediction_label")
    headings: dict[str, str] = {"prediction": Message("Prediction"), "score": Message("Points")}
    headings["row"] = Message("Row")
    for level, label in zip(column.levels or (), column.labels, strict=False):
        headings[f"p_{level}"] = Message("Probability of {label}", label=label)
        headings[f"score_{level}"] = Message("Points for {label}", label=label)
    for name in (name for name in cells if re.fullmatch(r"reason_\d+", name)):
        headings[name] = Message("Reason {n}", n=name.removeprefix("reason_"))
    return {headings.get(name, name): own for name, own in cells.items()}


def downloads_page(visit: Visit, error: tuple[str, str] | None = None) -> Response:
    """`error` is the key of a file that could not be made, and why."""
    job = visit.job
    if job.state != "done" or not job.run_number:
        return visit.go(job)
    files, status = Downloads(job, visit.lang, visit.form), 422 if error else 200
    if job.result.scored:
        cells = _scored_cells(job)
        return visit.page("scored", job, status, cells=cells, files=files, error=error)
    exports = {name: fields_of(export_options(name), visit.form) for name in export.BACK_ENDS}
    return visit.page("downloads", job, status, files=files, exports=exports, error=error)


def runs_page(visit: Visit) -> Response:
    near = next(iter(visit.jobs("near")), None)
    visit.workspace.refresh()
    return _runs(visit, near, False)


def _runs(visit: Visit, near: Job | None, too_few: bool) -> Response:
    more = {"unopened": visit.workspace.unopened, "folder": visit.workspace.records.folder}
    return visit.page("runs", near, most=MOST_BESIDE, too_few=too_few, **more)


def forget_page(visit: Visit) -> Response:
    """Ask before removing a run, or all of them."""
    return visit.page("forget", visit.job if visit.request.path_params else None)


def beside_page(visit: Visit) -> Response:
    near = next(iter(visit.jobs("near")), None)
    chosen = [job for job in visit.jobs("job") if has_page(job)]
    if not 2 <= len(chosen) <= MOST_BESIDE:
        return _runs(visit, near, True)
    return visit.page("beside", near, chosen=sorted(chosen, key=lambda job: job.number))


def report_page(visit: Visit) -> Response:
    if not has_page(visit.job):
        raise HTTPException(404)
    return HTMLResponse(page_of(visit.job, visit.lang).encode(errors="replace"))
