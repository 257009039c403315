"""What is particular to the dialects. Those that can be run obey the law of `test_agreement`."""

from datetime import timedelta

import pytest
import sqlglot
from export.runners import run_jobs
from export.test_agreement import (
    AWKWARD,
    assert_agreement,
    every_method,
    odd_shapes,
    random_sums,
    raw_values,
    schema_of,
)
from export.test_cards import card_of, conditions, slopes
from export.warehouses import TRANSLATED, WAREHOUSES, dialect_of
from support import run

import bayeswood as bw
from bayeswood.cards.model.conditions import Condition
from bayeswood.schema.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


@pytest.mark.parametrize("target", TRANSLATED)
def test_a_query_that_is_only_parsed_has_the_right_logic(target, request):
    """A model of each shape, since parsing is slow."""
    jobs = every_method() | odd_shapes() | raw_values() | conditions() | slopes()
    names = ["gaussian", "average", "routes", "two classes", "integer columns", "codes as text"]
    names += ["missing as text", "folded", "times"]
    assert_agreement(target, {name: jobs[name] for name in names}, request)
    wrong = [{"v": text} for text in ("abc", "1,5", "1.2.3", "1e", "0x10")]
    assert run_jobs(target, [(jobs["numbers as text"][0], wrong)], request) == [[None] * 5]


@pytest.mark.parametrize("target", [*WAREHOUSES, *TRANSLATED])
def test_awkward_text_stays_text_in_a_dialect(target, request):
    texts = (*AWKWARD, "a", "A", "a ", "á", "line\\\nend", "x\nGO\ny")
    name = "año 'x' -- y" if dialect_of(target) == "bigquery" else 'a]b`c"d\\'
    rows = [{name: text} for text in (*texts, "Á")]
    column, labels = Column(name, texts), ("it's", "back\\", "two\nlines", "${x}", "a", "A")
    jobs = {
        "sums": (random_sums(schema_of(column, classes=labels), [(name,)]), rows),
        "card": (card_of([column], [[Condition(name, (n,))] for n in range(len(texts))]), rows),
    }
    assert_agreement(target, jobs, request)


@pytest.mark.parametrize(
    ("dialect", "labels", "names"),
    [
        ("mysql", ("Yes", "yes", "😀", "x "), ["p_Yes", "p_yes_2", "p__", "p_x_"]),
        ("bigquery", ("1.5", "1_5", ">50K"), ["p_1_5_2", "p_1_5", "p_>50K"]),
        ("postgresql", ("é" * 40, "é" * 41), ["p_" + "é" * 29 + f"_{n}" for n in (1, 2)]),
    ],
)
def test_names_that_an_engine_cannot_hold_are_changed_aloud(dialect, labels, names):
    with pytest.warns(bw.BayeswoodWarning, match="cannot hold some names"):
        query = random_sums(schema_of(classes=labels), [()]).export("sql", dialect=dialect)
    tree = sqlglot.parse_one(query, read=dialect.replace("postgresql", "postgres"))
    assert tree.named_selects == ["prediction", *names]


def test_what_a_dialect_cannot_hold_is_refused_by_name():
    rows = [{"wait": timedelta(n), "y": n % 2} for n in range(9)]
    levels = tuple(f"{n}" + "x" * 10_000 for n in range(101))
    for model, dialect, message in [
        (bw.fit(rows, "y", "nb"), "spark", "Spark cannot hold the durations of 'wait'"),
        (random_sums(schema_of(Column("a.b", ("x",))), [()]), "bigquery", "the name 'a.b'"),
        (random_sums(schema_of(Column("u", levels)), [("u",)]), "snowflake", "1,000,000"),
        (odd_shapes()["ties"][0], "oracle", "There is no dialect 'oracle'"),
    ]:
        with pytest.raises(bw.BayeswoodError, match=message):
            model.export("sql", dialect=dialect)


def test_the_command_takes_an_engines_usual_names(tmp_path):
    (model := odd_shapes()["ties"][0]).save(path := tmp_path / "model.json")
    expected = model.export("sql", dialect="sqlserver", sql_table="dbo.loans")
    assert "FROM [dbo].[loans] AS t" in expected
    for name in ("SQL Server", "mssql", "tsql"):
        words = ["--to", "sql", "--dialect", name, "--sql-table", "dbo.loans"]
        assert run("export", path, *words).stdout == expected
