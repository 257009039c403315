"""Rules say what their tree says."""

import json
import operator

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import EXAMPLES

import bayeswood as bw
from bayeswood.models.trees.rules import tree_rules

COMPARISONS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "up_to": operator.le,
    "below": operator.lt,
}


def meets(rows, condition):
    values = rows[condition["attribute"]]
    met = values.isin(condition["levels"]) if "levels" in condition else values.notna()
    for end in COMPARISONS.keys() & condition.keys():
        met &= COMPARISONS[end](values, condition[end])
    return met | (values.isna() & condition["missing"])


@pytest.mark.parametrize(
    ("method", "options", "missing"),
    [
        *((method, {}, 0) for method in ("c45", "id3", "cart")),
        ("chaid", {"cuts": {"age": [20, "<30", 40, "<50", 60]}}, 0.1),
    ],
)
def test_each_row_meets_one_rule_which_gives_its_probabilities(method, options, missing):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.integers(10, 70, 2000), "job": rng.choice(list("abcde"), 2000)})
    labels = (rows["age"] // 10 % 2 + (rows["job"] > "b") + (rng.random(2000) < 0.2)) % 3
    rows = rows.mask(rng.random(rows.shape) < missing)
    model = bw.fit(rows.assign(y=labels), "y", method, **options)
    rules = json.loads(json.dumps(tree_rules(model._predictor).to_dict()))["rules"]
    assert len(rules) == model._predictor.n_leaves > 8
    times_met, probabilities = np.zeros(len(rows)), model.predict_proba(rows)
    for rule in rules:
        assert len({c["attribute"] for c in rule["conditions"]}) == len(rule["conditions"])
        met = np.all([meets(rows, condition) for condition in rule["conditions"]], axis=0)
        times_met += met
        assert rule["weight"] == met.sum()
        assert rule["errors"] == (labels[met] != rule["prediction"]).sum()
        assert_allclose(probabilities[met] - list(rule["probabilities"].values()), 0, atol=1e-12)
    assert (times_met == 1).all()


def text_of(data, target, method, **options):
    return str(tree_rules(bw.fit(data, target, method, **options)._predictor)).splitlines()


def test_conditions_on_one_column_are_merged():
    rows = [{"x": x * 1e-9, "y": "aba"[x // 10]} for x in range(30)]
    assert text_of(rows, "y", "cart") == [
        "IF x <= 9.5e-09 THEN y = a (100% of 10)",
        "IF 9.5e-09 < x <= 1.95e-08 THEN y = b (100% of 10)",
        "IF x > 1.95e-08 THEN y = a (100% of 10)",
    ]


def test_missing_values_in_words():
    cells = [(1, "a"), (2, "b"), (3, "c")]
    alone, joined = ([{"x": x, "y": y} for x, y in [*cells, (None, k)]] * 20 for k in "db")
    cuts = {"x": [1, "<3"]}
    assert text_of(alone, "y", "chaid", cuts=cuts)[3] == "IF x is missing THEN y = d (100% of 20)"
    assert text_of(joined, "y", "chaid", cuts=cuts)[1:] == [
        "IF (1 < x < 3 or missing) THEN y = b (100% of 40)",
        "IF x >= 3 THEN y = c (100% of 20)",
    ]


def test_a_single_leaf():
    rows = bw.read(EXAMPLES / "iris.csv")
    (line,) = text_of(rows, rows.column_names[-1], "c45", max_depth=0)
    assert line.startswith("ALWAYS ") and line.endswith("(33% of 150)")
