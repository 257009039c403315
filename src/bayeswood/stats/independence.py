"""Tests of whether two columns are independent, given some others; and the sign test."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.kernels.families import dependence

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
    from scipy.special import chdtrc

    if not counts.size:
        return TestResult(0.0, 0, 1.0)
    n_rows, n_columns = counts.shape[-2:]
    strata = counts.reshape(-1, n_rows, n_columns)
    statistic, df = dependence(strata, test.startswith("chi2"), np.empty(n_rows + n_columns))
    if not test.endswith("adjusted"):
        df = len(strata) * (n_rows - 1) * (n_columns - 1)
    return TestResult(statistic, df, float(chdtrc(df, statistic)) if df else 1.0)


def correlation_test(partial_correlation: float, total_weight: float, n_given: int) -> TestResult:
    """Fisher's z test, for normal columns."""
    df = max(total_weight - n_given - 3, 0)
    z = math.sqrt(df) * math.atanh(min(abs(partial_correlation), 1 - 1e-15))
    return TestResult(z, df, math.erfc(z / math.sqrt(2)))


def sign_test(wins: float, losses: float) -> float:
    """The chance of at least `wins` heads in `wins + losses` fair tosses, for any real weights."""
    from scipy.special import betainc

    return float(betainc(wins, losses + 1, 0.5))
