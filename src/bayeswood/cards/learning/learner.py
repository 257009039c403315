"""From rows to a card: the teacher, the search, the rounding and the page."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, listed
from bayeswood.base.work import Advance, parallel_map, progress
from bayeswood.bayes.refined.grid import balanced_rows
from bayeswood.bayes.refined.rounds import RefinedOptions, learnable_rows, refined_naive_bayes
from bayeswood.cards.explaining.printed import fits_page
from bayeswood.cards.learning.averages import average_lines, averaged, without_idle_averages
from bayeswood.cards.learning.calibration import calibrated
from bayeswood.cards.learning.candidates import BinnedAttribute, Feature, Levels, Numbers, Ramp
from bayeswood.cards.learning.constraints import CardConstraints
from bayeswood.cards.learning.distillation import (
    MOST_POOLED,
    SoftLabels,
    pooled_rows,
    soft_labels_of,
)
from bayeswood.cards.learning.gains import Candidates
from bayeswood.cards.learning.layout import laid_out
from bayeswood.cards.learning.options import (
    MOST_ORDERED_LEVELS,
    CardOptions,
    Order,
    check_options,
    monotone_orders,
)
from bayeswood.cards.learning.regression import CONSTANT, LogisticFit
from bayeswood.cards.learning.search import CardSearch
from bayeswood.cards.learning.trends import CLEAR_TREND, Trends
from bayeswood.cards.learning.whole_points import Rounded, rounded
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.text import CardText
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.good_class import favoured_class
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, with_special

USUAL_SHARE = 0.002
USUAL_ROWS = 5
PAGE = (30, 10)  # a card of so many lines and classes fits a page
_LARGE = 60_000  # rows; past so many, the teacher and the search are both brief
_ROWS_AT_ONCE = 10_000
_MOST_TAUGHT = 250  # attributes


def learn_card(source: Source, options: CardOptions) -> FactorModel:
    """The card that comes nearest to refined naive Bayes, within the constraints."""
    schema = with_special(source.schema, options.special)
    check_options(schema, options)
    orders = monotone_orders(schema, options)
    given = binned_schema(
        source.rows().under(schema),
        BinningOptions(cuts=options.cuts),
        schema.select(options.cuts or ()),
    )
    totals = source.class_weights()
    good = favoured_class(schema, totals, options.good).code if len(totals) == 2 else None
    scale = Scale(
        good,
        float(options.points),
        float(options.odds),
        float(options.points_to_double),
    )
    with progress(Message("Making the card"), 2) as advance:
        trusted = [*options.keep, *(options.cuts or ()), *(options.special or ())]
        rows = learnable_rows(source, trusted)
        # Lists of words were chosen on these rows, so their interactions would be mostly luck.
        are_lists = all(column.source for column in schema.attributes)
        taught = RefinedOptions(0 if are_lists else None, _MOST_TAUGHT, special=options.special)
        sizes = totals / rows.units
        brief = bool(sizes.sum() > _LARGE)
        teacher = refined_naive_bayes(source, taught, rows, brief)
        advance(1)
        schema = schema.select([*teacher.schema.places, *options.keep])
        fitter = _CardFitter(source, schema, scale, totals, rows.units)
        if not schema.attributes or len(fitter.present) < 2:
            return fitter.constant()
        pool = pooled_rows(rows.table, schema, sizes, source.seed)
        columns = schema.replacing({c.name: c for c in given.columns}).attributes
        attributes = parallel_map(
            lambda each: _attribute(*each, pool, orders),
            enumerate(columns),
            len(pool) * len(columns),
        )
        soft_labels = soft_labels_of(teacher, fitter.present, rows.units, pool, attributes, source)
        labelled = rows.table.take(balanced_rows(rows.table, MOST_POOLED, source.seed))
        trends = Trends(attributes, labelled, fitter.present)
        signs = _signs(soft_labels, attributes, orders, 1 if good else -1, trends)
        kept = sorted({schema.places[name] for name in options.keep})
        usual = min(max(USUAL_SHARE, USUAL_ROWS / sizes.sum()), 0.1)
        least = usual if options.min_share is None else options.min_share
        while True:
            constraints = CardConstraints(attributes, pool, least, signs, kept, trends)
            card = fitter.card(soft_labels, constraints, options, brief, advance)
            if _has_share(card, options.min_share or 0):
                _warn_of_idle(card, options.keep)
                return card
            least *= 1.1  # the pool was a sample, in which some line had more than its share


def _attribute(
    place: int, column: Column, pool: Table, orders: Mapping[str, Order]
) -> BinnedAttribute:
    if column.kind.is_quantity:
        return Numbers(place, column, pool)
    is_ordered = column.ordered and column.size <= MOST_ORDERED_LEVELS
    declared = range(len(column.own_levels)) if is_ordered else ()
    order = orders[column.name].codes if column.name in orders else tuple(declared)
    return Levels(place, column, pool, order)


def _signs(
    soft_labels: SoftLabels,
    attributes: Sequence[BinnedAttribute],
    orders: Mapping[str, Order],
    of_good: int,
    alone: Trends,
) -> dict[int, int]:
    """The way of the logit along each monotone attribute. "auto" is its way in a fit on ranks.

    It warns of a way that the rows go against, unless the other attributes explain that.
    """
    signs = {
        a.place: of_good * orders[a.column.name].sign for a in attributes if a.column.name in orders
    }
    against = [place for place, sign in signs.items() if sign * alone.z[place] < -CLEAR_TREND]
    if all(signs.values()) and not against:
        return signs
    start = LogisticFit.constant(soft_labels)
    trends = {
        Feature(ramp=Ramp(a.place, 0, 1)): a.ranks.astype(np.float32)[a.bins_of(soft_labels.rows)]
        for a in attributes
        if a.is_ordered
    }
    fit = start.refitted({**start.columns, **trends})
    scores = np.sign(fit.weights[0]) * np.sqrt(2 * fit.gains)
    found = {f.places[0]: z for f, z in zip(trends, scores[1:], strict=True)}
    if against := [place for place in against if signs[place] * found[place] < CLEAR_TREND]:
        warn(
            "The data go against monotone for {names}, so the card loses what they say there. "
            'monotone is the way of the score, not of the risk: "up" gives higher values more '
            "points. Check the direction.",
            names=listed(attributes[place].column.name for place in against),
        )
    return {place: sign or (1 if found[place] >= 0 else -1) for place, sign in signs.items()}


def _warn_of_idle(card: FactorModel, kept: Sequence[str]) -> None:
    scoring = {name for line in card.lines if any(line.points) for name in line.attributes}
    if idle := [name for name in kept if name not in scoring]:
        warn(
            "keep: the card gains nothing from {names}, and gives no points there.",
            names=listed(idle),
        )


class _CardFitter:
    """Makes cards over `schema`. Only the `present` classes take part in the search."""

    def __init__(
        self, source: Source, schema: Schema, scale: Scale, totals: Floats, units: Floats
    ) -> None:
        self._source, self._schema, self._scale, self._totals = source, schema, scale, totals
        self.present: Indices = np.flatnonzero(totals)
        # The lesson counts each class in its own unit. The start gives them their weights back.
        logs = np.log(units / units.max())[self.present]
        self._base_rates = np.diff(logs) if len(logs) == 2 else logs - logs.mean()

    def constant(self) -> FactorModel:
        """The card that has only its start."""
        logs = np.log(np.maximum(self._totals, min(0.5, self._totals.sum() / 1000)))
        points = ((logs - self._scale.origin(len(logs))) / self._scale.unit).round()
        base = points.max() if self._scale.good is None else points[1 - self._scale.good]
        return self._counted(laid_out([], {CONSTANT: Rounded(points - base)}))

    def card(
        self,
        soft_labels: SoftLabels,
        constraints: CardConstraints,
        options: CardOptions,
        brief: bool,
        advance: Advance,
    ) -> FactorModel:
        """The best card within `lines`, or a shorter one if long names would overrun the page."""
        start = LogisticFit.constant(soft_labels)
        candidates = Candidates(soft_labels, constraints, options)
        search = CardSearch(start, candidates, constraints, brief)
        search.run(options.lines, advance)
        fits = [fit for size, fit in search.best.items() if size <= options.lines]
        # A card that gains no more than three attributes might by luck gets at most two.
        luck = (len(self.present) - 1) * np.log(len(self._source.schema.attributes))
        if start.loss - min(fit.loss for fit in fits) < 3 * luck:
            fits = [
                f
                for f in fits
                if f is fits[0] or len({*chain(*(x.places for x in f.features))}) < 3
            ]
        is_bound = options.lines <= PAGE[0] and len(self._totals) <= PAGE[1]
        for fit in sorted(fits, key=lambda fit: fit.loss):
            points = self._points(fit, candidates, constraints)
            card = self._counted(laid_out(constraints.attributes, points, constraints.kept))
            if not is_bound or fits_page(CardText(card.schema, card.lines, self._scale)):
                break
        return card

    def _points(
        self, fit: LogisticFit, candidates: Candidates, constraints: CardConstraints
    ) -> dict[Feature, Rounded]:
        """Whole points for every class. One with no rows is taken to have half a row."""
        scale, n_classes = self._scale, len(self._totals)
        origin = np.diff(scale.origin(n_classes))[0] - self._base_rates
        result = {}
        for feature, (logits, slope) in rounded(
            fit, candidates, constraints, scale.unit, origin
        ).items():
            points = np.zeros(n_classes)
            points[self.present[-len(logits) :]] = logits
            if scale.good is not None:
                points -= points[1 - scale.good]
            elif len(self.present) < n_classes:  # it follows the commonest class, far behind
                behind = np.log(2 * self._totals.max() + 1) / scale.unit * (feature == CONSTANT)
                points[self._totals == 0] = points[self._totals.argmax()] - round(behind)
            result[feature] = Rounded(points, slope)
        return result

    def _counted(self, lines: Sequence[Line]) -> FactorModel:
        schema = self._schema.select(name for line in lines for name in line.attributes)
        lines = counted_lines(self._source, schema, [*lines, *average_lines(schema, lines)])
        lines = calibrated(self._source, schema, averaged(lines), self._scale)
        member = tuple(without_idle_averages(averaged(lines)))
        prior = (self._totals + 0.5) / (self._totals + 0.5).sum()
        return FactorModel(schema, (member,), prior, scale=self._scale)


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


def _has_share(card: FactorModel, least: float) -> bool:
    """Whether every line that was learnt rests on that share of the rows."""
    total = card.lines[0].counts.sum()
    shares = (line.counts[1:].sum() / total for line in card.lines if not line.is_average)
    return not any(0 < share < least - 1e-9 for share in shares)
