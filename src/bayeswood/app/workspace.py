"""The files and jobs of one sitting, whose folder goes when it ends, and the runs that stay."""

import re
import tempfile
import threading
import time
from contextvars import copy_context
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from bayeswood.app.jobs import OF_TABLE, Job, Task, message_of
from bayeswood.app.keeping import keep, restored
from bayeswood.app.records import Record, Records
from bayeswood.app.tasks import work
from bayeswood.base.examples import EXAMPLES_FOLDER
from bayeswood.base.messages import BayeswoodError, system_reason
from bayeswood.base.phrases import Message

MOST_AT_ONCE = 4
MOST_UPLOAD_BYTES = 2_000_000_000
TOO_LARGE = Message(
    "The file is over the limit of 2 GB. Name it on the command line: bayeswood app FILE."
)
_SECONDS_TO_STOP = 30  # a run that has just ended is still being written
_MOST_NAME_BYTES = 200


class Example(NamedTuple):
    """A file of `examples/`, its usual target, and whose it is."""

    file: str
    target: str
    credit: str

    @property
    def path(self) -> Path:
        return EXAMPLES_FOLDER / self.file


EXAMPLES = (
    Example("loans.csv", "status", ""),
    Example("hogares.sav", "pobreza", ""),
    Example("wine.csv", "class", "Aeberhard, Forina; UCI, CC BY 4.0"),
    Example("clinic.csv", "flu", ""),
)


class Workspace:
    """A request names a file only by its place in `files`, so it can reach no other.

    Runs are kept in the folder `runs`, if there is one.
    """

    def __init__(self, runs: Path | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="bayeswood-", ignore_cleanup_errors=True)
        self.files: list[Path] = [example.path for example in EXAMPLES]
        self.jobs: dict[int, Job] = {}
        self.first: Job | None = None  # the reading of a file named on the command line
        self._numbers = count(1)
        self._threads: list[threading.Thread] = []
        self._turns, self._lock = threading.Semaphore(MOST_AT_ONCE), threading.RLock()
        self.records = Records(runs or self.new_folder())
        self.unopened: list[str] = []  # what is wrong with each record that cannot be read
        self._last_run = 0
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in list(self.jobs.values()):
            job.cancel()
        self.settle(_SECONDS_TO_STOP)
        self._folder.cleanup()

    def settle(self, seconds: float) -> None:
        """Wait until every job has ended and been kept, or for so long."""
        deadline = time.monotonic() + seconds
        for thread in list(self._threads):
            thread.join(max(deadline - time.monotonic(), 0))

    @property
    def runs(self) -> list[Job]:
        """The newest first, however they ended."""
        runs = (job for job in list(self.jobs.values()) if job.run_number)
        return sorted(runs, key=lambda job: (job.started, job.run_number), reverse=True)

    def table_of(self, job: Job) -> Job | None:
        """The latest reading of a job's table."""
        jobs = reversed(list(self.jobs.values()))
        return next((j for j in jobs if j.kind == "read" and j.choices is job.choices), None)

    def refresh(self) -> None:
        """Take in the runs of earlier sittings, and of any other app that is running."""
        with self._lock:
            known, records, self.unopened = {job.name: job for job in self.runs}, [], []
            for name in (name for name in self.records.names() if name not in known):
                try:
                    records.append(self.records.read(name))
                except BayeswoodError as error:
                    self.unopened.append(error.message)
            for record in sorted(records, key=lambda each: (each.number, each.started)):
                try:
                    with self.records.opening(record.name):
                        known[record.name] = self._restore(record, known.get(record.parent or ""))
                except BayeswoodError as error:
                    self.unopened.append(error.message)

    def _restore(self, record: Record, parent: Job | None) -> Job:
        folder = Path(self._folder.name, record.name)
        if record.kind in OF_TABLE and record.choices:
            table = Task("read", Path(record.file), record.choices.table)
            parent = Job(next(self._numbers), table, None, folder)
            parent.choices, parent.sha256 = deepcopy(record.choices), record.sha256
            parent.end("absent")
            self.jobs[parent.number] = parent
        job = restored(record, self.records, next(self._numbers), parent, folder)
        self.jobs[job.number], self._last_run = job, max(self._last_run, record.number)
        return job

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder.name))

    def place_for(self, name: str, beside: Path | None = None) -> Path:
        """Where to put an upload. It keeps its name, which says its format and is in reports.

        It may go `beside` another upload, as C4.5's rows go with their names.
        """
        name = re.sub(r'[\x00-\x1f:"]', "_", re.split(r"[/\\]", name)[-1])
        name = name.encode()[-_MOST_NAME_BYTES:].decode(errors="ignore")
        name = name if name.strip(". ") else "data"
        is_ours = beside and beside.is_relative_to(self._folder.name)
        if beside and is_ours and not beside.with_name(name).exists():
            return beside.with_name(name)
        return self.new_folder() / name

    def file(self, number: str) -> Path | None:
        return {str(place): path for place, path in enumerate(self.files)}.get(number)

    def add(self, path: Path) -> int:
        """Let requests name this file, by the number that is returned."""
        with self._lock:
            self.files.append(path)
            return len(self.files) - 1

    def start(self, task: Task, lang: str = "en", earlier: Job | None = None) -> Job:
        """A new job, which also makes its report in `lang`."""
        with self._lock:
            job = Job(next(self._numbers), task, earlier, self.new_folder())
            job.lang = lang
            if task.kind not in ("read", "edits"):
                self._last_run = job.run_number = self._last_run + 1
            if task.kind in OF_TABLE and task.parent:
                job.choices.target = task.target or job.choices.target
                job.choices.choose(task.kind, task.methods, task.options)
                job.chosen = deepcopy(job.choices)
            self.jobs[job.number] = job
            run = partial(copy_context().run, self._run, job)
            self._threads.append(thread := threading.Thread(target=run, daemon=True))
            thread.start()
        return job

    def _run(self, job: Job) -> None:
        job.run(work, self._turns)
        if not job.run_number or job.number not in self.jobs:
            return
        if job.chosen and job.task.parent:  # its table may have been read after it started
            job.chosen.table = dict(job.task.parent.task.options)
        try:
            keep(job, self.records)
        except OSError as error:
            job.unkept = system_reason(error)
        except Exception as error:
            job.unkept = message_of(error)
        with self._lock:
            if job.number not in self.jobs:  # it was removed meanwhile
                self.records.remove(job.name)

    def forget(self, job: Job) -> None:
        """That run alone. Those that used its model stay."""
        with self._lock:
            self.records.remove(job.name)
            self.jobs.pop(job.number, None)
        job.cancel()

    def forget_all(self) -> None:
        with self._lock:
            for job in self.runs:
                self.forget(job)
            self.records.remove_all()
            self.jobs = {n: job for n, job in self.jobs.items() if job.state != "absent"}
