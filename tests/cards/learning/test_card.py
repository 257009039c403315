"""The card: its page is the model, and its constraints hold on any row."""

import math
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pencil import Pencil
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import EXAMPLES, data_set

import bayeswood as bw
from bayeswood.base.language import Language
from bayeswood.base.messages import holding
from bayeswood.cards.learning import lesson
from bayeswood.cards.learning.candidates import BinCondition, Feature
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.cards.learning.regression import LogisticFit, ridge_of
from bayeswood.cards.model.conditions import Slope
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.documents.shown import document_of
from bayeswood.documents.text import as_text
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.kinds import roundest
from bayeswood.schema.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
GRADES = ["poor", "fair", "good", "very good"]


def loans(n_rows=2500, seed=0):
    """Risk falls with income, is lowest in middle age, and is high for renters in debt."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(4.5, 0.5, n_rows).round(),
            "age": rng.integers(18, 80, n_rows).astype(float),
            "debt": rng.random(n_rows).round(2),
            "home": rng.choice(["own", "rent", "family, or friends", "missing"], n_rows),
            "grade": pd.Categorical(rng.choice(GRADES, n_rows), GRADES, ordered=True),
            "opened": pd.Timestamp("2015-01-01")
            + pd.to_timedelta(rng.integers(0, 3000, n_rows), "D"),
            "noise": rng.normal(size=n_rows),
        }
    )
    risk = -1.5 * np.log(frame["income"] / 90) + ((frame["age"] - 48) / 20) ** 2 + frame["debt"] - 2
    risk += 2 * ((frame["home"] == "rent") & (frame["debt"] > 0.5))
    risk += np.array([1, -0.6, 0, -1])[frame["grade"].cat.codes]
    risk += (frame["opened"] - pd.Timestamp("2019-01-01")).dt.days / 1500
    blank, refused = rng.random(n_rows) < 0.08, rng.random(n_rows) < 0.05
    frame.loc[blank, "home"], frame.loc[refused, "income"] = None, -9
    frame.loc[rng.random(n_rows) < 0.05, ["age", "income"]] = np.nan
    risk += 1.5 * blank + 2 * refused + rng.logistic(size=n_rows)
    return frame.assign(status=np.where(risk > 0, "bad", "good"))


LOANS = loans()
SETTINGS = {
    "plain": {},
    "classic": {"max_conditions": 1, "slopes": False},
    "short": {"lines": 4, "good": "bad", "points": 100, "odds": 1, "points_to_double": 5},
    "three conditions": {"max_conditions": 3, "min_share": 0.1},
    "constrained": {
        "special": {"income": [-9, -8]},
        "cuts": {"age": ["<30", 40, "<65"]},
        "keep": ["noise"],
        "monotone": {"income": "up", "debt": "down", "grade": "up", "noise": "up"},
    },
    "auto": {"monotone": "auto"},
}
every_setting = pytest.mark.parametrize("setting", SETTINGS)


@cache
def card(setting):
    return bw.fit(LOANS, "status", "card", **SETTINGS[setting])


def assert_page_is_model(model, frame):
    pencil = Pencil(str(model), frame.columns)
    by_hand = [pencil.probabilities(case, model.classes) for case in frame.to_dict("records")]
    assert_allclose(by_hand, model.predict_proba(frame), rtol=1e-9)
    assert sum(any(points) for _, points, _ in pencil.rows[1:]) <= model.options["lines"]
    return pencil


@every_setting
def test_a_pencil_gives_the_models_probabilities(setting):
    cases = loans(400, seed=1)
    cases = cases.mask(np.random.default_rng(0).random(cases.shape) < 0.1)
    cases.loc[:20, "home"], cases.loc[20:30, "income"] = "boat", -8
    cases.loc[30:80, "debt"] = np.nextafter(cases["debt"][30:81], -1)
    assert_page_is_model(card(setting), cases)


@pytest.mark.parametrize(
    "name", ["credit-g", "diabetes", "glass", "labor", "segment-challenge", "vote", "wdbc"]
)
def test_the_cards_of_real_sets_fit_a_page_and_are_the_model(name):
    frame = bw.read(data_set(name)).to_pandas()
    model = bw.fit(frame, frame.columns[-1], "card")
    assert_page_is_model(model, frame[:150])
    for lang in ("en", "es"):
        lines = as_text(document_of(model), Language(lang)).splitlines()
        assert len(lines) <= 60 and max(map(len, lines)) <= 120


def test_ten_classes_and_long_names_fit_a_page():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 10, 1200)
    values = rng.normal(size=(10, 16))[labels] + rng.normal(size=(1200, 16))
    frame = pd.DataFrame(values).add_prefix("the_mean_of_a_long_series_of_readings_from_sensor_")
    model = bw.fit(frame.assign(y=[f"the kind numbered {k}" for k in labels]), "y", "card")
    assert len(assert_page_is_model(model, frame[:30]).rows) > 12
    for lang in ("en", "es"):
        lines = as_text(document_of(model), Language(lang)).splitlines()
        assert len(lines) <= 60 and max(map(len, lines)) <= 120


def test_labels_stand_in_place_of_codes():
    model = bw.fit(EXAMPLES / "hogares.sav", "pobreza", "card", keep=["area"], id="folio")
    assert "Rural" in str(model) or "Urbana" in str(model)


@every_setting
def test_each_row_prints_its_share_and_rests_on_enough(setting):
    pencil = Pencil(str(card(setting)), LOANS.columns)
    shares = np.mean([np.array(pencil.applies(c)) > 0 for c in LOANS.to_dict("records")], axis=0)
    for (conditions, points, printed), share in zip(pencil.rows, shares, strict=True):
        assert abs(int(printed.lstrip("<>")) - 100 * share) <= 1
        assert len(conditions) <= card(setting).options["max_conditions"]
        assert not any(points) or share >= SETTINGS[setting].get("min_share", 0.002)


def test_min_share_holds_when_the_search_sees_a_sample(monkeypatch):
    monkeypatch.setattr("bayeswood.cards.learning.distillation.MOST_POOLED", 300)
    model = bw.fit(LOANS, "status", "card", min_share=0.1, slopes=False)
    learnt = (line for line in model._predictor.lines if not line.is_average)
    assert min(line.counts[1:].sum() for line in learnt) >= 250


def test_the_classic_scorecard_has_only_ranges_and_groups():
    assert "each full" not in str(card("classic")) and " is " not in str(card("classic"))


def test_a_card_comes_near_its_teacher_and_leaves_out_noise():
    new = loans(5000, seed=2)
    teacher, fitter = (
        log_loss(new["status"], model.predict_proba(new))
        for model in (bw.fit(LOANS, "status"), card("plain"))
    )
    assert fitter < teacher + 0.01
    assert "noise" in card("plain").dropped


def test_the_card_of_a_large_table_comes_near_the_full_teacher():
    rows, new = loans(70_000, seed=3), loans(20_000, seed=2)
    teacher, fitter = (bw.fit(rows, "status", method) for method in ("refined-nb", "card"))
    losses = [log_loss(new["status"], model.predict_proba(new)) for model in (teacher, fitter)]
    assert losses[1] < losses[0] + 0.01
    assert_page_is_model(fitter, new[:200])


def test_shuffled_labels_give_almost_nothing():
    for seed in range(3):
        labels = np.random.default_rng(seed).permutation(LOANS["status"])
        assert len(bw.fit(LOANS.assign(status=labels), "status", "card").attributes) <= 2


def steps_in_chance(model, name, values):
    """How the probability of good changes from each value to the next, on many rows."""
    cases = loans(200, seed=3)
    return np.diff([model.predict_proba(cases.assign(**{name: v}))[:, 1] for v in values], axis=0)


RISING = {
    "income": np.arange(0, 400, 5),
    "debt": np.arange(0, 1, 0.02),
    "age": np.arange(10, 90),
    "grade": GRADES,
}


@pytest.mark.parametrize(("name", "sign"), [("income", 1), ("debt", -1), ("grade", 1)])
def test_monotone_holds_on_every_row(name, sign):
    steps = sign * steps_in_chance(card("constrained"), name, RISING[name])
    assert steps.min() >= 0 and steps.max() > 0


@pytest.mark.parametrize("name", ["age", "grade"])
def test_auto_makes_one_way_of_what_would_go_both(name):
    free, bound = (steps_in_chance(card(s), name, RISING[name]) for s in ("plain", "auto"))
    assert free.min() < 0 < free.max()
    assert bound.min() >= 0 or bound.max() <= 0


def test_monotone_follows_the_good_class_and_a_list_of_levels():
    monotone = {"income": "down", "grade": GRADES[::-1]}
    model = bw.fit(LOANS.astype({"grade": str}), "status", "card", good="bad", monotone=monotone)
    for name in monotone:
        steps = steps_in_chance(model, name, RISING[name])
        assert steps.min() >= 0 and steps.max() > 0


def test_given_cuts_are_the_only_ones_and_a_telling_code_has_a_line():
    changes = steps_in_chance(card("constrained"), "age", RISING["age"]).any(axis=1)
    assert {30} <= set(RISING["age"][1:][changes]) <= {30, 41, 65}
    assert "special code -9" in str(card("constrained"))
    assert "special code -8" not in str(card("constrained"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": ["incme"]}, "keep: There is no attribute 'incme'. Did you mean 'income'"),
        ({"monotone": {"status": "up"}}, "monotone: There is no attribute 'status'"),
        ({"cuts": {"wage": [1]}}, "no column 'wage'"),
        ({"special": {"wage": [1]}}, "no column 'wage'"),
        ({"monotone": {"home": "up"}}, "levels of 'home' have no order"),
        ({"monotone": {"home": ["own"]}}, "list each of its levels once"),
        ({"keep": ["age", "debt"], "lines": 1}, "keep needs 2 lines, and lines is 1"),
        ({"keep": ["home"], "min_share": 0.6}, "keep and min_share cannot both hold for 'home'"),
        ({"keep": ["age"], "cuts": {"age": [100]}, "min_share": 0.2}, "keep.* for 'age'"),
        ({"points_to_double": 0.1}, "points_to_double must be from 1"),
    ],
)
def test_constraints_that_cannot_hold_are_named(options, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        bw.fit(LOANS[:300], "status", "card", **{"lines": 3} | options)


@pytest.mark.parametrize("job", [bw.fit, bw.evaluate])
def test_too_many_classes_are_refused_before_any_teaching(job, monkeypatch):
    monkeypatch.delattr(lesson, "refined_naive_bayes")
    frame = pd.DataFrame({"x": np.arange(620) % 7, "y": [f"c{n % 51}" for n in range(620)]})
    with pytest.raises(bw.BayeswoodError, match=r"limit is 50, and 'y' has 51.*refined-nb"):
        job(frame, "y", "card")


def test_a_teacher_is_kept_for_other_lines_and_scales_but_not_for_other_rows(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)).round(1), columns=["a", "b", "w"])
    frame = frame.assign(y=frame.a + frame.b + rng.normal(size=300) > 0, w=rng.integers(1, 3, 300))
    other = {"lines": 4, "points_to_double": 40, "weight": "w"}
    fresh, taught, teach = bw.fit(frame, "y", "card", **other), [], lesson.refined_naive_bayes
    monkeypatch.setattr(
        lesson, "refined_naive_bayes", lambda *a, **k: taught.append(1) or teach(*a, **k)
    )
    with holding(lesson.TEACHERS, lesson.Teachers()):
        bw.fit(frame, "y", "card", lines=2, weight="w")
        again = bw.fit(frame, "y", "card", **other)
        assert len(taught) == 1
        assert np.array_equal(again.predict_proba(frame), fresh.predict_proba(frame))
        bw.fit(frame.assign(a=-frame.a), "y", "card", **other)
        bw.fit(frame.assign(w=3 - frame.w), "y", "card", **other)
        bw.fit(frame, "y", "card", **other, seed=2)
        bw.fit(frame, "y", "card", **other, special={"a": [0]})
        assert len(taught) == 5


def test_monotone_needs_two_classes():
    with pytest.raises(bw.BayeswoodError, match="monotone needs two classes"):
        bw.fit(EXAMPLES / "iris.csv", "class", "card", monotone="auto")


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(-3, 8, 0), (87, 104, 100), (0.27, 0.31, 0.3), (12, 17, 15), (3, 4, 3), (-26, -19, -20)],
)
def test_cuts_are_the_roundest_numbers(low, high, cut):
    assert roundest(low, high) == cut


@given(st.integers(-9999, 9999), st.sampled_from([1, 2, 5, 25]), st.integers(-8, 5))
def test_a_value_on_a_step_counts_as_it_does_on_paper(low, step, power):
    low, step = Decimal(low).scaleb(power), Decimal(step).scaleb(power)
    line = Line((), np.zeros(0), slope=Slope("x", float(low), float(step), 50))
    kernel, edges = line_kernel(Schema((Column("x"),)), [line]), np.arange(51)
    values = np.array([[float(low + n * step) for n in edges.tolist()]])
    assert (kernel.times(values) == edges).all()
    assert (kernel.times(np.nextafter(values, -math.inf)) == (edges - 1).clip(0)).all()
    assert kernel.times(np.array([[-math.inf, math.inf]])).tolist() == [[0, 50]]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_weights_are_those_of_ridge_logistic_regression(n_classes):
    rng = np.random.default_rng(0)
    values, weights = (rng.random((5, 300)) < 0.4).astype(np.float32), rng.uniform(0.5, 2, 300)
    labels = (rng.normal(size=(n_classes, 5)) @ values + rng.gumbel(size=(n_classes, 300))).argmax(
        0
    )
    start = LogisticFit.constant(
        SoftLabels(Table(Schema(()), {}, weights), np.eye(n_classes)[:, labels])
    )
    columns = {Feature((BinCondition(at, frozenset()),)): row for at, row in enumerate(values)}
    fit = start.refitted(start.columns | columns)
    peer = LogisticRegression(C=1 / ridge_of(fit.features[1], fit.n_logits), tol=1e-10)
    # Ours stops once a step would gain less than 1e-6 a row.
    assert_allclose(fit.weights[:, 1:], peer.fit(values.T, labels, weights).coef_, atol=0.02)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_hessians_that_are_mended_stay_near_those_made_anew(n_classes):
    rng = np.random.default_rng(0)
    values, weights = (rng.random((12, 900)) < 0.2).astype(np.float32), rng.uniform(0.5, 2, 900)
    targets = softmax(2 * rng.normal(size=(n_classes, 12)) @ values, axis=0)
    fit = LogisticFit.constant(SoftLabels(Table(Schema(()), {}, weights), targets))
    for at, row in enumerate(values):
        columns = fit.columns | {Feature((BinCondition(at, frozenset()),)): row}
        if at % 4 == 3:
            del columns[fit.features[1]]
        fit, matrix = fit.refitted(columns), np.array(list(columns.values()))
        scores = fit.weights @ matrix
        chances = softmax(scores, axis=0) if n_classes > 2 else expit(scores)
        held, exact = (
            np.einsum("kn,an,bn->kab", variances, matrix, matrix)
            for variances in (fit.hessians.variances, weights * chances * (1 - chances))
        )
        assert_allclose(fit.hessians.grams, held)
        assert_allclose(held.diagonal(0, 1, 2), exact.diagonal(0, 1, 2), rtol=0.3)


def test_every_fold_of_an_even_table_keeps_monotone_for_the_same_class():
    rng = np.random.default_rng(0)
    labels = np.repeat(["a", "b"], [101, 100])
    rows = {"x": rng.normal(size=201) + 3 * (labels == "a"), "y": labels}
    folds = np.r_[np.arange(101) >= 40, np.arange(100) >= 60].astype(int)  # each has its majority
    found, named = (
        bw.evaluate(rows, "y", "card", folds=folds, monotone={"x": "up"}, **good)
        for good in ({}, {"good": "a"})
    )
    assert found.log_loss == named.log_loss and found.accuracy > 0.85
