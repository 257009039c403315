"""Tests of a difference between two methods, against their textbook formulas."""

import numpy as np
import pytest
from scipy import stats
from support import EXAMPLES

import bayeswood as bw

WINE = bw.read(EXAMPLES / "wine.csv").to_pylist()
METHODS = {"nb": ("nb", {}), "stump": ("c45", {"min_leaf": 30})}


def gains(results):
    """1 where only naive Bayes is right, and -1 where only the stump is."""
    nb, stump = (
        np.array(each.classes)[each.probabilities.argmax(axis=1)]
        == [WINE[k]["class"] for k in each.rows]
        for each in results.values()
    )
    return nb.astype(int) - stump


@pytest.mark.parametrize(
    ("protocol", "tested_per_trained"),
    [({"repeats": 3}, 1 / 9), ({"split": 50, "repeats": 5}, 1)],
)
def test_corrected_resampled_t_test(protocol, tested_per_trained):
    results = bw.compare(WINE, "class", METHODS, **protocol)
    folds = results["nb"].folds
    gaps = [gains(results)[folds == fold].mean() for fold in set(folds)]
    t = stats.ttest_1samp(gaps, 0).statistic / np.sqrt(1 + len(gaps) * tested_per_trained)
    found = results.difference("nb", "stump")
    assert found.test == "corrected resampled t-test"
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), len(gaps) - 1))
    assert found.accuracy == pytest.approx(results["nb"].accuracy - results["stump"].accuracy)


@pytest.mark.parametrize("protocol", [{"split": 66}, {"leave_one_out": True}, {"test": WINE}])
def test_mcnemar_is_the_exact_binomial_test(protocol):
    results = bw.compare(WINE, "class", METHODS, **protocol)
    wins, losses = (int((gains(results) == side).sum()) for side in (1, -1))
    found = results.difference("stump", "nb")
    assert found.test == "McNemar"
    assert found.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_mcnemar_with_survey_weights_is_the_chi_square_test():
    rows = [row | {"w": 300} for row in WINE]
    results = bw.compare(rows, "class", METHODS, split=66, survey_weight="w")
    statistic = gains(results).sum() ** 2 / abs(gains(results)).sum()
    assert results.difference("nb", "stump").p_value == pytest.approx(stats.chi2.sf(statistic, 1))


@pytest.mark.parametrize("protocol", [{}, {"split": 66}])
def test_the_verdict_is_printed(protocol):
    methods = METHODS | {"twin": ("nb", {}), "stump": ("c45", {"min_leaf": 100})}
    results = bw.compare(WINE, "class", methods, **protocol)
    assert results.best == "nb"
    assert results.difference("twin", "nb").p_value == 1
    assert [line.split()[-1] for line in str(results).splitlines()[-2:]] == ["yes", "no"]
    with pytest.raises(bw.BayeswoodError, match="Did you mean 'twin'"):
        results.difference("twins", "nb")
