"""A sum moves to a population's rate, or to later rows, and everything that shows it says so."""

import json
import sqlite3
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from support import EXAMPLES

import bayeswood as bw
from bayeswood.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def book(n_rows, seed, slope=1.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.integers(8, 50, n_rows) * 100,
            "arrears": rng.poisson(0.6, n_rows),
            "home": rng.choice(["own", "rent", "other"], n_rows),
        }
    )
    risk = 0.7 * frame.arrears - frame.income / 1200 + 0.8 * (frame.home == "rent") + 1.6
    is_bad = slope * risk - 2 + rng.logistic(size=n_rows) > 0
    return frame.assign(status=np.where(is_bad, "bad", "good"))


BOOK, LATER = book(5000, 0), book(3000, 1, slope=0.5)
RATE = (BOOK.status == "bad").mean()
BALANCED = BOOK.groupby("status").head(600)
SUMS = ["card", "nb", "refined-nb", "logistic", "tan", "network"]


@cache
def model(method="card", **options):
    return bw.fit(BALANCED, "status", method, **options)


def risks(of, frame):
    return of.predict_proba(frame)[:, of.classes.index("bad")]


def points(card):
    return [line["points"] for line in card.scorecard().to_dict()["lines"]]


@pytest.mark.parametrize("method", SUMS)
def test_a_rate_moves_every_log_odds_by_bayes_rule(method, tmp_path):
    cases = BOOK[:300].mask(np.random.default_rng(0).random((300, 4)) < 0.2)
    model(method).recalibrate(rate=RATE).save(tmp_path / "moved.json")
    moved = bw.load(tmp_path / "moved.json")
    change = logit(risks(moved, cases)) - logit(risks(model(method), cases))
    assert_allclose(change, logit(RATE), atol=np.log(2) / 40)  # half a point of a card
    assert np.ptp(change) < 1e-9 and not moved.edited
    assert risks(moved, BOOK).mean() == pytest.approx(RATE, abs=0.015)
    assert_allclose(risks(moved.recalibrate(rate=0.5), cases), risks(model(method), cases))


@pytest.mark.parametrize("method", SUMS)
@pytest.mark.parametrize("rescale", [False, True])
def test_later_rows_give_the_rate_and_the_slope_of_a_logistic_regression(method, rescale):
    before, is_bad = logit(risks(model(method), LATER)), LATER.status == "bad"
    moved = model(method).recalibrate(LATER, rescale=rescale)
    peer = LogisticRegression(C=1e12, tol=1e-10).fit(before[:, None], is_bad)
    slope = np.polyfit(before, logit(risks(moved, LATER)), 1)[0]
    assert slope == pytest.approx(peer.coef_[0, 0] if rescale else 1, rel=0.005)
    within = 0.003 if method == "card" else 1e-6
    assert risks(moved, LATER).mean() == pytest.approx(is_bad.mean(), abs=within)
    exported = {}
    exec(moved.export("python"), exported)
    case = LATER.iloc[0].to_dict()
    assert exported["predict_proba"](case) == pytest.approx(moved.predict_one(case))


@pytest.mark.parametrize("how", [{"rate": 0.04}, {"data": LATER, "rescale": True}])
def test_a_card_keeps_its_lines_and_every_view_says_so(how):
    card = model().recalibrate(**how)
    assert points(card)[1:] == points(model())[1:] and points(card)[0] > points(model())[0]
    assert all(type(each) is int for each in points(card))
    checked = bw.validate(card, BALANCED)
    for view in (card, card.scorecard(), card.report().html, checked, card.export("sql")):
        assert "recalibrated" in str(view).lower()
    assert card.to_dict()["recalibrations"] == checked.to_dict()["recalibrations"]
    assert checked.score_psi < 1e-6  # the training rows have not drifted
    with sqlite3.connect(":memory:") as database:
        BOOK[:50].to_sql("data", database)
        scored = pd.read_sql(card.export("sql", sql_table="data"), database)
    assert_allclose(scored["p_bad"], risks(card, BOOK[:50]))


@pytest.mark.parametrize("method", ["nb", "logistic"])
def test_the_words_of_a_text_are_rescaled_too(method):
    earlier, later = (
        rows.assign(note="rents " + rows.home + " owes n" + rows.arrears.astype(str))
        for rows in (BALANCED, LATER)
    )
    fitted = bw.fit(earlier, "status", method, text=["note"])
    moved = fitted.recalibrate(later, rescale=True)
    slope = moved.to_dict()["recalibrations"][0]["slope"]
    assert np.ptp(logit(risks(moved, later)) - slope * logit(risks(fitted, later))) < 1e-6
    assert "recalibrated" in str(moved)


def test_coarse_points_stay_whole_and_still_reach_the_rate():
    coarse = model(points_to_double=2)
    for rows in (LATER, BOOK, BOOK[:900]):
        rate = (rows.status == "bad").mean()
        assert risks(coarse.recalibrate(rows), rows).mean() == pytest.approx(rate, abs=0.005)


def test_weights_count_as_copies_and_a_stream_as_its_rows(tmp_path):
    weights = np.arange(len(LATER)) % 3
    copies = model("nb").recalibrate(LATER.loc[LATER.index.repeat(weights)], rescale=True)
    weighted = model("nb").recalibrate(LATER.assign(w=weights), rescale=True, weight="w")
    assert_allclose(risks(weighted, LATER), risks(copies, LATER), atol=1e-6)
    LATER.to_csv(tmp_path / "later.csv", index=False)
    streamed = model("nb").recalibrate(tmp_path / "later.csv", memory="20KB")
    assert_allclose(risks(streamed, LATER), risks(model("nb").recalibrate(LATER), LATER), atol=0.01)


@pytest.mark.parametrize("method", ["nb", "card"])
def test_several_classes_take_a_share_each(method):
    iris = pd.read_csv(EXAMPLES / "iris.csv")
    fitted = bw.fit(iris, iris.columns[-1], method)
    moved = fitted.recalibrate(rate={fitted.classes[0]: 0.8})
    expected = fitted.predict_proba(iris) * [0.8, 0.1, 0.1]
    assert_allclose(moved.predict_proba(iris), expected / expected.sum(1)[:, None], rtol=0.04)
    later = iris[30:]
    shares = fitted.recalibrate(later).predict_proba(later).mean(axis=0)
    assert_allclose(shares, [20 / 120, 50 / 120, 50 / 120], atol=0.002)
    with pytest.raises(bw.BayeswoodError, match="name those"):
        fitted.recalibrate(rate=0.1)


def test_an_edit_on_the_same_sample_keeps_the_rate(tmp_path):
    card, path = model().recalibrate(rate=RATE), tmp_path / "card.xlsx"
    path.write_bytes(card.export("xlsx"))
    assert_array_equal(risks(bw.fit(BALANCED, edits=path), BOOK), risks(card, BOOK))
    workbook = openpyxl.load_workbook(path)
    workbook["Lines"].delete_rows(workbook["Lines"].max_row)
    workbook.save(path)
    edited = bw.fit(BALANCED, edits=path)
    assert risks(edited, BOOK).mean() == pytest.approx(RATE, abs=0.015)
    assert "recalibrated" in str(edited) and "edited" in str(edited)
    with pytest.warns(bw.BayeswoodWarning, match="had been recalibrated"):
        assert "recalibrated" not in str(bw.fit(LATER, edits=path))


@pytest.mark.parametrize(
    "method, how, words",
    [
        *((method, {"rate": 0.1}, f"A {method} model") for method in ("c45", "aode", "lbr")),
        ("nb", {}, "either later rows or"),
        ("nb", {"data": LATER, "rate": 0.1}, "either later rows or"),
        *(("nb", {"rate": rate}, "above 0 and below 1") for rate in (0, 1, 4, "x", np.nan)),
        ("nb", {"rate": {"bad": 0.2, "good": 0.5}}, "add up to 0.7"),
        ("nb", {"rate": {"late": 0.2}}, "late"),
        ("nb", {"rate": 0.1, "rescale": True}, "Only later rows"),
        ("nb", {"data": LATER[LATER.status == "bad"]}, "same class"),
        ("nb", {"data": LATER.drop(columns="status")}, "status"),
        ("nb", {"data": LATER.replace({"bad": "late"})}, "late"),
        (
            "nb",
            {"data": LATER.replace({"bad": "good", "good": "bad"}), "rescale": True},
            "no scale",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(method, how, words):
    with pytest.raises(bw.BayeswoodError, match=words):
        model(method).recalibrate(**how)


def test_rows_that_the_scores_part_give_no_scale():
    parted = LATER.assign(status=np.where(risks(model("nb"), LATER) > 0.6, "bad", "good"))
    with pytest.raises(bw.BayeswoodError, match="no scale"):
        model("nb").recalibrate(parted, rescale=True)


def test_rows_cannot_be_added_afterwards():
    with pytest.raises(bw.BayeswoodError, match="was recalibrated"):
        model("nb").recalibrate(rate=0.1).update(LATER)


@pytest.mark.parametrize("rate", ["0.04", "4%", '{"good": 0.96}'])
def test_the_command(rate, tmp_path, capsys):
    model().save(first := str(tmp_path / "first.json"))
    words = ["recalibrate", first, "--rate", rate, "-o", str(tmp_path / "moved.json"), "--json"]
    main(words, standalone_mode=False)
    (record,) = json.loads(capsys.readouterr().out)["recalibrations"]
    assert record["after"] == pytest.approx({"bad": 0.04, "good": 0.96})
    assert points(bw.load(tmp_path / "moved.json"))[0] == points(model())[0] + 92  # 20 log2(24)
