"""From rows to a card: the teacher, the search, the rounding and the page."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.language import ENGLISH
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import Advance, parallel_map, progress
from bayeswood.bayes.refined.rounds import RefinedOptions, learnable_rows, refined_naive_bayes
from bayeswood.cards.explaining.printed import card_page
from bayeswood.cards.learning.candidates import BinnedAttribute, Feature, Levels, Numbers, Ramp
from bayeswood.cards.learning.constraints import CardConstraints
from bayeswood.cards.learning.distillation import SoftLabels, pooled_rows, soft_labels_of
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
from bayeswood.cards.learning.whole_points import Rounded, rounded
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.text import CardText
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.good_class import favoured_class
from bayeswood.schema.kinds import NUMBER
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, with_special

USUAL_SHARE = 0.002
USUAL_ROWS = 5
PAGE = (30, 10, 57)  # with so many lines and classes, so many printed lines below the summary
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
        taught = RefinedOptions(max_attributes=_MOST_TAUGHT, special=options.special)
        sizes = totals / rows.units
        brief = bool(sizes.sum() > _LARGE)
        teacher = refined_naive_bayes(source, taught, rows, brief)
        advance(1)
        named = [column.name for column in schema.attributes if column.special]
        schema = schema.select([*teacher.schema.places, *options.keep, *named])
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
        signs = _signs(soft_labels, attributes, orders, 1 if good else -1)
        kept = sorted({schema.places[name] for name in options.keep})
        usual = min(max(USUAL_SHARE, USUAL_ROWS / sizes.sum()), 0.1)
        least = usual if options.min_share is None else options.min_share
        while True:
            constraints = CardConstraints(attributes, pool, least, signs, kept)
            card = fitter.card(soft_labels, constraints, options, brief, advance)
            if _has_share(card, options.min_share or 0):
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
) -> dict[int, int]:
    """The way of the logit along each monotone attribute. "auto" is its way in a fit on ranks."""
    signs = {
        a.place: of_good * orders[a.column.name].sign for a in attributes if a.column.name in orders
    }
    if all(signs.values()):
        return signs
    start = LogisticFit.constant(soft_labels)
    trends = {
        Feature(ramp=Ramp(a.place, 0, 1)): a.ranks.astype(np.float32)[a.bins_of(soft_labels.rows)]
        for a in attributes
        if a.is_ordered
    }
    weights = start.refitted({**start.columns, **trends}).weights[0, 1:]
    found = {
        f.places[0]: 1 if weight >= 0 else -1 for f, weight in zip(trends, weights, strict=True)
    }
    return {place: sign or found[place] for place, sign in signs.items()}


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
        search = CardSearch(
            start, Candidates(soft_labels, constraints, options), constraints, brief
        )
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
            card = self._counted(laid_out(constraints.attributes, self._points(fit, constraints)))
            text = (
                CardText(card.schema, card.lines, card.scale) if is_bound and card.scale else None
            )
            if text is None or card_page(text, ENGLISH).count("\n") < PAGE[2]:
                break
        return card

    def _points(self, fit: LogisticFit, constraints: CardConstraints) -> dict[Feature, Rounded]:
        """Whole points for every class. One with no rows is taken to have half a row."""
        scale, n_classes = self._scale, len(self._totals)
        origin = np.diff(scale.origin(n_classes))[0] - self._base_rates
        result = {}
        for feature, (logits, slope) in rounded(fit, constraints, scale.unit, origin).items():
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
        counts = self._source.total(partial(line_counts, schema, lines))
        member = tuple(replace(line, counts=own) for line, own in zip(lines, counts, strict=True))
        prior = (self._totals + 0.5) / (self._totals + 0.5).sum()
        return FactorModel(schema, (member,), prior, scale=self._scale)


def line_counts(schema: Schema, lines: Sequence[Line], table: Table) -> list[Floats]:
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
    """Whether every line rests on that share of the rows. A special code's never could."""
    total = card.lines[0].counts.sum()
    short = [line for line in card.lines if line.counts[1:].sum() / total < least - 1e-9]
    for line in short:
        condition, share = (line.clauses or [None])[0], line.counts[1:].sum() / total
        if condition and condition.special is not None and share:
            raise BayeswoodError(
                "special and min_share cannot both hold: the code {code} of {attribute!r} "
                "has {share:.2%} of the rows, and min_share is {least:.2%}. Lower min_share, or "
                "declare the code missing, as in {missing}.",
                code=NUMBER.card_text(condition.special),
                attribute=condition.attribute,
                share=share,
                least=least,
                missing=Remedy("missing", f"{condition.attribute}={condition.special:g}"),
            )
    return not any(line.counts[1:].any() for line in short)
