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
from support import fit_suited, suited

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.base.options import declared
from bayeswood.methods import NAMES, learner_of

every_method = pytest.mark.parametrize("method", NAMES)
# A risk score refuses one class, more than two, and a handful of rows.
TAKING_ANY_TABLE = [name for name in NAMES if name != "risk-score"]
every_method_of_any_table = pytest.mark.parametrize("method", TAKING_ANY_TABLE)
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
    return fit_suited(TRAIN, "welfare", method)


@every_method
def test_probabilities_are_a_distribution_and_beat_the_prior(method):
    probabilities = fitted(method).predict_proba(NEW)
    assert (
        probabilities.shape == (40, len(fitted(method).classes))
        and probabilities.dtype == np.float64
    )
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    # On rows that it has not seen, each method must win a fifth of what the prior gets wrong.
    train, later = (suited(rows, "welfare", method) for rows in (TRAIN, households(600, seed=2)))
    of_prior = (later["welfare"] != train["welfare"].mode()[0]).mean()
    assert (fitted(method).predict(later) != later["welfare"]).mean() < of_prior * 0.8


@every_method
def test_saving_and_pickling_change_nothing(method, tmp_path):
    model = fitted(method)
    model.save(tmp_path / "model.json")
    bw.load(tmp_path / "model.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()
    for copy in (bw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(NEW), model.predict_proba(NEW))
        assert (str(copy), copy.to_dict()) == (str(model), model.to_dict())


@every_method
def test_weights_equal_repeated_rows(method):
    times = np.random.default_rng(2).integers(0, 4, len(TRAIN))
    weighted = fit_suited(TRAIN.assign(times=times), "welfare", method, weight="times")
    repeated = fit_suited(TRAIN.loc[TRAIN.index.repeat(times)], "welfare", method)
    assert weighted.cuts == repeated.cuts
    # The sums are taken in another order, and some methods iterate on them.
    assert_allclose(weighted.predict_proba(NEW), repeated.predict_proba(NEW), atol=1e-7)


@every_method
def test_the_scale_of_survey_weights_does_not_matter(method):
    weights = np.random.default_rng(3).uniform(0.2, 3, len(TRAIN))
    small, large = (
        fit_suited(TRAIN.assign(w=weights * scale), "welfare", method, survey_weight="w")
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


def with_codes(rows, low=-9.0, middle=1.0):
    """Two codes among the incomes that tell the class; `middle` lies among the real values."""
    draw = np.random.default_rng(5).random(len(rows))
    income = rows["income"].replace(1.0, 1.01)
    income = income.mask((draw < 0.3) & (rows["welfare"] == "high"), low)
    return rows.assign(income=income.mask((draw > 0.6) & (rows["welfare"] == "low"), middle))


SPECIAL = {"income": [-9, 1]}
TAKING_SPECIAL = [name for name in NAMES if "special" in declared(learner_of(name).options)]
every_method_with_special = pytest.mark.parametrize("method", TAKING_SPECIAL)
ON_BINS = {"nb-c45": {"tree_on": "bins"}, "network": {"binning": "equal-frequency"}}


def on_chosen_attributes(method, model, rows):
    """sbc's trees choose attributes from the raw numbers; the rest of it is nb on that choice."""
    if method != "sbc":
        return method, rows
    return "nb", rows[[*model.attributes, "welfare"]]


@every_method
def test_whatever_takes_cuts_takes_special(method):
    assert "cuts" not in declared(learner_of(method).options) or method in TAKING_SPECIAL


@every_method_with_special
def test_where_a_special_code_lies_does_not_matter(method, tmp_path):
    options = ON_BINS.get(method, {})
    model = fit_suited(with_codes(TRAIN), "welfare", method, special=SPECIAL, **options)
    far = {"income": [1e6, 2e6]}
    peer, train = on_chosen_attributes(method, model, with_codes(TRAIN, 1e6, 2e6))
    moved = fit_suited(train, "welfare", peer, special=far, **options)
    rows, expected = with_codes(NEW), moved.predict_proba(with_codes(NEW, 1e6, 2e6))
    assert "income" in model.attributes and model.cuts == moved.cuts
    assert_array_equal(model.predict_proba(rows), expected)
    one_by_one = [list(model.predict_one(row).values()) for row in rows.to_dict("records")]
    assert_allclose(one_by_one, expected, atol=1e-12)
    model.save(tmp_path / "model.json")
    assert_array_equal(bw.load(tmp_path / "model.json").predict_proba(rows), expected)
    assert str(model) and str(model.explain(rows)) and str(model.importance())
    model.report(tmp_path / "report.html")


# The other methods make use of the order of the bins.
@pytest.mark.parametrize(
    "method", [m for m in TAKING_SPECIAL if m not in ("refined-nb", "chaid", "card", "risk-score")]
)
def test_special_codes_are_levels_after_the_bins(method):
    options = ON_BINS.get(method, {})
    train = with_codes(TRAIN)
    real = train["income"].mask(train["income"].isin([-9, 1]))
    cuts = bw.fit(train.assign(income=real), "welfare", "nb").cuts["income"]

    def binned_by_hand(rows):
        codes = {-9: len(cuts) + 1, 1: len(cuts) + 2}
        bins = [codes.get(x, sum(c < x for c in cuts)) if x == x else -1 for x in rows["income"]]
        return rows.assign(income=pd.Categorical.from_codes(bins, range(len(cuts) + 3)))

    model = fit_suited(train, "welfare", method, special=SPECIAL, **options)
    peer, train = on_chosen_attributes(method, model, train)
    expected = fit_suited(binned_by_hand(train), "welfare", peer, **options)
    assert model.cuts["income"] == cuts
    rows = with_codes(NEW)
    assert_allclose(model.predict_proba(rows), expected.predict_proba(binned_by_hand(rows)))


@pytest.mark.parametrize("method", ["refined-nb", "chaid"])
def test_a_special_code_stands_apart_from_the_bins_as_a_missing_value_does(method):
    train, rows = (with_codes(each.dropna(subset="income"), 1.0) for each in (TRAIN, NEW))
    model = fit_suited(train, "welfare", method, special={"income": 1})
    expected = fit_suited(train, "welfare", method, missing={"income": [1]})
    assert "income" in model.attributes
    # refined-nb rounds its tables to six decimals.
    assert_allclose(model.predict_proba(rows), expected.predict_proba(rows), atol=1e-5)


@every_method_with_special
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"special": {"incme": -9}}, "incme.*income"),
        ({"special": {"area": -9}}, "'area' is not numeric, so it cannot have special codes"),
        ({"special": {"income": [-9, np.inf]}}, "must be finite"),
        ({"special": {"income": list(range(101))}}, "the limit is 100"),
        ({"special": SPECIAL, "missing": {"income": [-9]}}, "-9 is both a special code and"),
    ],
)
def test_special_codes_that_cannot_be(method, options, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        fit_suited(with_codes(TRAIN), "welfare", method, **options)


@pytest.mark.parametrize("method", [m for m in NAMES if m not in ("card", "risk-score")])
def test_declaring_an_order_changes_no_prediction(method):
    """A card and a risk score use the order."""
    plain, ordered = (
        fit_suited(
            TRAIN.astype({"roof": pd.CategoricalDtype(list("cadb"), flag)}), "welfare", method
        )
        for flag in (False, True)
    )
    assert_array_equal(ordered.predict_proba(NEW), plain.predict_proba(NEW))


@every_method
def test_no_rows_to_predict(method):
    assert fitted(method).predict_proba(NEW[:0]).shape == (0, len(fitted(method).classes))


@every_method_of_any_table
def test_one_class_gives_a_constant_model_and_a_warning(method):
    with pytest.warns(bw.BayeswoodWarning, match="Every row has the class 'low'"):
        model = fit_suited(TRAIN.assign(welfare="low"), "welfare", method)
    assert_array_equal(model.predict_proba(NEW), 1)
    assert model.predict(NEW).tolist() == ["low"] * len(NEW)


@every_method_of_any_table
def test_useless_columns_and_a_tiny_table(method):
    rows = TRAIN[:3].assign(welfare=["a", "b", "a"], same=1.0, no_number=np.nan, no_text=None)
    model = fit_suited(rows, "welfare", method)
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
    rows = households(10_000)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    suited(rows, "welfare", "risk-score").to_csv(tmp_path / "two.csv", index=False)
    files = {name: "rows.csv" if name in TAKING_ANY_TABLE else "two.csv" for name in NAMES}
    script = (
        "import sys, bayeswood as bw\n"
        f"for m, rows in {files}.items(): bw.fit(rows, 'welfare', m, threads=int(sys.argv[1]))"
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
    reasons = model.predict_table(NEW, **{"reasons": 1})["reason_1"].to_pylist()
    assert {reason.split(" = ")[0] for reason in reasons} - {""} <= set(model.attributes)
    assert sum(map(bool, reasons)) > len(NEW) / 2
