"""`describe`, the roles, and the files that `predict` writes."""

import io
import json
import os

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.api.results.description import describe
from bayeswood.formats import writers

SURVEY = EXAMPLES / "hogares.sav"


def kinds(summary):
    return {(warning["column"], warning["kind"]) for warning in summary["warnings"]}


def test_the_survey():
    summary = json.loads(run("describe", SURVEY, "-t", "pobreza", "--json").stdout)
    assert kinds(summary) == {
        ("folio", "identifier"),
        ("edad", "missing_code"),
        ("factor", "survey_weight"),
    }
    with pytest.warns(bw.BayeswoodWarning, match="'folio'.*identifier"):
        bw.fit(SURVEY, "pobreza", "nb", missing={"edad": 99})


def test_missing_codes_are_saved(tmp_path):
    roles = {"id": "folio", "survey_weight": "factor", "missing": "edad=99"}
    bw.fit(bw.read(SURVEY, **roles), "pobreza", "nb").save(tmp_path / "m.json")
    model = bw.load(tmp_path / "m.json")
    assert str(model) == str(bw.fit(SURVEY, "pobreza", "nb", **roles))
    coded = {"edad": 99.0, "gasto_luz": 9999, "educacion": 9}
    assert model.predict_one(coded, strict=True) == model.predict_one({})


def test_each_kind_of_warning():
    rng = np.random.default_rng(0)
    y, x = rng.integers(0, 2, 100), rng.normal(size=100)
    columns = {"x": x, "copy": x, "same": x * 0, "after": y + rng.random(100), "y": y}
    columns |= {"row": np.arange(100), "kids": ["0", "1", "2", "no sabe"] * 25}
    assert kinds(describe(columns, "y").to_dict()) == {
        *(("copy", "duplicate"), ("same", "constant"), ("after", "leak")),
        *(("row", "identifier"), ("kids", "stray_words")),
    }


def test_information():  # by hand: 1 bit, less 3/4 of the entropy of (1/3, 2/3)
    column = describe({"a": list("uuuv"), "y": list("ppqq")}, "y").to_dict()["columns"][0]
    assert column["information_bits"] == pytest.approx(0.311278, abs=1e-6)


def test_many_levels_get_no_information_by_chance():
    rng = np.random.default_rng(1)
    town, noise = rng.integers(0, 40, 600), rng.integers(0, 200, 600)
    named = {"ref": range(600), "noise": noise, "town": town}
    table = {name: [f"v{n}" for n in values] for name, values in named.items()}
    found = describe(table | {"y": ["pq"[n % 2] for n in town]}, "y").to_dict()["columns"]
    ref, noise, town = (column["information_share"] for column in found[:3])
    assert ref == pytest.approx(0) and noise < 0.05 and town > 0.9  # the truth is 0, 0 and 1


def test_ids_stay_text_in_every_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("id,a,y\n007,u,p\n=1+1,v,q\n")
    run("fit", "t.csv", "-t", "y", "-m", "nb", "--id", "id", "-o", "m.json")
    for name in ("o.csv", "o.xlsx", "o.parquet"):
        assert run("predict", "m.json", "t.csv", "-o", name).exit_code == 0
    cells = openpyxl.load_workbook("o.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("007", "s"), ("=1+1", "s")]
    assert bw.read("o.parquet")["id"].to_pylist() == ["007", "=1+1"]
    assert bw.read("o.csv", id="id")["id"].to_pylist() == ["007", "'=1+1"]


def test_a_value_label_declared_missing(tmp_path):
    frame = pd.DataFrame({"vote": [1, 2, 9, 1], "y": [1, 2, 1, 2]})
    labels = {"vote": {1: "Sí", 2: "No", 9: "NS/NR"}}
    frame.to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels, version=118)
    for code in ("vote=NS/NR", "ns/nr"):
        model = bw.fit(tmp_path / "t.dta", "y", "nb", missing=code)
        assert model.predict_one({"vote": 9}) == model.predict_one({}) == {1: 0.5, 2: 0.5}


def test_a_duration_is_a_number_of_days():
    frame = pd.DataFrame({"stay": pd.to_timedelta([12, 36, 240, 300, None], "h"), "y": [*"ppqqp"]})
    assert bw.read(frame)["stay"].to_pylist() == [0.5, 1.5, 10, 12.5, None]
    model = bw.fit(frame, "y", "nb")
    assert model.predict_one({"stay": frame["stay"][1]}) == model.predict_one({"stay": 1.5})


def test_a_quantity_as_the_target():
    rows = {"a": [*"pq"] * 20, "pay": list(range(100, 140)), "digit": list(range(20)) * 2}
    with pytest.warns(bw.BayeswoodWarning, match="40 different .* classification, not regression"):
        bw.fit(rows, "pay", "nb", ignore="digit")
    assert ("pay", "numeric_target") not in kinds(describe(rows, "pay", nominal="pay").to_dict())
    assert ("digit", "numeric_target") not in kinds(describe(rows, "digit").to_dict())


@pytest.mark.parametrize(
    ("form", "found"),
    [("{}A", True), ("Q{},50", True), ("Q{}", False), ("{}th", False), ("{} kg", False)],
)
def test_numbers_with_a_unit(form, found):
    rows = {"a": [form.format(n % 12) for n in range(60)]}
    assert (("a", "numbers_with_unit") in kinds(describe(rows).to_dict())) == found


@pytest.mark.parametrize(("last", "encoding"), [("z", "ascii"), ("ñ", "utf-8-sig")])
def test_a_byte_order_mark_only_where_excel_needs_it(tmp_path, monkeypatch, last, encoding):
    monkeypatch.setattr(writers, "_BYTES_AT_ONCE", 4)
    tables = [pa.table({"a": ["one", "two"]}), pa.table({"a": [last]})]
    with writers.table_writer(tmp_path / "t.csv") as write:
        for table in tables:
            write(table)
    expected = f'"a"\n"one"\n"two"\n"{last}"\n'
    assert (tmp_path / "t.csv").read_bytes() == expected.encode(encoding)
    with writers.csv_writer(piped := io.BytesIO()) as write:
        write(pa.concat_tables(tables))
    assert piped.getvalue() == expected.encode()


def test_a_pipe_gets_text_that_looks_like_a_formula_unchanged():
    out, into = os.pipe()
    with os.fdopen(into, "wb") as pipe, writers.csv_writer(pipe) as write:
        write(pa.table({"=tag": ["@fern", "=B2"]}))
    with os.fdopen(out, "rb") as piped:
        assert piped.read() == b'"=tag"\n"@fern"\n"=B2"\n'
