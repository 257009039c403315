"""A number or date that is stored as text gets the library's answer or none, never another."""

from datetime import date
from itertools import product

import pytest
from export.runners import DATABASES, PROGRAMS, connect, run_jobs
from export.test_agreement import assert_agreement, random_sums, schema_of
from export.test_cards import card_of
from export.warehouses import TRANSLATED, WAREHOUSES

from bayeswood.cards.model.conditions import Condition
from bayeswood.schema.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

QUERIES = (*DATABASES, *WAREHOUSES, *TRANSLATED)
CUTS = (-1000.0, -2.0, 0.2, 1.1, 2.0, 3.0, 20.0, 200.0, 2000.0, 2500.2, 1e4, 1e5, 1e6)
WITH_COMMA = ["2.500", "2.500,5", " 2.500 ", "  +2.500", "-2.500", "2,5", "2,500", "1.234.567,8"]
WITH_COMMA += ["12", "2.5", "0.125", "2500.125", "2.5e3", "5,", "?", None]
WITH_POINT = ["2,500", "2,500.5", " -2,500 ", "1,234,567.8", "2.500", "12", None]


def model_of(**column):
    return random_sums(schema_of(Column("v", **({"cuts": CUTS} | column))), [("v",)])


def rows_of(values):
    return [{"v": value} for value in values]


@pytest.mark.parametrize("target", QUERIES)
def test_a_query_reads_the_marks_that_its_model_learnt(target, request):
    comma = model_of(decimal_comma=True)
    card = card_of([Column("v", decimal_comma=True)], [[Condition("v", above=100.0)]])
    jobs = {
        "decimal comma": (comma, rows_of(WITH_COMMA)),
        "card": (card, rows_of(WITH_COMMA)),
        "real numbers": (comma, rows_of([2.125, -2.125, 2500.125, None])),
        "whole numbers": (comma, rows_of([2, 2500])),
        "decimal point": (model_of(), rows_of(WITH_POINT)),
        "unit": (model_of(units=("año", "años")), rows_of(["1 año", " 2,500.5 años", "12", None])),
    }
    assert_agreement(target, jobs, request)


@pytest.mark.parametrize(
    ("engine", "kind", "number"),
    [
        ("sqlite", "", 2500),
        ("sqlite", "REAL", 2.5),
        *((engine, "DECIMAL(9, 3)", 2.5) for engine in DATABASES),
        *((engine, kind, 2500) for engine in DATABASES for kind in ("VARCHAR(9)", "CHAR(9)")),
    ],
)
def test_the_type_of_a_column_says_what_a_point_is(engine, kind, number, request):
    model = model_of(decimal_comma=True)
    with connect(engine, request) as connection:
        connection.execute(f"CREATE TABLE data (v {kind})")
        connection.execute("INSERT INTO data VALUES ('2.500')")
        ((_, *found),) = connection.execute(model.export("sql")).fetchall()
    assert found == pytest.approx([*model.predict_one({"v": number}).values()])


@pytest.mark.parametrize("target", [*PROGRAMS, *DATABASES, *WAREHOUSES, "parsed-sqlserver"])
def test_no_text_is_read_otherwise_than_by_the_library(target, request):
    pieces = product(
        ["", "0", "2", "-25", "2500"],
        ".,",
        ["", "5", "500", "5000"],
        ["", ".", ",500", ".500", ",5"],
    )
    numbers = [
        *map("".join, pieces),
        "2 500",
        "2'500",
        "25%",
        "$2.500",
        "(2.500)",
        "2.500-",
        "--2,5",
        "2-,5",
    ]
    days = ["02/03/2024", "13/03/2024", "03/13/2024", "2/3/2024", "02-03-2024", "02.03.24"]
    days += [
        "02/03/2024 9:30",
        "02/03/20245",
        "30/02/2024",
        "2024/03/02",
        "2024-03-02",
        "2 mar 2024",
    ]
    cuts = tuple((date(2024, m, d) - date(1970, 1, 1)).days for m, d in [(2, 9), (3, 5), (4, 1)])
    jobs = [(model_of(decimal_comma=each), rows_of(numbers)) for each in (True, False)]
    jobs += [(model_of(cuts=cuts, date=each), rows_of(days)) for each in ("dmy", "mdy", "ymd")]
    measures = ["12", "2.500 kg", "2,500kg", "2,5 kg", "12 KG", "12 lb", "1kg2kg", "kg", "1e3 kg"]
    jobs += [
        (model_of(units=("kg",), decimal_comma=each), rows_of(measures)) for each in (True, False)
    ]
    for (model, rows), answers in zip(jobs, run_jobs(target, jobs, request), strict=True):
        assert any(answers)
        for row, answer in zip(rows, answers, strict=True):
            if answer is not None:
                assert answer[1:] == pytest.approx(tuple(model.predict_one(row).values())), row
