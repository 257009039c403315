"""From rounded features to the lines of the page: merged into ranges, and put in order."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.cards.learning.candidates import (
    MOST_IN_GROUP,
    BinnedAttribute,
    BinSet,
    Feature,
    Numbers,
)
from bayeswood.cards.learning.regression import CONSTANT
from bayeswood.cards.learning.whole_points import Rounded
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line


def laid_out(
    attributes: Sequence[BinnedAttribute],
    points: Mapping[Feature, Rounded],
    kept: Collection[int] = (),
) -> list[Line]:
    """The start, each attribute's lines, and the rules. `points` has an entry for each class.

    An attribute that is `kept` has a line even if it gets no points.
    """
    start, lines = points[CONSTANT].points.copy(), list[Line]()
    for attribute in attributes:
        own = {f: each for f, each in points.items() if f.places == (attribute.place,)}
        if own:
            shift, found = _lines_of(attribute, own)
            start += shift
            lines += found
            if not found and attribute.place in kept:
                feature, each = next(iter(own.items()))
                clauses = tuple(attribute.clause(bins) for _, bins in feature.conditions)
                lines.append(_line(0 * start, clauses, each.slope))
    rules = [f for f, each in points.items() if len(f.places) > 1 and np.ptp(each.points)]
    for rule in sorted(rules, key=lambda f: (f.places, [sorted(c.bins) for c in f.conditions])):
        clauses = tuple(attributes[place].clause(bins) for place, bins in rule.conditions)
        lines.append(_line(points[rule].points, clauses))
    return [_line(start), *lines]


def _line(points: Floats, clauses: tuple[Condition, ...] = (), slope: Slope | None = None) -> Line:
    """With more than two classes, the middle one gets 0: the numbers are then small, and few."""
    if len(points) > 2:
        points = points - np.sort(points)[(len(points) - 1) // 2]
    counts = np.zeros((1 + (slope.n_steps if slope else 1), len(points)))
    return Line(tuple(map(int, points)), counts, clauses, slope)


def _lines_of(
    attribute: BinnedAttribute, own: Mapping[Feature, Rounded]
) -> tuple[Floats, list[Line]]:
    """What moves to the start, and the attribute's slopes and rows."""
    table = np.zeros((attribute.size, len(next(iter(own.values())).points)))
    for feature, each in own.items():
        for condition in feature.conditions:
            table[list(condition.bins)] += each.points
    slopes = [
        (each.slope, each.points) for each in own.values() if each.slope and np.ptp(each.points)
    ]
    slopes.sort(key=lambda pair: pair[0].low)
    if table.shape[1] > 2:
        table -= table[:, :1].copy()
    rows = list(_rows(attribute, table))
    usual = max(rows, key=lambda bins: round(attribute.share(bins), 9), default=None)
    shift = table[min(usual)] if usual and _may_move(attribute, table) else 0 * table[0]
    rows = [bins for bins in rows if (table[min(bins)] != shift).any()]
    # Such a line is needed even with no points, since without it the bin would get the average.
    neutral = (c.bins for f in own for c in f.conditions if c.bins <= attribute.neutral)
    return shift, [
        *(_line(points, slope=slope) for slope, points in slopes),
        *(
            _line(table[min(bins)] - shift, (attribute.clause(bins),))
            for bins in [*rows, *sorted(neutral, key=min)]
        ),
    ]


def _rows(attribute: BinnedAttribute, table: Floats) -> Iterator[BinSet]:
    """The plain bins, with those that have equal points together; if ordered, only neighbours."""
    bins = sorted(attribute.plain)
    if not attribute.is_ordered:
        first = {table[code].tobytes(): code for code in reversed(bins)}
        bins.sort(key=lambda code: first[table[code].tobytes()])
    for _, run in groupby(bins, lambda code: table[code].tolist()):
        yield frozenset(run)


def _may_move(attribute: BinnedAttribute, table: Floats) -> bool:
    """Whether the commonest row may be the one of no points. The present one is then printed."""
    if isinstance(attribute, Numbers):
        return True
    levels = frozenset(np.flatnonzero(~table.any(axis=1)).tolist()) & attribute.plain
    is_short = len(levels) <= MOST_IN_GROUP and attribute.charge(levels) < np.inf
    return is_short and not attribute.shares[attribute.n_plain]
