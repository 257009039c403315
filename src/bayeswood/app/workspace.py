"""The files and jobs of one sitting, and the folder that goes when it ends."""

import re
import tempfile
import threading
import time
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from bayeswood.app.jobs import Job, Task
from bayeswood.app.tasks import work
from bayeswood.base.phrases import Message

MOST_AT_ONCE = 4
MOST_UPLOAD_BYTES = 2_000_000_000
TOO_LARGE = Message(
    "The file is over the limit of 2 GB. Name it on the command line: bayeswood app FILE."
)
_SECONDS_TO_STOP = 5
_MOST_NAME_BYTES = 200


class Example(NamedTuple):
    """A file of `examples/`, its usual target, and whose it is."""

    file: str
    target: str
    credit: str

    @property
    def path(self) -> Path:
        return Path(__file__).with_name("examples") / self.file


EXAMPLES = (
    Example("loans.csv", "status", ""),
    Example("hogares.sav", "pobreza", ""),
    Example("wine.csv", "class", "Aeberhard, Forina; UCI, CC BY 4.0"),
    Example("clinic.csv", "flu", ""),
)


class Workspace:
    """A request names a file only by its place in `files`, so it can reach no other."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="bayeswood-", ignore_cleanup_errors=True)
        self.files: list[Path] = [example.path for example in EXAMPLES]
        self.jobs: dict[int, Job] = {}
        self.first: Job | None = None  # the reading of a file named on the command line
        self._numbers, self._run_numbers = count(1), count(1)
        self._threads: list[threading.Thread] = []
        self._turns, self._lock = threading.Semaphore(MOST_AT_ONCE), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in list(self.jobs.values()):
            job.cancel()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        self._folder.cleanup()

    @property
    def runs(self) -> list[Job]:
        """The jobs that are worth a place in a list, the newest first."""
        jobs = reversed(list(self.jobs.values()))
        return [job for job in jobs if job.run_number and job.state in ("running", "done")]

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
            job.run_number = 0 if task.kind == "read" else next(self._run_numbers)
            self.jobs[job.number] = job
            self._threads.append(job.start(partial(work, lang=lang), self._turns))
        return job

    def forget(self, job: Job) -> None:
        """Free a run's rows and results, and those of the runs that used its model."""
        for each in list(self.jobs.values()):
            if job in (each, each.task.parent):
                each.cancel()
                self.jobs.pop(each.number, None)
