"""The method risk-score, and a risk score through the card's code."""

import json
import re
from functools import cache
from itertools import combinations, product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from export.runners import run_jobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from statsmodels.stats.proportion import proportion_confint

import bayeswood as bw


def truth(rows):
    """A score of 2, 2, 3 and 1 points, in which low pressure is the danger."""
    age, systolic = rows["age"], rows["systolic"]
    return 2 * (age > 60) + 2 * (age > 80) + 3 * (systolic <= 90) + (rows["ward"] == "c")


def patients(n_rows=500, seed=0):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": random.integers(3, 10, n_rows) * 10,
            "systolic": random.integers(8, 16, n_rows) * 10,
            "ward": random.choice(list("abc"), n_rows),
            "luck": random.random(n_rows).round(2),
        }
    )
    died = random.random(n_rows) < expit(0.6 * truth(rows) - 2.5)
    return rows.assign(died=np.where(died, "yes", "no"))


ROWS, LATER = patients(), patients(3000, 1)


def fit(rows=ROWS, **options):
    return bw.fit(rows, "died", "risk-score", **options)


@cache
def score():
    return fit()


def items(model):
    start, *lines = model.scorecard().to_dict()["lines"]
    assert start["points"] == 0
    return {line["text"]: line["points"] for line in lines}


def test_it_finds_a_true_score_in_many_rows():
    model = fit(patients(20_000), lines=4, max_points=3)
    assert_array_equal(model.scorecard().score(LATER), truth(LATER))
    assert_allclose(model.predict_proba(LATER)[:, 1], expit(0.6 * truth(LATER) - 2.5), atol=0.02)


@pytest.mark.parametrize(("lines", "max_points"), [(1, 5), (3, 1), (8, 5), (20, 10)])
def test_its_size_and_its_points(lines, max_points):
    model = fit(lines=lines, max_points=max_points)
    found, totals = items(model), model.scorecard().score(ROWS)
    assert 1 <= len(found) <= lines and {*found.values()} <= {*range(1, max_points + 1)}
    risks = model.predict_proba(ROWS)[:, 1]
    slope, start = np.polyfit(totals, logit(risks), 1)
    assert slope > 0 and totals.min() >= 0
    assert_allclose(logit(risks), start + slope * totals, atol=1e-9)
    assert risks.mean() == pytest.approx((ROWS["died"] == "yes").mean(), abs=1e-5)


def test_no_two_items_of_equal_points_do_much_better():
    """Against trying them all, on the labels of many rows."""
    rows, died = LATER, LATER["died"] == "yes"
    steps = [rows[name] > cut for name in ("age", "systolic") for cut in rows[name].unique()]
    steps += [rows["ward"] == ward for ward in "abc"]

    def loss(totals):
        return log_loss(died, died.groupby(totals).transform("mean"))

    pairs = product(combinations(steps, 2), [1, -1])
    best = min(loss(a * 1 + sign * b) for (a, b), sign in pairs)
    assert loss(fit(rows, lines=2, max_points=1).scorecard().score(rows)) < best + 0.003


@pytest.mark.filterwarnings("ignore:No attribute")
def test_shuffled_labels_give_at_most_two_items():
    random = np.random.default_rng(0)
    shuffled = (ROWS[:200].assign(died=random.permutation(ROWS["died"][:200])) for _ in range(20))
    assert max(len(items(fit(rows))) for rows in shuffled) <= 2


def test_the_page_has_each_totals_risk_and_what_was_observed():
    model = score()
    totals, risks = model.scorecard().score(ROWS), model.predict_proba(ROWS)[:, 1]
    page, n_rows = str(model), 0
    assert "Risk of died = yes" in page and "A missing value gets no points" in page
    for line in page.split("95% interval\n")[1].splitlines()[1:]:
        span, predicted, rows, events, *observed = re.split(r"\s\s+", line.strip())
        ends = list(map(int, span.split(" to ")))
        own = (ends[0] <= totals) & (totals <= ends[-1])
        assert (int(rows), int(events)) == (own.sum(), (ROWS["died"][own] == "yes").sum())
        n_rows += int(rows)
        if len(ends) == 1 and own.any():
            assert float(predicted[:-1]) == pytest.approx(100 * risks[own][0], abs=0.5)
            expected = 100 * np.array(proportion_confint(int(events), int(rows), method="wilson"))
            assert_allclose(list(map(int, re.findall(r"\d+", observed[1]))), expected, atol=1)
        elif own.any():
            assert np.bincount(totals[own]).max() < 10
    assert n_rows == len(ROWS)


@pytest.mark.parametrize("event", [None, "no"])
def test_the_event_rules_cutoff_monotone_and_rate(event):
    model = fit(event=event)
    label, other = ("no", "yes") if event else ("yes", "no")
    totals, code = model.scorecard().score(ROWS), model.classes.index(label)
    assert np.corrcoef(totals, ROWS["died"] == label)[0, 1] > 0.3
    assert_array_equal(
        model.predict_table(ROWS, cutoff=4)["prediction"].to_pylist(),
        np.where(totals >= 4, label, other),
    )
    with pytest.warns(bw.BayeswoodWarning, match="go against monotone for 'age'"):
        against = fit(event=event, monotone={"age": "up" if event else "down"})
    by_age = against.scorecard().score(
        ROWS[:7].assign(age=range(30, 100, 10), systolic=90, ward="a", luck=0.5)
    )
    assert (np.diff(by_age) * (1 if event else -1) >= 0).all()
    moved, rate = model.recalibrate(rate=0.1), (ROWS["died"] == label).mean()
    assert items(moved) == items(model)
    rise = logit(moved.predict_proba(ROWS)[:, code]) - logit(model.predict_proba(ROWS)[:, code])
    assert_allclose(rise, logit(0.1) - logit(rate), atol=1e-4)


def test_the_reasons_are_the_items_that_hold():
    model = fit(patients(20_000), lines=4, max_points=3)
    cases = {"age": [90, 30, 30], "systolic": [80, 120, 120], "ward": list("aca")}
    found = model.predict_table(cases, cutoff=4, reasons=2).to_pydict()
    assert found["reason_1"] == ["age = 90", "ward = c", ""]
    assert found["reason_2"] == ["systolic = 80", "", ""]
    spread = (truth(LATER.assign(systolic=120, ward="a")), truth(LATER.assign(age=30, ward="a")))
    age, systolic = (np.abs(each - each.mean()).mean() for each in spread)
    shares = model.importance().shares
    assert shares["age",] / shares["systolic",] == pytest.approx(age / systolic, rel=0.05)


def test_keep_cuts_special_and_min_share():
    rows = ROWS.assign(age=ROWS["age"].mask((ROWS.index % 3 == 0) & (ROWS["died"] == "yes"), -9))
    model = fit(rows, keep="luck", cuts={"systolic": [105]}, special={"age": [-9]}, min_share=0.08)
    found = items(model)
    assert any("luck" in text for text in found) and "age is special code -9" in found
    assert [text for text in found if "systolic" in text] == ["systolic is up to 105"]
    assert all(line.counts[1].sum() >= 40 for line in model._predictor.lines)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS.assign(died=ROWS["ward"]), "for two classes, and 'died' has 3"),
        (ROWS.assign(died=np.where(ROWS.index < 4, "yes", "no")), "too few events.*in 4 rows"),
        (ROWS.assign(died="no"), "every row has 'no'"),
    ],
    ids=["three classes", "four events", "none"],
)
@pytest.mark.filterwarnings("ignore:Every row")
def test_refusals(rows, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        fit(rows)


def test_good_is_refused():
    for ask in (fit, score().scorecard, lambda **good: bw.validate(score(), LATER, **good)):
        with pytest.raises(bw.BayeswoodError, match="'good'"):
            ask(good="no")


@pytest.mark.parametrize("target", ["python", "sqlite"])
def test_an_export_gives_the_same_totals(target, request):
    cases = json.loads(ROWS[:20].to_json(orient="records"))
    (found,) = run_jobs(target, [(score(), cases)], request)
    assert [each[-1] for each in found] == score().scorecard().score(cases).tolist()


def test_an_edited_score_is_still_a_risk_score(tmp_path):
    model, path = fit(lines=4, max_points=3), tmp_path / "score.xlsx"
    path.write_bytes(model.export("xlsx"))
    book = openpyxl.load_workbook(path)
    page = book["Lines"]
    places = {cell.value: cell.column for cell in page[1]}
    page.cell(3, places["points"], 4)
    page.cell(3, places["locked"], "yes")
    book.save(path)
    edited = bw.fit(LATER, edits=path)
    first, *others = items(edited).values()
    assert first == 4 and {*others} <= {0, 1, 2, 3} and "95% interval" in str(edited)
    rate = (LATER["died"] == "yes").mean()
    assert edited.predict_proba(LATER)[:, 1].mean() == pytest.approx(rate, abs=1e-5)
