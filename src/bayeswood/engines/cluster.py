"""Batches that the workers of a Dask cluster read for themselves.

Every task is a pure function of its part, and results are received in the order of the parts, so
a worker that is lost costs time and changes nothing.
"""

import codecs
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.base.messages import ON_COMMAND_LINE, BayeswoodError, as_typed, warn
from bayeswood.base.work import parallel_stream, using_threads
from bayeswood.data.large.batches import Batches, R, Receipt, Receive, Work, receipt_of
from bayeswood.data.large.feeds import (
    Again,
    Batch,
    Feed,
    Origin,
    ParquetFeed,
    TextFeed,
    parsed,
)
from bayeswood.data.large.sizing import format_of
from bayeswood.data.readers import Request
from bayeswood.data.readers.delimited import Irregular, below_header
from bayeswood.data.readers.frames import read_object
from bayeswood.data.readers.layout import Layout
from bayeswood.data.readers.text import detected_encoding
from bayeswood.data.reading import reading_table

try:
    import distributed
    from dask.delayed import delayed
except ImportError:
    raise BayeswoodError('To use Dask, run in the source folder: pip install ".[dask]"') from None

PARTITION_BYTES = 1 << 25
_SECONDS_TO_CONNECT = 10


class _Unsplittable(Exception):
    """The text can only be read from its start."""


def on_cluster(
    data: Any, paths: list[Path], request: Request, address: str | None
) -> Batches | None:
    """The batches of some files or, if there are none, of a Dask frame.

    It is None, with a warning, if the files cannot be shared out.
    """
    if not paths:
        return Batches(_Frame(data), _Store(address))
    if format_of(paths[0]) == "parquet":
        return Batches(_RowGroups(paths), _Store(address))
    try:
        return Batches(_Ranges(paths, request), _Store(address))
    except _Unsplittable as error:
        warn(
            f"{error} is read on this machine: text that is compressed, in UTF-16 or irregular "
            "cannot be shared out. For the workers to read it, save it as plain CSV or Parquet."
        )
        return None


class _Store:
    """Nothing is stored: the workers read their parts again in each pass."""

    def __init__(self, address: str | None) -> None:
        self._client: Any = None
        if address is None:
            with suppress(ValueError):  # without a client, this machine's threads do the work
                self._client = distributed.get_client()
            return
        try:
            self._client = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise BayeswoodError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Start one, and give its "
                f"address, as in {as_typed('scheduler', 'tcp://host:8786')}."
            ) from None
        weakref.finalize(self, self._client.close)

    def load(self, parts: Iterable[Any], receive: Receive[Receipt]) -> None:
        self._parts = list(parts)
        self._run(_receipt, [0] * len(self._parts), receive)

    def each(self, work: Work[R], starts: Sequence[int], receive: Receive[R]) -> None:
        self._run(partial(_on_table, work), starts, receive)

    def _run(
        self, work: Callable[[Batch, int], R], starts: Sequence[int], receive: Receive[R]
    ) -> None:
        # As one node of the graph, the work is sent to each worker once.
        shared = delayed(_Task(work, ON_COMMAND_LINE.get()), traverse=False)
        tasks = [
            delayed(_call)(shared, part, start)
            for part, start in zip(self._parts, starts, strict=True)
        ]

        def deliver(result: Any) -> None:
            if isinstance(result, BayeswoodError | Again):
                raise result
            receive(result)

        if self._client is None:
            parallel_stream((partial(task.compute, scheduler="sync") for task in tasks), deliver)
            return
        futures = deque(self._client.compute(tasks))
        try:
            while futures:
                deliver(futures[0].result())
                futures.popleft()
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise BayeswoodError(
                f"The cluster could not finish the work ({error}). See the scheduler's log; if "
                "workers ran out of memory, use smaller partitions."
            ) from None
        finally:
            for future in futures:
                future.release()


class _Task:
    """Work on one part. The user's mistakes are returned, so that workers do not log them."""

    def __init__(self, work: Callable[[Batch, int], Any], on_command_line: bool) -> None:
        self._work, self._on_command_line = work, on_command_line

    def __call__(self, part: Any, start: int) -> Any:
        ON_COMMAND_LINE.set(self._on_command_line)
        try:
            with using_threads(1):  # Dask runs as many tasks as it has processors
                batch = part() if callable(part) else (read_object(part), Origin(size=1))
                return self._work(batch, start)
        except (BayeswoodError, Again) as error:
            return error


def _call(task: _Task, part: Any, start: int) -> Any:
    return task(part, start)


def _receipt(batch: Batch, start: int) -> Receipt:
    return receipt_of(batch)


def _on_table(work: Work[R], batch: Batch, start: int) -> R:
    return work(batch[0], start)


class _Frame(Feed):
    """The partitions of a Dask frame."""

    def __init__(self, frame: Any) -> None:
        super().__init__((), {})
        self._partitions = frame.to_delayed()
        self.size = len(self._partitions)

    def parts(self) -> Iterator[Any]:
        return iter(self._partitions)


class _RowGroups(ParquetFeed):
    """The row groups of Parquet files."""

    def parts(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        from bayeswood.data.readers.parquet import checked_columns

        for number, path in enumerate(self.paths):
            with reading_table(path), ParquetFile(path) as file:
                names, count = checked_columns(file, path), file.num_row_groups
            for groups in [[group] for group in range(count)] or [[]]:
                origin = Origin(number, 1 / max(count, 1))
                yield partial(_row_groups, path.resolve(), groups, names, origin)


def _row_groups(path: Path, groups: list[int], names: list[str], origin: Origin) -> Batch:
    from pyarrow.parquet import ParquetFile

    with reading_table(path), ParquetFile(path) as file:
        return file.read_row_groups(groups, names, use_threads=False), origin


class _Ranges(TextFeed):
    """Ranges of bytes of text files. A line belongs to the range in which it starts."""

    least_for_arrow = 0

    def parts(self) -> Iterator[Any]:
        for number, (path, file) in enumerate(zip(self.paths, self.files, strict=True)):
            if not file.text.is_plain():
                raise _Unsplittable(path)
            for start in range(0, file.text.size, PARTITION_BYTES):
                origin = Origin(number, min(PARTITION_BYTES, file.text.size - start))
                how = (file.text.encoding, file.layout, file.parser)
                yield partial(_range, path.resolve(), start, origin, *how)

    def adapt(self, again: Again) -> None:
        number, trouble = again.args
        if isinstance(trouble, str):
            self.files[number].text.encoding = trouble
            return
        self.files[number].adapt(trouble)
        if not self.files[number].regular:
            raise _Unsplittable(self.paths[number])
        self._agree()


def _range(
    path: Path,
    start: int,
    origin: Origin,
    encoding: str | None,
    layout: Layout,
    parser: Callable[[bytes], pa.Table],
) -> Batch:
    with reading_table(path), path.open("rb") as file:
        if start:
            file.seek(start - 1)
            file.readline()
        block = file.read(max(start + int(origin.size) - file.tell(), 0))
        if block and not block.endswith(b"\n"):
            block = (block + file.readline()).removesuffix(b"\x1a").removesuffix(b"\n") + b"\n"
    try:
        if not block.isascii():
            if encoding is None:
                raise Again(origin.file, detected_encoding(block) or Irregular())
            block = block.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        if block.count(b'"') % 2 or b"\0" in block:  # the range ends inside a value
            raise Irregular
        block = block if start else below_header(block, layout)
    except (Irregular, UnicodeError):
        raise Again(origin.file, Irregular()) from None
    return parsed(parser, layout.header, origin, block)
