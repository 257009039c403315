"""Semi-naive Bayes (Kononenko, 1991), which joins values rather than whole attributes.

A joined pair is a correction to naive Bayes: log P(a, b | c) - log P(a | c) - log P(b | c).
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.options import Fraction, Names, option
from bayeswood.base.phrases import Message
from bayeswood.base.work import parallel_map
from bayeswood.bayes.leave_one_out import MOST_PAIRED, SearchOptions, fits, searched_rows
from bayeswood.bayes.parameters import count_model, family, prior_family, smoothing_of
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.table import Table
from bayeswood.stats.counts import Counts, count, shape_of


@dataclass(frozen=True)
class Options(SearchOptions):
    # Not `significance`: ChiMerge reads that, and needs a far smaller default.
    min_reliability: Fraction = option(0.5, "How sure a dependence must be to join two values.")


def _chebyshev_bounds(pair: Counts) -> Floats:
    """For each two values, a bound on the chance that they only seem to depend on each other."""

    def shares(weights: Floats) -> Floats:
        return weights / weights.sum(axis=-1, keepdims=True)

    weights = pair.weights[..., pair.weights.sum(axis=(0, 1)) > 0]
    both = weights[:-1, :-1]
    with np.errstate(all="ignore"):  # values never seen together get NaN, and are not joined
        prior = shares(weights.sum(axis=(0, 1)))
        naive = shares(weights.sum(axis=1))[:-1, None] * shares(weights.sum(axis=0))[:-1] / prior
        gap = (prior * abs(shares(both) - naive)).sum(axis=-1)
        return (1 / (4 * gap**2 * both.sum(axis=-1))).round(12)


def _joined_values(rows: Table, options: Options) -> dict[Names, Mask]:
    """The values to join, by scope. A value has partners in one attribute only, so that no row
    uses it twice; the surest pairs choose first.
    """
    schema = rows.schema
    pairs = (family(schema, pair).scope for pair in combinations(schema.places, 2))
    scopes = [scope for scope in pairs if fits(schema, scope, options)]

    def passing(number: int) -> list[tuple[float, int, int, int]]:
        bounds = _chebyshev_bounds(count(rows, scopes[number]))
        cells = np.argwhere(1 - bounds >= options.min_reliability).tolist()
        return [(float(bounds[a, b]), number, a, b) for a, b in cells]

    found = parallel_map(passing, range(len(scopes)), len(rows) * len(scopes))
    taken_by: dict[tuple[str, int], int] = {}
    joined: dict[int, Mask] = {}
    for _, number, a, b in sorted(each for part in found for each in part):
        values = (scopes[number][0], a), (scopes[number][1], b)
        if all(taken_by.get(value, number) == number for value in values):
            taken_by.update(dict.fromkeys(values, number))
            if number not in joined:
                joined[number] = np.zeros(shape_of(schema, scopes[number][:2]), bool)
            joined[number][a, b] = True
    return {scopes[number]: joined[number] for number in sorted(joined)}


def learn(source: Source, options: Options) -> FactorModel:
    rows = searched_rows(source, options, MOST_PAIRED)
    schema = rows.schema
    singles = [family(schema, (name,)) for name in schema.places]
    naive = count_model(source, schema, [[prior_family(schema), *singles]], options)
    joined = _joined_values(rows, options)
    counts = source.counts(schema, list(joined))
    smoothing = smoothing_of(schema, options)

    def correction(pair: Counts) -> Factor:
        # The place for a missing value holds the probability of the other value alone.
        joint = smoothing.factor(pair, pair.scope[-1:]).log_table
        apart = joint[:, -1:] + joint[-1:]
        changed = joined[pair.scope][..., None] & np.isfinite(apart)
        return Factor(pair.scope, np.subtract(joint, apart, np.zeros_like(joint), where=changed))

    members = ((*naive.members[0], *map(correction, counts)),)
    # Which values were joined cannot be told from the counts, so the model cannot be refitted.
    return replace(naive, members=members, counts=(*naive.counts, *counts), smoothing=None)


LEARNER = Learner(
    Message("Naive Bayes that joins pairs of values which depend on each other."),
    Options,
    learn,
    needs="counts",
    corrected=True,
)
