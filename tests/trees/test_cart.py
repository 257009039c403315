"""cart against scikit-learn on numbers, and against a search of every subset on levels."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier

import bayeswood as bw


def numbers(n_rows, n_classes, seed):
    """Values exact in float32, which scikit-learn rounds to, and weights that prevent ties."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-4000, 4000, (n_rows, 5)) / 1024
    x[:, 4] = x[:, 4].round()
    score = x[:, 0] + x[:, 1] * (x[:, 2] > 0) + x[:, 4] / 2 + rng.normal(size=n_rows)
    labels = np.digitize(score, np.linspace(-2, 2, n_classes - 1))
    return pd.DataFrame(x).add_prefix("x"), labels, rng.uniform(1, 2, n_rows)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    ("alpha", "min_leaf", "depth"), [(0, 30, None), (0.004, 1, None), (0, 1, 3)]
)
def test_same_tree_as_scikit_learn(n_classes, alpha, min_leaf, depth):
    x, labels, weights = numbers(2000, n_classes, seed=0)
    peer = DecisionTreeClassifier(
        ccp_alpha=alpha, min_weight_fraction_leaf=min_leaf / weights.sum(), max_depth=depth
    ).fit(x, labels, weights)
    options = {"cost_complexity": alpha, "min_leaf": min_leaf, "max_depth": depth}
    model = bw.fit(x.assign(y=labels, w=weights), "y", "cart", weight="w", **options)
    # With fractional weights, rounding makes scikit-learn split some nodes of one class.
    pure = np.count_nonzero(peer.tree_.value[:, 0], axis=1) == 1
    needless = (pure & (peer.tree_.children_left >= 0)).sum()
    assert model._predictor.n_leaves == peer.get_n_leaves() - needless > 5
    assert_allclose(model.predict_proba(x), peer.predict_proba(x), atol=1e-9)


def test_id3_on_numbers_is_scikit_learns_entropy_tree():
    x, labels, weights = numbers(2000, 3, seed=1)
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=4).fit(x, labels, weights)
    model = bw.fit(x.assign(y=labels, w=weights), "y", "id3", weight="w", max_depth=4, min_leaf=1)
    assert_allclose(model.predict_proba(x), peer.predict_proba(x), atol=1e-9)


def impurity(counts):
    return counts.sum() - (counts**2).sum() / counts.sum()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_levels", "n_classes"), [(13, 2), (9, 4), (2, 3)])
def test_the_subset_is_the_best_of_all(n_levels, n_classes, seed):
    counts = np.random.default_rng(seed).integers(1, 30, (n_levels, n_classes))
    rows = [{"x": f"x{i:02}", "y": k, "w": int(w)} for (i, k), w in np.ndenumerate(counts)]
    tree = bw.fit(rows, "y", "cart", weight="w", max_depth=1, cost_complexity=0)._predictor
    subsets = (s for size in range(1, n_levels // 2 + 1) for s in combinations(counts, size))
    best = min(impurity(sum(s)) + impurity(counts.sum(axis=0) - sum(s)) for s in subsets)
    assert sum(map(impurity, tree.class_weights[1:])) == pytest.approx(best)
    assert_allclose(tree.class_weights[1], counts[tree.routes[:-1] == 0].sum(axis=0))


def test_many_levels_and_classes_find_the_planted_groups():
    codes = np.arange(3000) % 300
    rows = pd.DataFrame({"x": [f"x{code}" for code in codes], "y": codes % 3})
    model = bw.fit(rows, "y", "cart")
    assert model._predictor.n_leaves == 3
    assert (model.predict(rows) == rows["y"]).all()


def test_a_test_that_gains_nothing_opens_the_way_to_xor():
    rows = [{"a": a, "b": b, "y": a != b} for a in "pq" for b in "pq"] * 10
    assert bw.fit(rows, "y", "cart").predict(rows[:4]).tolist() == [False, True, True, False]


def test_a_level_that_never_reached_a_node_is_shared_there():
    cells = [("p", "r", "a", 30), ("p", "s", "b", 10), ("q", "r", "c", 40), ("q", "t", "c", 40)]
    rows = [dict(zip("uvyw", cell, strict=True)) for cell in cells]
    model = bw.fit(rows, "y", "cart", weight="w")
    assert model.predict_one({"u": "p", "v": "t"}) == {"a": 0.75, "b": 0.25, "c": 0}
