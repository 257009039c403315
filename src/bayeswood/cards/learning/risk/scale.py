"""The risk of each total, and the training rows that had it."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale, TotalRows
from bayeswood.datasets.source import Source
from bayeswood.metrics.intervals import kish_size
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import are_counts
from bayeswood.stats.ridge import ridge_path

_LEAST_SLOPE = 1e-3  # log odds a point; a higher total never means less risk
_RIDGE = 0.01
_ROWS_AT_ONCE = 10_000


def with_risks(
    card: FactorModel, event: int, source: Source, lesson: SoftLabels | None, units: Floats
) -> FactorModel:
    """The card as a risk score. A point is worth what the `lesson` says.

    The mean risk of the source's rows is their own rate, with each class counted in its `units`.
    """
    slope = _LEAST_SLOPE
    if lesson and card.lines[1:]:
        totals = _totals(card.schema, card.lines, lesson.rows)
        slope = max(_line(totals, lesson.targets[event], lesson.rows.weights)[-1], slope)
    double = float(f"{math.log(2) / slope:.4g}")
    weights, events, squares = source.total(partial(_by_total, card.schema, card.lines, event))
    is_counted = are_counts(source.rows(), source.roles.survey_weight is not None)
    seen = tuple(
        TotalRows(
            total,
            n,
            min(float(events[total]), n),
            n if is_counted else kish_size(n, squares[total]),
        )
        for total, n in sorted(weights.items())
    )
    totals, sizes, found = np.array([each[:3] for each in seen], np.float64).T
    found, others = found / units[event], (sizes - found) / units[1 - event]
    start = _line(totals, found / (found + others), found + others, math.log(2) / double)[0]
    start += math.log(units[event] / units[1 - event])
    odds = float(f"{math.exp(np.clip(start, -600, 600)):.6g}")
    return replace(card, scale=Scale(event, 0.0, odds, double, seen))


def _line(
    totals: Floats, risks: Floats, weights: Floats, slope: float | None = None
) -> list[float]:
    """The log odds at a total of 0 and, unless it is given, their slope."""
    columns = [totals.astype(np.float32)] if slope is None else []
    mean, rate = np.average(totals, weights=weights), np.average(risks, weights=weights)
    start = np.array([[math.log(rate / (1 - rate)) - (slope or 0) * mean, *(0 for _ in columns)]])
    offsets, enough = (slope or 0) * totals[None], 1e-14 * weights.sum()
    (fit,) = ridge_path(columns, risks[None], weights, [_RIDGE], enough, offsets, start)
    return fit.weights[0].tolist()


def _totals(schema: Schema, lines: Sequence[Line], table: Table) -> Floats:
    table, kernel = table.under(Schema(schema.attributes)), line_kernel(schema, lines)
    points = np.array([sum(line.points) for line in lines], np.float64)
    blocks = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(table), _ROWS_AT_ONCE))
    return np.concatenate(
        [np.einsum("lr,l->r", kernel.times(table.cells(b)), points) for b in blocks]
    )


def _by_total(
    schema: Schema, lines: Sequence[Line], event: int, table: Table
) -> list[Counter[int]]:
    """The weight of the rows at each total, that of the events, and the squared weights."""
    totals, places = np.unique(_totals(schema, lines, table).astype(np.int64), return_inverse=True)
    amounts = table.weights, table.weights * (table.labels == event), table.weights**2
    sums = (np.bincount(places, each).tolist() for each in amounts)
    return [Counter(dict(zip(totals.tolist(), each, strict=True))) for each in sums]
