"""Scores, cut-offs and reasons for a decline; and what else is told of a card."""

import json
import math
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from support import EXAMPLES, run

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def loans(n_rows=3000):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "income": rng.integers(10, 60, n_rows).astype(float),
            "debt": rng.integers(0, 10, n_rows).astype(float),
            "record": rng.choice(["clean", "late", "default"], n_rows, p=[0.7, 0.2, 0.1]),
            "home": rng.choice(["own", "rent"], n_rows),
        }
    )
    risk = rows["record"].map({"clean": 0, "late": 1, "default": 2.5}) - rows["income"] / 15
    risk += 2.5 * ((rows["home"] == "rent") & (rows["debt"] > 5)) + rng.logistic(size=n_rows)
    rows = rows.mask(rng.random(rows.shape) < 0.03)
    return rows.assign(y=np.where(risk > -0.5, "bad", "good"))


LOANS = loans()
IRIS = pd.read_csv(EXAMPLES / "iris.csv")
CLASSIC = {"max_conditions": 1, "slopes": False}
KINDS = {
    "card": ("card", {"points": 500, "odds": 10, "points_to_double": 30}),
    "classic": ("card", CLASSIC),
    "nb": ("nb", {}),
    "refined-nb": ("refined-nb", {}),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def fitted(kind):
    if kind == "iris":
        return bw.fit(IRIS, "class", "card")
    return bw.fit(LOANS, "y", KINDS[kind][0], **KINDS[kind][1])


def doublings(model, rows):
    bad, good = model.predict_proba(rows).T
    return np.log2(good / bad)


def meets(text, value):
    """Whether a value is in a range, as the scorecard words it."""
    if pd.isna(value):
        return "missing" in text
    if isinstance(value, str):
        return value in re.findall(r"\w+", text)
    tests = {"over": "__gt__", "from": "__ge__", "up to": "__le__", "under": "__lt__"}
    parts = (re.findall(r"(over|from|up to|under) ([\d.]+)", part) for part in text.split(";"))
    return any(
        ends and all(getattr(value, tests[word])(float(end)) for word, end in ends)
        for ends in parts
    )


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOANS.to_csv("loans.csv", index=False)
    for kind in (*KINDS, "iris"):
        fitted(kind).save(f"{kind}.json")


@pytest.mark.parametrize("kind, good", [*((kind, "good") for kind in KINDS), ("nb", "bad")])
def test_a_score_is_the_odds_on_the_given_scale(kind, good):
    sign = 1 if good == "good" else -1
    card = fitted(kind).scorecard(good=good, points=300, odds=3, points_to_double=7)
    expected = 300 + 7 * (sign * doublings(fitted(kind), LOANS) - math.log2(3))
    assert_allclose(card.score(LOANS), expected)
    assert card.good == good and f"y = {good} are 3 to 1" in str(card)
    assert card.score(LOANS[:0]).shape == (0,)


def test_a_card_keeps_its_own_scale_but_for_what_is_given(saved):
    model = fitted("card")
    scores = model.scorecard().score(LOANS)
    assert scores.dtype == np.int64
    assert_allclose(scores, 500 + 30 * (doublings(model, LOANS) - math.log2(10)))
    assert_array_equal(model.scorecard(points=600).score(LOANS), scores + 100)
    assert str(model).endswith(str(model.scorecard()).split("\n\nCandidates\n")[0])
    assert run("show", "card.json", "--scorecard").stdout == f"{model.scorecard()}\n"
    assert "rescaled" in str(model.scorecard(points_to_double=20))


def test_a_card_of_three_classes_scores_each():
    model = fitted("iris")
    card = model.scorecard()
    scores = card.score(IRIS)
    assert card.good is None and scores.shape == (150, 3) and card.base.shape == (3,)
    assert_allclose(softmax(scores * math.log(2) / 20, axis=1), model.predict_proba(IRIS))
    assert_array_equal(model.scorecard(points_to_double=40).score(IRIS), 2 * scores)
    table = model.predict_table(IRIS, **{"with_score": True})
    assert_array_equal(np.transpose([table[f"score_{c}"] for c in model.classes]), scores)


@pytest.mark.parametrize("kind", ["card", "classic", "iris"])
def test_the_base_and_one_entry_of_each_table_give_a_cards_score(kind):
    card, rows = fitted(kind).scorecard(), IRIS if kind == "iris" else LOANS[:300]
    printed = json.loads(json.dumps(card.to_dict()))

    def entry(table, row):
        points = table["points"]
        for name, labels in zip(table["attributes"], table["values"], strict=True):
            (place,) = (n for n, text in enumerate(labels) if meets(text or "missing", row[name]))
            points = points[place]
        return points

    totals = [
        np.sum([printed["base"], *(entry(table, row) for table in printed["tables"])], axis=0)
        for row in rows.to_dict("records")
    ]
    assert_array_equal(card.score(rows), totals)


def test_the_cuts_of_a_card_are_the_ends_that_it_prints():
    model = fitted("card")
    printed = {"income": set(), "debt": set()}
    for line in model.scorecard().to_dict()["lines"]:
        for part in line["text"].split(" and "):
            ends = list(map(float, re.findall(r"(?:over|above|up to) ([\d.]+)", part)))
            if slope := re.search(r"each (?:full ([\d.]+)|one).* at most (\d+) times", part):
                ends.append(round(ends[0] + float(slope[1] or 1) * int(slope[2]), 9))
            for end in ends:
                printed[re.search(r"\w+", part)[0]].add(end)
    assert model.cuts == {name: sorted(ends) for name, ends in printed.items()}


def test_counts_weight_of_evidence_and_information_value_by_hand():
    counts = {"a": (100, 700), "b": (100, 100), "c": (300, 200)}
    rows = [
        {"grade": grade, "y": y, "n": n}
        for grade, pair in counts.items()
        for y, n in zip(("bad", "good"), pair, strict=True)
    ]
    card = bw.fit(rows, "y", "card", weight="n", **CLASSIC).scorecard()
    (found,) = card.to_dict()["characteristics"]
    assert [each["counts"] for each in found["ranges"]] == list(map(list, counts.values()))
    woe = [math.log(0.7 / 0.2), math.log(0.1 / 0.2), math.log(0.2 / 0.6)]
    assert [each["weight_of_evidence"] for each in found["ranges"]] == pytest.approx(woe)
    assert found["information_value"] == pytest.approx(0.5 * woe[0] - 0.1 * woe[1] - 0.4 * woe[2])
    assert re.search(r"grade +a\b.* 0 +100 +700 +1\.2528 +1\.1351\n", str(card))


def test_the_detailed_ranges_share_out_the_training_rows():
    for found in fitted("classic").scorecard().to_dict()["characteristics"]:
        assert sum(sum(each["counts"]) for each in found["ranges"]) == len(LOANS)
        for each in found["ranges"]:
            inside = LOANS["y"][[meets(each["range"], v) for v in LOANS[found["attribute"]]]]
            assert each["counts"] == [(inside == y).sum() for y in ("bad", "good")]


@every_kind
def test_a_score_on_the_cutoff_is_accepted(kind, saved):
    scores = fitted(kind).scorecard(points=700).score(LOANS)
    cutoff = scores[0].item()
    expected = np.where(scores >= cutoff, "good", "bad").tolist()
    assert fitted(kind).decide(LOANS, cutoff=cutoff, points=700).tolist() == expected
    flags = ["--cutoff", cutoff, "--points", 700, "--json"]
    rows = json.loads(run("predict", f"{kind}.json", "loans.csv", *flags).stdout)
    assert [row["prediction"] for row in rows] == expected
    assert [row["score"] for row in rows] == scores.tolist()


@every_kind
def test_a_decline_is_explained_by_what_another_value_would_have_gained(kind):
    model, rows = fitted(kind), LOANS[:200]
    card = model.scorecard()
    scores = card.score(rows)

    def own_log_odds(name, values):
        return np.array(
            [
                sum(
                    t.log_scores["good"] - t.log_scores["bad"]
                    for t in w.terms
                    if t.attributes == [name]
                )
                for w in model.explain(rows.iloc[[0] * len(values)].assign(**{name: list(values)}))
            ]
        ).round(9)

    gains = {}
    for name in model.attributes:
        values = sorted({*LOANS[name].dropna()})
        gained = np.array([card.score(rows.assign(**{name: v})) - scores for v in values])
        own = own_log_odds(name, values)
        # A value that is best by itself is a reason only if an equally good one would gain.
        is_beaten = own_log_odds(name, rows[name]) < own.max()
        is_beaten |= (gained[own == own.max()] > 1e-6).any(axis=0)
        gains[name] = gained.max(axis=0) * is_beaten
    options = {"cutoff": np.median(scores), "reasons": 4}
    decided = model.predict_table(rows, **options).to_pylist()
    for place in np.flatnonzero(scores < options["cutoff"]):
        reasons = [text for n in range(1, 5) if (text := decided[place][f"reason_{n}"])]
        assert "record = clean" not in reasons
        costs = [gains[text.split(" = ")[0]][place] for text in reasons]
        expected = sorted((g[place] for g in gains.values() if g[place] > 1e-6), reverse=True)
        assert costs == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["iris.json", EXAMPLES / "iris.csv", "--cutoff", 5], "cutoff needs two classes"),
        (["card.json", "loans.csv", "--cutoff", 5, "--costs", "[[0,1],[2,0]]"], "with 'costs'"),
        (["card.json", "loans.csv", "--cutoff", 5, "--min-margin", 0.1], "with 'min_margin'"),
        (["card.json", "loans.csv", "--cutoff", "nan"], "cutoff cannot be"),
        (["card.json", "loans.csv", "--good", "god"], "Did you mean 'good'"),
    ],
)
def test_mistakes(arguments, cause, saved):
    result = run("predict", *arguments)
    assert result.exit_code == 1 and cause in result.stderr and not result.stdout


def test_what_a_card_refuses():
    card = fitted("card")
    for call, cause in [
        (card.rules, "Print it to read its lines"),
        (lambda: card.update(LOANS), "Fit it again"),
        (lambda: bw.merge(card, card), "Fit it again"),
        (lambda: card.decide(LOANS, points=5), "Only a cutoff uses 'points'"),
    ]:
        with pytest.raises(bw.BayeswoodError, match=cause):
            call()


def test_the_explanation_of_a_card_adds_up_on_paper():
    model = fitted("card")
    for working, score in zip(
        model.explain(LOANS[:20]), model.scorecard().score(LOANS[:20]), strict=True
    ):
        *points, total = (int(line.split()[-1]) for line in str(working).splitlines()[4:-2])
        assert 0 not in points and sum(points) == total == working.score == score


def test_importance_on_a_card_is_the_mean_absolute_deviation_of_its_points():
    model = fitted("classic")
    spreads = {}
    for name in model.attributes:
        alone = LOANS.assign(**{other: None for other in model.attributes if other != name})
        points = model.scorecard().score(alone)
        spreads[name,] = np.abs(points - points.mean()).mean()
    total = sum(spreads.values())
    assert model.importance().shares == pytest.approx({k: v / total for k, v in spreads.items()})


def test_the_summary_of_a_card_is_two_lines():
    idle = {f"a_column_that_tells_nothing_{n}": 1 for n in range(40)}
    summary = str(bw.fit(LOANS[:300].assign(**idle), "y", "card")).split("\n\n")[0].splitlines()
    assert len(summary) == 2 and max(map(len, summary)) <= 120
    assert re.fullmatch(r"Dropped: .* and \d+ more", summary[1])


def test_a_long_print_points_to_the_card(saved):
    long = run("fit", EXAMPLES / "breast-cancer.csv", "-t", "class", "-m", "nb")
    assert long.stderr.count("--method card") == 1 and "card" not in long.stdout
    assert "card" not in run("show", "nb.json").stderr + run("show", "card.json").stderr


def test_the_options_of_a_card_on_the_command_line(saved):
    LOANS.replace({"y": {"good": "yes", "bad": "no"}}).to_csv("loans.csv", index=False)
    settings = ["keep=debt", "keep=home", "slopes=false", "good=no", 'monotone={"income":"down"}']
    flags = [word for setting in settings for word in ("--set", setting)]
    printed = json.loads(run("fit", "loans.csv", "-t", "y", "-m", "card", "--json", *flags).stdout)
    expected = {"keep": ["debt", "home"], "slopes": False, "good": "no"}
    assert printed["options"].items() >= (expected | {"monotone": {"income": "down"}}).items()
