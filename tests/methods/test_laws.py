"""Laws that every method obeys. A new method is held to them without being listed here."""

import json
import os
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.predictions import prediction_table
from bayeswood.base.options import declared
from bayeswood.methods import NAMES, learner_of

every_method = pytest.mark.parametrize("method", NAMES)
pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def households(n_rows=300, seed=0):
    """Mixed columns, some dependent and some noise, with missing values and three classes."""
    rng = np.random.default_rng(seed)
    income, size = rng.lognormal(size=n_rows).round(2), rng.integers(1, 7, n_rows)
    area, roof = rng.choice(["rural", "urban"], n_rows), rng.choice(list("abcd"), n_rows)
    score = np.log(income / size) + 2 * ((area == "urban") != (roof < "c")) + (area == "urban")
    frame = pd.DataFrame(
        {"income": income, "area": area, "size": size, "roof": roof, "luck": rng.random(n_rows)}
    )
    frame = frame.mask(rng.random(frame.shape) < 0.04)
    classes = np.digitize(score + rng.normal(0, 0.3, n_rows), [-0.5, 1.2])
    return frame.assign(welfare=np.array(["low", "middle", "high"])[classes])


TRAIN, NEW = households(), households(40, seed=1)


@cache
def fitted(method):
    return bw.fit(TRAIN, "welfare", method)


@every_method
def test_probabilities_are_a_distribution_and_beat_the_prior(method):
    probabilities = fitted(method).predict_proba(NEW)
    assert probabilities.shape == (40, 3) and probabilities.dtype == np.float64
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    accuracy = (fitted(method).predict(TRAIN) == TRAIN["welfare"]).mean()
    assert accuracy > TRAIN["welfare"].value_counts(normalize=True).max()


@every_method
def test_saving_and_pickling_change_nothing(method, tmp_path):
    model = fitted(method)
    model.save(tmp_path / "model.json")
    for copy in (bw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(NEW), model.predict_proba(NEW))
        assert (str(copy), copy.to_dict()) == (str(model), model.to_dict())


@every_method
def test_weights_equal_repeated_rows(method):
    times = np.random.default_rng(2).integers(0, 4, len(TRAIN))
    weighted = bw.fit(TRAIN.assign(times=times), "welfare", method, weight="times")
    repeated = bw.fit(TRAIN.loc[TRAIN.index.repeat(times)], "welfare", method)
    assert weighted.cuts == repeated.cuts
    # The sums are taken in another order, and some methods iterate on them.
    assert_allclose(weighted.predict_proba(NEW), repeated.predict_proba(NEW), atol=1e-7)


@every_method
def test_the_scale_of_survey_weights_does_not_matter(method):
    weights = np.random.default_rng(3).uniform(0.2, 3, len(TRAIN))
    small, large = (
        bw.fit(TRAIN.assign(w=weights * scale), "welfare", method, survey_weight="w")
        for scale in (1, 300)
    )
    assert_allclose(small.predict_proba(NEW), large.predict_proba(NEW), atol=1e-7)


@every_method
def test_columns_are_matched_by_name_and_levels_by_value(method):
    changed = NEW[NEW.columns[::-1]].assign(extra=1)
    changed["roof"] = pd.Categorical(changed["roof"], categories=list("zdcba"))
    assert_array_equal(fitted(method).predict_proba(changed), fitted(method).predict_proba(NEW))


@every_method
def test_an_unseen_level_is_answered_as_a_missing_one(method):
    unseen, missing = (fitted(method).predict_proba(NEW.assign(roof=v)) for v in ("new", None))
    assert_array_equal(unseen, missing)
    assert_allclose(missing.sum(axis=1), 1)
    assert sum(fitted(method).predict_one({}).values()) == pytest.approx(1)


@every_method
def test_one_row_gets_what_it_gets_in_a_table(method):
    model = fitted(method)
    one_by_one = [list(model.predict_one(row).values()) for row in NEW.to_dict("records")]
    assert_allclose(one_by_one, model.predict_proba(NEW), atol=1e-12)


@every_method
def test_no_rows_to_predict(method):
    assert fitted(method).predict_proba(NEW[:0]).shape == (0, 3)


@every_method
def test_one_class_gives_a_constant_model_and_a_warning(method):
    with pytest.warns(bw.BayeswoodWarning, match="Every row has the class 'low'"):
        model = bw.fit(TRAIN.assign(welfare="low"), "welfare", method)
    assert_array_equal(model.predict_proba(NEW), 1)
    assert model.predict(NEW).tolist() == ["low"] * len(NEW)


@every_method
def test_useless_columns_and_a_tiny_table(method):
    rows = TRAIN[:3].assign(welfare=["a", "b", "a"], same=1.0, no_number=np.nan, no_text=None)
    model = bw.fit(rows, "welfare", method)
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert str(model)


@every_method
def test_more_attributes_than_rows(method):
    rng = np.random.default_rng(4)
    labels = rng.integers(0, 2, 30)
    wide = pd.DataFrame(rng.normal(size=(30, 40)) + labels[:, None]).add_prefix("x")
    probabilities = bw.fit(wide.assign(y=labels), "y", method).predict_proba(wide)
    assert_allclose(probabilities.sum(axis=1), 1)


def test_same_model_in_any_process_on_any_number_of_threads(tmp_path):
    households(10_000).to_csv(tmp_path / "rows.csv", index=False)
    script = (
        "import sys, bayeswood as bw\n"
        f"for m in {NAMES}: bw.fit('rows.csv', 'welfare', m, threads=int(sys.argv[1]))"
        ".save(f'{m}.{sys.argv[1]}.json')"
    )
    for threads in "13":
        environment = os.environ | {"PYTHONHASHSEED": threads}
        subprocess.run(
            [sys.executable, "-c", script, threads], cwd=tmp_path, env=environment, check=True
        )
    for method in NAMES:
        first, second = ((tmp_path / f"{method}.{n}.json").read_bytes() for n in "13")
        assert first == second, method


def test_one_option_name_has_one_meaning():
    shared = [name for each in SHARED_OPTIONS for name in declared(each)]
    assert len(shared) == len(set(shared))
    meanings = {}
    for method in NAMES:
        for option in declared(learner_of(method).options).values():
            assert option.name not in {*shared, "data", "target", "method", "folds", "strict"}
            assert meanings.setdefault(option.name, option.help) == option.help, option.name


@every_method
def test_the_explanation_agrees_with_the_prediction(method):
    model = fitted(method)
    rows = NEW.assign(roof=NEW["roof"].replace("d", "new"))
    for working, expected in zip(model.explain(rows), model.predict_proba(rows), strict=True):
        parts = working.members or working.paths
        mixed = sum(part.weight * np.array(list(part.probabilities.values())) for part in parts)
        assert_allclose(mixed, expected, atol=1e-12)
        for member in working.members:
            total = np.sum([list(term.log_scores.values()) for term in member.terms], axis=0)
            assert_allclose(total, list(member.log_scores.values()))
            assert_allclose(softmax(total), list(member.probabilities.values()))
        assert working.prediction in str(working)
    assert json.dumps(model.explain(rows[:2]).to_dict(), allow_nan=False)


@every_method
def test_importance_and_reasons_name_the_attributes_in_use(method):
    model = fitted(method)
    ranking = model.importance()
    assert sum(ranking.shares.values()) == pytest.approx(1)
    assert {name for names in ranking.shares for name in names} <= set(model.attributes)
    assert sorted(ranking.dropped + model.attributes) == sorted(TRAIN.columns[:-1])
    reasons = prediction_table(model, NEW, False, {"reasons": 1})["reason_1"].to_pylist()
    assert {reason.split(" = ")[0] for reason in reasons} - {""} <= set(model.attributes)
    assert sum(map(bool, reasons)) > len(NEW) / 2
