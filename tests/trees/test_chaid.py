"""chaid against the package CHAID, which has no Bonferroni correction, and against Kass (1980)."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2, chi2_contingency

import bayeswood as bw
from bayeswood.kernels.chaid_merge import log_groupings, log_p_value


def survey(n_classes, seed, n_rows=3000):
    rng = np.random.default_rng(seed)
    job, area, age = (
        rng.integers(0, 7, n_rows),
        rng.integers(0, 3, n_rows),
        rng.integers(0, 6, n_rows),
    )
    score = job % 3 + (area == 1) * (age > 2) + age // 2 / 2 + rng.logistic(size=n_rows)
    names = np.array(list("abcdefg"), object)
    frame = pd.DataFrame({"job": names[job], "area": names[area], "age": age})
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    return frame.assign(y=np.digitize(score, np.linspace(1, 3, n_classes - 1)))


@pytest.mark.filterwarnings("ignore:Imports of optional packages")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_classes", [2, 4])
def test_same_leaves_as_the_chaid_package(n_classes, seed):
    package = pytest.importorskip("CHAID")
    rows = survey(n_classes, seed)
    kinds = {"job": "nominal", "area": "nominal", "age": "ordinal"}
    peer = package.Tree.from_pandas_df(
        rows, kinds, "y", max_depth=3, min_parent_node_size=1, min_child_node_size=1
    )
    options = {"bonferroni": False, "max_depth": 3, "min_leaf": 1, "cuts": {"age": [0, 1, 2, 3, 4]}}
    model = bw.fit(rows, "y", "chaid", **options)
    leaves = pd.Series(peer.node_predictions())
    assert model._predictor.n_leaves == leaves.nunique() > 8
    expected = pd.get_dummies(rows["y"]).groupby(leaves).transform("mean")
    assert_allclose(model.predict_proba(rows), expected, atol=1e-12)


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 51, 1000])
def test_p_values_are_scipys(freedom):
    for statistic in (1e-6, 0.5, 4, 60, 900, 1300):
        expected = chi2.logsf(statistic, freedom)
        assert log_p_value(statistic, freedom) == pytest.approx(expected, rel=1e-9, abs=1e-11)
    assert log_p_value(1e9, freedom) == pytest.approx(-5e8, rel=1e-4)


@pytest.mark.parametrize("n_groups", [2, 3, 5, 6])
def test_bonferroni_counts_the_groupings(n_groups):
    groupings = [  # each once: groups are numbered in the order in which they first appear
        g
        for g in product(range(n_groups), repeat=6)
        if list(dict.fromkeys(g)) == list(range(n_groups))
    ]
    counts = {
        (False, False): len(groupings),
        (True, False): sum(list(g) == sorted(g) for g in groupings),
        (True, True): sum(list(g[:-1]) == sorted(g[:-1]) for g in groupings),
        **{(True, n): sum(list(g[:-n]) == sorted(g[:-n]) for g in groupings) for n in range(2, 7)},
    }
    for (ordered, floating), count in counts.items():
        assert math.exp(log_groupings(6, n_groups, ordered, floating)) == pytest.approx(count)


def test_the_corrected_p_value_decides():
    counts = np.array([[30, 10], [30, 10], [15, 25], [15, 25]])
    rows = [{"x": "abcd"[i], "y": k, "w": int(w)} for (i, k), w in np.ndenumerate(counts)]
    corrected = 7 * chi2_contingency([[60, 20], [30, 50]], correction=False).pvalue
    texts = [
        str(bw.fit(rows, "y", "chaid", weight="w", significance=corrected * factor))
        for factor in (1.01, 0.99)
    ]
    assert texts == ["x in {a, b}: 0 (80.0/20.0)\nx in {c, d}: 1 (80.0/30.0)", ": 0 (160.0/70.0)"]


def test_a_special_code_joins_any_bin_and_is_the_neighbour_of_none():
    counts = {1: (90, 10), 2: (50, 50), 3: (10, 90), -9: (90, 10), -8: (70, 30), -7: (70, 30)}
    rows = [{"x": x, "y": k, "w": 10 * n[k]} for x, n in counts.items() for k in (0, 1)]
    model = bw.fit(rows, "y", "chaid", weight="w", special={"x": [-9, -8, -7]})
    assert [line.split(":")[0] for line in str(model).splitlines()] == [
        "x <= 1.5 or special code -9",
        "1.5 < x <= 2.5",
        "x > 2.5",
        "x in {special code -8, special code -7}",
    ]
    assert str(model.rules()).startswith("IF (x <= 1.5 or special code -9) THEN")
    assert model.rules().to_dict()["rules"][0]["conditions"] == [
        {"attribute": "x", "up_to": 1.5, "special": [-9], "missing": False}
    ]


def test_the_most_special_codes_beside_more_bins_than_are_compared():
    x = np.arange(-100, 400).repeat(20)
    rows = {"x": x, "y": np.where(x < 0, x % 2 == 0, x >= 200)}
    model = bw.fit(rows, "y", "chaid", bins=400, special={"x": list(range(-100, 0))})
    assert (model.predict(rows) == rows["y"]).all()


def test_no_branch_is_lighter_than_min_leaf():
    tree = bw.fit(survey(3, seed=0), "y", "chaid", min_leaf=150)._predictor
    assert tree.n_leaves > 4 and tree.weights.min() >= 150


def test_thousands_of_levels_merge_when_they_matter_and_lose_when_they_do_not():
    rng = np.random.default_rng(0)
    codes, noise = rng.integers(0, 2000, (2, 40_000))
    rows = pd.DataFrame({"noise": noise, "town": codes, "y": codes % 3 == 0})
    model = bw.fit(rows, "y", "chaid", nominal=["noise", "town"])
    assert model.attributes == ["town"]
    assert (model.predict(rows) == rows["y"]).all()
