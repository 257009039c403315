"""Nothing that is made from a query holds its texts, numbers or comments."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from support import run

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
MARKS = (b"AC-0017", b"7654321", b"Quispe")
QUERY = """SELECT x, u, y, u IN ('p', 'AC-0017'), x < 7654321, x < 3 FROM loans
WHERE u <> 'AC-0017' /* for Quispe */ AND x < 7654321"""
FRAME = pd.DataFrame({"x": n % 7, "u": "pqr"[n % 3], "y": "ab"[n % 7 < 3]} for n in range(90))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("bank.db")) as connection:
        FRAME.to_sql("loans", connection, index=False)


def test_no_file_holds_a_literal():
    for line in (
        "fit bank.db -t y -m card -o card.json --report fit.html",
        "evaluate bank.db -t y -m nb --folds 2 -o evaluate.xlsx --report evaluate.html --lang es",
        "compare bank.db -t y -m nb -m c45 --folds 2 -o compare.md --report compare.html",
        "study bank.db -t y -m nb -m c45 --folds 2 -o study.tex --figures .",
        "validate card.json bank.db -o validate.xlsx --report validate.html",
        "network learn bank.db -o net.json --report net.html",
    ):
        result = run(*line.split(), "--query", QUERY)
        assert result.exit_code == 0, result.stderr
    for ending in ("xlsx", "sql", "py", "pmml"):
        assert run("export", "card.json", "-o", f"card.{ending}").exit_code == 0
    for path in Path().iterdir():
        contents = [path.read_bytes()]
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as archive:
                contents = list(map(archive.read, archive.namelist()))
        assert not [mark for mark in MARKS for content in contents if mark in content], path
    assert "--query QUERY" in Path("fit.html").read_text("utf-8")


def test_only_a_column_that_is_named_by_its_formula_is_renamed():
    with closing(duckdb.connect()) as duck:
        duck.from_df(FRAME).create("loans")
        assert not any(mark in str(bw.read(duck, query=QUERY).schema).encode() for mark in MARKS)
        duck.from_df(pd.DataFrame({"x (2020)": [1], "2020": [1], "x 2020": [1]})).create("wide")
        found = bw.read(duck, query='SELECT *, 1 AS "x < 2020" FROM wide WHERE 1 < 2020')
        assert found.column_names == ["x (2020)", "2020", "x 2020", "x < 2020"]
    names = bw.read("bank.db", query=QUERY).column_names
    assert names[3:] == ["u IN (?, ?)", "x < ?", "x < ? (2)"]
    earlier = bw.fit(FRAME.assign(**{"x < 3": FRAME.x < 3}).astype({"x < 3": int}), "y", "nb")
    assert len(earlier.predict_table("bank.db", query=QUERY)) == len(FRAME)
