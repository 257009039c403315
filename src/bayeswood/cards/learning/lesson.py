"""What a card or a risk score learns from: its attributes in bins, and the teacher's answers."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import listening, note, warn
from bayeswood.base.phrases import Phrase
from bayeswood.base.work import parallel_map
from bayeswood.bayes.refined.grid import balanced_rows
from bayeswood.bayes.refined.rounds import RefinedOptions, learnable_rows, refined_naive_bayes
from bayeswood.cards.learning.candidates import BinnedAttribute, Feature, Levels, Numbers, Ramp
from bayeswood.cards.learning.distillation import (
    MOST_POOLED,
    SoftLabels,
    pooled_rows,
    soft_labels_of,
)
from bayeswood.cards.learning.options import (
    MOST_ORDERED_LEVELS,
    CardOptions,
    Order,
    check_options,
    monotone_orders,
)
from bayeswood.cards.learning.regression import LogisticFit
from bayeswood.cards.learning.trends import CLEAR_TREND, Trends
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, with_special

USUAL_SHARE = 0.002
USUAL_ROWS = 5
_ROWS_AT_ONCE = 10_000
_MOST_TAUGHT = 250  # attributes
_MOST_TEACHERS = 24  # a card and its ten folds, twice over


class Teachers:
    """The latest teachers, each under a hash of what it learnt from. They hold no rows."""

    def __init__(self) -> None:
        self._kept: dict[bytes, tuple[FactorModel, list[tuple[str, Phrase]]]] = {}
        self._lock = threading.Lock()

    def get(self, key: bytes, learn: Callable[[], FactorModel]) -> FactorModel:
        """The teacher, learnt if it is new. Its warnings and notes are given each time."""
        if (found := self._kept.get(key)) is None:
            heard: list[tuple[str, Phrase]] = []
            with listening(lambda kind, message: heard.append((kind, message))):
                found = learn(), heard
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = found
            if len(self._kept) > _MOST_TEACHERS:
                del self._kept[next(iter(self._kept))]
        for kind, message in found[1]:
            (warn if kind == "Warning" else note)(message)
        return found[0]


# Set where one table's card is made again and again, with other lines or another scale.
TEACHERS: ContextVar[Teachers | None] = ContextVar("teachers", default=None)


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
        # Lists of words were chosen on these rows, so their interactions would be mostly luck.
        are_lists = all(column.source for column in schema.attributes)
        taught = RefinedOptions(0 if are_lists else None, _MOST_TAUGHT, special=options.special)
        learn = partial(refined_naive_bayes, source, taught, self.rows, brief=True)
        if (teachers := TEACHERS.get()) and not source.is_sampled:  # or rows would go unhashed
            self._teacher = teachers.get(_hashed(source, taught, self.rows.table.schema), learn)
        else:
            self._teacher = learn()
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

    @cached_property
    def trends(self) -> Trends:
        table = self.rows.table
        labelled = table.take(balanced_rows(table, MOST_POOLED, self._source.seed))
        return Trends(self.attributes, labelled, self.present)

    def signs(self, of_points: int) -> tuple[dict[int, int], list[str]]:
        """The way of the logit along each monotone attribute. "auto" is its way in a fit on ranks.

        `of_points` is the way in which points move it. The names are those of the attributes whose
        rows go against their way, unless the other attributes explain that.
        """
        attributes, orders, alone = self.attributes, self._orders, self.trends
        signs = {
            a.place: of_points * orders[a.column.name].sign
            for a in attributes
            if a.column.name in orders
        }
        against = [place for place, sign in signs.items() if sign * alone.z[place] < -CLEAR_TREND]
        if all(signs.values()) and not against:
            return signs, []
        start, rows = LogisticFit.constant(self.soft_labels), self.soft_labels.rows
        trends = {
            Feature(ramp=Ramp(a.place, 0, 1)): a.ranks.astype(np.float32)[a.bins_of(rows)]
            for a in attributes
            if a.is_ordered
        }
        fit = start.refitted({**start.columns, **trends})
        scores = np.sign(fit.weights[0]) * np.sqrt(2 * fit.gains)
        found = {f.places[0]: z for f, z in zip(trends, scores[1:], strict=True)}
        return (
            {place: sign or (1 if found[place] >= 0 else -1) for place, sign in signs.items()},
            [attributes[p].column.name for p in against if signs[p] * found[p] < CLEAR_TREND],
        )


def _hashed(source: Source, options: RefinedOptions, learnable: Schema) -> bytes:
    """All that a teacher depends on."""
    rows = source.rows()
    about = (options, learnable, rows.schema, source.roles, sorted(source.declared))
    sizes = (source.n_input, source.seed, source.budget, source.mean_survey_weight)
    hashed = hashlib.sha256(repr((about, sizes)).encode())
    for array in (*rows.arrays.values(), rows.weights, source.held.numbers, source.held.keys):
        hashed.update(repr(array.tolist()).encode() if array.dtype == object else array.tobytes())
    return hashed.digest()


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
    """For each line, the weight of the table's rows by how often they get it, and by class."""
    table, kernel, n_classes = table.under(schema), line_kernel(schema, lines), len(schema.classes)

    def count(start: int) -> list[Any]:
        rows = slice(start, start + _ROWS_AT_ONCE)
        cells = kernel.times(table.cells(rows)).astype(np.intp) * n_classes + table.labels[rows]
        sizes = (line.counts.size for line in lines)
        return [
            np.bincount(own, table.weights[rows], n) for own, n in zip(cells, sizes, strict=True)
        ]

    parts = parallel_map(count, range(0, len(table), _ROWS_AT_ONCE), len(table))
    return [np.sum(each, axis=0).reshape(-1, n_classes) for each in zip(*parts, strict=True)]


def has_share(card: FactorModel, least: float) -> bool:
    """Whether every line that was learnt rests on that share of the rows."""
    total = card.lines[0].counts.sum()
    shares = (line.counts[1:].sum() / total for line in card.lines if not line.is_average)
    return not any(0 < share < least - 1e-9 for share in shares)
