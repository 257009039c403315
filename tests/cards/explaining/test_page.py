"""Whoever has only a card's page, in either language, reaches the model's total and answer."""

import html
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from pencil import Pencil
from support import EXAMPLES, data_set

import bayeswood as bw
from bayeswood.base.language import Language
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.documents.shown import document_of
from bayeswood.documents.text import as_text

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
in_each_language = pytest.mark.parametrize("lang", ["en", "es"])
HOMES = ["own", "rent or lease", "casa y finca", "missing", "sin dato", "flat (shared)", "a; b"]


def applicants(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(9.5, 0.5, n_rows).round(-1),
            "ratio": rng.random(n_rows).round(2),
            "arrears": rng.poisson(0.8, n_rows).astype(float),
            "phone": rng.integers(0, 2, n_rows).astype(float),
            "home": rng.choice(HOMES, n_rows),
            "job": rng.choice(["y", "o", "n"], n_rows),
            "town": [f"t{n}" for n in rng.zipf(1.5, n_rows)],
        }
    )
    risk = 0.8 * frame.arrears - np.log(frame.income / 13_000) - frame.phone + frame.ratio - 1.5
    risk += frame.home.map(dict(zip(HOMES, [-1, 1, 0, 0.7, -0.7, 0, 0], strict=True)))
    risk += 2.5 * (frame.job.isin(["y", "o"]) & (frame.ratio > 0.6)) - (frame.town == "t1")
    for name, code, effect in [("income", -9, 1.5), ("ratio", np.nan, 1), ("arrears", 99, 0)]:
        chosen = rng.random(n_rows) < 0.06
        frame.loc[chosen, name] = code
        risk += effect * chosen
    risk += rng.logistic(size=n_rows)
    grade = np.array(["low", "middling, or so", "high"])[np.digitize(risk, [-1, 1])]
    return frame.assign(status=np.where(risk > 0.5, "bad", "good"), grade=grade)


ROWS = applicants(2500, 0)
CASES = applicants(250, 1).mask(np.random.default_rng(0).random((250, 9)) < 0.12)
CASES.loc[:15, ["home", "job"]], CASES.loc[10:25, "income"] = "boat", -8
CASES.loc[20:35, "arrears"] = -7


@cache
def card(kind):
    if kind == "recalibrated":
        return card("two").recalibrate(applicants(500, 2), rescale=True).recalibrate(rate=0.002)
    target, other = ("grade", "status") if kind == "three" else ("status", "grade")
    options = {"max_conditions": 1, "slopes": False} if kind == "classic" else {}
    special = {"income": [-9, -8], "arrears": [-7]}
    return bw.fit(
        ROWS, target, "card", ignore=other, missing="arrears=99", special=special, **options
    )


def printed(model, lang="en"):
    return as_text(document_of(model), Language(lang))


def assert_read_rightly(model, cases, lang):
    page = printed(model, lang)
    pencil, records = Pencil(page, cases.columns), cases.to_dict("records")
    totals, chances = model.scorecard().score(cases), model.predict_proba(cases)
    assert [pencil.totals(case) for case in records] == totals.reshape(len(cases), -1).tolist()
    assert [pencil.answer(case) for case in records] == list(map(str, model.predict(cases)))
    assert_allclose([pencil.probabilities(c, model.classes) for c in records], chances, rtol=1e-9)
    if len(model.classes) == 2:
        risks = 1 - chances[:, model.classes.index(model.scorecard().points_for)]
        low, high = np.transpose([pencil.chance_between(total) for total in totals.tolist()])
        assert ((low - 0.005 <= risks) & (risks <= high + 0.005)).all()  # percentages are rounded
    assert page.count("\n") < 60 and max(map(len, page.splitlines())) <= 120
    return pencil


def with_lines(model, lines, **scale):
    """The card with other lines, each given as its points and its parts."""
    predictor = model._predictor
    good, made = predictor.scale.good, []
    for points, *parts in lines:
        slope = next((part for part in parts if isinstance(part, Slope)), None)
        counts = np.zeros((1 + (slope.n_steps if slope else 1), 2))
        own = tuple(points * (code == good) for code in range(2))
        made.append(Line(own, counts, () if slope else tuple(parts), slope))
    made[0] = replace(made[0], counts=predictor.lines[0].counts)
    predictor = replace(predictor, members=(tuple(made),), scale=replace(predictor.scale, **scale))
    return bw.Model(replace(model._fitted, predictor=predictor))


@in_each_language
@pytest.mark.parametrize("kind", ["two", "three", "classic", "recalibrated"])
def test_a_reader_of_the_page_gets_the_total_and_the_answer(kind, lang):
    assert_read_rightly(card(kind), CASES, lang)


@in_each_language
@pytest.mark.parametrize("kind", ["two", "three"])
def test_so_does_one_of_a_page_that_is_short_of_room(kind, lang, monkeypatch):
    roomy = printed(card(kind), lang)
    monkeypatch.setattr("bayeswood.cards.explaining.printed._HEIGHT", 10)
    assert printed(card(kind), lang).count("\n") < roomy.count("\n")
    assert_read_rightly(card(kind), CASES, lang)


@in_each_language
def test_rules_of_groups_and_what_no_training_row_had(lang):
    town = card("two")._schema["town"]
    assert town.pooled
    lines = [
        (500,),
        (3, Slope("income", 5000.0, 2500.0, 6, if_missing=2)),
        (7, Condition("income", missing=True)),
        (-11, Condition("income", special=-8.0)),
        (-4, Slope("ratio", 0.1, 0.1, 7, if_missing=3)),
        (5, Condition("home", missing=True)),
        (-6, Condition("town", (town.size - 1,))),
        (2, Condition("town", missing=True)),
        (-17, Condition("job", (0, 1)), Condition("ratio", above=0.2, up_to=0.6)),
        (13, Condition("job", (2,), missing=True), Condition("phone", above=0.0)),
        (-9, Condition("home", (1, 4, 5)), Condition("arrears", up_to=1.0, missing=True)),
    ]
    assert_read_rightly(with_lines(card("two"), lines), CASES, lang)


@pytest.mark.parametrize("good", ["good", "bad"])
def test_a_total_at_even_odds_gives_the_models_answer(good):
    model = bw.fit(ROWS[["phone", "status"]], "status", "card", good=good)
    even = with_lines(model, [(600,), (1, Condition("phone", above=0.0))], odds=1.0)
    assert_read_rightly(even, pd.DataFrame({"phone": [0, 1]}), "en")


@in_each_language
def test_every_level_of_the_german_credit_card_is_on_its_page(lang):
    frame, model = german()
    pencil = assert_read_rightly(model, frame[:200], lang)
    for name in {own[0][0] for own, _, _ in pencil.rows if len(own) == 1}:
        if frame[name].dtype.kind not in "if":
            assert {pencil._read(name, level)[0] for level in frame[name].unique()} == {"level"}


@cache
def german():
    frame = bw.read(data_set("credit-g")).to_pandas()
    return frame, bw.fit(frame, "class", "card")


def test_few_totals_are_listed_exactly():
    model = bw.fit(ROWS[["job", "phone", "status"]], "status", "card")
    every = pd.MultiIndex.from_product(
        [["y", "o", "n", None], [0, 1, None]], names=["job", "phone"]
    )
    totals = model.scorecard().score(every.to_frame(index=False))
    assert list(Pencil(str(model), ROWS.columns).chances) == list(map(str, sorted(set(totals))))


def test_totals_beyond_the_table_fall_under_an_open_end():
    frame = pd.read_csv(EXAMPLES / "breast-cancer.csv")
    first, *_, last = assert_read_rightly(bw.fit(frame, "class", "card"), frame[::6], "en").chances
    assert first.endswith("or less") and last.endswith("or more")


def test_counts_and_flags_read_as_such_and_only_a_range_says_up_to():
    asked = Pencil(str(card("two")), ROWS.columns).asked
    assert {text.split(" ")[0] for name, text in asked if name == "phone"} == {"0", "1"}
    assert any(text.startswith("each one") for name, text in asked if name == "arrears")
    slopes = [text for _, text in asked if text.startswith("each")]
    assert all("at most" in text and "up to" not in text for text in slopes)


@in_each_language
@pytest.mark.parametrize("kind", ["two", "three"])
def test_the_html_page_says_what_the_print_does(kind, lang):
    page = card(kind).report(lang=lang).html
    section = re.search(r'<section id="card".*?</section>', page, re.DOTALL)[0]
    shown = " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).replace("−", "-").split())
    pencil = Pencil(printed(card(kind), lang), ROWS.columns)
    for conditions, points, _ in pencil.rows[1:]:
        signed = " ".join(f"{each:+}" if each else "0" for each in points)
        assert (
            f"{conditions[-1][1]}{')' if conditions[1:] else ''} {signed} ".replace("\u202f", " ")
            in shown
        )
    assert " ".join(pencil.notes.split()) in shown
    assert all(f"{total} {chance}" in shown for total, chance in pencil.chances.items())
