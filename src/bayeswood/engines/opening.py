"""The choice between memory, batches on this machine, and a cluster."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, as_typed, note
from bayeswood.base.work import BatchOptions
from bayeswood.data import reading
from bayeswood.data.large.sizing import CELL_BYTES, format_of, memory_needed, size_text
from bayeswood.data.readers import STANDARD_INPUT, Raw, Request
from bayeswood.data.readers.frames import is_dask_frame, stacked

if TYPE_CHECKING:  # imported only for a large input, to keep start-up short
    from bayeswood.data.large.batches import Batches
    from bayeswood.data.large.outline import Outline


def opened(
    data: Any,
    request: Request,
    options: BatchOptions,
    target: str | None = None,
    only_in_memory: str | None = None,
) -> "pa.Table | Outline":
    """What `reading.read` gives if the rows fit in memory; otherwise their outline.

    `only_in_memory` names work that cannot go in batches, for which a large input is refused.
    """
    source = reading.source_name(data)
    if only_in_memory and (options.scheduler is not None or is_dask_frame(data)):
        raise BayeswoodError(
            f"{only_in_memory} needs all the rows in memory, so it cannot run on Dask. Give a "
            "file with no scheduler, or frame.compute()."
        )
    found = _batches(data, request, options, only_in_memory)
    if found is None or isinstance(found, Raw):
        return reading.read(data if found is None else found, *request[:3])
    from bayeswood.data.large.outline import Outline

    return Outline(found, request, target, source)


def _batches(
    data: Any, request: Request, options: BatchOptions, only_in_memory: str | None
) -> "Batches | Raw | None":
    """None if nothing has been read, and the rows are to be read whole."""
    is_path = isinstance(data, str | os.PathLike) and not reading.is_url(data)
    paths = reading.matches(os.fspath(data)) if is_path else []
    formats = {format_of(p) if p != STANDARD_INPUT and p.is_file() else None for p in paths}
    can_split = formats in ({"delimited"}, {"parquet"})
    if any(path != STANDARD_INPUT and not path.exists() for path in paths):
        return None  # the reader will say which is absent
    if options.scheduler is not None and not (can_split or is_dask_frame(data)):
        raise BayeswoodError(
            "A cluster's workers read CSV or Parquet files, or a Dask frame. For other data, "
            f"leave out {as_typed('scheduler', options.scheduler)}."
        )
    if options.scheduler is not None or is_dask_frame(data):
        from bayeswood.engines.cluster import on_cluster

        if batches := on_cluster(data, paths, request, options.scheduler):
            return batches
    if can_split and (needed := sum(map(memory_needed, paths))) > options.budget:
        _go_in_batches(needed, options, only_in_memory)
        batches = _from_files(paths, request)
        batches.memory_needed = needed
        return batches
    if reading.is_url(data) or (formats == {"sql"} and len(paths) == 1):
        from bayeswood.data.readers import sql

        url = sql.url_of(paths[0]) if paths else data
        return _from_tables(sql.batches(url, request), sql.facts_of(url), options, only_in_memory)
    return None


def _from_files(paths: list[Path], request: Request) -> "Batches":
    from bayeswood.data.large.feeds import ParquetFeed, TextFeed

    is_text = format_of(paths[0]) == "delimited"
    return _on_disk(TextFeed(paths, request) if is_text else ParquetFeed(paths))


def _from_tables(
    tables: Iterator[pa.Table],
    facts: Mapping[str, Any],
    options: BatchOptions,
    only_in_memory: str | None,
) -> "Batches | Raw":
    held, needed = [], 0
    for table in tables:
        held.append(table)
        needed += max(CELL_BYTES * table.num_rows * table.num_columns, table.nbytes)
        if needed > options.budget:
            from bayeswood.data.large.feeds import Feed

            _go_in_batches(4 * needed, options, only_in_memory)
            let_go = (held.pop(0) for _ in range(len(held)))
            return _on_disk(Feed(chain(let_go, tables), facts))
    return Raw(stacked(held), facts)


def _go_in_batches(needed: float, options: BatchOptions, only_in_memory: str | None) -> None:
    allowed = as_typed("memory", options.memory)
    if only_in_memory:
        more = as_typed("memory", size_text(needed))
        raise BayeswoodError(
            f"{only_in_memory} needs all the rows in memory, and they take more than {allowed}. "
            f"Allow more, as in {more}, or give fewer rows."
        )
    note(f"The rows take more than {allowed}, so they go in batches.")


def _on_disk(feed: Any) -> "Batches":
    from bayeswood.data.large.batches import Batches, DiskStore

    return Batches(feed, DiskStore())
