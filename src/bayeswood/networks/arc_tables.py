"""Arcs that the user keeps in a table: a column of parents and a column of children."""

import os
from collections.abc import Collection, Mapping
from typing import Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import counted, listed
from bayeswood.cells.raw import ReadOptions
from bayeswood.datasets.inputs import read_whole, source_name
from bayeswood.schema.roles import Roles
from bayeswood.schema.text_column import Reading

ANY = "*"
_HEADERS = (
    *[("from", "to"), ("parent", "child"), ("cause", "effect"), ("source", "target")],
    *[("de", "a"), ("desde", "hasta"), ("padre", "hijo"), ("causa", "efecto")],
    ("origen", "destino"),
)


def is_table(given: Any) -> bool:
    """Whether `given` is a frame, or a dict of columns."""
    return isinstance(given, Mapping) or hasattr(given, "columns")


def arcs_in(table: Any, nodes: Collection[str] = ()) -> list[tuple[str, str]]:
    """The arcs in a file or frame. A file's first line is an arc if it names any of `nodes`."""
    is_file = isinstance(table, str | os.PathLike)
    if is_file and not os.path.isfile(table):  # noqa: PTH113
        raise BayeswoodError(
            "{table!r} is not an arc, nor a file. Write each arc as 'parent -> child', or name a "
            "table with a column of parents and a column of children.",
            table=table,
        )
    # A node may be called NA or 01.
    reading = ReadOptions(fold_levels=False, not_missing=tuple(nodes))
    rows = read_whole(table, Reading(reading, Roles()))
    header = tuple(rows.column_names)
    named = _named_columns(header)
    if named is None and len(header) != 2:
        raise BayeswoodError(
            "A table of arcs has a column of parents and one of children, but {source} has "
            "{columns} ({header}). Keep two, or call them 'from' and 'to'.",
            source=source_name(table),
            columns=counted(len(header), "column", "columns"),
            header=listed(header),
        )
    known = [name in nodes or name == ANY for name in header]
    has_no_header = is_file and len(header) == 2 and (all if named else any)(known)
    ends = header if has_no_header else named or header
    if is_file:
        rows = read_whole(table, Reading(reading, Roles(nominal=ends)))
    arcs = [(header[0], header[1])] if has_no_header else []
    for pair in zip(*(rows[name].to_pylist() for name in ends), strict=True):
        parent, child = (_name(end, nodes) for end in pair)
        if parent and child:
            arcs.append((parent, child))
        elif parent or child:
            raise BayeswoodError(
                "A row of {source} has only {parent!r}. An arc needs a parent and a child.",
                source=source_name(table),
                parent=parent or child,
            )
    return arcs


def _named_columns(header: Names) -> tuple[str, str] | None:
    """The columns of parents and of children, if the header says which they are."""
    columns = {name.strip().casefold(): name for name in header}
    found = ((columns[a], columns[b]) for a, b in _HEADERS if a in columns and b in columns)
    return next(found, None)


def _name(cell: Any, nodes: Collection[str]) -> str:
    text = "" if cell is None else str(cell)
    return text if text in nodes else text.strip()
