"""One rule says which of two classes is the good one."""

import logging

import numpy as np
import openpyxl
import pandas as pd
import pytest
from msgspec.structs import replace

import bayeswood as bw
from bayeswood import network
from bayeswood.methods import NAMES
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.good_class import event_class, favoured_class


def loans(bad_share, good="good", bad="bad", n_rows=300):
    """Arrears raise the risk, and exactly that share of the rows is bad."""
    rng = np.random.default_rng(0)
    arrears = rng.integers(0, 4, n_rows)
    ranks = (arrears + rng.normal(0, 1, n_rows)).argsort().argsort()
    status = np.where(ranks >= round(n_rows * (1 - bad_share)), bad, good)
    return pd.DataFrame(
        {"arrears": arrears, "home": rng.choice(["own", "rent"], n_rows), "y": status}
    )


def favoured(levels, weights, name="y", **more):
    schema = Schema((Column(name, tuple(levels), **more),), name)
    code, is_good = favoured_class(schema, np.array(weights, float))
    return levels[code] if is_good else None


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        *(("good", "bad"), ("GOOD", "Bad"), ("Bueno", "MALO"), ("buena", "mala"), ("other", "bad")),
        *(("paid", "default"), ("Fully Paid", "Charged Off"), ("current", "defaulted")),
        *(("no default", "default"), ("non-default", "default"), ("NoDefault", "Default")),
        *(("nondefault", "default"), ("not_bad", "bad"), ("good", "not good"), ("paid", "unpaid")),
        *(("pagó", "no pagó"), ("AL DÍA", "otro"), ("sin mora", "en mora"), ("pago", "impago")),
        *(
            ("buen pagador", "mal pagador"),
            ("no mal pagador", "mal pagador"),
            ("paid", "paid late"),
        ),
        *(("low risk", "high risk"), ("riesgo bajo", "riesgo alto"), ("good risk", "bad risk")),
        *(("Yes, good", "No, bad"), ("repaid", "didn't pay"), ("performing", "non performing")),
        *(("benign", "malignant"), ("disease-free", "disease"), ("cumplió", "incumplió")),
        *(("no-recurrence-events", "recurrence-events"), ("0_good", "1_bad")),
    ],
)
def test_the_words_settle_it_whatever_the_shares(good, bad):
    for weights in ([1, 9], [9, 1], [5, 5]):
        assert favoured([good, bad], weights) == favoured([bad, good], weights) == good


def test_value_labels_and_the_target_speak_for_codes():
    assert favoured([1, 2], [9, 1], level_labels=("Malo", "Bueno")) == 2
    assert favoured([1, 2], [9, 1], "mora", level_labels=("Sí", "No")) == 2
    assert favoured([0, 1], [1, 9], "is_bad") == 0
    assert favoured(["no", "yes"], [9, 1], "no_default") == "yes"
    assert favoured([False, True], [9, 1], "paid") is True
    assert favoured(["high", "low"], [9, 1], "credit_risk") == "low"
    assert favoured([0, 1], [5, 5], "default.payment.next.month") == 0
    assert favoured([0, 1], [5, 5], "good_bad") is favoured([0, 1], [5, 5], "estado_pago") is None


@pytest.mark.parametrize("levels", [["Mali", "Badajoz"], ["positive", "negative"], [0, 1]])
def test_without_words_it_takes_two_thirds(levels):
    assert favoured(levels, [0.1 + 0.1, 0.1]) == levels[0]
    assert favoured(levels, [100, 200]) == levels[1]
    assert favoured(levels, [199, 101]) is None


def test_of_two_bad_classes_neither_is_good():
    assert favoured(["bad", "very bad"], [9, 1]) is favoured(["malo", "pésimo"], [1, 9]) is None


@pytest.mark.parametrize("method", NAMES)
def test_the_class_named_bad_is_never_the_good_one(method):
    rows = loans(0.7)
    model = bw.fit(rows, "y", method)
    found = bw.validate(model, rows)
    assert found.good == "good" and found.bad_rate == pytest.approx(0.7)
    assert found.cutoffs[0].bad_rate < 0.7
    if method != "risk-score":  # whose points are for its event
        assert bw.validate(model, rows, good="bad").good == "bad"


@pytest.mark.parametrize("method", ["card", "nb", "refined-nb"])
def test_arrears_never_earn_points(method):
    rows = loans(0.7)
    card = bw.fit(rows, "y", method).scorecard()
    assert card.good == card.points_for == "good"
    assert np.corrcoef(card.score(rows), rows["arrears"])[0, 1] < -0.5


def test_a_network_follows_the_same_rule():
    rows = loans(0.7).astype(str)
    assert bw.validate(network.learn(rows), rows, target="y").good == "good"


@pytest.mark.parametrize("method", ["card", "nb", "c45"])
def test_failing_both_neither_class_is_good_or_bad(method, caplog, tmp_path):
    rows = loans(0.55, "red", "blue")
    with caplog.at_level(logging.INFO):
        model = bw.fit(rows, "y", method)
    assert ("good='red'" in caplog.text) == (method == "card")
    found = bw.validate(model, rows, by="home")
    assert (found.good, found.points_for) == (None, "blue")
    found.save(tmp_path / "found.xlsx")
    headers = (next(each.values) for each in openpyxl.load_workbook(tmp_path / "found.xlsx"))
    sheets = " ".join(str(name) for header in headers for name in header)
    assert "Points for blue" in str(found) and "Points for blue" in found.report().html
    for text in (str(found).lower(), sheets):
        assert "good" not in text and "bad" not in text
    assert "bad rate" not in found.report().html.lower()
    if method != "c45":
        assert model.scorecard().good is None and "points for blue" in str(model.scorecard())
    assert bw.validate(model, rows, good="red").good == "red"


def test_a_saved_card_keeps_points_for_bad_but_is_not_believed():
    rows = loans(0.7)
    chosen = bw.fit(rows, "y", "card", good="bad")
    assert bw.validate(chosen, rows).good == "bad"
    # As earlier releases saved it, when the commoner class was taken for the good one.
    old = bw.Model(replace(chosen._fitted, options=chosen._fitted.options | {"good": None}))
    assert "points for bad" in str(old)
    with pytest.warns(bw.BayeswoodWarning, match="points for 'bad', so a higher total is worse"):
        card, found = old.scorecard(), bw.validate(old, rows)
    assert card.good is None and (card.score(rows) == chosen.scorecard().score(rows)).all()
    assert found.good == "good" and found.bad_rate == pytest.approx(0.7)
    safest = found.cutoffs[0]
    assert safest.accepted == pytest.approx((card.score(rows) < safest.score).mean())
    assert safest.bad_rate < 0.7 and "score below" in str(found)


@pytest.mark.parametrize(
    ("name", "levels", "labels", "weights", "event"),
    [
        ("died", ["no", "yes"], (), [1, 9], "yes"),
        ("survived", ["no", "yes"], (), [1, 9], "yes"),
        ("y", ["No", "Sí"], (), [1, 9], "Sí"),
        ("y", [False, True], (), [1, 9], True),
        ("y", [0, 1], (), [1, 9], 1),
        ("y", ["N", "S"], (), [1, 9], "S"),
        ("y", ["L", "S"], (), [1, 9], "L"),
        ("y", [1, 2], ("No", "Sí"), [1, 9], 2),
        ("y", [1, 2], ("Vivo", "Muerto"), [1, 9], 2),
        ("y", [0, 1], ("dead", "alive"), [9, 1], 0),
        ("y", [0, 1], ("control", "case"), [1, 9], 1),
        ("y", ["bad", "good"], (), [9, 1], "bad"),
        ("y", ["a", "b"], (), [4, 5], "a"),
        ("y", ["a", "b"], (), [5, 5], "b"),
    ],
)
def test_the_event_is_the_yes_or_else_the_bad_or_else_the_rarer(
    name, levels, labels, weights, event
):
    schema = Schema((Column(name, tuple(levels), level_labels=labels),), name)
    assert levels[event_class(schema, np.array(weights, float))] == event
    assert [event_class(schema, np.array(weights, float), each) for each in levels] == [0, 1]
