"""Finding the pairs and triples of attributes that are worth a table."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.work import parallel_map
from bayeswood.bayes.refined.grid import Sample, Scope
from bayeswood.bayes.refined.pieces import DAMPING
from bayeswood.bayes.refined.residuals import Residuals
from bayeswood.bayes.refined.twins import near_copies, twins
from bayeswood.kernels.cell_sums import screen

COARSE_BINS = {1: 5, 2: 5, 3: 3}  # by the size of the scope
NEW_PER_ROUND = {2: 12, 3: 2}
# By how many of its attributes are not yet in the model. A pair of two such is how XOR is found.
LEAST_SCORES = (1.5, 1.5, 6.0)
MOST_CELLS = 250_000  # in the table of a pair or triple, over all classes
_SCOPES_PER_TASK = 32


def promising_scopes(
    sample: Sample, residuals: Residuals, places: Sequence[int], current: Collection[Scope]
) -> list[Scope]:
    """New pairs among `places`, and new triples, for a model over the `current` scopes."""
    used = {place for scope in current for place in scope}
    ranked = sorted(places, key=lambda place: (place not in used, place))
    places = sorted({*ranked} - (near_copies(sample, ranked) - used))
    pairs = [scope for scope in current if len(scope) == 2]
    paired = {place for pair in pairs for place in pair}
    triples = {tuple(sorted({*pair, place})) for pair in pairs for place in paired - {*pair}}
    # Unequal weights make every sum vary more than its total weight would suggest.
    inflation = residuals.squared_weights.sum() / sample.weights.sum()
    twin_of = twins(sample, sorted({*places, *paired}))
    # The more attributes have shown nothing so far, the likelier that a pair with one is luck.
    penalty = math.log(max(len({*places} - used) / max(len(used), 1), 1))
    least = np.add(LEAST_SCORES, [0, penalty, penalty / 2])
    room = MOST_CELLS // len(sample.table.schema.classes)

    def best(candidates: Collection[Scope]) -> list[Scope]:
        scopes = [s for s in candidates if s not in current and math.prod(sample.shape(s)) <= room]
        if not scopes:
            return []
        scores = (_scores(sample, scopes, residuals.screened) / inflation).round(8)
        chosen: dict[Scope, Scope] = {}
        for place in np.argsort(-scores, kind="stable"):
            scope = scopes[place]
            if scores[place] <= least[0] or len(chosen) == NEW_PER_ROUND[len(scope)]:
                break
            if scores[place] > least[len({*scope} - used)]:
                chosen.setdefault(tuple(sorted(twin_of[each] for each in scope)), scope)
        return list(chosen.values())

    return best(list(combinations(places, 2))) + best(sorted(triples))


def shortlist(sample: Sample, residuals: Residuals, places: Sequence[int], most: int) -> list[int]:
    """At most `most` attributes, in table order, by a score far cheaper than their tables."""
    if len(places) <= most:
        return list(places)
    batches = ([(place,) for place in places[at : at + most]] for at in range(0, len(places), most))
    scores = np.concatenate([_scores(sample, batch, residuals.screened) for batch in batches])
    return sorted(places[at] for at in np.argsort(-scores.round(8), kind="stable")[:most])


def _scores(sample: Sample, scopes: Sequence[Scope], values: Floats) -> Floats:
    """How far the residuals agree within the coarse cells of each scope, all of one size."""
    places, numbered = np.unique(scopes, return_inverse=True)
    axes = [sample.axes[place] for place in places]
    merged = [axis.coarse(COARSE_BINS[len(scopes[0])]) for axis in axes]
    codes = np.array([cells.take(axis.codes) for cells, axis in zip(merged, axes, strict=True)])
    sizes = np.array([cells[-1] + 1 for cells in merged], np.intp)

    def score(start: int) -> Floats:
        return screen(codes, sizes, numbered[start : start + _SCOPES_PER_TASK], values, DAMPING)

    starts = range(0, len(scopes), _SCOPES_PER_TASK)
    return np.concatenate(parallel_map(score, starts, len(scopes) * values.size / 50))
