"""From a job that has ended to its record, and back. No row of any table goes into one."""

from functools import cached_property
from pathlib import Path
from typing import Any

import bayeswood as bw
from bayeswood.api.models.fit import fitted_of
from bayeswood.api.networks.fit import read
from bayeswood.app.jobs import MODELS, NETWORKS, OF_TABLE, Job, Task
from bayeswood.app.recipes import recipe_of
from bayeswood.app.records import Record, Records, digest_of
from bayeswood.app.tasks import page_of
from bayeswood.base.language import LANGUAGES
from bayeswood.base.messages import quiet
from bayeswood.base.phrases import as_data, from_data
from bayeswood.models.factors.lazy_rules import LazyRules


class Kept:
    """An earlier run's `Outcome`. Its files are opened when they are wanted."""

    reported = tabled = evaluation = scored = None
    drawn = ()

    def __init__(self, record: Record, records: Records, folder: Path) -> None:
        self.record, self._records, self._folder = record, records, folder
        self.headline, self.figures = from_data(record.headline), record.figures

    def file(self, name: str) -> bytes:
        return self._records.file(self.record.name, name)

    @cached_property
    def model(self) -> Any:
        return self._opened("model.json", bw.load)

    @cached_property
    def network(self) -> Any:
        return self._opened("network.json", read)

    def _opened(self, name: str, load: Any) -> Any:
        if name not in self.record.files:
            return None
        self._folder.mkdir(exist_ok=True)
        (path := self._folder / name).write_bytes(self.file(name))
        return load(path)


def keep(job: Job, records: Records) -> None:
    task, parent, is_done = job.task, job.task.parent, job.state == "done"
    with quiet():
        files = _files_of(job) if is_done else {}
    assert job.kind not in ("read", "edits") and job.state not in ("running", "absent")
    record = Record(
        name=job.name,
        number=job.run_number,
        started=job.started,
        kind=job.kind,
        state=job.state,
        file=task.file.name,
        sha256=digest_of(task.file) if job.kind in OF_TABLE and task.file.exists() else "",
        parent=parent.name if parent and parent.run_number else None,
        target=task.target,
        methods=task.methods,
        options=dict(task.options),
        choices=job.chosen,
        error=as_data(job.error),
        told=[(kind, as_data(text)) for text, kind in list(job.told.items())],
        headline=as_data(job.result.headline) if is_done else "",
        figures=job.result.figures if is_done else {},
        recipes={lang: recipe_of(job, lang) for lang in LANGUAGES} if is_done else {},
        files=list(files),
    )
    records.write(record, files)


def _files_of(job: Job) -> dict[str, bytes]:
    outcome, files = job.result, {}
    has_rows = outcome.model and isinstance(fitted_of(outcome.model).predictor, LazyRules)

    def add(name: str, save: Any, **options: Any) -> None:
        save(path := job.folder / name, **options)
        files[name] = path.read_bytes()

    if job.kind in MODELS and not has_rows:
        add("model.json", outcome.model.save)
    if job.kind in NETWORKS:
        add("network.json", outcome.network.save)
    for lang in LANGUAGES:
        if outcome.reported is not None and not has_rows:  # a page can hold its model
            files[f"report-{lang}.html"] = page_of(job, lang).encode(errors="replace")
        if outcome.tabled is not None:
            add(f"tables-{lang}.xlsx", outcome.tabled.save, lang=lang)
    return files


def restored(
    record: Record, records: Records, number: int, parent: Job | None, folder: Path
) -> Job:
    task = Task(
        record.kind, Path(record.file), record.options, parent, record.target, record.methods
    )
    job = Job(number, task, None, folder)
    job.name, job.run_number, job.started = record.name, record.number, record.started
    job.told = {from_data(text): kind for kind, text in record.told}
    job.record = record
    job.end(record.state, Kept(record, records, folder), from_data(record.error))
    return job
