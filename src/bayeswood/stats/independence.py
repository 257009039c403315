"""Tests of whether two columns are independent, given some others; and the sign test."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.work import cancel_flag, check_cancelled
from bayeswood.kernels.families import Rows, dependence, dependences

TestName = Literal["g2", "chi2", "g2-adjusted", "chi2-adjusted"]


class TestResult(NamedTuple):
    """A small `p_value` speaks against independence."""

    statistic: float
    df: float
    p_value: float


def count_test(counts: Floats, test: TestName) -> TestResult:
    """Test the last two axes of `counts`, given the others.

    An adjusted test takes its degrees of freedom from the rows and columns that are not empty.
    """
    if not counts.size:
        return TestResult(0.0, 0, 1.0)
    n_rows, n_columns = counts.shape[-2:]
    strata = counts.reshape(-1, n_rows, n_columns)
    statistic, df = dependence(strata, test.startswith("chi2"))
    if not test.endswith("adjusted"):
        df = len(strata) * (n_rows - 1) * (n_columns - 1)
    return TestResult(statistic, df, float(_p_values(statistic, df)))


def count_tests(rows: Rows, sizes: Indices, scopes: Indices, test: TestName) -> Floats:
    """The p-value of `count_test` on the counts of each of the `scopes`, which are its lines."""
    statistics, df = dependences(rows, scopes, test.startswith("chi2"), cancel_flag())
    check_cancelled()
    if not test.endswith("adjusted"):
        df = sizes[scopes[:, :-2]].prod(axis=1) * (sizes[scopes[:, -2:]] - 1).prod(axis=1)
    return _p_values(statistics, df)


def _p_values(statistics: Floats | float, df: Floats | float) -> Floats:
    from scipy.special import chdtrc

    return np.where(df, chdtrc(df, statistics), 1.0)


def correlation_tests(partial_correlations: Floats, total_weight: float, n_given: int) -> Floats:
    """The p-values of Fisher's z test, for normal columns."""
    root = math.sqrt(max(total_weight - n_given - 3, 0))
    sizes = np.minimum(abs(partial_correlations), 1 - 1e-15).tolist()
    return np.array([math.erfc(root * math.atanh(size) / math.sqrt(2)) for size in sizes])


def sign_test(wins: float, losses: float) -> float:
    """The chance of at least `wins` heads in `wins + losses` fair tosses, for any real weights."""
    from scipy.special import betainc

    return float(betainc(wins, losses + 1, 0.5))
