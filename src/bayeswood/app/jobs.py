"""Work on a thread of its own, with its own messages, progress and cancellation."""

import secrets
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from bayeswood.app.choices import Choices
from bayeswood.app.records import Record, RunKind
from bayeswood.base.files import CONFINED, file_stem
from bayeswood.base.messages import BayeswoodError, holding, listening
from bayeswood.base.options import OptionError
from bayeswood.base.phrases import Message
from bayeswood.base.work import PROGRESS_DISPLAY, Advance, Cancelled, cancellable, check_cancelled
from bayeswood.cards.learning.lesson import TEACHERS, Teachers

TaskKind = Literal["read", "edits"] | RunKind
# A table is `absent` if it is that of an earlier sitting's run.
State = Literal["running", "done", "failed", "cancelled", "absent"]

# What a kind of run starts from, and what it gives.
OF_TABLE: tuple[TaskKind, ...] = ("fit", "compare", "network", "strengths", "effect")
OF_MODEL: tuple[TaskKind, ...] = ("score", "validate", "recalibrate", "develop")
MODELS: tuple[TaskKind, ...] = ("fit", "open", "refit", "recalibrate")
NETWORKS: tuple[TaskKind, ...] = ("network", "strengths", "open-network")
OUT_OF_MEMORY = Message("The job ran out of memory.")
FAULT = Message("bayeswood failed here, through no mistake of yours. Its terminal has the details.")
_SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True)
class Task:
    """What is asked. `options` are the library's keywords, and may still be text, as flags are.

    `parent` is the job that read the table, or the one that gave the model. `basis` is a second
    one: the network of an effect, or the training table of a development document.
    """

    kind: TaskKind
    file: Path
    options: Mapping[str, Any] = field(default_factory=dict)
    parent: "Job | None" = None
    target: str | None = None
    methods: tuple[str, ...] = ()
    basis: "Job | None" = None


class Job:
    """`earlier` is the job that this one corrects. `early` can be shown before `result` is.

    All the jobs of a table share its `choices` and its cards' `teachers`. `chosen` is a copy of
    the choices, from when this one started.
    """

    def __init__(self, number: int, task: Task, earlier: "Job | None", folder: Path) -> None:
        self.number, self.task, self.kind = number, task, task.kind
        self.earlier, self.folder = earlier, folder
        self.run_number, self.started = 0, datetime.now(UTC).isoformat(timespec="seconds")
        stem = file_stem(task.file.name.partition(".")[0]).strip("-")[:30] or "run"
        what = task.methods[0] if task.kind == "fit" else task.kind
        self.name = f"{stem}-{what}-{secrets.token_hex(3)}"
        source = task.parent or earlier
        self.choices: Choices = source.choices if source else Choices(target=task.target)
        self.teachers: Teachers = source.teachers if source else Teachers()
        self.chosen: Choices | None = None
        self.record: Record | None = None  # if it is from another sitting
        self.sha256 = ""  # of an absent table
        self.lang = "en"  # in which it was asked for
        self.unkept = ""  # why it could not be kept
        self.columns: list[str] = []  # of a file that was scored
        self.state: State = "running"
        self.result: Any = None
        self.early: Any = None
        self.error = ""
        self.refused: str | None = None  # the option whose value the error is about
        self.told: dict[str, str] = {}  # whether each message is a warning or a note
        self.pages: dict[tuple[int, str], str] = {}  # by result and language
        self._ending = threading.Lock()
        self.ended, self._showable = threading.Event(), threading.Event()
        self._flag = bytearray(1)
        self._progress: tuple[str, float, list[float]] = ("", 0, [])

    @property
    def table(self) -> "Job | None":
        """The job that read the table from which all this came."""
        parent = self.task.parent
        return self if self.kind == "read" else parent and parent.table

    @property
    def stage(self) -> str:
        """It changes when the job's page does."""
        return "early" if self.state == "running" and self.early is not None else self.state

    @property
    def progress(self) -> tuple[str, float | None]:
        """What is being done, and the share of it that is, if that is known."""
        label, total, done = self._progress
        return label, min(sum(done) / total, 1) if total else None

    def show_early(self, early: Any) -> None:
        self.early = early
        self._showable.set()

    def wait(self, seconds: float, stage: str = "running") -> None:
        """Until the job is past `stage`, or for so long."""
        (self._showable if stage == "running" else self.ended).wait(seconds)

    def cancel(self) -> None:
        """The page says so at once; the thread ends at the library's next check.

        What was shown early stays, as the result.
        """
        self.end("cancelled" if self.early is None else "done", self.early)
        self._flag[0] = 1

    def hear(self, kind: str, message: str) -> None:
        """A listener."""
        self.told[message] = kind

    def run(self, work: Callable[["Job"], Any], turns: threading.Semaphore) -> None:
        """Do the work, once the parent has ended and one of the `turns` is free."""
        try:
            with (
                cancellable(self._flag),
                listening(self.hear),
                holding(CONFINED, True),
                holding(TEACHERS, self.teachers),
                holding(PROGRESS_DISPLAY, self._display),
                self._turn(turns),
            ):
                result = work(self)
        except Cancelled:
            self.end("cancelled")
        except OptionError as error:  # the option's help is on the page already
            self.refused = error.option
            self.end("failed", None, error.refusal)
        except Exception as error:
            self.end("failed", None, message_of(error))
        else:
            self.end("done", result)

    @contextmanager
    def _turn(self, turns: threading.Semaphore) -> Iterator[None]:
        if parent := self.task.parent:
            while not parent.ended.wait(_SECONDS_BETWEEN_LOOKS):
                self._progress = parent._progress
                check_cancelled()
            if parent.state != "done":
                raise Cancelled
        self._progress = (Message("Waiting for other runs"), 0, [])
        while not turns.acquire(timeout=_SECONDS_BETWEEN_LOOKS):
            check_cancelled()
        self._progress = ("", 0, [])
        try:
            yield
        finally:
            turns.release()

    @contextmanager
    def _display(self, label: str, total: float) -> Iterator[Advance]:
        done: list[float] = []
        self._progress = (label, total, done)
        yield done.append
        self._progress = ("", 0, [])

    def end(self, state: State, result: Any = None, error: str = "") -> None:
        """Only the first ending counts."""
        with self._ending:
            if self.state == "running":
                self.result, self.error, self.state = result, error, state
                self.ended.set()
                self._showable.set()


def message_of(error: Exception) -> str:
    """What to tell the person. A fault of the program's own also goes to the terminal."""
    if isinstance(error, BayeswoodError):
        return error.message
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    traceback.print_exception(error)
    return FAULT
