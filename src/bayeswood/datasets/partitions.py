"""One or more inputs, read once into a store, as partitions with the same columns and types."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, quiet
from bayeswood.base.phrases import Message, listed
from bayeswood.base.work import progress
from bayeswood.cells.limits import check_columns
from bayeswood.cells.raw import Raw
from bayeswood.datasets.stores import LocalStore, Numbered, R, Receipt, Receive, Store
from bayeswood.formats.folders import with_keys
from bayeswood.formats.frames import as_type, common_type
from bayeswood.formats.reader import Part, Reader, RereadNeeded, reader_for, reading_table

Work = Callable[[pa.Table, int], R]  # given some rows, and the number of rows before them


class RereadFile(Exception):
    """The arguments are a file's number and its `RereadNeeded`."""


class Partitions:
    """The rows as their readers found them. `parts_of` gives the parts of a reader."""

    def __init__(
        self, readers: Sequence[Reader], store: Store, parts_of: Callable[[Reader], Iterable[Part]]
    ) -> None:
        self._readers, self._store, self._receipts = list(readers), store, list[Receipt]()
        self._load(parts_of)
        # A column that is text in one file is text in all, so that it gets one meaning.
        mixed = frozenset(n for n, types in self._types().items() if len(types) > 1)
        if mixed and all(reader.raw(None).written for reader in readers):
            requests = (r.request._replace(as_text=r.request.as_text | mixed) for r in readers)
            self._readers = list(map(reader_for, (reader.path for reader in readers), requests))
            self._forget(0)
            with quiet():  # it has all been said
                self._load(parts_of)
        *self._starts, self.n_rows = accumulate((r.n_rows for r in self._receipts), initial=0)
        self.schema = self._common_schema()

    def each(self, label: str, work: Work[R], receive: Receive[R], most_rows: int) -> None:
        """One pass. `work` must pickle, since it may be sent to where the rows are."""
        tasks = (
            (receipt.handle, receipt.n_rows, start, offset)
            for receipt, start in zip(self._receipts, self._starts, strict=True)
            for offset in range(0, receipt.n_rows or 1, most_rows)
        )

        def pass_on(done: tuple[int, R]) -> None:
            receive(done[1])
            advance(done[0])

        with progress(label, self.n_rows) as advance:
            self._store.run(partial(_on_slice, self.schema, work, most_rows), tasks, pass_on)

    def head(self, names: Sequence[str], n_rows: int) -> pa.Table:
        """Some columns of the first rows: so many, or more if a partition ends later."""
        tasks = (
            (receipt.handle, receipt.n_rows, start, 0)
            for receipt, start in zip(self._receipts, self._starts, strict=True)
            if start < n_rows
        )
        found: list[tuple[int, pa.Table]] = []
        work = partial(_on_slice, self.schema, partial(_copied, names), n_rows)
        self._store.run(work, tasks, found.append)
        return pa.concat_tables(table for _, table in found)

    def whole(self, store: LocalStore) -> pa.Table:
        """All the rows, from a store that has them in memory."""
        tables = (store.table(receipt.handle) for receipt in self._receipts)
        return pa.concat_tables(_conformed(table, self.schema) for table in tables)

    def raw(self, table: pa.Table) -> Raw:
        """The table, with what is known about how the inputs were read."""
        raws = [reader.raw(table) for reader in self._readers]
        if len(raws) == 1:
            return raws[0]
        files = [receipt.file for receipt in self._receipts]

        def place(row: int) -> str:
            file = files[bisect_right(self._starts, row) - 1]
            within = raws[file].place(row - self._starts[files.index(file)])
            return Message("{place} of {path}", place=within, path=self._readers[file].path)

        marks = {raw.decimal for raw in raws} - {None}
        facts, mark = (
            {**raws[0].facts, "files": len(raws)},
            marks.pop() if len(marks) == 1 else None,
        )
        return raws[0]._replace(facts=facts, decimal=mark, place=place)

    def _load(self, parts_of: Callable[[Reader], Iterable[Part]]) -> None:
        def parts(first: int) -> Iterator[Any]:
            for file, reader in enumerate(self._readers[first:], first):
                try:
                    with reading_table(reader.path):
                        for part in parts_of(reader):
                            yield partial(_numbered, file, part, reader.request.keys)
                except RereadNeeded as reread:  # raised in its turn, after the earlier files are in
                    yield partial(_numbered, file, reread)
                    return

        def keep(receipt: Receipt) -> None:
            before = self._receipts[-1].schema if self._receipts else None
            if before and receipt.schema.equals(before, check_metadata=True):
                receipt = receipt._replace(schema=before)  # one copy is enough
            self._receipts.append(receipt)
            advance(receipt.size)

        first = 0
        while True:
            try:
                with progress(
                    Message("Reading"), sum(r.size for r in self._readers[first:])
                ) as advance:
                    return self._store.load(parts(first), keep)
            except RereadFile as again:
                first, reread = again.args
                self._readers[first].adapt(reread)
                self._forget(first)

    def _forget(self, first_file: int) -> None:
        self._store.forget([r.handle for r in self._receipts if r.file >= first_file])
        self._receipts = [receipt for receipt in self._receipts if receipt.file < first_file]

    def _types(self) -> dict[str, dict[pa.DataType, None]]:
        types: dict[str, dict[pa.DataType, None]] = {}
        for schema in {id(receipt.schema): receipt.schema for receipt in self._receipts}.values():
            for name, kind in zip(schema.names, schema.types, strict=True):
                types.setdefault(name, {})[kind] = None
        return types

    def _common_schema(self) -> pa.Schema:
        first, readers, names = self._receipts[0].schema, self._readers, list[str]()
        for file, reader in enumerate(readers):
            receipts = [receipt for receipt in self._receipts if receipt.file == file]
            filler = reader.filler([receipt.signs for receipt in receipts])
            own = [name for name in receipts[0].schema.names if name not in filler]
            check_names(own)
            if file and (different := sorted(set(names) ^ set(own))):
                raise BayeswoodError(
                    "Only one of {path} and {other_path} has {different}. Files that are read "
                    "together need the same columns.",
                    path=readers[0].path,
                    other_path=reader.path,
                    different=listed(different),
                )
            names = names or own
        types = {name: common_type(found) for name, found in self._types().items()}
        if len(readers) > 1 and (mixed := sorted(name for name in names if types[name] is None)):
            raise BayeswoodError(
                "The files hold different types in {mixed}. Save them alike.", mixed=listed(mixed)
            )
        fields = [first.field(name).with_type(types[name] or pa.string()) for name in names]
        return pa.schema(fields, first.metadata)


def check_names(names: list[str]) -> None:
    """Refuse too many columns, or two with one name."""
    check_columns(len(names), Message("The table"))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise BayeswoodError(
            "More than one column is named {repeated}. Rename them.", repeated=listed(repeated)
        )


def _numbered(file: int, part: Part | RereadNeeded, keys: Mapping[str, pa.Array] = {}) -> Numbered:
    try:
        if isinstance(part, RereadNeeded):
            raise part
        batch = part()
        return file, batch._replace(table=with_keys(batch.table, keys))
    except RereadNeeded as reread:
        raise RereadFile(file, reread) from None


def _copied(names: Sequence[str], rows: pa.Table, start: int) -> pa.Table:
    """A slice would keep all its partition in memory."""
    return pa.table(
        {
            name: pa.concat_arrays(rows[name].chunks or [pa.nulls(0, rows[name].type)])
            for name in names
        }
    )


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema.equals(schema, check_metadata=True):
        return table
    return pa.Table.from_arrays([as_type(table[f.name], f.type) for f in schema], schema=schema)


def _on_slice(
    schema: pa.Schema, work: Work[R], most: int, table: pa.Table, size: int, start: int, offset: int
) -> tuple[int, R]:
    if table.num_rows != size:  # a lost partition was made again
        raise BayeswoodError("The input changed while it was being read. Try again.")
    rows = _conformed(table.slice(offset, most), schema)
    with quiet():  # what there is to say is said once, about the whole input
        return len(rows), work(rows, start + offset)
