"""Lazy Bayesian Rules against a slow version that refits for every row."""

import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from refitting import Refitter, random_rows, table_of
from scipy.stats import binomtest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.base import work
from bayeswood.models.factors import lazy_rules


def whole_weights(seed, n_rows):
    return random_rows(seed, n_rows).assign(w=lambda frame: np.ceil(frame["w"]))


def slow_lbr(frame, significance):
    """Each row's rule and probabilities."""
    refitter, weights = Refitter(frame), frame["w"].to_numpy()

    def local(rule):
        covered = np.prod([refitter.values[name] == value for name, value in rule], axis=0)
        return [((), (name,)) for name in "abcd" if name not in dict(rule)], weights * covered

    right = cache(lambda rule: refitter.right(*local(rule)))
    for row in frame[list("abcd")].fillna("").to_dict("records"):
        rule = frozenset()
        while True:
            saved = {}
            for name in (name for name in "abcd" if row[name] and name not in dict(rule)):
                longer = rule | {(name, row[name])}
                inside = local(longer)[1]
                wins = int(inside[right(longer) & ~right(rule)].sum())
                losses = int(inside[right(rule) & ~right(longer)].sum())
                if wins and binomtest(wins, wins + losses, 0.5, "greater").pvalue < significance:
                    saved[longer] = wins - losses
            if not saved:
                break
            rule = max(saved, key=saved.get)
        yield dict(rule), refitter.probabilities(*local(rule), row)


@pytest.mark.parametrize(("seed", "significance"), [(0, 0.05), (1, 0.05), (2, 0.3)])
def test_rules_and_probabilities_are_those_of_a_slow_version(seed, significance):
    frame = whole_weights(seed, 150)
    model = bw.fit(frame, "y", "lbr", weight="w", significance=significance)
    expected_rules, expected = zip(*slow_lbr(frame, significance), strict=True)
    assert any(expected_rules)
    rules = model._predictor.rules(table_of(frame).cells())
    assert [rule.conditions for rule in rules] == list(expected_rules)
    assert_allclose(model.predict_proba(frame), expected)


def test_a_rule_holds_the_terms_of_its_prediction():
    frame = random_rows(0, 300)
    model, table = bw.fit(frame, "y", "lbr", weight="w"), table_of(frame)
    answers = model.predict_proba(frame)
    for row, rule in enumerate(model._predictor.rules(table.cells())[:40]):
        covered = (frame[list(rule.conditions)] == list(rule.conditions.values())).all(axis=1)
        assert rule.weight == pytest.approx(frame["w"][covered].sum())
        prior, *factors = rule.model.members[0]
        assert {f.scope[0] for f in factors} == set("abcd") - set(rule.conditions)
        terms = sum(f.log_table[table.codes(f.scope[0])[row]] for f in factors)
        joint = np.exp(prior.log_table + terms)
        assert_allclose(joint / joint.sum(), answers[row])


@pytest.mark.parametrize(
    "settings", [{}, {"prior": "uniform"}, {"prior": "empirical"}, {"smoothing_k": 9, "alpha": 0.5}]
)
def test_where_no_rule_passes_it_is_naive_bayes(settings):
    frame = random_rows(0, 100)
    lazy = bw.fit(frame, "y", "lbr", weight="w", significance=1e-100, **settings)
    naive = bw.fit(frame, "y", "nb", weight="w", **settings)
    assert_allclose(lazy.predict_proba(frame), naive.predict_proba(frame))


def test_a_given_prior_does_not_undo_the_rules():
    rows = [{"a": a, "b": b, "y": a != b} for a in "pq" for b in "pq" for _ in range(20)]
    model = bw.fit(rows, "y", "lbr", prior={True: 0.7, False: 0.3})
    assert model.predict(rows).tolist() == [row["y"] for row in rows]


def test_threads_and_forgetting_change_nothing(monkeypatch):
    frame = random_rows(0, 12_000)
    expected = bw.fit(frame, "y", "lbr", weight="w").predict_proba(frame[:200])
    monkeypatch.setattr(lazy_rules, "_THREADED_CELLS", 0)
    monkeypatch.setattr(lazy_rules, "_CACHED_CELLS", 0)
    monkeypatch.setattr(work, "SMALL_WORK", 0)
    with work.using_threads(3):
        assert_array_equal(
            bw.fit(frame, "y", "lbr", weight="w").predict_proba(frame[:200]), expected
        )


def test_a_cancelled_search_stops_and_leaves_nothing_wrong_behind():
    frame = random_rows(0, 300)
    model, fresh = (bw.fit(frame, "y", "lbr", weight="w") for _ in range(2))
    token = work._CANCEL.set(bytearray([1]))
    try:
        with pytest.raises(work.Cancelled):
            model._predictor._finder._gain(frozenset(), (0, 0))
    finally:
        work._CANCEL.reset(token)
    assert_array_equal(model.predict_proba(frame), fresh.predict_proba(frame))


def test_saving_warns_of_the_rows_and_pickling_does_not(tmp_path):
    model = bw.fit(random_rows(0, 50), "y", "lbr", weight="w")
    pickle.dumps(model)
    with pytest.warns(bw.BayeswoodWarning, match="holds the 50 training rows"):
        model.save(tmp_path / "model.json")


@pytest.mark.filterwarnings("always::bayeswood.BayeswoodWarning")
def test_the_command_line_warns_too(tmp_path):
    data = EXAMPLES / "iris.csv"
    target = bw.read(data).column_names[-1]
    result = run("fit", data, "-t", target, "-m", "lbr", "-o", tmp_path / "model.json")
    assert result.exit_code == 0 and "150 training rows, with" in " ".join(result.stderr.split())
