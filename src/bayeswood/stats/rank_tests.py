"""Methods over several tables, compared by their ranks as Demšar (2006) advises.

`merits` has a line for each table and a column for each method. More is better.
"""

from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats


class RankTest(NamedTuple):
    """A small `p_value` says that the methods differ over the tables by more than noise."""

    name: Literal["Wilcoxon", "Friedman"]
    statistic: float
    p_value: float


def mean_ranks(merits: Floats) -> Floats:
    """The best has rank 1, and methods that tie share the mean of their ranks."""
    ahead, level = (test(merits[:, None], merits[..., None]) for test in (np.greater, np.equal))
    return (ahead.sum(axis=2) + (level.sum(axis=2) + 1) / 2).mean(axis=0)


def rank_test(merits: Floats) -> RankTest:
    """Wilcoxon's two-sided signed-rank test for two methods, and Friedman's for more."""
    name: Literal["Wilcoxon", "Friedman"] = "Wilcoxon" if merits.shape[1] == 2 else "Friedman"
    if not np.ptp(merits, axis=1).any():
        return RankTest(name, 0.0, 1.0)
    from scipy import stats

    if name == "Wilcoxon":  # rounded, so that equal gaps tie
        found = stats.wilcoxon((merits[:, 0] - merits[:, 1]).round(11))
    else:
        found = stats.friedmanchisquare(*merits.T)
    return RankTest(name, float(found.statistic), float(found.pvalue))
