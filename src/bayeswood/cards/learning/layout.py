"""From rounded features to the lines of the page: merged into ranges, and put in order."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from msgspec.structs import replace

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
    attributes: Sequence[BinnedAttribute], points: Mapping[Feature, Rounded]
) -> list[Line]:
    """The start, each attribute's lines, and the rules. `points` has an entry for each class."""
    start, lines = points[CONSTANT].points.copy(), list[Line]()
    for attribute in attributes:
        own = {f: each for f, each in points.items() if f.places == (attribute.place,)}
        if own:
            shift, found = _lines_of(attribute, own)
            start += shift
            lines += found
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
    missing = frozenset([attribute.missing])
    if any(f.conditions and f.conditions[0].bins == missing for f in own):  # it is said once
        table[attribute.missing] += sum(slope.if_missing * points for slope, points in slopes)
        slopes = [(replace(slope, if_missing=0), points) for slope, points in slopes]
    if table.shape[1] > 2:
        table -= table[:, :1].copy()
    special = range(attribute.n_plain, attribute.missing) if isinstance(attribute, Numbers) else ()
    rows = list(_rows(attribute, table))
    usual = max(rows, key=lambda bins: round(attribute.share(bins), 9))
    shift = table[min(usual)] * _may_move(attribute, table, usual)
    if not attribute.shares[attribute.missing]:  # a value that no row had is taken as a usual one
        table[attribute.missing] = shift
    elif attribute.is_ordered:
        alike = (bins for bins in rows if (table[min(bins)] == table[attribute.missing]).all())
        partner = next(alike, None)
        rows = [bins | missing if bins == partner else bins for bins in rows]
    rows += [frozenset([code]) for code in special]
    rows += [missing] if not any(attribute.missing in bins for bins in rows) else []
    return shift, [
        *(_line(points, slope=slope) for slope, points in slopes),
        *(
            _line(table[min(bins)] - shift, (attribute.clause(bins),))
            for bins in rows
            if min(bins) in special or (table[min(bins)] != shift).any()
        ),
    ]


def _rows(attribute: BinnedAttribute, table: Floats) -> Iterator[BinSet]:
    """The plain bins, with those that have equal points together; if ordered, only neighbours."""
    bins = sorted(attribute.plain)
    if not attribute.is_ordered:
        bins += [attribute.missing] if attribute.shares[attribute.missing] else []
        first = {table[code].tobytes(): code for code in reversed(bins)}
        bins.sort(key=lambda code: first[table[code].tobytes()])
    for _, run in groupby(bins, lambda code: table[code].tolist()):
        yield frozenset(run)


def _may_move(attribute: BinnedAttribute, table: Floats, usual: BinSet) -> bool:
    """Whether the commonest row may be the one of no points. The present one is then printed."""
    unnamed = frozenset(np.flatnonzero(~table.any(axis=1)).tolist())
    levels = unnamed & attribute.plain
    has_missing = attribute.missing in unnamed and attribute.shares[attribute.missing]
    if has_missing and 3 * attribute.share(unnamed) > attribute.share(usual):
        return False  # "or missing" is not worth its words
    if isinstance(attribute, Numbers):
        return True
    is_short = len(levels) <= MOST_IN_GROUP and attribute.charge(levels) < np.inf
    return is_short and not attribute.shares[attribute.n_plain]
