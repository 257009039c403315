"""The bootstrap's draws, as new weights for the same rows."""

from collections.abc import Callable

import numpy as np

from bayeswood.base.arrays import Floats, Indices


def resampler(
    weights: Floats, groups: Indices, is_survey: bool, keys: Indices | None
) -> Callable[["np.random.RandomState"], Floats]:
    """What draws a new weight for each group of equal rows.

    A whole weight stands for so many rows, which are drawn one by one. Any other goes with its row,
    as do all if rows are drawn by their `keys`.
    """
    totals = np.bincount(groups, weights)
    are_counts = keys is None and not is_survey and (weights == np.rint(weights)).all()
    if are_counts and totals.sum() < 2**31:
        return lambda rng: rng.multinomial(totals.sum(), totals / totals.sum()).astype(np.float64)
    units = np.arange(len(weights)) if keys is None else np.unique(keys, return_inverse=True)[1]
    n_units = int(units.max()) + 1

    def resampled(rng: np.random.RandomState) -> Floats:
        times = np.bincount(rng.randint(n_units, size=n_units), minlength=n_units)
        found = np.bincount(groups, weights * times[units], len(totals))
        return np.asarray(found * (totals.sum() / found.sum()), np.float64)

    return resampled
