"""Cards in every language: the library's probabilities, and its very points."""

import math
import re
from datetime import date
from functools import cache
from itertools import product

import numpy as np
import pytest
from export.runners import DATABASES, run_jobs
from export.test_agreement import (
    AWKWARD,
    around,
    assert_agreement,
    every_target,
    raw_values,
    schema_of,
)
from support import EXAMPLES

import bayeswood as bw
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.text import CardText
from bayeswood.export import LANGUAGES
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Column
from bayeswood.schema.roles import Roles

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
EXTREMES = [None, math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, -0.0]


def card_of(columns, parts, classes=("bad", "good"), good=1, points_to_double=20.0):
    """A card with random points for each of the `parts`: a slope, or a list of clauses."""
    rng, size = np.random.default_rng(0), len(classes)
    good = good if size == 2 else None

    def line(part, base=0):
        points = base + rng.integers(1, 40, size) * rng.choice([-1, 1], size)
        points = tuple(int(p) if good in (None, k) else 0 for k, p in enumerate(points))
        if isinstance(part, Slope):
            return Line(points, np.ones((part.n_steps + 1, size)), slope=part)
        return Line(points, np.ones((2, size)), tuple(part))

    lines = (line([], 500), *map(line, parts))
    scale = Scale(good, 600.0, 50.0, points_to_double)
    schema = schema_of(*columns, classes=classes)
    card = FactorModel(schema, (lines,), np.ones(size) / size, scale=scale)
    return bw.Model(Fitted("card", {}, 1, Roles(), 1, (*schema.places,), card))


@cache
def slopes():
    shapes = [(0, 0.1), (-0.7, 0.1), (1.5155, 5e-5), (2.5, 0.25), (200, 50), (-100, 25), (0, 1)]
    shapes += [(1e-9, 2e-10), (3e12, 2.5e9)]
    slopes = [Slope(f"x{n}", *map(float, shape), 12, n % 3) for n, shape in enumerate(shapes)]
    values = [[*EXTREMES, *around(map(each.edge, range(-1, 14)))] for each in slopes]
    names = [each.attribute for each in slopes]
    rows = [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
    whole = [dict.fromkeys(names, n) for n in (-76, -75, 0, 3, 249, 250, 349)]
    card = card_of(map(Column, names), slopes, points_to_double=400.0)
    return {"on steps": (card, rows), "integer columns": (card, whole)}


@cache
def conditions():
    x = Column("x", special=(-9.0, 0.5, 7.0), missing=(99, "No sé"), missing_ranges=((40, 50),))
    columns = [x, Column("u", tuple("pqrs")), Column("day", date="ymd")]
    parts = [
        Slope("x", -1.0, 0.5, 8, 3),
        [Condition("x", above=0.0)],
        [Condition("x", at_least=0.3, below=5.0)],
        [Condition("x", above=0.3, up_to=5.0, missing=True)],
        [Condition("x", special=-9.0)],
        [Condition("x", special=7.0, missing=True)],
        [Condition("x", missing=True)],
        [Condition("u", (0, 2))],
        [Condition("u", missing=True)],
        [Condition("x", up_to=0.0, missing=True), Condition("u", (1,), missing=True)],
        Slope("day", 19000.0, 30.0, 10, 2),
        [Condition("day", above=19030.0), Condition("u", (2,))],
    ]
    numbers = [*EXTREMES, 99.0, 45.0, *around([-9.0, 0.0, 0.3, 0.5, 5.0, 7.0])]
    days = [None, *(date(2022, 2, day) for day in (6, 7, 8))]  # the 7th is day 19,030
    rows = [
        {"x": x, "u": u, "day": days[n % 4]}
        for n, (x, u) in enumerate(product(numbers, [None, *"pqsz"]))
    ]
    texts = [{"x": x, "u": "r", "day": "2022-02-08"} for x in ("0.3", "no sé", "NA", "-inf", "7")]
    return {
        "two classes": (card_of(columns, parts), rows),
        "as text": (card_of(columns, parts, good=0), texts),
        "four classes": (card_of(columns, parts, (1, 2, 3, 4)), rows[::3]),
        "steep": (card_of(columns, parts, points_to_double=0.01), rows[::9]),
        "steep, three classes": (card_of(columns, parts, (*"abc",), None, 0.01), rows[::9]),
        **{f"start, {n} classes": (card_of([], [], (*"abc"[:n],)), [{}]) for n in (1, 2, 3)},
    }


@cache
def spellings():
    """The raw values that other models are tested on, with one level named or with them all."""
    jobs = {}
    for name, (model, rows) in raw_values().items():
        column = model._schema["v"]
        if not column.kind.is_quantity:
            each = [[Condition("v", (code,))] for code in range(column.size)]
            jobs[name] = card_of([column], each[::2]), rows
            jobs[f"{name}, missing"] = (
                card_of([column], [each[1], [Condition("v", missing=True)]]),
                rows,
            )
    return jobs


@cache
def awkward_text():
    texts = AWKWARD
    parts = [
        [Condition(name, (n, (n + 1) % len(texts)), missing=n % 2 == 0)]
        for n, name in enumerate(texts)
    ]
    columns = [Column(name, texts, title=name * 2) for name in texts]
    rows = [{}, *(dict.fromkeys(texts, text) for text in texts[::3])]
    return {
        "awkward": (card_of(columns, parts, texts), rows),
        "awkward, two classes": (card_of(columns, parts, texts[7:9]), rows),
    }


@every_target
def test_cards_score_as_the_library_does(target, request):
    assert_agreement(target, slopes() | conditions() | spellings() | awkward_text(), request)


@pytest.mark.parametrize("engine", DATABASES)
@pytest.mark.parametrize("card", ["two classes", "four classes"])
def test_a_row_with_text_for_a_number_gets_no_score(engine, card, request):
    job = conditions()[card][0], [{"x": "12 kg"}, {"x": "12"}]
    ((refused, scored),) = run_jobs(engine, [job], request)
    assert refused is None and scored is not None


def test_three_tenths_are_three_steps_of_a_tenth(request):
    card = card_of([Column("x")], [Slope("x", 0.0, 0.1, 9)])
    start, step = (line.points[1] for line in card._predictor.lines)
    (answers,) = run_jobs("sqlite", [(card, [{"x": x} for x in around([0.3])])], request)
    assert [answer[-1] for answer in answers] == [start + n * step for n in (2, 3, 3)]


def test_exports_have_the_words_of_the_page_and_the_query_is_short():
    model = bw.fit(EXAMPLES / "breast-cancer.csv", "class", "card")
    card = model._predictor
    words = list(map(CardText(card.schema, card.lines, card.scale).line, card.lines))
    for language in LANGUAGES:
        comments = re.findall(r"(?:^ *#|^ *//|  --) (.*)", model.export(language), re.M)
        assert [each for each in comments if each in words] == words
    assert model.export("sql").count("\n") <= 50 + len(words) + 2 * len(model.attributes)
