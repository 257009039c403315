"""Coded rows, laid out for counting very many families."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.kernels.count_scores import list_unusual
from bayeswood.kernels.families import Rows
from bayeswood.schema.table import Table


class CodedRows(NamedTuple):
    """`codes` has shape (columns, rows). A column's size is its code for a missing value."""

    codes: Ints
    sizes: Indices
    weights: Floats

    @property
    def missing(self) -> Mask:
        return self.codes == self.sizes[:, None].astype(np.int32)

    def take(self, rows: Indices) -> "CodedRows":
        return CodedRows(self.codes.take(rows, axis=1), self.sizes, self.weights[rows])

    def distinct(self) -> "CodedRows":
        """Each different row once, with its total weight."""
        return _grouped(list(self.codes), self.sizes.tolist(), self.weights)[0]

    def counts(self, scope: Sequence[int]) -> Floats:
        """`Counts.known`, without ever making the places for missing values."""
        columns = np.array(scope, np.intp)
        counts = np.zeros(self.sizes[columns])
        Rows(*self).tabulate(columns, counts.reshape(-1))
        return counts

    def unusual(self) -> "Unusual":
        """The rows as lists of their unusual values. No value may be missing."""
        usual = np.array([self.counts([c]).argmax() for c in range(len(self.sizes))], np.intp)
        lengths = np.zeros(len(self.weights), np.int32)
        for codes, code in zip(self.codes, usual.tolist(), strict=True):
            lengths += codes != code
        # Among rows of one length, the processor foresees where each row's loop ends.
        order = np.argsort(lengths.astype(np.uint16), kind="stable")
        rows = self.take(order)
        starts = np.concatenate([[0], lengths[order]]).cumsum(dtype=np.intp)
        offsets = np.cumsum([0, *self.sizes], dtype=np.intp)
        entries = np.empty(starts[-1] + 1, np.int32)
        list_unusual(rows.codes, usual, offsets, entries)
        return Unusual(rows, order, (usual, offsets, starts, entries))


class Unusual(NamedTuple):
    """The `rows` in a new `order`, with the `lists` of `CountScores`, for any weights."""

    rows: CodedRows
    order: Indices
    lists: tuple[Indices, Indices, Indices, Ints]


def distinct_rows(table: Table) -> CodedRows:
    """Each different row once, with its total weight, sorted by its codes."""
    return grouped_rows(table)[0]


def grouped_rows(table: Table) -> tuple[CodedRows, Indices]:
    """`distinct_rows`, and which of them each of the table's rows is."""
    columns = [table.codes(column.name) for column in table.schema.columns]
    return _grouped(columns, [column.size for column in table.schema.columns], table.weights)


def _grouped(columns: list[Ints], sizes: list[int], weights: Floats) -> tuple[CodedRows, Indices]:
    keys, n_keys = np.zeros(len(weights), np.int64), 1
    start = 0
    while True:
        # Several columns at a time fit 32 bits, in which the arithmetic is quickest.
        end = start + 1
        while end < len(sizes) and math.prod(s + 1 for s in sizes[start : end + 1]) < 2**31:
            end += 1
        part, n_parts = np.zeros(len(weights), np.int32), 1
        for codes, size in zip(columns[start:end], sizes[start:end], strict=True):
            part *= size + 1
            part += codes
            n_parts *= size + 1
        if n_keys * n_parts >= 2**63:
            found, keys = np.unique(keys, return_inverse=True)
            n_keys = len(found)
        keys, n_keys, start = keys * n_parts + part, n_keys * n_parts, end
        if start >= len(sizes):
            break
    found, keys = np.unique(keys, return_inverse=True)
    examples = np.empty(len(found), np.intp)
    examples[keys] = np.arange(len(keys))
    codes = np.empty((len(columns), len(found)), np.int32)
    for column, taken in zip(columns, codes, strict=True):
        column.take(examples, out=taken, mode="clip")
    weights = np.asarray(np.bincount(keys, weights), np.float64)
    return CodedRows(codes, np.array(sizes, np.intp), weights), keys
