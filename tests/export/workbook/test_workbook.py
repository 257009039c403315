"""A card's workbook: IronCalc recalculates its formulas."""

from datetime import date, time, timedelta

import ironcalc
import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

import bayeswood as bw
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.scale import Scale
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.roles import Roles

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

TEXTS = ("=1+1", "a;b", "a,b", "a*", "ab", "AB", '"q"', "<r>x</r>", "01", "Ñu", "two\nlines")
VALUES = {
    "x": [
        None,
        -9,
        7,
        99,
        45,
        "No sé",
        "NA",
        -1,
        -0.71,
        -0.7,
        -0.4,
        0,
        0.3,
        0.29999,
        "0.3",
        5,
        1e9,
    ],
    "=u*": [None, "unseen", "Ab", "a", 1, *TEXTS],
    "n": [None, 1, 2, "2", 2.5, "Three", 4],
    "fold": [None, "rent", " RENT ", "año", "AÑO", "other"],
    "day": [None, *(date(2024, 1, 1) + timedelta(days) for days in (-1, 0, 29, 30, 400))],
    "at": [None, time(8), time(9, 10), time(9, 11)],
}


def handmade(classes):
    """A card with every kind of line, and random points."""
    columns = (
        Column("x", special=(-9.0, 7.0), missing=(99, "No sé"), missing_ranges=((40, 50),)),
        Column("=u*", TEXTS),
        Column("n", (1, 2, 3), level_labels=("One", "", "Three")),
        Column("fold", ("Rent", "Año"), fold=True),
        Column("day", date="ymd"),
        Column("at", clock=True),
        Column("y", classes),
    )
    parts = [
        [],
        Slope("x", -0.7, 0.1, 12, 12),
        Slope("x", 0.5, 2.5, 8, 1),
        [Condition("x", below=0.0, missing=True)],
        [Condition("x", at_least=0.1 + 0.2 - 0.05, up_to=5.0)],
        [Condition("x", special=-9.0)],
        [Condition("=u*", (0, 1, 3, 5))],
        [Condition("=u*", (6, 7, 8))],
        [Condition("=u*", (4, 10), missing=True)],
        [Condition("n", (1,))],
        [Condition("n", (2,))],
        [Condition("fold", (1,))],
        Slope("day", 19723.0, 30.0, 4),
        [Condition("day", above=19723.0)],
        [Condition("at", up_to=550 / 1440)],
        [Condition("x", above=0.0), Condition("fold", (0,), missing=True), Condition("n", (0, 1))],
    ]
    rng, size = np.random.default_rng(0), len(classes)
    good = 0 if size == 2 else None

    def line(part):
        points = rng.integers(1, 30, size) * rng.choice([-1, 1], size) + 500 * (not part)
        points = tuple(int(p) if good in (None, k) else 0 for k, p in enumerate(points))
        if isinstance(part, Slope):
            return Line(points, np.ones((part.n_steps + 1, size)), slope=part)
        return Line(points, np.ones((2, size)), tuple(part))

    schema, scale = Schema(columns, "y"), Scale(good, 500.0, 2.5, 80.0)
    card = FactorModel(schema, (tuple(map(line, parts)),), np.ones(size) / size, scale=scale)
    return bw.Model(Fitted("card", {}, 1, Roles(), 1, (*schema.places,), card))


def cases(n, values=VALUES):
    """Every value of each column, in shuffled turns."""
    rng = np.random.default_rng(1)
    turns = {name: rng.permutation(n) % len(own) for name, own in values.items()}
    return [{name: values[name][turns[name][row]] for name in values} for row in range(n)]


def saved(model, path):
    path.write_bytes(model.export("xlsx"))
    return path


def engine(path):
    return ironcalc.load_from_xlsx(str(path), "en", "UTC", "en")


def scored(book, model, case):
    """The results on the sheet Score, by name."""
    for row, name in enumerate(model.attributes, 2):
        book.clear_cell_contents(1, row, 2)
        if isinstance(value := case[name], date):
            value = (value - date(1899, 12, 30)).days
        elif isinstance(value, time):
            value = (value.hour * 60 + value.minute) / 1440
        if value is not None:
            put = book.update_cell_with_text if type(value) is str else book.update_cell_with_number
            put(1, row, 2, value)
    book.evaluate()
    return {book.get_cell_value(1, row, 6): book.get_cell_value(1, row, 7) for row in range(2, 12)}


def assert_scores(book, model, rows):
    for case in rows:
        found, expected = scored(book, model, case), model.predict_one(case)
        assert_allclose(
            [found[f"p_{k}"] for k in expected], [*expected.values()], err_msg=str(case)
        )
        assert found["prediction"] == max(expected, key=expected.get)
        names = ["score"] if len(expected) == 2 else [f"score_{k}" for k in expected]
        assert [found[name] for name in names] == model.scorecard().score([case]).ravel().tolist()


@pytest.mark.parametrize("classes", [("good", "=bad"), ("a", "b", "c")])
def test_the_formulas_give_the_library_s_answers(classes, tmp_path):
    model = handmade(classes)
    assert_scores(engine(saved(model, tmp_path / "card.xlsx")), model, cases(34))


def test_text_stays_text_and_a_wrong_value_is_not_scored(tmp_path):
    path = saved(model := handmade(("good", "=bad")), tmp_path / "card.xlsx")
    cells = [cell for page in openpyxl.load_workbook(path) for row in page for cell in row]
    assert {c.data_type for c in cells if c.value in ("=1+1", "=u*", "=bad")} == {"s"}
    assert "#" in scored(engine(path), model, dict.fromkeys(VALUES) | {"x": "many"})["score"]
