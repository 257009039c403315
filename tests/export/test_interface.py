"""The options, the refusals, the command, and what only one language has."""

import math
import sqlite3
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from export.runners import DATABASES, connect, javascript_result, load, python_module
from export.test_agreement import model_of, odd_shapes, random_sums, raw_values, schema_of
from numpy.testing import assert_allclose
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.export import LANGUAGES, normal
from bayeswood.export.sql import text
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Column

IRIS = EXAMPLES / "iris.csv"
every_database = pytest.mark.parametrize("engine", DATABASES)


@pytest.fixture(scope="module")
def iris():
    return bw.fit(IRIS, "class", "c45")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_command_writes_what_the_library_gives(language, tmp_path):
    model = random_sums(schema_of(Column("año", ("sí", "a\nb"))), [("año",)])
    model.save(saved := tmp_path / "model.json")
    expected = model.export(language).encode()
    assert run("export", saved, "--to", language).stdout_bytes == expected
    assert run("export", saved, "--to", language, "-o", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out").read_bytes() == expected


@pytest.mark.parametrize(
    ("language", "options", "message"),
    [
        ("javscript", {}, "Did you mean 'javascript'"),
        ("sql", {"table": "t"}, "Did you mean 'sql_table'"),
        ("python", {"sql_table": "t"}, "is for sql"),
        ("c", {"name": "my model"}, "cannot be a name"),
        ("sql", {"sql_table": "a..b"}, "not a table's name"),
        ("sql", {"sql_table": "bw_scores"}, "main.bw_scores"),
        ("sql", {"sql_keep": ""}, "name is empty"),
        ("sql", {"sql_keep": "a\0"}, "NUL"),
    ],
)
def test_mistakes_are_named(iris, language, options, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        iris.export(language, **options)


def test_lbr_is_refused_with_the_reason():
    model = bw.fit(IRIS, "class", "lbr")
    for language in LANGUAGES:
        with pytest.raises(bw.BayeswoodError, match="keeps its training rows"):
            model.export(language)


def test_a_query_too_wide_for_an_engine_says_so():
    columns = [Column(f"x{n}", ("a",)) for n in range(1_700)]
    with pytest.warns(bw.BayeswoodWarning, match=r"limit of PostgreSQL \(1,664\)\. Run"):
        random_sums(schema_of(*columns), [()]).export("sql")


@every_database
def test_ids_are_copied_from_a_named_table_and_the_query_makes_a_view(engine, request):
    rows = pd.read_csv(IRIS).assign(key=[f"{n:03}" for n in range(150, 0, -1)])
    model = bw.fit(rows, "class", "c45", id="key")
    table = ("public" if engine == "postgresql" else "main") + '."Mis.""datos"'
    with connect(engine, request) as connection:
        load(connection, rows.to_dict("records"), list(rows), table)
        connection.execute(f"CREATE VIEW scored AS {model.export('sql', sql_table=table)}")
        found = connection.execute("SELECT key, prediction FROM scored").fetchall()
        assert found == list(zip(rows["key"], model.predict(rows), strict=True))
        cursor = connection.execute(model.export("sql", sql_table=table, sql_keep="class"))
        assert [each[0] for each in cursor.description[:2]] == ["class", "prediction"]
        connection.execute(f"DELETE FROM {table}")
        assert connection.execute("SELECT * FROM scored").fetchall() == []


def test_sqlite_does_not_take_an_absent_column_for_text(iris, request):
    with connect("sqlite", request) as connection:
        load(connection, [{"petal_width": 1.0}], ["petal_width"])
        with pytest.raises(sqlite3.OperationalError, match="petal_length"):
            connection.execute(iris.export("sql"))


@every_database
def test_numbers_are_written_without_loss(engine, request):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=2_000) * 10.0 ** rng.integers(-30, 30, 2_000)).tolist()
    numbers += [0.002877, 0.1 + 0.2, 2.0**53 + 2, 1e22, 1e23, 3e9, -1e300, 1e-200]
    listed = text.values((([x], "") for x in numbers), [0])
    with connect(engine, request) as connection:
        assert [x for (x,) in connection.execute(listed).fetchall()] == numbers


def test_sqlite_indexes_a_very_large_table(request):
    schema = schema_of(*(Column(name).binned(range(183)) for name in "uv"), classes=("a",))
    model = model_of(
        FactorModel(schema, ((Factor((*"uvy",), np.zeros((185, 185, 1))),),), np.ones(1))
    )
    with connect("sqlite", request) as connection:
        load(connection, [{"u": 1, "v": 1}], "uv")
        plan = connection.execute(f"EXPLAIN QUERY PLAN {model.export('sql')}").fetchall()
    assert "SEARCH bw_tables" in str(plan)


def test_the_normal_tail_is_erfc():
    xs = np.linspace(0, normal.FARTHEST, 1_001)
    tails = np.exp(-xs * xs) * np.polyval(normal.COEFFICIENTS, (xs - 4) / (xs + 4)) / (1 + 2 * xs)
    assert_allclose(tails, list(map(math.erfc, xs)), rtol=3e-14)


@pytest.mark.parametrize(
    ("case", "values"),
    [
        ("missing codes", [np.float32(1.5), np.int8(99), Decimal("1.6"), pd.NA, True]),
        ("codes", [np.int64(2), np.int64(9007199254740993), Decimal("2.5"), np.True_, pd.NA]),
        ("dates", [datetime(2024, 1, 31, 23), np.datetime64(date(2000, 2, 29), "ns"), pd.NaT]),
    ],
)
def test_python_takes_the_scalars_of_numpy_and_pandas(case, values):
    model = raw_values()[case][0]
    predict_proba = python_module(model)["predict_proba"]
    for value in values:
        assert predict_proba({"v": value}) == pytest.approx(model.predict_one({"v": value}))


def test_python_labels_keep_their_type():
    model = random_sums(schema_of(classes=(True, 2, 2.5, 1e300, "3")), [()])
    labels = python_module(model)["predict_proba"]({})
    assert [(type(each), each) for each in labels] == [(type(c), c) for c in model.classes]


def test_javascript_explains_an_average(tmp_path):
    schema = schema_of(Column("u", ("p", "q")), classes=("a", "b"))
    first = (Factor(("y",), np.log([0.5, 0.5])), Factor(("u", "y"), np.log([[0.2, 0.6]] * 3)))
    model = model_of(
        FactorModel(schema, (first, (Factor(("y",), np.log([0.05, 0.05])),)), np.ones(2) / 2)
    )
    why = javascript_result(model, 'explain({ u: "q" })', tmp_path)
    assert why["probabilities"] == pytest.approx({"a": 0.3, "b": 0.7})
    assert [member["weight"] for member in why["members"]] == pytest.approx([0.8, 0.2])
    terms = why["members"][0]["terms"]
    assert [term["attributes"] for term in terms] == [[], ["u"]]
    assert_allclose(np.exp([term["scores"] for term in terms]), [[0.5, 0.5], [0.2, 0.6]])


def test_javascript_explains_a_tree(iris, tmp_path):
    why = javascript_result(iris, "explain({ petal_width: 1.7 })", tmp_path)
    # In J48's tree for iris, 48 of these 54 flowers have petals no longer than 4.9.
    assert [path["weight"] for path in why["paths"]] == pytest.approx([48 / 54, 6 / 54])
    assert [(step["when"], step["shared"]) for step in why["paths"][0]["steps"]] == [
        ("petal_width > 0.6", False),
        ("petal_width <= 1.7", False),
        ("petal_length <= 4.9", True),
    ]


def test_the_odd_shapes_include_rows_that_every_class_rules_out():
    for name in ("average", "ruled out"):
        model, rows = odd_shapes()[name]
        with pytest.warns(bw.BayeswoodWarning, match="every class rules out"):
            model.predict_proba([{**row, "one bin": None} for row in rows if row["u"] != "z"])
