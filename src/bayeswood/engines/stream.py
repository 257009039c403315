"""A source whose rows go by in batches, on this machine or on a cluster."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.base.work import RunOptions
from bayeswood.data.large.batches import Batches
from bayeswood.data.large.coding import Coder, training_coder
from bayeswood.data.large.outline import Outline
from bayeswood.data.large.sizing import CELL_BYTES, SAMPLE_SHARE
from bayeswood.data.roles import Roles, roles_of
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.data.training import Training, check_finite, check_kept, declared_in
from bayeswood.engines.source import A, Source

LEAST_SAMPLE = 1000

Choice = Callable[[Indices], Mask]  # which of the rows with these numbers take part


def draws(seed: int, stream: int, rows: Indices) -> Floats:
    """A number from 0 up to 1 for each row, which depends on its number and on no other row.

    It is the output of SplitMix64 (Steele, Lea and Flood, 2014) at that place.
    """
    mixed = (rows.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed += np.uint64((2 * seed + stream) * 0xD1342543DE82EF95 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


class Rows(NamedTuple):
    """Makes a batch into the rows that have a class and some weight, and are `chosen`."""

    coder: Coder
    chosen: Choice | None = None
    mean_weight: float = 1.0

    def __call__(self, batch: pa.Table, start: int) -> tuple[Table, Indices]:
        """Those rows, and their numbers in the input."""
        return self.among(self.coder(batch, start), start)

    def among(self, table: Table, start: int) -> tuple[Table, Indices]:
        numbers = np.arange(start, start + len(table))
        kept = (table.weights > 0) & _labelled(table)
        if self.chosen is not None:
            kept &= self.chosen(numbers)
        table = Table(table.schema, table.arrays, table.weights / self.mean_weight)
        return (table, numbers) if kept.all() else (table.take(kept), numbers[kept])


def _labelled(table: Table) -> Mask:
    if table.schema.target is None:
        return np.ones(len(table), bool)
    return table.labels < table.schema.class_column.size


class StreamSource(Source):
    """`numbers` are the places in the input of the sampled rows, which `rows` gives."""

    def __init__(
        self, batches: Batches, rows: Rows, seed: int, budget: int, survey_weights: bool
    ) -> None:
        self.batches, self.seed, self.schema = batches, seed, rows.coder.schema
        self._budget, self._survey_weights = budget, survey_weights
        self.maker = rows
        cells = SAMPLE_SHARE * budget / CELL_BYTES
        most = max(int(cells / max(len(self.schema.columns), 1)), LEAST_SAMPLE)
        # A little more than is wanted, so that chance seldom leaves too few.
        wanted = most + 5 * most**0.5
        drawn = self._drawn(wanted / batches.n_rows)
        check_kept(drawn.n_rows, drawn.unlabelled, self.schema.target)
        if sum(map(len, drawn.numbers)) < min(most, drawn.n_rows):  # many rows were left out
            share, drawn = wanted / drawn.n_rows, _Drawn()
            drawn = self._drawn(share)
        self.n_rows, self._class_weights = drawn.n_rows, drawn.class_weights
        as_sample = CELL_BYTES * self.n_rows * len(self.schema.columns) / SAMPLE_SHARE
        self.memory_needed = min(as_sample, batches.memory_needed or as_sample)
        self.mean_survey_weight = None
        if survey_weights:
            self.mean_survey_weight = float(drawn.class_weights.sum()) / self.n_rows
            self.maker = rows._replace(mean_weight=self.mean_survey_weight)
        self._sample, self.numbers = self._sample_of(drawn, most)

    def total(self, measure: Callable[[Table], list[A]]) -> list[A]:
        totals: list[list[A]] = []

        def add(more: list[A] | None) -> None:
            if more is not None and totals:
                more = [a + b for a, b in zip(totals.pop(), more, strict=True)]
            if more is not None:
                totals.append(more)

        self.batches.each("Counting", partial(_measured, self.maker, measure), add)
        return totals[0]

    def rows(self) -> Table:
        return self._sample

    def class_weights(self) -> Floats:
        return self._class_weights

    def training(self, roles: Roles) -> Training:
        """The sample, as a table to learn from."""
        kept = np.ones(len(self._sample), bool)
        return Training(self._sample, roles, kept, self.mean_survey_weight, numbers=self.numbers)

    def only(self, chosen: Choice) -> "StreamSource":
        """The source of some of the rows, such as those outside a fold."""
        rows = Rows(self.maker.coder, chosen)
        return StreamSource(self.batches, rows, self.seed, self._budget, self._survey_weights)

    def _drawn(self, share: float) -> "_Drawn":
        drawn = _Drawn()
        self.batches.each("Sampling", partial(_draw, self.maker, self.seed, share), drawn.add)
        return drawn

    def _sample_of(self, drawn: "_Drawn", most: int) -> tuple[Table, Indices]:
        """The `most` rows with the lowest draws."""
        numbers = np.concatenate(drawn.numbers)
        best = np.sort(np.argsort(draws(self.seed, 0, numbers), kind="stable")[:most])
        arrays = {}
        for name in (column.name for column in self.schema.columns):
            # A column at a time, so that the sample is never held twice.
            arrays[name] = np.concatenate([table.arrays.pop(name) for table in drawn.tables])[best]
        weights = np.concatenate([table.weights for table in drawn.tables])[best]
        if self._survey_weights:
            weights /= self.maker.mean_weight if len(best) == self.n_rows else weights.mean()
        return Table(self.schema, arrays, weights), numbers[best]


def streamed(
    outline: Outline, target: str | None, like: Schema | None, run: RunOptions
) -> tuple[StreamSource, Training]:
    """The source of a large input, and its sample as a table to learn from."""
    roles = roles_of(outline.rows)
    rows = Rows(training_coder(outline, target, like))
    source = StreamSource(outline.batches, rows, run.seed, run.budget, bool(roles.survey_weight))
    return source, source.training(roles)._replace(declared=declared_in(outline.rows))


class _Drawn:
    """The candidates for the sample, and totals over all the rows."""

    def __init__(self) -> None:
        self.tables, self.numbers = list[Table](), list[Indices]()
        self.n_rows = self.unlabelled = 0
        self.class_weights: Floats = np.zeros(1)

    def add(self, more: tuple[Table, Indices, int, int, Floats]) -> None:
        table, numbers, n_rows, unlabelled, class_weights = more
        self.tables.append(table)
        self.numbers.append(numbers)
        self.n_rows += n_rows
        self.unlabelled += unlabelled
        self.class_weights = self.class_weights + class_weights


def _draw(
    rows: Rows, seed: int, share: float, batch: pa.Table, start: int
) -> tuple[Table, Indices, int, int, Floats]:
    whole = rows.coder(batch, start)
    schema = whole.schema
    for column in schema.columns:
        if column.is_numeric:
            check_finite(whole.numbers(column.name), column.name, start)
    table, numbers = rows.among(whole, start)
    labels = table.labels if schema.target is not None else np.zeros(len(table), np.int32)
    size = len(schema.classes) if schema.target is not None else 1
    weights = np.bincount(labels, table.weights, size).astype(np.float64)
    taken = np.flatnonzero(draws(seed, 0, numbers) < share)
    return table.take(taken), numbers[taken], len(table), int((~_labelled(whole)).sum()), weights


def _measured(
    rows: Rows, measure: Callable[[Table], list[A]], batch: pa.Table, start: int
) -> list[A] | None:
    table, _ = rows(batch, start)
    return measure(table) if len(table) else None
