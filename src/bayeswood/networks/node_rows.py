"""From a dataset to the rows of a network's nodes, and their counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices, Ints, Mask, sorted_set
from bayeswood.base.messages import BayeswoodError, note, warn
from bayeswood.base.phrases import Remedy, counted, listed
from bayeswood.cells import arrow
from bayeswood.cells.arrow import holds_numbers
from bayeswood.cells.values import as_code
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.datasets.source import Source, source_of
from bayeswood.datasets.words import in_place_of_texts
from bayeswood.networks.discrete import states_of
from bayeswood.networks.rows import CodedRows, distinct_rows
from bayeswood.schema.coder import report_unseen
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.roles import Roles, roles_of
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, with_special
from bayeswood.stats.binning.rounding import with_rounded_cuts
from bayeswood.stats.moments import check_finite

MOST_CODES = 10
Scopes = Sequence[Sequence[int]]


@dataclass(frozen=True, eq=False)
class NodeRows:
    """The rows of a `source`, with the columns that are the nodes of `schema`."""

    source: Source
    schema: Schema

    def held(self) -> Table:
        """The rows in memory, from which a structure is searched."""
        return _as_nodes(self.schema, self.source.rows())

    @cached_property
    def coded(self) -> CodedRows:
        """Each different one of the `held` rows."""
        return distinct_rows(self.held())

    @cached_property
    def n_missing(self) -> Indices:
        """For each node, in how many of all the rows it is missing."""
        return np.array(self.total(_n_missing), np.intp)

    def total(self, measure: Callable[[Table], list[Any]]) -> list[Any]:
        """`Source.total`, on the nodes."""
        schema = self.schema  # so that the source is not sent along
        return self.source.total(lambda table: measure(_as_nodes(schema, table)))

    def counts(self, scopes: Scopes) -> list[Floats]:
        """For each scope, the counts of all the rows in which it is known."""
        if not self.source.is_sampled:
            return list(map(self.coded.counts, scopes))
        return self.total(partial(_counts, scopes))

    def complete_counts(self, scopes: Scopes) -> list[Floats]:
        """For each scope, the counts of all the rows in which nothing is missing."""
        n_complete, *counts = self.total(partial(_complete_counts, scopes))
        self._check_complete(n_complete)
        return counts

    def numbers(self) -> Table:
        """The rows of a Gaussian network."""
        if self.source.is_sampled:
            raise BayeswoodError(
                "A Gaussian network needs all the rows in memory. Allow more, as in {allowance}, "
                "or give fewer rows.",
                allowance=self.source.allowance(),
            )
        table = self.source.rows().under(self.schema)
        for name in self.schema.names:
            check_finite(table.numbers(name), name)
        return table

    def complete_numbers(self) -> Table:
        """Those of `numbers` in which nothing is missing."""
        table = self.numbers()
        self._check_complete(int((complete := _is_complete(table)).sum()))
        return table if complete.all() else table.take(complete)

    def are_complete(self) -> Mask:
        """Which of `numbers` those are."""
        return _is_complete(self.numbers())

    def _check_complete(self, n_complete: int) -> None:
        if not n_complete:
            raise BayeswoodError(
                "Every row has a missing value, and this needs complete rows. Leave out the "
                "emptiest columns, or fill them in."
            )
        if n_left_out := self.source.n_rows - n_complete:
            warn("Left out {rows} with a missing value.", rows=counted(n_left_out, "row", "rows"))


def new_rows(source: Source, binning: BinningOptions | None) -> NodeRows:
    """Every column as a node: with states, or as numbers if there is no `binning`."""
    if texts := [column.name for column in source.schema.texts]:
        note("Left out {texts}, since a network has no node for free text.", texts=listed(texts))
        source = in_place_of_texts(source, ())
    many = [c.name for c in source.schema.columns if c.size > max(source.n_rows / 2, 20)]
    source = with_rare_pooled(source)
    schema, quantities = source.schema, {*source.roles.numeric}
    if binning is not None:
        quantities |= {*(binning.cuts or ()), *(binning.special or ())}
    found = dict(zip(schema.names, source.total(_few_values), strict=True))
    if empty := [name for name in schema.names if found[name].values == ()]:
        warn("Left out {empty}, in which every value is missing.", empty=listed(empty))
        schema = schema.select(set(schema.places) - {*empty})
    if not schema.columns:
        raise BayeswoodError("The table has no column to make a node of.")
    if binning is None:
        if nominal := [c.name for c in schema.columns if c.kind.has_levels]:
            raise BayeswoodError(
                "A Gaussian network takes only numbers, and there are categories in {nominal}. "
                "Use {ignore}, or leave out gaussian.",
                nominal=listed(nominal),
                ignore=Remedy("ignore", nominal[0]),
            )
        return NodeRows(source, schema)
    codes = {
        c.name: replace(c, levels=found[c.name].values)
        for c in schema.columns
        if c.kind.is_quantity
        and c.name not in quantities
        and not (c.kind.is_moment or c.units or c.money)
        and found[c.name].values
    }
    if codes:
        note("The few whole numbers in {codes} are taken as states.", codes=listed(codes))
    table = _as_nodes(schema.replacing(codes), source.rows())
    if many:
        warn(
            "Most rows have their own value in {many}. If that is an identifier, use {id}.",
            many=listed(many),
            id=Remedy("id", many[0]),
        )
    binned = binned_schema(table, binning)
    if binning.binning == "equal-frequency":  # its cuts name the states, so they should read well
        own = (c for c in binned.columns if c.cuts and c.name not in (binning.cuts or ()))
        table = table.under(with_special(table.schema, binning.special))
        binned = binned.replacing({c.name: with_rounded_cuts(c, table) for c in own})
    return NodeRows(source, binned)


def settled_part(schema: Schema) -> Schema:
    """The nodes whose cells have one form. A binned one's are numbers, or its bins' labels."""
    return Schema(tuple(column for column in schema.columns if column.cuts is None))


def as_written(dataset: Dataset, schema: Schema) -> Schema:
    """A network's nodes as these rows have them: bins perhaps by label, and their missing codes."""
    rows, roles = dataset.synopsis, roles_of(dataset.synopsis)
    return Schema(tuple(_as_in(rows, roles, column) for column in schema.columns))


def rows_under(
    dataset: Dataset, schema: Schema, strict: bool, seed: int, marks_ids: bool = False
) -> NodeRows:
    """The rows of a network's own nodes, matched by name, and its states, matched by value."""
    schema, roles = as_written(dataset, schema), roles_of(dataset.synopsis)
    report_unseen(dataset.unseen(schema), strict)
    ids = tuple(name for name in roles.id if marks_ids and name in dataset.synopsis.column_names)
    return NodeRows(source_of(dataset, schema, roles, seed, ids), schema)


@dataclass(frozen=True)
class _Few:
    """A column's rising `values`; None unless they are a few whole numbers, or there are none."""

    values: tuple[int, ...] | None

    def __add__(self, other: "_Few") -> "_Few":
        if self.values is None or other.values is None:
            return _Few(None)
        both = tuple(sorted({*self.values, *other.values}))
        return _Few(both if len(both) <= MOST_CODES else None)


def _few_values(table: Table) -> list[_Few]:
    def few(column: Column) -> _Few:
        values = table.arrays[column.name]
        if column.kind.has_levels:
            return _Few(() if values[0] == column.size and values.min() == column.size else None)
        if len(sorted_set(values[:1000])) > MOST_CODES + 1:
            return _Few(None)
        found = sorted_set(values[~np.isnan(values)])
        is_whole = (found == np.rint(found)) & (abs(found) < 2**53)
        return _Few(tuple(map(int, found)) if len(found) <= MOST_CODES and is_whole.all() else None)

    return list(map(few, table.schema.columns))


def _as_nodes(schema: Schema, table: Table) -> Table:
    arrays = dict(table.arrays)
    for column in (c for c in schema.columns if c.levels and table.schema[c.name].kind.is_quantity):
        arrays[column.name] = np.searchsorted(np.array(column.levels), arrays[column.name]).astype(
            np.int32
        )
    return Table(schema, arrays, table.weights)


def _counts(scopes: Scopes, table: Table) -> list[Floats]:
    return list(map(distinct_rows(table).counts, scopes))


def _complete_counts(scopes: Scopes, table: Table) -> list[Any]:
    complete = _is_complete(table)
    return [
        int(complete.sum()),
        *_counts(scopes, table if complete.all() else table.take(complete)),
    ]


def _is_missing(table: Table, column: Column) -> Mask:
    name = column.name
    return table.codes(name) == column.size if column.is_coded else np.isnan(table.numbers(name))


def _n_missing(table: Table) -> list[int]:
    return [int(_is_missing(table, column).sum()) for column in table.schema.columns]


def _is_complete(table: Table) -> Mask:
    complete = np.ones(len(table), bool)
    for column in table.schema.columns:
        complete &= ~_is_missing(table, column)
    return complete


def _as_in(rows: pa.Table, roles: Roles, column: Column) -> Column:
    name = column.name
    if column.cuts is not None and name in rows.column_names and not holds_numbers(rows[name].type):
        values, _ = arrow.distinct(rows[name])
        if not {*column.labels}.isdisjoint(values):
            return Column(name, column.labels)
    if codes := tuple(map(as_code, roles.missing_in(name))):
        return replace(column, missing=(*column.missing, *codes))
    return column


def states_column(column: Column, codes: Ints) -> pa.Array:
    """The codes as an Arrow column that declares the node's states."""
    states = states_of(column)
    if all(type(state) is int and abs(state) < 2**63 for state in states):
        return arrow.from_codes(codes, arrow.from_numpy(np.array(states, np.int64)))
    return arrow.from_codes(codes, arrow.from_texts([str(state) for state in states]))
