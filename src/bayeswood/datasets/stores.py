"""Where batches are kept between passes, so that text is parsed, and a query run, only once."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, system_reason
from bayeswood.base.work import parallel_stream
from bayeswood.formats.reader import CELL_BYTES, Batch

R = TypeVar("R")
Receive = Callable[[R], object]
Numbered = tuple[int, Batch]  # with the number of its file


class Receipt(NamedTuple):
    """What is remembered about a batch. Only its store knows what `handle` is."""

    file: int
    schema: pa.Schema
    n_rows: int
    size: float
    signs: Any
    handle: Any = None

    @classmethod
    def of(cls, file: int, batch: Batch, handle: Any = None) -> "Receipt":
        return cls(file, batch.table.schema, len(batch.table), batch.size, batch.signs, handle)


class Store(Protocol):
    """Results are received in order, in the calling thread."""

    def load(self, parts: Iterable[Any], receive: Receive[Receipt]) -> None:
        """Read the parts, each of which gives a `Numbered` batch."""

    def forget(self, handles: Sequence[Any]) -> None:
        """Let go of the batches that were loaded last."""

    def run(
        self, work: Callable[..., R], tasks: Iterable[Sequence[Any]], receive: Receive[R]
    ) -> None:
        """For each task, a handle and some arguments: `work` of its table and those."""


class LocalStore:
    """Batches stay in memory up to a `budget`. Past it they all go to a file that has no name."""

    def __init__(self, budget: float) -> None:
        self.is_spilled, self.bytes_needed, self._budget = not budget, 0, budget
        self._kept: list[pa.Table | tuple[int, int]] = []
        self._file: Any = None
        self._lock = threading.Lock()

    def load(self, parts: Iterable[Callable[[], Numbered]], receive: Receive[Receipt]) -> None:
        parallel_stream(parts, lambda numbered: receive(self.keep(*numbered)))

    def keep(self, file: int, batch: Batch) -> Receipt:
        """Add one batch, from any thread."""
        table = batch.table
        with self._lock:
            if self._budget < float("inf"):
                self.bytes_needed += max(CELL_BYTES * len(table) * table.num_columns, table.nbytes)
            if not self.is_spilled and self.bytes_needed > self._budget:
                self.is_spilled, self._kept = True, list(map(self._written, self._kept))
            self._kept.append(self._written(table) if self.is_spilled else table)
            return Receipt.of(file, batch, len(self._kept) - 1)

    def forget(self, handles: Sequence[int]) -> None:
        if handles and self.is_spilled:
            self._file.truncate(self._kept[handles[0]][0])
        del self._kept[len(self._kept) - len(handles) :]

    def run(
        self, work: Callable[..., R], tasks: Iterable[Sequence[Any]], receive: Receive[R]
    ) -> None:
        table = lru_cache(1)(self.table)  # the slices of a batch come one after another
        parallel_stream((partial(work, table(handle), *more) for handle, *more in tasks), receive)

    def table(self, handle: int) -> pa.Table:
        if isinstance(kept := self._kept[handle], pa.Table):
            return kept
        self._file.seek(kept[0])
        self._file.readinto(packed := pa.allocate_buffer(kept[1]))
        return pa.ipc.open_stream(packed).read_all()

    def _written(self, table: pa.Table) -> tuple[int, int]:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            start = self._file.seek(0, 2)
            with pa.ipc.new_stream(self._file, table.schema) as stream:
                stream.write_table(table)
            self._file.flush()
        except OSError as error:
            raise BayeswoodError(
                "Cannot keep the rows in {folder}: {reason}. Make room there, or name another "
                "folder in the environment variable TMPDIR.",
                folder=tempfile.gettempdir(),
                reason=system_reason(error),
            ) from None
        return start, self._file.tell() - start


def _discard(file: Any) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()
