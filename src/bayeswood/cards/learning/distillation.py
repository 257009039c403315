"""The rows that a card learns from, with the teacher's probabilities in place of their labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.bayes.refined.grid import balanced_rows
from bayeswood.bayes.subsamples import distinct_rows
from bayeswood.cards.learning.candidates import BinnedAttribute
from bayeswood.datasets.source import Source
from bayeswood.kernels.card_gains import nearest_rows
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table

MOST_POOLED = 50_000  # rows that cuts and shares are found from
# The rows that get soft labels. The teacher's answers have no noise to average out, so they need
# only be enough for the weights. Two classes share one logit, whose rows cost little.
MOST_ROWS, ROWS_PER_LOGIT = 12_000, 2_000
_BYTES_PER_SCORE = 800  # the search holds two arrays for the best card of each size
_LEAST_BUDGET = 200_000_000
MOST_MADE_UP = 6_000
_MADE_UP_SCORES = 30_000  # rows times classes
MADE_UP_WEIGHT = 0.35
_MOST_TRIED = 300
_NEIGHBOURS = 10
_LEVEL_DISTANCE = 128  # two levels are as far apart as half of a numeric range


class SoftLabels(NamedTuple):
    """Weighted rows, and `targets` of shape (classes, rows) for the classes that have rows."""

    rows: Table
    targets: Floats


def pooled_rows(rows: Table, schema: Schema, totals: Floats, seed: int) -> Table:
    """Each different row of attributes once, in an order set by its values alone."""
    rows = rows.take(balanced_rows(rows, MOST_POOLED, seed))
    sampled = np.bincount(rows.labels, rows.weights, len(totals))
    weights = rows.weights * (totals / np.where(sampled > 0, sampled, 1))[rows.labels]
    return distinct_rows(Table(Schema(schema.attributes), rows.arrays, weights))


def soft_labels_of(
    teacher: FactorModel,
    present: Indices,
    units: Floats,
    pool: Table,
    attributes: Sequence[BinnedAttribute],
    source: Source,
) -> SoftLabels:
    """A sample of many rows; or all of a few, and made-up rows that fill the gaps between them.

    Like the pool, the answers count each class in its own of the `units`.
    """

    def answers(rows: Table) -> Floats:
        probabilities = (teacher.probabilities(rows) * (units.min() / units))[:, present]
        return np.ascontiguousarray((probabilities / probabilities.sum(axis=1, keepdims=True)).T)

    random = np.random.RandomState(source.seed)
    affordable = max(source.budget, _LEAST_BUDGET) // (_BYTES_PER_SCORE * len(present))
    wanted = ROWS_PER_LOGIT * len(present) if len(present) > 2 else MOST_ROWS
    most = min(wanted, MOST_ROWS, affordable)
    if len(pool) > most:
        targets = answers(pool)
        chosen, chances = _importance_sample(pool.weights, targets, most, random)
        rows = Table(pool.schema, pool.take(chosen).arrays, pool.weights[chosen] / chances)
        return SoftLabels(rows, np.ascontiguousarray(targets[:, chosen]))
    room = most - len(pool)
    if n_more := min(MOST_MADE_UP, room, _MADE_UP_SCORES // len(present), 30 * len(pool)):
        pool = _with_mixtures(pool, attributes, n_more, random)
    return SoftLabels(pool, answers(pool))


def _importance_sample(
    weights: Floats, targets: Floats, most: int, random: np.random.RandomState
) -> tuple[Indices, Floats]:
    """Rows, and the chance that each had. One whose class is in doubt says more."""
    deviation = np.sqrt((targets * (1 - targets)).sum(axis=0))
    sizes = weights * (deviation + np.average(deviation, weights=weights) / 2 + 1e-9)
    chances = np.minimum(sizes * most / sizes.sum(), 1)
    chosen = np.flatnonzero(random.random_sample(len(chances)) < chances)
    return chosen, chances[chosen]


def _with_mixtures(
    pool: Table, attributes: Sequence[BinnedAttribute], n_more: int, random: np.random.RandomState
) -> Table:
    """Each new row takes each value from a real row or from a near one (MUNGE: Bucila, 2006)."""
    order = random.permutation(len(pool))
    ends = (pool.weights[order].cumsum() / pool.weights.sum()).round(9)
    rows = np.searchsorted(ends, (np.arange(n_more) + 0.5) / n_more)
    ranks = [(a.ranks * 255).round(6)[a.bins[order]] for a in attributes if a.is_ordered]
    levels = [a.bins[order] for a in attributes if not a.is_ordered]

    def by_row(columns: list[Any]) -> Any:
        return np.array(columns).reshape(-1, len(pool)).T.astype(np.uint8, "C")

    near = nearest_rows(
        by_row(ranks),
        by_row(levels),
        rows,
        random.randint(len(pool), size=n_more).astype(np.intp),
        min(max(len(pool) // _NEIGHBOURS, 2), _MOST_TRIED, len(pool)),
        _LEVEL_DISTANCE,
    )
    arrays = {}
    for name, values in pool.arrays.items():
        donors = order[np.where(random.random_sample(n_more) < 0.5, rows, near)]
        arrays[name] = np.append(values, values[donors])
    share = min(MADE_UP_WEIGHT, n_more / (n_more + len(pool)))
    weights = np.append(
        pool.weights * (1 - share), np.full(n_more, pool.weights.sum() * share / n_more)
    )
    return Table(pool.schema, arrays, weights)
