"""Points for the lines that an expert chose. Locked ones stay, and the others make up for them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import parse
from bayeswood.base.phrases import joined, listed, listing
from bayeswood.cards.editing.edited_sheet import SheetLine
from bayeswood.cards.editing.record import EditRecord, Quality, conditions_of, overlaps
from bayeswood.cards.learning.averages import (
    average_lines,
    averaged,
    mean_of_known,
    without_idle_averages,
)
from bayeswood.cards.learning.calibration import calibrated
from bayeswood.cards.learning.candidates import BinCondition, Feature, Ramp
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.cards.learning.lesson import counted_lines
from bayeswood.cards.learning.options import CardOptions, Order, monotone_orders
from bayeswood.cards.learning.regression import CONSTANT, LogisticFit
from bayeswood.cards.learning.risk.learner import RiskScoreOptions
from bayeswood.cards.learning.risk.scale import with_risks
from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.datasets.source import Source
from bayeswood.metrics.roc import roc_area, score_counts
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.merge import places_in
from bayeswood.models.predictor import most_probable
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table

MOST_ROWS = 100_000
# The learnt card's answers count as so many rows beside the labels. On a small table that keeps
# the points from chasing chance, and on a large one it hardly matters.
LEARNT_ROWS = 300
_SCALINGS = 30
_TOLERANCE = 1e-5  # in log loss per row; another would move the points of saved workbooks


def refitted_card(
    source: Source, exported: Fitted, learnt: FactorModel, found: Sequence[SheetLine]
) -> tuple[FactorModel, EditRecord] | None:
    """The edited card and its record; None if neither the lines nor the rows have changed.

    `exported` is the model that the workbook was made from: `learnt`, or an earlier edit of it.
    """
    if np.count_nonzero(source.class_weights()) < 2:
        raise BayeswoodError("Every row has the same class, so no points can be fitted to them.")
    schema, earlier = source.schema, exported.predictor
    assert isinstance(earlier, FactorModel)
    if all(each.line.parts for each in found):
        start = replace(earlier.lines[0], counts=np.zeros((2, len(schema.classes))))
        found = [SheetLine(start, False, False, 0), *found]
    found = sorted(found, key=lambda each: (each.line.is_average, _place(schema, each.line)))
    lines = [each.line for each in found]
    locked = tuple(place for place, each in enumerate(found) if each.is_locked)
    refit = _Refit(source, learnt, exported.options)
    card = refit.counted(lines)
    was_locked = exported.edits.locked if exported.edits else ()
    is_same = _is_same(card, earlier) and all(each.has_points for each in found)
    if is_same and locked == was_locked:
        return None
    if not is_same or not {*locked} >= {*was_locked}:
        unmet = [at for at, x in enumerate(card.lines) if not (x.is_average or x.counts[1:].any())]
        if len(locked) < len(lines):
            card = refit.fitted(lines, {*locked, *unmet})
        _warn(found, card, earlier, unmet, refit.broken(card.lines))
    after = refit.quality(card)
    if is_same and not exported.edits:
        without = after
    else:
        without = refit.quality(refit.fitted(refit.learnt.lines, ()))
    record = EditRecord(
        learnt, locked, len(refit.rows), refit.quality(refit.learnt), without, after
    )
    return card, record


def _place(schema: Schema, line: Line) -> tuple[float, ...]:
    """The order of the page: the start, each attribute's slopes and other lines, and the rules."""
    if len(line.parts) != 1:
        return (len(schema.places) if line.parts else -1,)
    place = schema.places[line.attributes[0]]
    if line.slope:
        return place, 0, line.slope.low
    condition = line.clauses[0]
    return (
        (place, 1 + (condition.special is not None), *condition.span)
        if condition.span
        else (place, 3)
    )


def _is_same(card: FactorModel, other: FactorModel) -> bool:
    """Whether they have the same lines and points, and the same rows behind each."""
    theirs = {conditions_of(other.schema, line): line for line in other.lines}
    twins = (theirs.pop(conditions_of(card.schema, line), None) for line in card.lines)
    return len(card.lines) == len(other.lines) and all(
        twin is not None and twin.points == line.points and np.allclose(twin.counts, line.counts)
        for line, twin in zip(card.lines, twins, strict=True)
    )


def _warn(
    found: Sequence[SheetLine],
    card: FactorModel,
    earlier: FactorModel,
    unmet: Collection[int],
    broken: Collection[str],
) -> None:
    """Of what the expert may not have meant."""
    known = {conditions_of(earlier.schema, line): line.points for line in earlier.lines}
    replaced = []
    now = {conditions_of(card.schema, line): line.points for line in card.lines}
    for place, each in enumerate(found):
        line = each.line
        if not {*line.attributes} <= {*card.schema.places}:  # only its average points were left
            continue
        asked = conditions_of(card.schema, line)
        was = known.get(asked)
        if each.has_points and was is not None and line.points not in (was, now.get(asked)):
            replaced.append(line.describe(card.schema))
        if place in unmet and was is None:
            warn(
                "No row meets the line in row {row} ({condition}), so it keeps the points that "
                "were typed, or 0. Check its condition.",
                row=each.row,
                condition=line.describe(card.schema),
            )
    if replaced:
        warn(
            "The points typed for {replaced} were refitted. To keep a line's points, type yes "
            "under 'locked'.",
            replaced=listed(replaced),
        )
    # A risk score's steps are meant to add up.
    overlapping = [] if card.scale and card.scale.is_risk else overlaps(card.lines)
    if pairs := [listing([str(found[a].row), str(found[b].row)]) for a, b in overlapping]:
        warn(
            "The lines in rows {pairs} overlap, so a case can get the points of both. If you "
            "moved a cut, move it on both lines.",
            pairs=joined(pairs[:5], "; "),
        )
    if broken:
        warn("With these edits the score is no longer monotone in {broken}.", broken=listed(broken))


class _Refit:
    """Fits and measures cards on one sample of the source."""

    def __init__(self, source: Source, learnt: FactorModel, given: Mapping[str, Any]) -> None:
        assert learnt.scale is not None
        self._risk = parse(given, RiskScoreOptions)[0] if learnt.scale.is_risk else None
        options = self._risk.as_card() if self._risk else parse(given, CardOptions)[0]
        self._source, self._schema, self._scale = source, source.schema, learnt.scale
        self.rows = rows = source.sample(MOST_ROWS)
        lines = [
            replace(
                line, clauses=tuple(_recoded(c, learnt.schema, rows.schema) for c in line.clauses)
            )
            for line in learnt.lines
        ]
        self.learnt = FactorModel(rows.schema, (tuple(lines),), learnt.prior, scale=self._scale)
        share = LEARNT_ROWS / (LEARNT_ROWS + rows.weights.sum())
        targets = share * _at_rates_of(rows, self.learnt.probabilities(rows))
        targets[np.arange(len(rows)), rows.labels] += 1 - share
        self._soft_labels = SoftLabels(rows, np.ascontiguousarray(targets.T))
        self._orders = self._directions(options)

    def counted(self, lines: Sequence[Line]) -> FactorModel:
        """The card of these lines, with the rows behind each."""
        schema = self._schema.select(name for line in lines for name in line.attributes)
        member = tuple(counted_lines(self._source, schema, lines))
        totals = self._source.class_weights() + 0.5
        card = FactorModel(schema, (member,), totals / totals.sum(), scale=self._scale)
        if not self._risk:
            return card
        return with_risks(card, self._scale.followed, self._source, self._soft_labels, np.ones(2))

    def fitted(self, lines: Sequence[Line], held: Collection[int]) -> FactorModel:
        """The card of these lines, with new points but for those `held`. Averages come last."""
        if self._risk:  # its totals start at 0, and an item can only add to them
            found = self._points(lines, held)
            for at, line in enumerate(found):
                most = self._risk.max_points if line.parts else 0
                if at not in held:
                    found[at] = replace(
                        line, points=tuple(min(max(n, 0), most) for n in line.points)
                    )
            return self.counted(found)
        own = [line for line in lines if not line.is_average]
        card = self.counted(self._points([*own, *average_lines(self._schema, own)], held))
        ordered = (at for at, line in enumerate(own) if self._orders.keys() & {*line.attributes})
        moved = calibrated(
            self._source, card.schema, averaged(card.lines), self._scale, {*held, *ordered}
        )
        return replace(card, members=(tuple(without_idle_averages(averaged(moved))),))

    def _points(self, lines: Sequence[Line], held: Collection[int]) -> list[Line]:
        """The lines with new points, but for those `held` and any that would break `monotone`."""
        held = {*held, *(at for at, line in enumerate(lines) if line.is_average)}
        while True:
            fitted = _whole_points(self._soft_labels, lines, held, self._scale)
            blamed = {at for places in self._breaches(fitted).values() for at in places}
            if blamed <= held:
                return fitted
            held |= blamed

    def broken(self, lines: Sequence[Line]) -> list[str]:
        """The `monotone` attributes along which the score may go the wrong way."""
        return list(self._breaches(lines))

    def quality(self, card: FactorModel) -> Quality:
        rows, probabilities = self.rows, card.probabilities(self.rows)
        given = probabilities[np.arange(len(rows)), rows.labels].clip(1e-15)
        area = None
        if self._scale.good is not None:
            area = roc_area(score_counts(rows.labels == 1, probabilities[:, 1], rows.weights))
        return Quality(
            float(np.average(-np.log(given), weights=rows.weights)),
            float(np.average(most_probable(probabilities) == rows.labels, weights=rows.weights)),
            None if area is None else 2 * area.area - 1,
        )

    def _directions(self, options: CardOptions) -> dict[str, Order]:
        """The orders of `monotone`. For "auto", the way is the one that the learnt card took."""
        if isinstance(asked := options.monotone, Mapping):
            options = CardOptions(monotone={n: asked[n] for n in asked if n in self._schema})
        orders = monotone_orders(self._schema, options)
        for name, order in orders.items():
            rise = _rises(self._schema[name], order, self.learnt.lines).sum()
            orders[name] = order._replace(sign=order.sign or int(np.sign(rise)))
        return orders

    def _breaches(self, lines: Sequence[Line]) -> dict[str, list[int]]:
        found = {}
        is_rule = np.array([len(line.parts) > 1 for line in lines])[:, None]
        for name, order in self._orders.items():
            rises = order.sign * _rises(self._schema[name], order, lines)
            # A rule's other conditions may fail, so its rise cannot make up for a fall.
            falls = np.where(is_rule, rises.clip(max=0), rises).sum(axis=0) < 0
            if falls.any():
                steps = _steps(self._schema[name], order, lines)
                found[name] = np.flatnonzero(steps[:, falls].any(axis=1)).tolist()
        return found


def _at_rates_of(rows: Table, probabilities: Floats) -> Floats:
    """The probabilities, moved to the rows' own rates, so that they do not hold back the start."""
    totals = np.bincount(rows.labels, rows.weights, probabilities.shape[1])
    totals = np.where(totals > 0, totals, min(0.5, totals.sum() / 1000))
    probabilities = probabilities.clip(1e-15)
    for _ in range(_SCALINGS):
        probabilities *= totals / np.einsum("n,nk->k", rows.weights, probabilities)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def _recoded(condition: Condition, earlier: Schema, schema: Schema) -> Condition:
    """The clause under a schema with more levels, which it took as missing."""
    if (column := schema[condition.attribute]).kind.is_quantity:
        return condition
    places = places_in(earlier[column.name], column).tolist()
    new = {*range(column.size)} - {*places} if condition.missing else set()
    return replace(condition, codes=tuple(sorted({places[code] for code in condition.codes} | new)))


def _steps(column: Column, order: Order, lines: Sequence[Line]) -> Floats:
    """How much more often each line counts at each step up the attribute, (lines, steps)."""
    bins = Bins(column, lines)
    rising = list(order.codes)
    if column.kind.is_quantity:
        rising = [bins.conditions.index(condition) for condition, _ in bins.real]
    return np.diff([bins.times(line)[rising] for line in lines], axis=1)


def _rises(column: Column, order: Order, lines: Sequence[Line]) -> Floats:
    return _steps(column, order, lines) * np.array([[sum(line.points)] for line in lines])


def _whole_points(
    soft_labels: SoftLabels, lines: Sequence[Line], held: Collection[int], scale: Scale
) -> list[Line]:
    """Lines are rounded one at a time, the coarsest first, and the free ones are fitted again."""
    rows: Table = soft_labels.rows
    cells, n_classes = rows.cells(), len(soft_labels.targets)
    result, free = list(lines), dict[Feature, int]()

    @cache
    def unknown(name: str) -> Mask:
        own = [line for line in lines if line.is_average and line.attributes == (name,)]
        return np.logical_or.reduce([met(line) > 0 for line in own] or [np.zeros(len(rows), bool)])

    def met(line: Line) -> Floats:
        return line_kernel(rows.schema, [line]).times(cells)[0]

    def times(line: Line) -> Floats:
        """In a row that gets an attribute's average points, each of its lines counts its mean."""
        result = own = met(line)
        for mask in map(unknown, line.attributes):
            result = result + np.where(mask, mean_of_known(own, rows.weights, mask), 0.0)
        return result

    def logits(scores: Floats) -> Floats:
        return np.diff(scores, axis=0) if n_classes == 2 else scores - scores.mean(axis=0)

    def worth(line: Line) -> Floats:
        return logits(np.array(line.points) * scale.unit)[:, None] * times(line)

    order = sorted(range(len(lines)), key=lambda at: (not lines[at].parts, -lines[at].most_times))
    offsets = logits(scale.origin(n_classes))[:, None] + sum(worth(lines[at]) for at in held)
    for at in (at for at in order if at not in held):
        # To the regression a feature is only a name, and the kind of penalty that it bears.
        named = Feature((BinCondition(at, frozenset()),)) if lines[at].clauses else CONSTANT
        free[Feature(ramp=Ramp(at, 0, 1)) if lines[at].slope else named] = at
    columns = {
        f: (times(lines[at]) / lines[at].most_times).astype(np.float32) for f, at in free.items()
    }
    fit = LogisticFit.constant(soft_labels)
    for feature, at in free.items():
        offsets = np.broadcast_to(offsets, fit.hessians.variances.shape)
        fit = fit.refitted(columns, offsets, _TOLERANCE)
        if len(columns) == len(free):  # the first fit starts far away
            fit = fit.refitted(columns, None, _TOLERANCE).refitted(columns, None, _TOLERANCE)
        ideal = fit.weights[:, 0] / lines[at].most_times / scale.unit
        if scale.good is None:
            points = (ideal - np.sort(ideal)[(n_classes - 1) // 2]).round()
        else:
            points = (ideal * (1 if scale.good else -1)).round() * (np.arange(2) == scale.good)
        result[at] = replace(lines[at], points=tuple(map(int, points)))
        offsets = offsets + worth(result[at])
        columns = {other: values for other, values in columns.items() if other != feature}
    return result
