"""The edits in a card's workbook are read back, and the card is refitted around them."""

import io
import json
import math
from datetime import date
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
from export.workbook.test_workbook import TEXTS, VALUES, cases, engine, handmade, saved, scored
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from support import EXAMPLES, run

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

LOANS = pd.read_csv(EXAMPLES / "loans.csv")


@cache
def card():
    return bw.fit(LOANS, "status", "card", id="loan", lines=10)


@cache
def blank():
    return card().export("xlsx")


def edited(path, lines=None, content=None, change=lambda book: None):
    """A workbook whose lines are replaced by these."""
    path.write_bytes(content or blank())
    book = openpyxl.load_workbook(path)
    page = book["Lines"]
    places = {cell.value: cell.column for cell in page[1]}
    if lines is not None:
        page.delete_rows(2, page.max_row)
        for row, line in enumerate(lines, 2):
            for heading, value in line.items():
                page.cell(row, places[heading], value)
    change(book)
    book.save(path)
    return path


def points_of(model):
    return {line["text"]: line["points"] for line in model.scorecard().to_dict()["lines"]}


LINES = [
    {"attribute": "home", "levels": "mortgage; owner"},
    {"attribute": "income", "up to": 1500.5, "missing": "yes"},
    {"attribute": "late_payments", "over": 0, "up to": 2, "each full": 1},
    {"line": 7, "attribute": "region", "levels": "South"},
    {"line": 7, "attribute": "age", "under": 30},
]
LOCKED = [*LINES, {"attribute": "purpose", "levels": "business", "points": -60, "locked": "yes"}]


@pytest.fixture(scope="module")
def refitted(tmp_path_factory):
    return bw.fit(LOANS, edits=edited(tmp_path_factory.mktemp("edits") / "e.xlsx", LOCKED))


def test_free_points_are_a_logistic_regression_s(tmp_path):
    found = points_of(bw.fit(LOANS, edits=edited(tmp_path / "e.xlsx", LINES)))
    columns = {
        "home is mortgage or owner": LOANS.home.isin(["mortgage", "owner"]),
        "income is up to 1500.5 or missing": ~(LOANS.income > 1500.5),
        "late_payments: each one, at most 2 times": LOANS.late_payments.clip(0, 2),
        "(region is South) and (age is under 30)": (LOANS.region == "South") & (LOANS.age < 30),
    }
    peer = LogisticRegression(C=1e6).fit(pd.DataFrame(columns), LOANS.status)
    start = 600 + (peer.intercept_[0] - math.log(50)) * 20 / math.log(2)
    # Rounding, and the learnt card's 300 rows among 5,000, may move a point.
    assert_allclose([found[name] for name in columns], peer.coef_[0] * 20 / math.log(2), atol=1.5)
    assert found["Start with"] == pytest.approx(start, abs=1.5) and len(found) == 5


def test_locked_points_stay_and_the_cost_is_measured(refitted):
    assert points_of(refitted)["purpose is business"] == -60
    told, is_good = refitted.edits.to_dict(), LOANS.status == "good"
    for name, model in {"before": card(), "after": refitted}.items():
        chances = model.predict_proba(LOANS)[:, 1]
        assert told[name]["gini"] == pytest.approx(2 * roc_auc_score(is_good, chances) - 1)
        assert told[name]["log_loss"] == pytest.approx(log_loss(is_good, chances))
    assert chances.mean() == pytest.approx(is_good.mean(), abs=0.005)  # the start made up for it
    assert told["cost"]["gini"] == told["refitted"]["gini"] - told["after"]["gini"] > 0.05
    assert {"added", "deleted"} < {line["edit"] for line in told["lines"]}


def test_a_workbook_as_people_type_it_reads_the_same(refitted, tmp_path):
    lines = [
        {"attribute": " HOME ", "levels": "Owner ;MORTGAGE;", "locked": "No"},
        {},
        {"line": "7", "attribute": "Region", "levels": "south"},
        {"attribute": "Income", "up to": "1.500,5", "missing": True},
        {"attribute": "late payments", "from": "0", "up to": "2,5", "each full": "1,0"},
        {"attribute": "purpose", "levels": "Business", "points": "−60,0", "locked": "SÍ"},
        {"line": 7.0, "attribute": "age", "under": " 30"},
        {"line": 8, "share of rows": 0.5},
    ]

    def change(book):
        page = book["Lines"]
        for cell in page[1]:
            cell.value = cell.value.upper()
        page.insert_rows(1, 2)
        page.insert_cols(1)
        page["A1"], page["A5"] = "For the committee", "a remark"

    path = edited(tmp_path / "e.xlsx", lines, change=change)
    assert str(bw.fit(LOANS, edits=path)) == str(refitted)


def test_an_untouched_workbook_gives_the_same_card_whoever_saved_it(refitted, tmp_path):
    for number, model in enumerate([card(), refitted]):
        path, copy = saved(model, tmp_path / "card.xlsx"), tmp_path / f"{number}.xlsx"
        engine(path).save_to_xlsx(str(copy))
        again = bw.fit(LOANS, edits=copy)
        assert str(again) == str(model) and again.edited == model.edited


@pytest.mark.parametrize("classes", [("good", "bad"), ("a", "b", "c")])
def test_every_kind_of_line_comes_back_as_it_went(classes, tmp_path):
    def lock(book):
        page = book["Lines"]
        for row in range(2, page.max_row + 1):
            page.cell(row, [cell.value for cell in page[1]].index("locked") + 1, "x")

    model = handmade(classes)
    values = {"x": [-9, 0.3, 5, None], "=u*": TEXTS, "n": [1, 2, 3], "fold": ["Rent", "Año"]}
    rows = cases(60, VALUES | values | {"y": classes})
    again = bw.fit(rows, edits=edited(tmp_path / "e.xlsx", None, model.export("xlsx"), lock))
    assert points_of(again) == points_of(model)
    assert {line["edit"] for line in again.edits.to_dict()["lines"]} == {"locked"}


def test_the_formulas_follow_the_edits(tmp_path):
    lines = [{"attribute": "(start)", "points": 550}, *LINES[:3], LOCKED[-1]]
    lines = [{"points": 7 * n, "locked": "yes"} | line for n, line in enumerate(lines)]
    model = bw.fit(LOANS, edits=(path := edited(tmp_path / "e.xlsx", lines)))
    book, rows = engine(path), LOANS[:8].astype(object).where(LOANS.notna(), None)
    book.insert_rows(0, 3, 1)
    found = [scored(book, card(), case)["score"] for case in rows.to_dict("records")]
    assert found == model.scorecard().score(LOANS[:8]).tolist()


def test_several_classes_are_refitted(tmp_path):
    iris = pd.read_csv(EXAMPLES / "iris.csv")
    model, name = bw.fit(iris, "class", "card", lines=4), iris.columns[2]
    lines = [{"attribute": name, "up to": 2.5}, {"attribute": name, "over": "4,85"}]
    again = bw.fit(iris, edits=edited(tmp_path / "e.xlsx", lines, model.export("xlsx")))
    assert (
        again.predict(iris) == np.array(model.classes)[np.digitize(iris[name], [2.5, 4.85])]
    ).all()
    assert again.edits.cost.keys() == {"log_loss", "accuracy"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"attribute": "incme", "over": 1}], "B2: There is no attribute 'incme'.*'income'"),
        ([{"attribute": "loan", "over": 1}], "B2: There is no attribute"),
        ([{"over": 1}], "B2: Name the line's attribute"),
        ([{"attribute": "income"}], "B2: The line has no condition"),
        ([{"attribute": "home", "levels": "rent, owner"}], "C2: .*semicolon"),
        ([{"attribute": "home", "over": 3}], "D2: 'home' holds categories"),
        ([{"attribute": "income", "over": "1,500"}], "D2: '1,500' can be read in two ways"),
        ([{"attribute": "income", "over": date(2024, 5, 1)}], "D2: .* cannot be read"),
        ([{"attribute": "income", "over": "#REF!", "up to": 4}], "D2: It has an error"),
        ([{"attribute": "income", "over": "=1+1", "up to": 4}], "D2: .*formula with no result"),
        ([{"attribute": "income", "over": 5, "up to": 4}], "F2: The range ends before"),
        ([{"attribute": "income", "over": 5, "each full": 4}], "F2: It is empty"),
        ([LINES[2] | {"each full": 0}], "H2: A slope has from 1"),
        ([LINES[2], LINES[2]], "D3: This slope begins before the one in row 2"),
        ([{"attribute": "income", "special code": -9}], "J2: -9 is not a special code"),
        ([LINES[0] | {"points": "many"}], "L2: 'many' cannot be read"),
        ([LINES[0] | {"points": 2.5}], "L2: Points are whole"),
        ([LINES[0] | {"locked": "yes"}], "M2: The line is locked, but has no points"),
        ([LINES[0] | {"locked": "maybe"}], "M2: 'maybe' is neither"),
        ([line | {"line": 1, "points": 1} for line in LINES[:2]], "A3: Row 2 has this number"),
        ([{"attribute": "(start)"}] * 2, "B3: The card already has a start"),
    ],
)
def test_a_cell_that_cannot_be_understood_is_named(lines, message, tmp_path):
    with pytest.raises(bw.BayeswoodError, match=f"Sheet 'Lines', cell {message}"):
        bw.fit(LOANS[:99], edits=edited(tmp_path / "e.xlsx", lines, light()))


@cache
def light():
    """The workbook without its formulas, which take most of the time to open."""
    book = openpyxl.load_workbook(io.BytesIO(blank()))
    del book["Working"]
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_other_mistakes_are_named(tmp_path):
    def rescale(book):
        next(row for row in book["About"] if row[0].value == "odds")[1].value = 20

    path = tmp_path / "e.xlsx"
    for change, message in [
        (rescale, r"Sheet 'About', cell B\d+: odds was 50"),
        (lambda book: book.remove(book["Model"]), "is not a card's workbook"),
        (lambda book: book["Lines"].delete_cols(13), "no column headed 'locked'"),
    ]:
        with pytest.raises(bw.BayeswoodError, match=message):
            bw.fit(LOANS, edits=edited(path, None, light(), change))
    edited(path, None, light())
    for data, options, message in [
        (LOANS, {"lines": 5}, "settles 'lines'"),
        (LOANS, {"target": "home"}, "holds a card for 'status'"),
        (LOANS.assign(status="good"), {}, "same class"),
        (LOANS.assign(status="late"), {}, "no points for 'late'"),
        (LOANS.drop(columns="income"), {}, "income"),
    ]:
        with pytest.raises(bw.BayeswoodError, match=message):
            bw.fit(data, edits=path, **options)
    with pytest.raises(bw.BayeswoodError, match="as a workbook"):
        bw.fit(LOANS, edits=EXAMPLES / "iris.csv")
    with pytest.raises(bw.BayeswoodError, match="Only a card"):
        bw.fit(LOANS[:99], "status", "nb").export("xlsx")


def test_what_may_be_a_slip_gets_a_warning(tmp_path):
    lines = [
        {"attribute": "(start)", "points": 9},
        {"attribute": "income", "up to": 2000},
        {"attribute": "income", "over": 1900},
        {"attribute": "age", "over": 200, "points": 3},
    ]
    with pytest.warns(bw.BayeswoodWarning) as caught:
        model = bw.fit(LOANS, edits=edited(tmp_path / "e.xlsx", lines, light()))
    said = " ".join(str(each.message) for each in caught)
    for words in ("'Start with' were refitted", "rows 3 and 4 overlap", "meets the line in row 5"):
        assert words in said
    assert points_of(model)["age is over 200"] == 3


def test_the_refit_keeps_monotone_and_an_edit_that_breaks_it_is_told(tmp_path):
    rows = LOANS[["card_use", "status"]][:1500]
    model = bw.fit(rows, "status", "card", lines=2, monotone={"card_use": "down"})
    path = edited(tmp_path / "e.xlsx", None, model.export("xlsx"))
    again = bw.fit(rows.assign(card_use=100 - rows.card_use), edits=path)
    assert (np.diff(again.scorecard().score(pd.DataFrame({"card_use": range(100)}))) <= 0).all()
    line = {"attribute": "card_use", "over": 50, "points": 5, "locked": "yes"}
    with pytest.warns(bw.BayeswoodWarning, match="no longer monotone in 'card_use'"):
        bw.fit(rows, edits=edited(path, [line], model.export("xlsx")))


def test_the_commands_and_the_label(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    card().save("card.json")
    assert run("export", "card.json", "--to", "xlsx", "-o", "card.xlsx").exit_code == 0
    assert (tmp_path / "card.xlsx").read_bytes() == blank()
    data, path = EXAMPLES / "loans.csv", edited(tmp_path / "e.xlsx", LOCKED, light())
    result = run("fit", data, "--edits", path, "-o", "e.json", "--report", "e.html")
    assert "What the edits cost: Gini -0." in result.stdout
    assert "edited in a workbook" in run("show", "e.json").stdout
    shown, model = json.loads(run("show", "e.json", "--json").stdout), bw.load("e.json")
    assert shown["edited"] and shown["edits"]["cost"] == model.edits.cost
    assert "Edited in a workbook" in model.export("sql")
    page = (tmp_path / "e.html").read_text("utf-8")
    assert "--edits EDITED.xlsx" in page and "--method card" not in page
    assert "editado en un libro" in model.report(lang="es").html
