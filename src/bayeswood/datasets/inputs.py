"""From a path, a glob, a URL or a frame to a dataset: in memory, on disk or on a cluster."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayeswood.base.files import is_url
from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import BatchOptions
from bayeswood.cells.raw import Raw
from bayeswood.datasets.dataset import Dataset, InMemory
from bayeswood.datasets.partitions import Partitions, check_names
from bayeswood.datasets.stores import LocalStore
from bayeswood.datasets.synopsis import Synopsis
from bayeswood.formats.class_folders import read_texts, texts_in
from bayeswood.formats.databases import is_database
from bayeswood.formats.folders import is_marker, keys_of, parts_in
from bayeswood.formats.frames import is_dask_frame, read_object
from bayeswood.formats.reader import STANDARD_INPUT, Reader, Request, reader_for
from bayeswood.schema.interpretation import Reading, understood, with_coded_text
from bayeswood.schema.kinds import NUMBER

BATCH_CELLS = 600_000


def read_whole(data: Any, reading: Reading) -> pa.Table:
    """All of `data` in memory, with its text given its meaning."""
    found = _found(data, reading, math.inf, None)
    assert isinstance(found, Raw)
    return understood(found, reading, source_name(data))


def open_dataset(
    data: Any, reading: Reading, options: BatchOptions, target: str | None = None, also: Names = ()
) -> Dataset:
    """`also` names columns that will be coded, though the schema of `reading` lacks them."""
    needed, is_in_order, reading = None, True, reading._replace(target=target)
    if is_dask_frame(data):
        from bayeswood.datasets.cluster import frame_partitions, is_shuffled

        partitions, is_in_order = frame_partitions(data, options.scheduler), not is_shuffled(data)
    elif isinstance(found := _found(data, reading, options.budget, options.scheduler, target), Raw):
        rows = understood(found, reading, source_name(data))
        return InMemory(rows if reading.schema else with_coded_text(rows), options.budget)
    else:
        partitions, needed = found
        if needed:
            allowed = Remedy("memory", options.memory)
            note("The rows take more than {allowed}, so they go in batches.", allowed=allowed)
    synopsis = Synopsis(partitions, reading, target, also, source_name(data))
    dataset = Dataset(partitions, synopsis, options.budget)
    dataset.memory_needed, dataset.is_in_order = needed, is_in_order
    return dataset


def source_name(data: Any) -> str:
    """What to call `data` in a message or report. It never holds a password."""
    if is_database(data):
        return Message("the database")
    if isinstance(data, str | os.PathLike):
        return Message("standard input") if Path(data) == STANDARD_INPUT else Path(data).name
    return Message("the table")


def matches(pattern: str) -> list[Path]:
    """The files of a glob or of a folder of parts, in order of name; or else the one path."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    if not re.search(r"[*?[]", pattern) or os.path.exists(pattern):  # noqa: PTH110
        with suppress(OSError):  # the reader will say what is wrong
            if Path(pattern).is_dir() and (parts := parts_in(Path(pattern))):
                return parts
        return [Path(pattern)]
    import glob

    found = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
    paths = list[Path]()
    for path in found:
        if path.is_dir() and "=" in path.name:
            paths += parts_in(path)
        elif path.is_file() and not is_marker(path):
            paths.append(path)
    if paths:
        return list(dict.fromkeys(paths))
    raise BayeswoodError(
        "No file matches {pattern}. Check the folder and the pattern.", pattern=pattern
    )


def _found(
    data: Any, reading: Reading, budget: float, scheduler: str | None, target: str | None = None
) -> Raw | tuple[Partitions, float | None]:
    """The rows; or their partitions, and the budget that they would need to be held."""
    is_path = isinstance(data, str | os.PathLike) and not is_url(data)
    paths = matches(os.fspath(data)) if is_path else []
    with _unchanged(paths) as watched:
        request = _request(reading)._replace(alone=len(paths) < 2, target=target)
        if len(paths) == 1 and (files := texts_in(paths[0])):
            return read_texts(paths[0], files, request)
        keys = keys_of(paths, request, are_parts=is_path and paths != [Path(data).expanduser()])
        own = (request._replace(keys=each) for each in keys)
        readers = list(map(reader_for, paths, own))
        if is_database(data):
            from bayeswood.formats.sql import Database

            readers = [Database(data, request)]
        if scheduler is not None and (shared := _on_cluster(readers, scheduler)):
            return shared, None
        if not readers:
            known = reading.schema.columns if reading.schema else ()
            nominal = {column.name for column in known if column.kind.has_levels}
            table = read_object(data, nominal, request.verbatim)
            check_names(table.column_names)
            return Raw(table, {})
        sizes = [reader.memory_needed() for reader in readers]
        needed = sum(size or 0 for size in sizes) if all(sizes) else 0
        if None in sizes:  # a database, which keeps a query consistent by itself
            watched.clear()
        store = LocalStore(budget if None in sizes else 0 if needed > budget else math.inf)
        most_cells = BATCH_CELLS if store.is_spilled else None
        partitions = Partitions(readers, store, lambda reader: reader.parts(most_cells))
    if store.is_spilled:
        return partitions, needed or store.bytes_needed
    return partitions.raw(partitions.whole(store))


def _request(reading: Reading) -> Request:
    options, roles, schema, scored, *_ = reading
    known = schema.inputs.columns if schema else ()
    nominal = (column.name for column in known if column.kind.has_levels)
    as_text = (c.name for c in known if c.kind is not NUMBER)
    return Request(
        options,
        verbatim=frozenset(roles.id),
        as_text=frozenset(
            {*roles.id, *roles.nominal, *roles.text, *as_text, *options.with_own_missing}
        ),
        codes=frozenset({*roles.id, *roles.ignore, *roles.nominal, *roles.text, *nominal}),
        weight=roles.weight_column,
        expected={column.name: column.levels or column.special for column in known}
        if schema
        else None,
        scored=scored,
    )


def _on_cluster(readers: Sequence[Reader], scheduler: str) -> Partitions | None:
    if not readers or not all(reader.memory_needed() for reader in readers):
        raise BayeswoodError(
            "A cluster's workers read CSV or Parquet files, or a Dask frame. For other data, "
            "leave out {scheduler}.",
            scheduler=Remedy("scheduler", scheduler),
        )
    from bayeswood.datasets.cluster import on_workers

    return on_workers(readers, scheduler)


@contextmanager
def _unchanged(paths: Sequence[Path]) -> Iterator[dict[Path, Any]]:
    """Refuse files that change inside the block. That is then the cause of any other error."""

    def stamp(path: Path) -> Any:
        try:
            about = path.stat()
        except (OSError, ValueError):
            return None
        return (about.st_size, about.st_mtime_ns, about.st_ino) if path.is_file() else None

    stamps = {path: stamp(path) for path in paths}
    try:
        yield stamps
    finally:
        for path in (path for path, before in stamps.items() if stamp(path) != before):
            raise BayeswoodError(
                "{path} changed while it was being read. Try again once it has been written.",
                path=path,
            ) from None
