"""What a credit committee would check: blanks, codes, constraints, calibration and odd lines."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from support import EXAMPLES, data_set

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def labelled(rng, log_odds, **columns):
    is_good = rng.logistic(size=len(log_odds)) < log_odds
    return pd.DataFrame(columns).assign(status=np.where(is_good, "good", "bad"))


def book(seed=1, n=3000, shift=2.0):
    rng = np.random.default_rng(seed)
    income, debt = rng.integers(8, 50, n) * 100, rng.integers(0, 100, n)
    arrears, home = rng.poisson(0.6, n), rng.choice(["own", "rent", "family"], n)
    log_odds = shift + (income - 2900) / 1500 - (debt - 50) / 40 - 0.7 * arrears
    log_odds += 0.7 * (home == "own") - 1.5 * ((home == "rent") & (arrears > 0))
    return labelled(rng, log_odds, income=income, debt=debt, arrears=arrears, home=home)


def bureau(seed):
    """-9 fills a whole row, and is a bad sign; -8 and -7 say nothing."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 100, (3000, 10))
    log_odds = 1 + (values - 50) @ np.linspace(0.025, 0.008, 10)
    chance, no_file = rng.random(values.shape), rng.random(3000) < 0.06
    values[chance < 0.03], values[chance < 0.01], values[no_file] = -8, -7, -9
    columns = {f"x{i}": each for i, each in enumerate(values.T)}
    return labelled(rng, np.where(no_file, -1, log_odds), **columns)


BOOK = book()


@cache
def card():
    return bw.fit(BOOK, "status", "card", special={"arrears": [-9]})


def scores(model, rows):
    return model.scorecard().score(rows)


def gap(model, rows, target="status"):
    risks = model.predict_proba(rows)[:, list(model.classes).index("bad")]
    return abs(risks.mean() - (rows[target] == "bad").mean())


def told(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = bw.fit(*arguments, **options)
    return model, " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(
    ("name", "value"), [("income", np.nan), ("arrears", -9), ("home", None), ("home", "boat")]
)
def test_what_training_never_saw_earns_the_average_points(name, value):
    assert any(len(line.clauses) == 2 for line in card()._predictor.lines)
    moved = scores(card(), BOOK.assign(**{name: value})).mean() - scores(card(), BOOK).mean()
    assert abs(moved) <= 0.5  # the average is rounded to a whole point


def test_each_class_has_its_own_average():
    iris = pd.read_csv(EXAMPLES / "iris.csv")
    model = bw.fit(iris, "class", "card", lines=5)
    for name in model.attributes:
        moved = scores(model, iris.assign(**{name: np.nan})) - scores(model, iris)
        assert_allclose(moved.mean(axis=0), 0, atol=0.5)


def test_a_negative_code_that_was_not_declared_is_named():
    with pytest.warns(bw.BayeswoodWarning, match="-7 in 'debt'") as caught:
        card().predict(BOOK[:2].assign(debt=[3, -7], arrears=-9))
    assert "arrears" not in str(caught[0].message)


@pytest.mark.parametrize("options", [{}, {"min_share": 0.05}, {"lines": 12}])
def test_declaring_codes_costs_no_accuracy(options):
    rows, later = bureau(4), bureau(5)
    codes = {name: [-9, -8, -7] for name in rows.columns[:-1]}
    model = bw.fit(rows, "status", "card", special=codes, **options)
    values = later[list(codes)]
    truth = (values.where(values >= 0, 50) - 50) @ np.linspace(0.025, 0.008, 10)
    best, found = (
        roc_auc_score(later.status == "good", each)
        for each in (truth.mask(later.x0 == -9, -2), scores(model, later))
    )
    assert found > best - 0.015 and len(str(model).splitlines()) <= 60
    assert gap(model, rows[rows.x0 == -9]) < 0.05


def test_data_that_go_against_monotone_are_told():
    assert "monotone for 'debt'," in told(BOOK, "status", "card", monotone={"debt": "up"})[1]
    assert not told(BOOK, "status", "card", monotone={"debt": "down", "income": "up"})[1]


@pytest.mark.parametrize(
    ("rows", "name", "options"),
    [
        (BOOK, "debt", {"monotone": {"debt": "up"}}),
        (pd.read_csv(EXAMPLES / "loans.csv"), "age", {"id": "loan"}),
    ],
)
def test_keep_invents_no_points(rows, name, options):
    model, said = told(rows, "status", "card", keep=[name], **options)
    assert name in model.attributes and f"gains nothing from '{name}'" in said
    assert (scores(model, rows.assign(**{name: 0})) == scores(model, rows)).all()


@pytest.mark.parametrize("points_to_double", [1, 2, 3])
def test_coarse_points_still_give_the_bad_rate(points_to_double):
    model = bw.fit(BOOK, "status", "card", points_to_double=points_to_double, monotone="auto")
    assert gap(model, BOOK) < 0.01
    assert (np.diff(scores(model, BOOK.iloc[[0] * 100].assign(debt=range(100)))) <= 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_points_do_not_turn_where_the_risk_does_not(seed):
    rows = book(seed, 6000)
    rows = rows[(rows.status == "bad") | (rows.index % 4 == 0)]
    weighted = rows.assign(w=np.where(rows.status == "good", 4, 1))
    model = bw.fit(weighted, "status", "card", weight="w", max_conditions=1)
    case = rows.iloc[[0] * 100]
    assert (np.diff(scores(model, case.assign(debt=range(100)))) <= 0).all()
    assert (np.diff(scores(model, case.assign(income=range(0, 5000, 50)))) >= 0).all()


@pytest.mark.parametrize("options", [{}, {"max_conditions": 1, "slopes": False}])
def test_an_attribute_with_no_information_value_gets_no_line(options):
    model = bw.fit(data_set("credit-g"), "class", "card", **options)
    assert {"residence_since", "own_telephone"} <= {*model.dropped}


def test_attributes_that_tell_only_together_are_still_used():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 1000))
    rows = labelled(rng, np.where(a == b, 2, -2), a=a, b=b)
    assert (bw.fit(rows, "status", "card").predict(rows) == rows.status).mean() > 0.85


def test_no_line_goes_against_its_attribute_to_cancel_others():
    rows = pd.read_csv(EXAMPLES / "breast-cancer.csv")
    model = bw.fit(rows, "class", "card")
    for name in model.attributes:
        low, high = (scores(model, rows.assign(**{name: x})) for x in rows[name].quantile([0, 1]))
        trend = rows[name].corr(rows["class"] == "benign", method="spearman")
        assert abs(trend) < 0.2 or (high - low).mean() * trend > 0, name


@pytest.fixture
def workbook(tmp_path):
    (path := tmp_path / "card.xlsx").write_bytes(card().export("xlsx"))
    return path


def test_a_refit_takes_the_new_rate_and_the_new_averages(workbook):
    calm = book(2, 400, shift=3.5)
    model, said = told(calm, edits=workbook)
    assert gap(model, calm) < 0.005 and not said
    assert abs(scores(model, calm.assign(debt=np.nan)).mean() - scores(model, calm).mean()) <= 0.5


def test_a_refit_warns_of_the_drift_that_validate_finds(workbook):
    later = book(3, 1000)
    later = later.assign(income=later.income * 12, home=later.home.replace("own", "boat"))
    said, problems = told(later, edits=workbook)[1], bw.validate(card(), later).problems
    assert "'income'" in problems[0] and problems[0] in said
    assert "'home'" in problems[1] and problems[1] in said


def test_a_refit_needs_no_weight(tmp_path):
    model = bw.fit(BOOK[:600].assign(w=2), "status", "card", weight="w", lines=3)
    (path := tmp_path / "card.xlsx").write_bytes(model.export("xlsx"))
    again, said = told(BOOK, edits=path)
    assert "lacks the weight 'w', so each row counts once" in said and gap(again, BOOK) < 0.005
    with pytest.raises(bw.BayeswoodError, match="no weight column 'v'"):
        bw.fit(BOOK, edits=path, weight="v")
