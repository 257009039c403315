"""A large input as batches that can be gone through any number of times."""

import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, groupby
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, quiet
from bayeswood.base.work import parallel_stream, progress
from bayeswood.data.large.feeds import Again, Batch, Feed, Origin, Part
from bayeswood.data.readers import data_row
from bayeswood.data.readers.frames import as_type, common_type
from bayeswood.data.reading import check_names, check_same_columns, different_types

R = TypeVar("R")
Work = Callable[[pa.Table, int], R]  # given a batch, and the number of rows before it
Receive = Callable[[R], object]


class Receipt(NamedTuple):
    """What is remembered about a batch."""

    schema: pa.Schema
    n_rows: int
    origin: Origin


def receipt_of(batch: Batch) -> Receipt:
    return Receipt(batch[0].schema, batch[0].num_rows, batch[1])


class Store(Protocol):
    """Where the batches are between passes. Results are received in the order of the parts."""

    def load(self, parts: Iterable[Any], receive: Receive[Receipt]) -> None:
        """Read the parts, in place of any earlier ones."""

    def each(self, work: Work[R], starts: Sequence[int], receive: Receive[R]) -> None:
        """Do the work on each batch."""


class DiskStore:
    """A temporary file with no name. Text is parsed, and a query is run, only once."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._extents: list[tuple[int, int]] = []
        weakref.finalize(self, _discard, self._file)

    def load(self, parts: Iterable[Part], receive: Receive[Receipt]) -> None:
        def keep(packed: tuple[pa.Buffer, Receipt]) -> None:
            self._extents.append((self._file.tell(), packed[0].size))
            try:
                self._file.write(packed[0])
                self._file.flush()
            except OSError as error:
                raise BayeswoodError(
                    f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. Make "
                    "room there, or name another folder in the environment variable TMPDIR."
                ) from None
            receive(packed[1])

        self._extents.clear()
        self._file.seek(0)
        parallel_stream((partial(_packed, part) for part in parts), keep)

    def each(self, work: Work[R], starts: Sequence[int], receive: Receive[R]) -> None:
        def on_batch(extent: tuple[int, int], start: int) -> R:
            packed = pa.allocate_buffer(extent[1])
            with self._lock:
                self._file.seek(extent[0])
                self._file.readinto(packed)
            return work(pa.ipc.open_stream(packed).read_all(), start)

        pairs = zip(self._extents, starts, strict=True)
        parallel_stream((partial(on_batch, *pair) for pair in pairs), receive)


def _discard(file: Any) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()


def _packed(part: Part) -> tuple[pa.Buffer, Receipt]:
    batch = part()
    size = pa.MockOutputStream()
    _write(batch[0], size)
    packed = pa.allocate_buffer(size.size())
    _write(batch[0], pa.FixedSizeBufferWriter(packed))
    return packed, receipt_of(batch)


def _write(table: pa.Table, sink: Any) -> None:
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)


class Batches:
    """The rows of a feed, as its reader found them, under one Arrow `schema`."""

    memory_needed: float | None = None  # the budget at which they would be read whole, if known

    def __init__(self, feed: Feed, store: Store) -> None:
        self.feed, self._store = feed, store
        self._receipts = self._loaded()
        *self._starts, self.n_rows = accumulate((r.n_rows for r in self._receipts), initial=0)
        self.schema = self._common_schema()

    def each(self, label: str, work: Work[R], receive: Receive[R]) -> None:
        """One pass. `work` must pickle, since it may be sent to where the rows are."""
        expected = iter(self._receipts)

        def check(done: tuple[int, R]) -> None:
            if done[0] != next(expected).n_rows:
                raise BayeswoodError("The input changed while it was being read. Try again.")
            receive(done[1])
            advance(done[0])

        with progress(label, self.n_rows) as advance:
            self._store.each(partial(_on_batch, self.schema, work), self._starts, check)

    def place(self, row: int) -> str:
        """Where the user will find a row."""
        at = bisect_right(self._starts, row) - 1
        origin, paths = self._receipts[at].origin, self.feed.paths
        if origin.lines is None:
            first = next(n for n, r in enumerate(self._receipts) if r.origin.file == origin.file)
            text = data_row(row - self._starts[first])
        else:
            rows, lines = origin.lines
            run = bisect_right(rows, row - self._starts[at]) - 1
            text = f"line {lines[run] + row - self._starts[at] - rows[run]}"
        return f"{text} of {paths[origin.file]}" if len(paths) > 1 else text

    def _loaded(self) -> list[Receipt]:
        receipts: list[Receipt] = []

        def keep(receipt: Receipt) -> None:
            if receipts and receipt.schema.equals(receipts[-1].schema, check_metadata=True):
                receipt = receipt._replace(schema=receipts[-1].schema)  # one copy is enough
            receipts.append(receipt)
            advance(receipt.origin.size)

        while True:
            try:
                with progress("Reading", self.feed.size) as advance:
                    self._store.load(self.feed.parts(), keep)
                return receipts
            except Again as again:
                receipts.clear()
                self.feed.adapt(again)

    def _common_schema(self) -> pa.Schema:
        first, paths = self._receipts[0].schema, self.feed.paths
        names: list[str] = []
        for file, group in groupby(self._receipts, lambda receipt: receipt.origin.file):
            receipts = list(group)
            filler = self.feed.filler(file, [receipt.origin for receipt in receipts])
            own = [name for name in receipts[0].schema.names if name not in filler]
            if file:
                check_same_columns(names, own, paths[0], paths[file])
            names = names or own
        check_names(names)
        schemas = {id(receipt.schema): receipt.schema for receipt in self._receipts}.values()
        types = {name: common_type(s.field(name).type for s in schemas) for name in names}
        if paths and (mixed := [name for name in names if types[name] is None]):
            raise different_types(mixed)
        fields = [first.field(name).with_type(types[name] or pa.string()) for name in names]
        return pa.schema(fields, first.metadata)


def _on_batch(schema: pa.Schema, work: Work[R], table: pa.Table, start: int) -> tuple[int, R]:
    if table.schema != schema:
        columns = [as_type(table[field.name], field.type) for field in schema]
        table = pa.Table.from_arrays(columns, names=schema.names)
    with quiet():  # what there is to say is said once, about the whole input
        return table.num_rows, work(table, start)
