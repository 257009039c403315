"""Very deep trees, extreme weights and values, many levels, and interruption."""

import _thread
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayeswood as bw
from bayeswood.kernels.gini import Gini
from bayeswood.kernels.tree_descent import Descent
from bayeswood.kernels.tree_error_pruning import Pruner
from bayeswood.models.trees.rules import tree_rules
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.trees import grow
from bayeswood.trees.ranks import Ranked

every_tree = pytest.mark.parametrize("method", ["c45", "id3", "cart", "chaid"])


def noisy(n_rows=400):
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=n_rows), rng.choice(list("abcd"), n_rows)
    labels = (x + (kind == "b") + rng.normal(0, 0.5, n_rows) > -0.2).astype(int)
    return (
        pd.DataFrame({"x": x, "kind": kind}).mask(rng.random((n_rows, 2)) < 0.05).assign(y=labels)
    )


def table_of(numbers, labels):
    schema = Schema((Column("x"), Column("y", (0, 1))), "y")
    arrays = {"x": np.array(numbers, float), "y": np.array(labels, np.int32)}
    return Table(schema, arrays, np.ones(len(labels)))


@pytest.mark.parametrize(
    ("method", "options"),
    [("c45", {}), ("id3", {"min_leaf": 1}), ("cart", {"cost_complexity": 1e-9})],
)
def test_a_tree_deeper_than_pythons_recursion_limit(method, options, tmp_path):
    depth = 2000  # the classes alternate, so each test peels off one value
    rows = pd.DataFrame({"x": np.arange(depth + 1), "y": np.arange(depth + 1) % 2, "w": 100})
    bw.fit(rows, "y", method, weight="w", **options).save(tmp_path / "deep.json")
    model = bw.load(tmp_path / "deep.json")
    assert_array_equal(model.predict(rows), rows["y"])
    assert model.predict_one({})[0] == pytest.approx(1001 / 2001)
    assert max(line.count("|") for line in str(model).splitlines()) == depth - 1
    assert [len(rule.conditions) for rule in tree_rules(model._predictor)] == [1] * (depth + 1)


@every_tree
@pytest.mark.parametrize("weight", [1e15, 1e90])
def test_huge_weights_fit_the_rows(method, weight):
    rows = noisy()
    model = bw.fit(rows.assign(w=weight), "y", method, weight="w")
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert (model.predict(rows) == rows["y"]).mean() > 0.8
    assert model._predictor.weights[0] == pytest.approx(400 * weight)
    assert "nan" not in str(model)


@every_tree
@pytest.mark.parametrize("weight", [1 / 400, 1e-90])
def test_tiny_weights_give_the_tree_of_the_rows(method, weight):
    rows = noisy()
    model = bw.fit(rows.assign(w=weight), "y", method, weight="w")
    assert str(model) == str(bw.fit(rows, "y", method))


@every_tree
def test_too_little_weight_to_split_gives_one_leaf_and_a_warning(method):
    rows = noisy()
    with pytest.warns(bw.BayeswoodWarning, match="survey_weight"):
        model = bw.fit(rows.assign(w=0.3), "y", method, weight="w", min_leaf=150)
    assert model.predict_one({})[1] == pytest.approx(rows["y"].mean())
    assert str(model).startswith(": 1 (")


@every_tree
def test_rows_of_next_to_no_weight_hardly_count(method):
    rows = noisy().dropna().assign(w=1.0)
    faint = rows.assign(y=1 - rows["y"], w=1e-30)
    plain, mixed = (bw.fit(r, "y", method, weight="w") for r in (rows, pd.concat([rows, faint])))
    assert_allclose(mixed.predict_proba(rows), plain.predict_proba(rows), atol=1e-12)


def test_ranks_of_numbers_that_differ_in_the_last_bits():
    close = 1 + np.random.default_rng(0).integers(0, 300, 1000) * 2.0**-52
    numbers = np.concatenate([close, -close, [0.0, -0.0, 5e-324, 1e308, -1e308, np.nan, -np.nan]])
    ranked = Ranked(table_of(numbers, np.zeros(len(numbers))))
    values, ranks = np.unique(numbers, return_inverse=True)
    assert_array_equal(ranked.values[0], values[:-1])
    assert_array_equal(ranked.ranks[0], ranks)


@every_tree
def test_a_column_of_10000_levels(method):
    towns = np.arange(30_000) % 10_000
    rows = pd.DataFrame({"town": towns, "y": towns % 7 < 3})
    model = bw.fit(rows, "y", method, nominal="town", min_leaf=2)
    assert (model.predict(rows) == rows["y"]).all()


def test_an_enormous_tree_is_refused(monkeypatch):
    monkeypatch.setattr(grow, "MOST_NUMBERS", 100_000)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, [500, 400, 2], (3000, 3)), columns=["town", "job", "y"])
    with pytest.raises(bw.BayeswoodError, match="more than 100,000 numbers.*'town' has"):
        bw.fit(rows, "y", "id3", nominal=["town", "job"], min_leaf=1)


def test_ctrl_c_ends_a_kernel_that_would_run_for_an_hour(monkeypatch):
    monkeypatch.setattr(grow, "_TASKS", 1)  # all in one call of the kernel
    ranked = Ranked(table_of(range(1_000_000), np.arange(1_000_000) % 2))
    before = threading.active_count()

    def rule():
        threading.Timer(0.05, _thread.interrupt_main).start()
        return Gini(ranked.columns, 1)

    with pytest.raises(KeyboardInterrupt):
        grow.grow(ranked, rule, 2, None)
    assert threading.active_count() == before


@pytest.mark.parametrize(("flag", "pruned"), [(0, True), (1, False)])
def test_the_pruner_stops_when_told(flag, pruned):
    ranked = Ranked(table_of(range(100), np.arange(100) // 50))
    draft = grow.grow(ranked, lambda: Gini(ranked.columns, 1), 2, None)
    descent = Descent(ranked.columns, draft, np.array([49, -1, -1], np.int32), True, b"")
    estimates = np.full(3, -1.0)
    Pruner(descent, draft.class_weights, estimates, 0.25, 0.67, True).prune(0, bytearray([flag]))
    assert (estimates >= 0).tolist() == [pruned] * 3
