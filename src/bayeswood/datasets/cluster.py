"""Partitions that the workers of a Dask cluster read once, and keep for themselves.

Every task is a pure function of its part, and results are received in the order of the parts, so
a worker that is lost costs time and changes nothing.
"""

import weakref
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from bayeswood.base.extras import importing_extra
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Remedy
from bayeswood.base.work import check_cancelled, thread_count, using_threads
from bayeswood.cells.raw import Raw, ReadOptions
from bayeswood.datasets.partitions import Partitions, RereadFile
from bayeswood.datasets.stores import LocalStore, Numbered, R, Receipt, Receive
from bayeswood.formats.frames import read_object
from bayeswood.formats.reader import Batch, Reader, Request, Unsplittable

with importing_extra("dask"):
    import dask
    import distributed
    from dask.delayed import delayed

SECONDS_TO_WAIT = 10  # for the scheduler, and then for its first worker
_TASKS_PER_THREAD = 8


class ClusterStore:
    """Its handles are futures. Dask spills them to the workers' disks when memory is short."""

    def __init__(self, address: str | None, batches: list[Any] | None = None) -> None:
        """With no address it uses the current client. A frame gives `batches`, and no parts."""
        try:
            client = distributed.get_client() if address is None else _connected(address, self)
            client.wait_for_workers(1, timeout=SECONDS_TO_WAIT)
        except TimeoutError:
            address = client.scheduler_info()["address"]
            raise BayeswoodError(
                "The Dask scheduler at {address} has no workers. Start one: dask worker {address}",
                address=address,
            ) from None
        self._client, self._batches = client, batches
        _check_versions(client)

    def load(self, parts: Iterable[Any], receive: Receive[Receipt]) -> None:
        handles = [self._submit(_Task(part)) for part in parts] or self._client.compute(
            self._batches
        )
        task, waiting = _Task(lambda numbered: Receipt.of(*numbered)), iter(handles)
        receipts = (self._submit(task, handle) for handle in handles)
        self._in_order(receipts, lambda receipt: receive(receipt._replace(handle=next(waiting))))

    def forget(self, handles: Sequence[Any]) -> None:
        """A future is released with the last reference to it."""

    def run(
        self, work: Callable[..., R], tasks: Iterable[Sequence[Any]], receive: Receive[R]
    ) -> None:
        # As a future, the work is sent to each worker only once.
        shared = self._client.submit(
            _Task, lambda kept, *more: work(kept[1].table, *more), pure=False
        )
        self._in_order((self._submit(shared, *task) for task in tasks), receive)

    def _submit(self, *call: Any) -> Any:
        return self._client.submit(_call, *call, pure=False)

    def _in_order(self, futures: Iterable[Any], receive: Receive[Any]) -> None:
        most, running = _TASKS_PER_THREAD * sum(self._client.nthreads().values()), deque[Any]()

        def finish(down_to: int) -> None:
            while len(running) > down_to:
                check_cancelled()
                if isinstance(result := running.popleft().result(), BayeswoodError | RereadFile):
                    raise result
                receive(result)

        try:
            for future in futures:
                running.append(future)
                finish(most)
            finish(0)
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise BayeswoodError(
                "The cluster could not finish the work ({error}). See the scheduler's log; if "
                "workers ran out of memory, use smaller partitions.",
                error=error,
            ) from None


def _connected(address: str, owner: object) -> Any:
    try:
        client: Any = distributed.Client(address, timeout=SECONDS_TO_WAIT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise BayeswoodError(
            "Cannot reach a Dask scheduler at {address} ({error}). Start one, and give its "
            "address, as in {scheduler}.",
            address=address,
            error=error,
            scheduler=Remedy("scheduler", "tcp://host:8786"),
        ) from None
    weakref.finalize(owner, client.close)
    return client


class _Task:
    """Wraps a function, which Dask would otherwise look into."""

    def __init__(self, work: Callable[..., Any]) -> None:
        self.work = work


def _call(task: _Task, *arguments: Any) -> Any:
    """The user's mistakes are returned, so that workers do not log them."""
    if arguments and isinstance(arguments[0], BayeswoodError | RereadFile):
        return arguments[0]
    try:
        with using_threads(1):  # Dask runs as many tasks as it has processors
            return task.work(*arguments)
    except (BayeswoodError, RereadFile) as error:
        return error


def _check_versions(client: Any) -> None:
    def build() -> str:  # sent by value, since a worker may lack this module
        import hashlib
        from pathlib import Path

        try:
            package = __import__("bayeswood")
        except ImportError:
            return "none"
        sources = sorted(Path(package.__path__[0]).rglob("*.py"))
        text = b"".join(path.read_bytes() for path in sources).replace(b"\r", b"")
        return f"{package.__version__} (build {hashlib.sha256(text).hexdigest()[:8]})"

    ours = build()
    for worker, theirs in client.run(build).items():
        if theirs != ours:
            raise BayeswoodError(
                "The Dask worker at {worker} has another version of bayeswood: {theirs}, where "
                "this machine has {ours}. Install the same one on every machine.",
                worker=worker,
                theirs=theirs,
                ours=ours,
            )


def on_workers(readers: Sequence[Reader], address: str) -> Partitions | None:
    """The files as partitions; None, with a warning, if one can only be read from its start."""
    try:
        return Partitions(readers, ClusterStore(address), lambda reader: reader.shared_parts())
    except Unsplittable as error:
        warn(
            "{error} is read on this machine: text that is compressed, in UTF-16 or irregular "
            "cannot be shared out. For the workers to read it, save it as plain CSV or Parquet.",
            error=error,
        )
        return None


class _Frame(Reader):
    """A Dask frame, which its store computes."""

    def __init__(self, frame: Any) -> None:
        self.path, self.size = None, frame.npartitions  # type: ignore[assignment]
        self.request = Request(ReadOptions())

    def raw(self, table: pa.Table) -> Raw:
        return Raw(table, {})


class _FrameOnDisk(LocalStore):
    def __init__(self, batches: list[Any]) -> None:
        super().__init__(0)
        self._batches = batches

    def load(self, parts: Iterable[Any], receive: Receive[Receipt]) -> None:
        keep = _Task(lambda numbered: self.keep(*numbered))
        kept = [delayed(_call)(keep, batch) for batch in self._batches]
        for receipt in delayed(kept).compute(scheduler="threads", num_workers=thread_count()):
            if isinstance(receipt, BayeswoodError):
                raise receipt
            receive(receipt)


def frame_partitions(frame: Any, address: str | None) -> Partitions:
    """The frame, computed as one graph: on the cluster if there is one, or else on this machine."""
    # Of Dask's shuffles, this one alone puts the rows in the same order each time.
    with dask.config.set({"dataframe.shuffle.method": "tasks"}):
        batches = [delayed(_call)(_Task(_converted), part) for part in frame.to_delayed()]
    is_shared = address is not None
    with suppress(ValueError):
        is_shared = is_shared or bool(distributed.get_client())
    store = ClusterStore(address, batches) if is_shared else _FrameOnDisk(batches)
    return Partitions([_Frame(frame)], store, lambda _: ())


def _converted(partition: Any) -> Numbered:
    return 0, Batch(read_object(partition), 1)


def is_shuffled(frame: Any) -> bool:
    """Whether the frame's rows may come in another order each time that it is computed."""
    steps = (type(step).__name__ for step in frame.optimize(fuse=False).expr.walk())
    return any("Shuffle" in name or "P2P" in name for name in steps)
