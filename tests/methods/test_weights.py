"""What a weight means, to every method: so many rows, a share of them, or a class's base rate."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from methods.test_laws import NEW, TRAIN, every_method, fitted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from support import fit_suited, suited

import bayeswood as bw
from bayeswood import network
from bayeswood.estimators import NaiveBayesClassifier
from bayeswood.methods import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
AS_WEKA = ("nb", "c45", "nb-c45")  # a frequency weight is to them what it is to Weka
DESIGN = np.random.default_rng(0).uniform(0.6, 1.5, len(TRAIN))


@every_method
def test_equal_shares_give_the_model_of_the_rows(method):
    model = fit_suited(TRAIN.assign(w=round(1 / len(TRAIN), 4)), "welfare", method, weight="w")
    assert_array_equal(model.predict_proba(NEW), fitted(method).predict_proba(NEW))


@pytest.mark.parametrize(("total", "decimals"), [(1, 4), (100, 2), (0.4, 6), (30, 3)])
def test_weights_that_cannot_be_counts_are_survey_weights_throughout(total, decimals):
    rows = TRAIN.assign(w=(DESIGN / DESIGN.sum() * total).round(decimals))

    def results(**role):
        model = bw.fit(rows, "welfare", "nb", **role)
        return (
            model.to_dict(),
            bw.evaluate(rows, "welfare", "nb", **role).to_dict(),
            bw.validate(fitted("nb"), rows, **role).to_dict(),
            str(network.learn(rows.dropna(), **role)) if total != 100 else None,
        )

    assert results(weight="w") == results(survey_weight="w")


@pytest.mark.parametrize("weights", [DESIGN / 2, np.arange(len(TRAIN)) < 100])
def test_parts_of_a_case_and_counts_that_add_up_to_100_stay_counts(weights):
    model = bw.fit(TRAIN.assign(w=weights * 1.0), "welfare", "c45", weight="w")
    assert model._predictor.weights[0] == pytest.approx(weights.sum())


def test_shares_stand_for_the_rows_of_their_own_table():
    first, later = TRAIN[:100], TRAIN[100:]
    expected = bw.fit(first, "welfare", "nb").update(later).predict_proba(NEW)
    for one, other in [(0.01, 0.005), (1, 0.005), (0.01, 1), (1 / 300, 1 / 300)]:
        model = bw.fit(first.assign(w=one), "welfare", "nb", weight="w")
        assert_allclose(model.update(later.assign(w=other)).predict_proba(NEW), expected)


def test_light_rows_that_are_added_to_counts_stay_light():
    rows = TRAIN.assign(w=np.where(np.arange(len(TRAIN)) < 200, 1, 0.05))
    model = bw.fit(rows[:200], "welfare", "nb", weight="w")
    whole = bw.fit(rows, "welfare", "nb", weight="w", cuts=model.cuts)
    assert_allclose(model.update(rows[200:]).predict_proba(NEW), whole.predict_proba(NEW))


def test_an_estimator_takes_counts_after_shares():
    X, y = TRAIN.drop(columns="welfare"), TRAIN["welfare"]
    found = [
        NaiveBayesClassifier()
        .partial_fit(X[:100], y[:100], y.unique(), weight)
        .partial_fit(X[100:], y[100:], sample_weight=3)
        .predict_proba(X)
        for weight in (0.01, 1)
    ]
    assert_allclose(*found)


def answers(n_rows, seed, n_columns=10):
    """A balanced sample in which every answer tells a little."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 4, (n_rows, n_columns))
    score = (codes - 1.5).sum(axis=1) / n_columns**0.5 + rng.logistic(size=n_rows)
    rows = pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("q")
    return rows.assign(risk=np.where(score > 0, "good", "bad"))


def at_rates(probabilities, factors):
    """Bayes' rule, for classes whose priors are multiplied by the factors."""
    return probabilities * factors / (probabilities * factors).sum(axis=1, keepdims=True)


def assert_only_the_rates_moved(method, model, plain, rows, factors):
    found, expected = model.predict_proba(rows), at_rates(plain.predict_proba(rows), factors)
    if method == "card":  # its start is rounded to a point, which is a twentieth of a doubling
        assert_allclose(np.log(found), np.log(expected), atol=0.05)
    else:  # refined-nb rounds its tables to six decimals
        assert_allclose(found, expected, atol=1e-4)


@every_method
@pytest.mark.parametrize(("role", "heavy"), [("survey_weight", 100), ("weight", 4.5)])
def test_weights_of_classes_move_only_the_base_rates(method, role, heavy):
    if role == "weight" and method in AS_WEKA:
        role = "survey_weight"
    by_class = {"high": heavy, "low": 1, "middle": 2}
    rows = suited(TRAIN, "welfare", method)
    rows = rows.assign(w=rows["welfare"].map(by_class))
    model = bw.fit(rows, "welfare", method, **{role: "w"})
    factors = [by_class[label] for label in model.classes]
    assert_only_the_rates_moved(method, model, fitted(method), NEW.dropna(), factors)


@pytest.mark.parametrize("method", [m for m in NAMES if m not in AS_WEKA])
def test_a_class_that_is_written_out_many_times_is_as_if_weighed(method):
    rows = answers(400, 0, n_columns=3)  # so that rows also repeat by chance
    times = np.where(rows["risk"] == "good", 20, 1)
    weighed = bw.fit(rows.assign(w=times), "risk", method, weight="w")
    written = bw.fit(rows.loc[rows.index.repeat(times)], "risk", method)
    assert_allclose(written.predict_proba(rows), weighed.predict_proba(rows), atol=1e-7)
    assert_only_the_rates_moved(method, weighed, bw.fit(rows, "risk", method), rows, [1, 20])


@cache
def sampled(method, n_columns):
    return bw.fit(answers(600, 1, n_columns), "risk", method)


@pytest.mark.parametrize("method", ["refined-nb", "card"])
@pytest.mark.parametrize(("is_whole", "n_columns"), [(True, 10), (True, 6), (False, 6)])
def test_design_weights_on_top_of_those_of_classes(method, is_whole, n_columns):
    rows, later = answers(600, 1, n_columns), answers(3000, 2, n_columns)
    rng = np.random.default_rng(3)
    weights = np.where(rows["risk"] == "good", 100, 3) * rng.uniform(0.6, 1.5, len(rows))
    model = bw.fit(rows.assign(w=weights.round(0 if is_whole else 2)), "risk", method, weight="w")
    is_bad, bad = later["risk"] == "bad", model.predict_proba(later)[:, 0]
    # Unequal weights cost a twentieth of the rows.
    assert roc_auc_score(is_bad, bad) > (
        roc_auc_score(is_bad, sampled(method, n_columns).predict_proba(later)[:, 0]) - 0.025
    )
    book = np.where(is_bad, 3, 100)
    assert np.average(bad, weights=book) == pytest.approx(np.average(is_bad, weights=book), rel=0.3)


@pytest.mark.parametrize("method", ["refined-nb", "tan"])
def test_a_stream_is_weighed_back_too(method, tmp_path):
    rows = answers(6000, 4)
    rows.assign(w=np.where(rows["risk"] == "good", 20, 1)).to_csv(tmp_path / "a.csv", index=False)
    plain, model = (
        bw.fit(tmp_path / "a.csv", "risk", method, memory="100KB", **role)
        for role in ({"ignore": "w"}, {"weight": "w"})
    )
    assert model._fitted.sample_size < len(rows)
    assert_only_the_rates_moved(method, model, plain, rows[:100], [1, 20])


def test_a_table_of_counts_that_follows_a_rule_keeps_its_evidence():
    cells = answers(3000, 7, n_columns=4).drop(columns="risk").drop_duplicates()
    cells["y"] = (cells["q0"] == "a") | (cells["q1"] == cells["q2"])
    cells["n"] = np.random.default_rng(0).poisson(np.where(cells["y"], 100, 300))
    probabilities = bw.fit(cells, "y", weight="n").predict_proba(cells)
    assert probabilities[np.arange(len(cells)), cells["y"].astype(int)].min() > 0.95


def test_shares_are_found_in_a_stream(tmp_path):
    rows = answers(3000, 4)
    rows.assign(w=1 / 3000).to_csv(tmp_path / "a.csv", index=False)
    model = bw.fit(tmp_path / "a.csv", "risk", "nb", memory="100KB", weight="w")
    assert model._fitted.sample_size < len(rows)
    assert_allclose(model.predict_proba(rows), bw.fit(rows, "risk", "nb").predict_proba(rows))


def test_a_model_that_was_weighed_back_is_saved_and_updated(tmp_path):
    rows = answers(600, 5)
    rows["w"] = np.where(rows["risk"] == "good", 50, 1)
    bw.fit(rows[:200], "risk", "aode", survey_weight="w").save(tmp_path / "m.json")
    model, whole = bw.load(tmp_path / "m.json"), bw.fit(rows, "risk", "aode", survey_weight="w")
    assert_allclose(model.update(rows[200:]).predict_proba(rows), whole.predict_proba(rows))
    assert model.update(rows[:5].assign(risk="fraud")).classes == ["bad", "fraud", "good"]


def test_weights_that_even_the_classes_still_steer_a_tree():
    rows = answers(3000, 6, n_columns=2)
    rows = pd.concat([rows[rows["risk"] == "good"], rows[rows["risk"] == "bad"][:75]])
    rows["w"] = np.where(rows["risk"] == "bad", 20, 1)
    assert not bw.fit(rows, "risk", "c45", ignore="w").attributes
    assert bw.fit(rows, "risk", "c45", survey_weight="w").attributes
