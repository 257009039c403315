"""TAN, AODE and kDB against slow, obvious versions, and at their limits."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

import bayeswood as bw

every_method = pytest.mark.parametrize("method", ["tan", "aode", "kdb"])
NAMES = list("abcde")


def chained(n_rows=400, seed=0):
    """Each column leans on the last and on the class. One has very many levels."""
    rng = np.random.default_rng(seed)
    columns = {"y": rng.integers(0, 3, n_rows)}
    last = columns["y"]
    for name, size in zip(NAMES, [2, 3, 50, 4, 2], strict=True):
        leaning = (last + columns["y"]) % size
        columns[name] = last = np.where(
            rng.random(n_rows) < 0.6, leaning, rng.integers(0, size, n_rows)
        )
    frame = pd.DataFrame(columns).map("v{}".format)
    return frame.mask((rng.random(frame.shape) < 0.1) & (frame.columns != "y"))


ROWS = chained()


def parents_of(model):
    return {f.attributes[-1]: f.attributes[:-1] for f in model._predictor.members[0][1:]}


def shared_nats(first, second, rows=ROWS):
    known = rows.dropna(subset=[first, second])
    return sum(len(g) * mutual_info_score(g[first], g[second]) for _, g in known.groupby("y"))


def slow_joint(row, parents):
    for name in row.drop("y").dropna().index:
        for parent in parents.get(name, ()):
            if pd.isna(row[parent]):
                ways = (
                    pd.Series({**row, parent: level}) for level in ROWS[parent].dropna().unique()
                )
                return sum(slow_joint(way, parents) for way in ways)
    joint = []
    for _, same_class in ROWS.groupby("y"):
        product = (len(same_class) + 1) / (len(ROWS) + 3)
        for name in row.drop("y").dropna().index:
            given = row[list(parents.get(name, ()))]
            like = same_class[name][(same_class[given.index] == given).all(axis=1)]
            product *= ((like == row[name]).sum() + 1) / (like.count() + ROWS[name].nunique())
        joint.append(product)
    return np.array(joint)


@every_method
def test_probabilities_follow_the_structure_and_sum_out_missing_parents(method):
    model, rows = bw.fit(ROWS, "y", method), ROWS[:12]
    assert rows.isna().any(axis=None)
    structures = [parents_of(model)]
    if method == "aode":
        structures = [{name: (p,) for name in NAMES if name != p} for p in NAMES]
    joint = np.array([sum(slow_joint(row, s) for s in structures) for _, row in rows.iterrows()])
    assert_allclose(model.predict_proba(rows), joint / joint.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("seed", range(4))
def test_tan_is_the_heaviest_spanning_tree_from_the_first_column(seed):
    rows, costs = chained(seed=seed), np.zeros((5, 5))
    for i, j in combinations(range(5), 2):
        costs[i, j] = -shared_nats(NAMES[i], NAMES[j], rows)
    tree = zip(*minimum_spanning_tree(costs).nonzero(), strict=True)
    parents = parents_of(bw.fit(rows, "y", "tan"))
    assert parents.pop("a") == ()
    found = {frozenset([child, *parent]) for child, parent in parents.items()}
    assert found == {frozenset([NAMES[i], NAMES[j]]) for i, j in tree}


@pytest.mark.parametrize("k", [0, 1, 2, 9])
def test_kdb_takes_the_closest_of_the_more_informative_attributes(k):
    def gain(name):
        known = ROWS.dropna(subset=name)
        return len(known) * mutual_info_score(known[name], known["y"])

    order = sorted(NAMES, key=gain, reverse=True)
    expected = {
        name: tuple(sorted(order[:place], key=lambda other: -shared_nats(name, other))[:k])
        for place, name in enumerate(order)
    }
    assert parents_of(bw.fit(ROWS, "y", "kdb", max_parents=k)) == expected


@every_method
def test_xor_is_learnt_where_naive_bayes_cannot(method):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 4))).add_prefix("x")
    rows["y"] = rows["x1"] ^ rows["x3"]
    assert (bw.fit(rows, "y", method).predict(rows) == rows["y"]).all()
    assert (bw.fit(rows, "y", "nb").predict(rows) == rows["y"]).mean() < 0.8


@every_method
def test_no_table_is_larger_than_max_cells(method):
    with pytest.warns(bw.BayeswoodWarning, match="4 pairs of attributes.* levels are 'c'"):
        model = bw.fit(ROWS, "y", method, max_cells=200)
    factors = [factor for member in model._predictor.members for factor in member]
    assert max(factor.log_table.size for factor in factors) <= 200
    assert model.attributes == NAMES and any(len(factor.attributes) > 1 for factor in factors)
    with pytest.raises(bw.BayeswoodError, match="table of 'c' given the class alone"):
        bw.fit(ROWS, "y", method, max_cells=100)


@pytest.mark.parametrize(("method", "most"), [("tan", 5000), ("kdb", 5000), ("aode", 300)])
def test_a_table_that_is_too_wide_is_refused(method, most):
    rows = pd.DataFrame(np.eye(2, most + 2)).add_prefix("x")
    with pytest.raises(
        bw.BayeswoodError, match=f"at most {most:,}, and the table has {most + 1:,}"
    ):
        bw.fit(rows, "x0", method)


@pytest.mark.filterwarnings("ignore:Check column")
def test_a_model_that_is_too_large_in_all_is_refused():
    rows = pd.DataFrame({f"x{n}": [f"v{row % 600}" for row in range(3000)] for n in range(8)})
    with pytest.raises(bw.BayeswoodError, match="cells in all.*'x0', 'x1', 'y'"):
        bw.fit(rows.assign(y=np.arange(3000) % 2), "y", "aode")


def test_the_printed_structure():
    model = bw.fit(ROWS, "y", "kdb", ignore="c")
    grid = str(model).split("Parents besides the class\n")[1].split("\n\n")[0].splitlines()[2:]
    expected = [
        [name, ", ".join(parents)] for name, parents in parents_of(model).items() if parents
    ]
    assert [line.split(maxsplit=1) for line in grid] == expected


def test_aode_prints_no_more_tables_than_naive_bayes():
    text, plain = (str(bw.fit(ROWS, "y", method)) for method in ("aode", "nb"))
    assert "averages 5 members" in text and "20 tables of one attribute given another" in text
    assert text[text.index("P(y)") :] == plain[plain.index("P(y)") :]
