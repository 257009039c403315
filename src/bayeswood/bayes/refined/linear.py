"""The linear part: ridge regressions that use what is too weak to pass a test alone.

They are made of tables like the others. Two classes and few rows are where they help.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.bayes.refined.grid import Axis, Sample, Scope
from bayeswood.bayes.refined.residuals import log_loss
from bayeswood.stats.ridge import GAP_SIZE, LEVEL_SIZE, ridge_path

MOST_ROWS, MOST_COLUMNS = 2500, 250
PENALTIES = (1e4, 1e3, 300, 100, 30, 10, 3)
# The log evidence that the attributes which were left out need, against their having no effect;
# and if all were. More rows would have shown an effect worth a table, so they add to it.
LEAST_EVIDENCE, LEAST_EVIDENCE_ALONE, EVIDENCE_AT_1000_ROWS = -0.15, 0.3, 3.0
# The share of the regression is about this before the rows speak, give or take 0.13.
USUAL_SHARE, _PULL = 0.4, 30.0
OPTIMISM = 0.5  # what choosing and weighing each attribute's tables takes off their held-out loss
_SHARES = np.linspace(0, 1, 11)
_NO_EFFECT = 1e9
_ENOUGH = 1e-6  # in log loss per row


class _Part(NamedTuple):
    """Its `tables` as in `collapse`, and the score of each row as if that row were left out."""

    tables: dict[Scope, Floats]
    scores: Floats
    evidence: float


def has_linear_part(sample: Sample) -> bool:
    return len(sample.present) == 2 and round(sample.weights.sum(), 6) <= MOST_ROWS


def with_linear_part(
    sample: Sample,
    tables: dict[Scope, Floats],
    scores: Floats,
    others: Sequence[int],
    of_texts: Floats | float,
) -> dict[Scope, Floats]:
    """The `tables`, whose leave-one-out `scores` are given, blended with a regression.

    First a regression on the `others`, which have no table, is added, if the evidence is for it.
    Both sides of the blend keep the part of the scores that is `of_texts`.
    """
    used = sorted({place for scope in tables for place in scope})
    columns = {place: _columns(sample.axes[place]) for place in (*used, *others)}
    if sum(len(columns[place]) for place in used) > MOST_COLUMNS:
        return tables
    places = used
    if others and sum(map(len, columns.values())) <= MOST_COLUMNS:
        rest = _regression(sample, columns, others, scores)
        least = EVIDENCE_AT_1000_ROWS * (sample.weights.sum() / 1000) ** 3
        if round(rest.evidence, 6) > least + (LEAST_EVIDENCE if used else LEAST_EVIDENCE_ALONE):
            tables, scores = _sum(tables, rest.tables, 1, 1), scores + rest.scores
            places = list(columns)
    if not places:
        return tables
    linear = _regression(sample, columns, places, of_texts)
    linear = linear._replace(scores=linear.scores + of_texts)
    costs = np.array([log_loss(sample, (1 - s) * scores + s * linear.scores) for s in _SHARES])
    costs += _PULL * (_SHARES - USUAL_SHARE) ** 2 - OPTIMISM * len(used) * _SHARES
    share = float(np.average(_SHARES, weights=np.exp(costs.min() - costs)))
    return _sum(tables, linear.tables, 1 - share, share)


def _columns(axis: Axis) -> Floats:
    """Centred, of shape (columns, cells): a number's rank, and an indicator of each other cell."""
    seen, found = np.flatnonzero(axis.weights), []
    apart = seen[1:] if len(seen) == 2 else seen
    if axis.is_quantity and len(seen) > 2:
        found, apart = [axis.standardised(axis.ranks)], seen[seen >= axis.n_bins]
    size = GAP_SIZE if axis.is_quantity or len(seen) == 2 else LEVEL_SIZE
    shares, cells = axis.weights / axis.weights.sum(), np.arange(axis.size)
    found += [size * ((cells == cell) - shares[cell]) * (shares > 0) for cell in apart]
    return np.array(found)


def _regression(
    sample: Sample, columns: dict[int, Floats], places: Collection[int], offsets: Floats | float
) -> _Part:
    """The weights at each penalty, averaged by its evidence."""
    blocks = [columns[place][:, sample.axes[place].codes] for place in places]
    matrix = np.vstack([np.ones(len(sample.table)), *blocks])
    targets, vectors = sample.targets, matrix[1:].astype("f4", "C")
    # Uneven survey weights are worth fewer rows (Kish, 1965).
    worth = 1 / np.average(sample.own, weights=sample.weights)
    row_weights, penalties = sample.weights * worth, (_NO_EFFECT, *PENALTIES)
    enough = _ENOUGH * row_weights.sum()
    null, *fits = ridge_path(list(vectors), targets, row_weights, penalties, enough, offsets)
    best = max(fits or [null], key=lambda fit: round(fit.evidence, 6))
    odds = [np.exp(fit.evidence - best.evidence) for fit in fits or [null]]
    weights = np.average([fit.weights[0] for fit in fits or [null]], axis=0, weights=odds)
    scores = np.einsum("c,cn->n", weights, matrix)[None]
    # One Newton step takes a row back out (Pregibon, 1981).
    chances = (1 + np.tanh((scores + offsets) / 2)) / 2
    variances = (np.einsum("ac,cn->an", best.factors[0], matrix) ** 2).sum(axis=0)
    pulls = worth * sample.own * variances
    scores -= pulls * (targets - chances) / (1 - np.minimum(pulls * chances * (1 - chances), 0.9))
    own = np.split(weights[1:], np.cumsum([len(block) for block in blocks[:-1]], dtype=np.intp))
    tables: dict[Scope, Floats] = {
        (place,): np.einsum("c,ce->e", each, columns[place])[:, None]
        for place, each in zip(places, own, strict=True)
    }
    base = weights[:1] if np.ndim(offsets) else weights[:1] - sample.shift
    return _Part({(): base} | tables, scores, best.evidence - null.evidence)


def _sum(
    one: dict[Scope, Floats], other: dict[Scope, Floats], of_one: float, of_other: float
) -> dict[Scope, Floats]:
    scopes = one | other
    return {s: np.add(of_one * one.get(s, 0.0), of_other * other.get(s, 0.0)) for s in scopes}
