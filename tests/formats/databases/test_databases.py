"""Databases as programmers hold them, predictions written to one, and ids that come out exact."""

import csv
import io
import json
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import sqlalchemy
from numpy.testing import assert_array_equal
from support import run

import bayeswood as bw
from bayeswood.api.models import predictions
from bayeswood.datasets import dataset

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
ROWS = [{"key": n, "x": n % 7 / 4, "u": "pqr"[n % 3], "y": "ab"[n % 5 < 2]} for n in range(30)]
FRAME = pd.DataFrame(ROWS)
MODEL = bw.fit(ROWS, "y", "nb", id="key")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("m.json")
    FRAME.to_csv("rows.csv", index=False)
    with closing(sqlite3.connect("rows.db")) as connection:
        FRAME.to_sql("rows", connection, index=False)


def engine_of(url):
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)


def test_every_way_to_hold_a_database():
    with closing(duckdb.connect("duck.db")) as duck:
        duck.from_df(FRAME).create("rows")
    expected, engine = MODEL.predict_proba(ROWS), engine_of("sqlite:///rows.db")
    with (
        closing(sqlite3.connect("rows.db")) as lite,
        duckdb.connect() as duck,
        engine.connect() as held,
    ):
        lite.row_factory = lambda cursor, row: {"not": "a tuple"}
        duck.from_df(FRAME).create("rows")
        for data in (lite, engine, held, duck, "duck.db", "duckdb:///duck.db", engine.url):
            for options in ({}, {"table": "main.rows"}, {"query": "select * from rows;"}):
                assert_array_equal(MODEL.predict_proba(data, **options), expected)
            with pytest.raises(bw.BayeswoodError, match="Did you mean 'rows'"):
                bw.read(data, table="row")
            with pytest.raises(bw.BayeswoodError):
                bw.read(data, query="delete from rows returning *")
            assert len(bw.read(data)) == len(ROWS)
        relation = duck.table("rows")
        assert str(bw.fit(relation, "y", "nb", id="key", memory=1)) == str(MODEL)
        assert bw.read(relation.filter("key < 0")).column_names == list(FRAME)


def test_a_callers_connection_is_left_as_it_was():
    with closing(sqlite3.connect("rows.db")) as connection:
        connection.execute("delete from rows where key > 9")
        assert len(bw.read(connection)) == 10 and connection.in_transaction
        connection.execute("delete from rows")
        connection.rollback()
        assert len(bw.read(connection)) == 30 and not connection.in_transaction


def test_sqlite_needs_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    words = ["-o", "sqlite:///rows.db", "--output-table", "scored"]
    assert run("predict", "m.json", "rows.db", *words).exit_code == 0
    assert bw.read("rows.db", table="scored") == MODEL.predict_table(ROWS)


@pytest.fixture(params=["out.sqlite", "out.duckdb", "postgres_url", "mariadb_url"])
def output(request):
    return request.param if "." in request.param else request.getfixturevalue(request.param)


def test_predictions_go_to_a_table_whole_or_not_at_all(output, monkeypatch):
    def predict(*more):
        return run(
            "predict", "m.json", "rows.db", "-o", output, "--output-table", "50% Scored", *more
        )

    def stored():
        return bw.read(output, table="50% Scored").to_pylist()

    def failing(*arguments):
        calls.append(1)
        if len(calls) > 2:
            raise bw.BayeswoodError("The third batch fails.")
        return whole(*arguments)

    expected, whole, calls = MODEL.predict_table(ROWS).to_pylist(), predictions._predictions, []
    monkeypatch.setattr(dataset.Dataset, "_slice_rows", lambda self, width: 8)
    assert predict().exit_code == 0 and stored() == expected
    assert "already has a table '50% Scored'" in predict().stderr
    for how in ("replace", "append"):
        with monkeypatch.context() as patch:
            patch.setattr(predictions, "_predictions", failing)
            calls.clear()
            assert "third batch" in predict("--if-exists", how).stderr
        assert stored() == expected
    assert predict("--if-exists", "append").exit_code == 0 and stored() == expected * 2
    assert predict("--if-exists", "replace").exit_code == 0 and stored() == expected
    with pytest.raises(bw.BayeswoodError) as listing:
        bw.read(output, table="?" * 30)
    assert "bw_" not in str(listing.value)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rows.csv", "-o", "new.db"], "Name the table to write"),
        (["rows.csv", "-o", "p.csv", "--output-table", "t"], "is for a database"),
        (["rows.csv", "-o", "no/new.db", "--output-table", "t"], "there is no folder"),
        (["absent.csv", "-o", "new.db", "--output-table", "t"], "no file 'absent.csv'"),
        (["absent.csv", "-o", "rows.db", "--output-table", "ROWS"], "already has a table"),
        (
            ["rows.db", "-o", "./rows.db", "--output-table", "rows", "--if-exists", "replace"],
            "input",
        ),
    ],
)
def test_a_mistake_about_the_table_changes_nothing(words, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run("predict", "m.json", *words).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "address",
    [
        "jdbc:postgresql://db.invalid/loans?user=ana&password=hunter2",
        "jdbc:oracle:thin:ana/hunter2@db.invalid:1521:x",
        "host=db.invalid dbname=loans password='hunter2*'",
        "Driver={ODBC Driver 18};Server=db.invalid;Uid=ana;Pwd={hunter2?}",
        "Data Source=db.invalid;Password=hunter2[",
        "ana/hunter2@db.invalid:1521/loans",
    ],
)
def test_a_password_is_not_shown_in_any_form_of_address(address, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)  # so that nothing can be reached
    for words in (
        ["fit", address, "-t", "y"],
        ["predict", address, "rows.csv"],
        ["predict", "m.json", "rows.csv", "-o", address, "--output-table", "t"],
        ["fit", "rows.csv", "-t", "y", "-o", address],
        ["fit", "host=db.invalid", "password=hunter2", "-t", "y"],
    ):
        result = run(*words)
        assert result.exit_code and "Error:" in result.stderr and "hunter2" not in result.output


IDS = {
    "long": [Decimal(f"1234567890123456789{n}") for n in range(2)],
    "cents": [Decimal("1.50"), Decimal("0.00")],
    "huge": [2**70, -1],
    "moment": [datetime(2024, 1, 31), datetime(2024, 1, 31, 8, 0, 1, 250)],
    "zoned": [datetime(2024, 1, 31, hour, tzinfo=UTC) for hour in (0, 8)],
    "day": [date(2024, 1, 31), date(1900, 1, 1)],
    "hour": [time(8), time(8, 0, 1)],
    "uuid": [UUID(int=1), UUID(int=2**127)],
    "text": ["007", " NA"],
    "mixed": [1, 1.5],
}
TYPES = "numeric(20) numeric(5,2) numeric timestamp timestamptz date time uuid text numeric"


def as_texts(rows):
    return {name: [str(row[name]) for row in rows[:2]] for name in IDS}


def test_ids_come_out_as_they_went_in(postgres_url):
    rows = [row | {name: [*IDS[name], None][n] for name in IDS} for n, row in enumerate(ROWS[:3])]
    expected, flags = as_texts(rows), [word for name in IDS for word in ("--id", name)]
    for data in (
        rows,
        pd.DataFrame(rows, dtype=object),
        {k: [r[k] for r in rows] for k in rows[0]},
    ):
        assert as_texts(MODEL.predict_table(data, id=list(IDS)).to_pylist()) == expected
    pyarrow.parquet.write_table(bw.read(rows, id=list(IDS)), "ids.parquet")
    with engine_of(postgres_url).begin() as connection:
        columns = ", ".join(map(" ".join, zip(IDS, TYPES.split(), strict=True)))
        connection.exec_driver_sql(f"create table ids (key int, x real, u text, y text, {columns})")
        marks = ", ".join(["%s"] * len(rows[0]))
        connection.exec_driver_sql(
            f"insert into ids values ({marks})", [(*r.values(),) for r in rows]
        )
    server = f"{postgres_url}?options=-ctimezone%3DUTC"
    for source in (["ids.parquet"], [server, "--table", "ids"]):
        words = ["predict", "m.json", *source, *flags]
        assert as_texts([*csv.DictReader(io.StringIO(run(*words).stdout))]) == expected
        found = json.loads(run(*words, "--json").stdout)
        assert as_texts(found) == expected and {found[2][name] for name in IDS} == {None}
        run(*words, "-o", "out.xlsx")
        names, *cells = openpyxl.load_workbook("out.xlsx").active.values
        assert as_texts([dict(zip(names, row, strict=True)) for row in cells]) == expected
        for output in ("out.db", server):
            run(*words, "-o", output, "--output-table", "copy", "--if-exists", "replace")
            assert as_texts(bw.read(output, table="copy", id=list(IDS)).to_pylist()) == expected
    joined = f"select * from ids join copy using ({', '.join(list(IDS)[:6])}, uuid)"
    with engine_of(server).connect() as connection:
        assert len(connection.exec_driver_sql(joined.replace(" huge,", "")).all()) == 2


def test_ids_of_other_kinds_in_text():
    columns = {"big": [201901010001.0, None], "raw": [b"ab", b"\xff"], "list": [[1], []]}
    pyarrow.parquet.write_table(pa.table({"x": [1, 2], "u": ["p", "q"], **columns}), "a.parquet")
    printed = run("predict", "m.json", "a.parquet", *(f"--id={name}" for name in columns)).stdout
    found = [[row[name] for name in columns] for row in csv.DictReader(io.StringIO(printed))]
    assert found == [["201901010001", "ab", "[1]"], ["", "\\xff", "[]"]]
    with pytest.raises(bw.BayeswoodError, match="name of a column of results"):
        MODEL.predict_table(FRAME.assign(prediction=1), id="prediction")


def test_ids_of_files_that_store_numbers():
    kinds = {"key": "numeric", "at": 'date "yyyy-MM-dd HH:mm"', "x": "numeric", "u": "{p,q}"}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = "12345678901234567891,'2024-01-31 08:01',1,p\n{1 ?, 2 1}\n"
    Path("a.arff").write_text(f"@relation r\n{header}@data\n{rows}")
    found = MODEL.predict_table("a.arff", id=["key", "at"]).to_pydict()
    assert (found["key"], found["at"]) == (
        ["12345678901234567891", "0"],
        ["2024-01-31 08:01", None],
    )
    FRAME[:2].assign(key=[1.234, 201901010001]).to_excel("a.xlsx", index=False)
    assert MODEL.predict_table("a.xlsx")["key"].to_pylist() == ["1.234", "201901010001"]


def test_update_takes_one_row():
    row = {"x": 0.5, "u": "new", "y": "b"}
    assert str(MODEL.update(row)) == str(MODEL.update([row])) != str(MODEL)
    assert str(MODEL.update({"y": "a"})) == str(MODEL.update([{"x": None, "u": None, "y": "a"}]))
    assert str(MODEL.update({name: [value] for name, value in row.items()})) == str(
        MODEL.update(row)
    )
    with pytest.raises(bw.BayeswoodError, match="'y'"):
        MODEL.update({"x": 0.5})
