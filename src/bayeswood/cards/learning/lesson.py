"""What a card or a risk score learns from: its attributes in bins, and the teacher's answers."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.base.work import parallel_map
from bayeswood.bayes.refined.rounds import RefinedOptions, learnable_rows, refined_naive_bayes
from bayeswood.cards.learning.candidates import BinnedAttribute, Levels, Numbers
from bayeswood.cards.learning.distillation import SoftLabels, pooled_rows, soft_labels_of
from bayeswood.cards.learning.options import (
    MOST_ORDERED_LEVELS,
    CardOptions,
    Order,
    check_options,
    monotone_orders,
)
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.datasets.source import Source
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, with_special

USUAL_SHARE = 0.002
USUAL_ROWS = 5
_LARGE = 60_000  # rows; past so many, the teacher and the search are both brief
_MOST_TAUGHT = 250  # attributes


class Lesson:
    """`schema` has the attributes that the teacher uses, and those at the `kept` places.

    A line rests on a share of `least` of the rows. Only the `present` classes take part.
    """

    def __init__(self, source: Source, options: CardOptions) -> None:
        schema = with_special(source.schema, options.special)
        check_options(schema, options)
        self._source, self._orders = source, monotone_orders(schema, options)
        self._given = binned_schema(
            source.rows().under(schema),
            BinningOptions(cuts=options.cuts),
            schema.select(options.cuts or ()),
        )
        trusted = [*options.keep, *(options.cuts or ()), *(options.special or ())]
        self.rows, totals = learnable_rows(source, trusted), source.class_weights()
        self.present, self._sizes = np.flatnonzero(totals), totals / self.rows.units
        self.is_brief = bool(self._sizes.sum() > _LARGE)
        taught = RefinedOptions(max_attributes=_MOST_TAUGHT, special=options.special)
        self._teacher = refined_naive_bayes(source, taught, self.rows, self.is_brief)
        self.schema = schema.select([*self._teacher.schema.places, *options.keep])
        self.kept = sorted({self.schema.places[name] for name in options.keep})
        usual = min(max(USUAL_SHARE, USUAL_ROWS / self._sizes.sum()), 0.1)
        self.least = usual if options.min_share is None else options.min_share

    @cached_property
    def pool(self) -> Table:
        return pooled_rows(self.rows.table, self.schema, self._sizes, self._source.seed)

    @cached_property
    def attributes(self) -> list[BinnedAttribute]:
        pool, given = self.pool, {column.name: column for column in self._given.columns}
        columns = self.schema.replacing(given).attributes
        return parallel_map(
            lambda each: _attribute(*each, pool, self._orders),
            enumerate(columns),
            len(pool) * len(columns),
        )

    @cached_property
    def soft_labels(self) -> SoftLabels:
        return soft_labels_of(
            self._teacher, self.present, self.rows.units, self.pool, self.attributes, self._source
        )

    def signs(self, of_points: int) -> dict[int, int]:
        """The way of the logit along each monotone attribute. Points move it `of_points` way."""
        rows, targets = self.soft_labels
        errors = rows.weights * (targets[1] - np.average(targets[1], weights=rows.weights))
        return {
            a.place: of_points * self._orders[a.column.name].sign
            or (1 if (a.ranks[a.bins_of(rows)] * errors).sum() >= 0 else -1)
            for a in self.attributes
            if a.column.name in self._orders
        }


def _attribute(
    place: int, column: Column, pool: Table, orders: Mapping[str, Order]
) -> BinnedAttribute:
    if column.kind.is_quantity:
        return Numbers(place, column, pool)
    is_ordered = column.ordered and column.size <= MOST_ORDERED_LEVELS
    declared = range(len(column.own_levels)) if is_ordered else ()
    order = orders[column.name].codes if column.name in orders else tuple(declared)
    return Levels(place, column, pool, order)


def counted_lines(source: Source, schema: Schema, lines: Sequence[Line]) -> list[Line]:
    """The lines, with all the source's rows behind each."""
    counts = source.total(partial(_line_counts, schema, lines))
    return [replace(line, counts=own) for line, own in zip(lines, counts, strict=True)]


def _line_counts(schema: Schema, lines: Sequence[Line], table: Table) -> list[Floats]:
    table = table.under(schema)
    cells = line_kernel(schema, lines).times(table.cells()).astype(np.intp) * 2 + table.labels
    return [np.bincount(own, table.weights, 4).reshape(2, 2).astype(np.float64) for own in cells]


def no_line_for(attribute: BinnedAttribute, least: float) -> BayeswoodError:
    """The error for a kept attribute that no line can be written on."""
    return BayeswoodError(
        "keep and min_share cannot both hold for {name!r}: no line on it has {least:.2%} of "
        "the rows on each side. Leave it out of keep, or allow less, as in {min_share}.",
        name=attribute.column.name,
        least=least,
        min_share=Remedy("min_share", 0, of_method=True),
    )
