"""Threads, cancellation and progress for long work."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from signal import Signals
from typing import Annotated, Any, TypeVar

import msgspec

from bayeswood.base.messages import BayeswoodError, holding
from bayeswood.base.options import AtLeastOne, option
from bayeswood.base.phrases import Remedy

T = TypeVar("T")
R = TypeVar("R")
Advance = Callable[[float], None]
ProgressDisplay = Callable[[str, float], AbstractContextManager[Advance]]

# Below this many cells, starting threads costs more than it saves and there is nothing to cancel.
SMALL_WORK = 50_000
QUICK_CELLS = 20  # count as one, if they are only copied or glanced at
# Ctrl-C, a request to end, a closed terminal, and Windows's Ctrl-Break.
STOP_SIGNALS = [s for s in Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
_MOST_BATCHES_AT_ONCE = 8  # so that memory does not grow with the number of processors

PROGRESS_DISPLAY: ContextVar[ProgressDisplay | None] = ContextVar("progress", default=None)
_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)
_JOB_CANCEL: ContextVar[bytearray | None] = ContextVar("job_cancel", default=None)
_CANCEL: ContextVar[bytearray | None] = ContextVar("cancel", default=None)  # set in a worker


@dataclass(frozen=True)
class BatchOptions:
    """Where the rows are held."""

    memory: str | int = option(
        "1GB", "Memory for the rows, such as 500MB. A larger table is gone through in batches."
    )
    scheduler: str | None = option(
        None, "Address of a Dask scheduler, whose workers read the CSV or Parquet files."
    )

    def __post_init__(self) -> None:
        if not self.budget:
            raise BayeswoodError(
                "memory cannot be {memory!r}. Give a size, as in {remedy}.",
                memory=self.memory,
                remedy=Remedy("memory", "2GB"),
            )

    @property
    def budget(self) -> int:
        """`memory` in bytes, or 0 if it is not a size."""
        size = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", str(self.memory).lower())
        if not size:
            return 0
        return int(float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2] or " "))


@dataclass(frozen=True)
class Seed:
    """The one run option that drawing rows needs."""

    seed: Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)] = option(
        1, "Seed of every random choice, such as the folds."
    )


@dataclass(frozen=True)
class RunOptions(Seed, BatchOptions):
    """How a job is run."""

    threads: AtLeastOne | None = option(
        None, "Threads to use; by default one per processor. The result does not depend on it."
    )


class Cancelled(Exception):
    """Ends a worker whose job was interrupted or has failed elsewhere."""


def using_threads(threads: int | None) -> AbstractContextManager[None]:
    """Limit the parallel work inside the block to `threads`."""
    return holding(_THREADS, threads or _THREADS.get())


def cancellable(flag: bytearray) -> AbstractContextManager[None]:
    """The job in the block raises `Cancelled` soon after any thread sets the flag's one byte."""
    return holding(_JOB_CANCEL, flag)


def thread_count() -> int:
    """How many threads parallel work may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _THREADS.get() or usable or 1


def cancel_flag() -> bytearray:
    """One byte that turns non-zero when the job is to stop. A long kernel polls it and returns."""
    return _CANCEL.get() or _JOB_CANCEL.get() or bytearray(1)


def check_cancelled() -> None:
    """Raise if the job is to stop. Call it after a kernel that polls the flag."""
    if cancel_flag()[0]:
        raise Cancelled


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], cells: float = SMALL_WORK
) -> list[R]:
    """`function` of each item, in order. `cells` is the rough size of the whole job."""
    results: dict[int, R] = {}

    def run(numbered: tuple[int, T]) -> list[tuple[int, T]]:
        results[numbered[0]] = function(numbered[1])
        return []

    run_tasks(run, enumerate(items), cells)
    return [results[number] for number in range(len(results))]


def interruptibly(task: Callable[[], R]) -> R:
    """Run a task whose kernels poll `cancel_flag`, and leave this thread free for Ctrl-C."""
    return parallel_map(lambda _: task(), [None])[0]


def run_tasks(run: Callable[[T], Iterable[T]], tasks: Iterable[T], cells: float) -> None:
    """Run each task, and the further tasks that it returns.

    The calling thread only waits, so Ctrl-C reaches it even while every worker is in a kernel.
    Inside a worker the tasks run one after another.
    """
    if cells < SMALL_WORK or _CANCEL.get() is not None:
        waiting = list(tasks)[::-1]
        while waiting:
            check_cancelled()
            waiting.extend(run(waiting.pop()))
        check_cancelled()  # a kernel that saw the flag has left its work unfinished
        return

    finished: SimpleQueue[Future[Iterable[T]]] = SimpleQueue()

    def submit(new_tasks: Iterable[T]) -> int:
        futures = [start(partial(run, task)) for task in new_tasks]
        for future in futures:
            future.add_done_callback(finished.put)
        return len(futures)

    with _workers(thread_count()) as start:
        pending = submit(tasks)
        while pending:
            check_cancelled()
            with suppress(Empty):  # Windows does not interrupt a wait that has no time limit.
                pending += submit(finished.get(timeout=0.2).result()) - 1


@contextmanager
def _workers(threads: int) -> Iterator[Callable[[Callable[[], Any]], Future[Any]]]:
    """What starts a task on one of some threads. Leaving the block cancels those that remain."""
    cancel, pool = bytearray(1), ThreadPoolExecutor(threads)

    def in_worker(task: Callable[[], R]) -> R:
        _CANCEL.set(cancel)
        return task()

    try:
        yield lambda task: pool.submit(copy_context().run, in_worker, task)
    finally:
        cancel[0] = 1
        pool.shutdown(cancel_futures=True)


def parallel_stream(tasks: Iterable[Callable[[], R]], receive: Callable[[R], object]) -> None:
    """Run a few tasks at a time. `receive` gets each result, in order, in this thread."""
    threads, running = min(thread_count(), _MOST_BATCHES_AT_ONCE), deque[Future[R]]()

    def finish(down_to: int) -> None:
        while len(running) > down_to:
            check_cancelled()
            if wait([running[0]], timeout=0.2).done:
                receive(running.popleft().result())

    with _workers(threads) as start:
        for task in tasks:
            running.append(start(task))
            finish(threads + 1)
        finish(0)


@contextmanager
def progress(label: str, total: float) -> Iterator[Advance]:
    """Report on `total` units of work: call the result with each amount done, from any thread.

    Only the outermost job is shown.
    """
    display = PROGRESS_DISPLAY.get()
    shown = display(label, total) if display else nullcontext(lambda _: None)
    with holding(PROGRESS_DISPLAY, None), shown as advance:
        yield advance
