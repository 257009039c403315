"""Files whose rows or columns are not where a plain CSV has them. All the data is made up."""

import gzip
import json
import shutil
import sys
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from support import FIXTURES, run

import bayeswood as bw
from bayeswood import formats
from bayeswood.formats.declared.stored_dates import count_of
from bayeswood.formats.reader import known_format

AWKWARD = FIXTURES / "awkward"
BODY = "1.5,20,a\n2.5,30,b\n3.5,40,a\n"
ROWS = {"x": [1.5, 2.5, 3.5], "n": [20, 30, 40], "y": ["a", "b", "a"]}


def workbook(path, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


def test_every_row_of_a_merged_range_has_its_value():
    orchards = bw.read(AWKWARD / "04-merged.xlsx")["orchard"].to_pylist()
    assert orchards == [name for name in orchards[::6] for _ in range(6)] and all(orchards)


def test_merged_titles_names_and_totals(tmp_path):
    rows = [["Marks"], ["class", "term", None, "y"], [None, "one", "two"], ["A", 1, 2, "p"]]
    rows += [[None, 3, None, "q"], [None, 5, 6, "p"], ["Total", None, 11], [], ["From the roll"]]
    merged = ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "A7:B7", "A9:D9"]
    with pytest.warns(bw.BayeswoodWarning, match="row of totals"):
        found = bw.read(workbook(tmp_path / "a.xlsx", merged, marks=rows)).to_pydict()
    assert found == {"class": ["A", "A", None], "one": [1, 3, 5], "two": [2, 3, 6], "y": [*"pqp"]}


@pytest.mark.parametrize(("suffix", "engine"), [(".xlsx", "openpyxl"), (".ods", "odf")])
def test_the_merged_index_that_pandas_writes(tmp_path, suffix, engine):
    frame = pd.DataFrame({"g": [*"uuuvvw"], "h": [*"ppqpps"], "j": [*"ccdeef"], "k": [*"abcabc"]})
    frame["x"] = range(6)
    path = tmp_path / f"a{suffix}"
    frame.set_index([*"ghjk"]).to_excel(path, engine=engine, startrow=1, startcol=2)
    assert bw.read(path).to_pydict() == frame.to_dict("list")


def test_a_table_on_the_second_sheet(tmp_path):
    cover, rows = [["Survey of 2024"], ["x"], ["y"]], [["x", "y"], [1, "p"], [2, "q"]]
    path = workbook(tmp_path / "a.xlsx", Cover=cover, Data=rows)
    with pytest.raises(bw.BayeswoodError, match="'Cover', has no column 'y'.*sheet='Data'"):
        bw.fit(path, "y", "nb")
    with pytest.warns(bw.BayeswoodWarning, match="may be a cover.*sheet='Data'"):
        bw.describe(path)
    model = bw.fit(path, "y", "nb", sheet="Data")
    with pytest.raises(bw.BayeswoodError, match="sheet='Data'"):
        model.predict(workbook(path, Cover=cover[:1], Data=rows))


def test_a_workbook_with_a_password():
    with pytest.raises(bw.BayeswoodError, match="protected by a password"):
        bw.read(AWKWARD / "password.xlsx")


def test_a_survey_export():
    result = run("describe", AWKWARD / "07-survey-export.csv", "-t", "Q3", "--json")
    found = json.loads(result.stdout)
    columns = {column["name"]: column for column in found["columns"]}
    assert (found["n_rows"], columns["Q3"]["n_levels"], columns["Q1"]["type"]) == (30, 2, "numeric")
    assert "2 more header rows" in result.stderr


@pytest.mark.parametrize(
    "row",
    ["kg,cm,", "(kg),,", ",furlongs,-", "cm,cm,class", "Your weight?,Age,Would you?", ",,Response"],
)
def test_a_second_header_row_is_left_out(saved, row):
    with pytest.warns(bw.BayeswoodWarning, match="Left out line 2 .* units"):
        assert bw.read(saved(f"x,n,y\n{row}\n{BODY}")).to_pydict() == ROWS


@pytest.mark.parametrize("row", ["refused,unknown,a", "refused,refused,c", "NA,,c", "kg,5,c"])
def test_a_first_row_with_words_may_be_data(saved, row):
    assert bw.read(saved(f"x,n,y\n{row}\n{BODY}")).num_rows == 4


@pytest.mark.parametrize(
    "top", ["x,n,y\n-,-,\n", "x,n,y\n---,---,---\n", "Notes,,\nthat run,,on\n,and,on\nx,n,y\n"]
)
def test_dashes_below_the_header_and_notes_above_it(saved, top):
    assert bw.read(saved(top + BODY)).to_pydict() == ROWS


def test_spaces_with_no_header():
    assert bw.read(AWKWARD / "10-spaces.data", header_row=0).shape == (30, 5)
    with pytest.raises(bw.BayeswoodError, match="header_row=0"):
        bw.read(AWKWARD / "10-spaces.data")


@pytest.mark.parametrize(
    "content",
    [
        "x n y\n1.5 20 a\n2.5 30 b\n3.5 40 a\n",
        "   x    n  y \r\n 1.5   20  a \r\n 2.5   30  b\r\n 3.5   40  a  \r\n",
        'x n\ty\n1.5 20\t"a"\n2.5  30\t"b"\n3.5 40\t"a"\n',
        "x n y\n1,5 20 a\n2,5 30 b\n3,5 40 a\n",
    ],
)
def test_spaces_separate_values(saved, content):
    assert bw.read(saved(content)).to_pydict() == ROWS


def test_spaces_inside_values(saved):
    assert bw.read(saved("city\nLa Paz\nSan Juan\n")).shape == (2, 1)
    assert bw.read(saved("full name,flat no\nAnn Lee,flat 1\nJo Bo,flat 2\n")).shape == (2, 2)
    with pytest.warns(bw.BayeswoodWarning, match="delimiter='space'"):
        assert bw.read(saved("soil y\nclay p\nsand q\n")).shape == (2, 1)


@pytest.mark.parametrize(("suffix", "line"), [("data", None), ("data", 0), ("names", None)])
def test_a_pair_of_c45_files(suffix, line):
    found = bw.describe(AWKWARD / f"11-kites.{suffix}", "class", header_row=line).to_dict()
    columns = [(each["name"], each.get("n_levels")) for each in found["columns"]]
    assert columns == [("wind", None), ("shape", 3), ("tail", 3), ("class", 2)]
    assert found["n_rows"] == 30


def test_the_whole_of_c45s_format(saved):
    names = (
        "y. | the target\nkey: label.\nsize: continuous.\ncity: Lima,\n La Paz\\, BO.\ny: 0, 1\n"
    )
    saved(names, "t.names")
    path = saved("| a note, or two\n7, 2.5, Lima, 1.\n8, ?, La Paz\\, BO, 0. | odd\n", "t.test")
    found = bw.read(path).drop_columns("key").to_pydict()
    assert found == {"size": [2.5, None], "city": ["Lima", "La Paz, BO"], "y": [1, 0]}
    assert bw.fit(path, "y", "nb").attributes == ["size", "city"]


def test_names_in_prose_or_by_number(saved):
    saved("1. Title: Kites\n\n2. Sources:\n   (a) Made up, for a test.\n", "t.names")
    assert bw.read(saved("x,n,y\n" + BODY, "t.data")).to_pydict() == ROWS
    saved("a, b.\nx: continuous.\nn: continuous.\n", "t.names")
    assert bw.read(saved("x,n,y\n" + BODY, "t.data")).to_pydict() == ROWS
    assert bw.fit(saved(BODY, "t.data"), "column_3", "nb", header_row=0).classes == ["a", "b"]


@pytest.mark.parametrize("name", ["12-shifts.test", "12-shifts-no-note.test"])
def test_a_test_file_with_a_note_and_final_dots(name):
    flags = "--header-row", 0, "-t", "column_3", "-m", "c45", "--test", AWKWARD / name
    result = run("evaluate", AWKWARD / "12-shifts.data", *flags)
    assert "another 20 rows" in result.stdout and "final dot" in result.stderr
    assert ["accuracy", "100.00%"] in map(str.split, result.stdout.splitlines())


@pytest.mark.parametrize("suffix", ["tsv", "txt"])
def test_the_row_names_of_r(suffix):
    rows = bw.read(AWKWARD / f"13-row-names.{suffix}").to_pylist()
    assert len(rows) == 20 and rows[0] == {"height": 3.8, "soil": "clay", "flowered": "no"}


def test_other_headers_that_are_one_name_short(saved):
    path = saved("x,y\nFiat,1,a\nSeat,2,b\n")
    with pytest.warns(bw.BayeswoodWarning, match="one name too few"):
        assert bw.read(path).to_pydict() == {"x": [1, 2], "y": ["a", "b"]}
        assert bw.read(path, id="column_1")["column_1"].to_pylist() == ["Fiat", "Seat"]
    assert bw.read(saved("x,y\n1,a,\n2,b,\n")).to_pydict() == {"x": [1, 2], "y": ["a", "b"]}
    with pytest.raises(bw.BayeswoodError, match="has 3 values"):
        bw.read(saved("x,n\n" + BODY))


@pytest.mark.filterwarnings("ignore:Merged levels")
def test_json_means_what_csv_does(saved):
    cells = [("right", 1.234), (" right ", "n/a"), ("", "2.5"), ("n/a", None)]
    lines = "".join(json.dumps({"hand": hand, "x": x}) + "\n" for hand, x in cells)
    expected = {"hand": ["right", "right", None, None], "x": [1.234, None, 2.5, None]}
    assert bw.read(saved(lines, "a.jsonl")).to_pydict() == expected


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ('{"x": 1, "y": "a"}\n{"x": 2, "y": "b"}\n', "JSON"),
        ('\ufeff[\n {"x": 1, "y": "a"},\n {"x": 2, "y": "b"}]', "JSON"),
        ("% note\n@relation r\n@attribute x real\n@attribute y {a}\n@data\n1,a\n2,a\n", "ARFF"),
        ("[x],{y}\n1,a\n2,b\n", "delimited text"),
    ],
)
def test_standard_input_is_known_by_its_opening(content, format):
    found = json.loads(run("describe", "-", "--json", input=content.encode()).stdout)
    assert (found["reading"]["format"], found["n_rows"], len(found["columns"])) == (format, 2, 2)


@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_hexadecimal_is_text_in_a_file_of_any_size(saved, mark):
    path = saved(("k,y\n" + "5,p\n" * 300 + "0x1F,q\n").replace(",", mark))
    assert bw.read(path)["k"].to_pylist()[-2:] == ["5", "0x1F"]


def test_a_folder_of_parquet_parts(tmp_path):
    rows = {"x": [1.5, 2.5, 3.5], "y": [*"pqp"], "year": [9, 9, 10], "city": ["a/b", None, "007"]}
    pq.write_to_dataset(pa.table(rows), root := tmp_path / "t", ["year", "city"])
    for marker in ("_SUCCESS", "year=9/._SUCCESS.crc", "_temporary/0/part.parquet"):
        (root / marker).parent.mkdir(parents=True, exist_ok=True)
        (root / marker).touch()
    for data in (root, root / "year=*" / "**" / "*.parquet", root / "*"):
        assert bw.read(data).sort_by("x").to_pydict() == rows
    whole, streamed = (bw.fit(root, "year", "nb", **more) for more in ({}, {"memory": 1}))
    assert str(whole) == str(streamed) and whole.classes == [9, 10]
    (root / "_delta_log").mkdir()
    with pytest.raises(bw.BayeswoodError, match="Delta"):
        bw.read(root)


def test_a_folder_of_other_files_is_not_a_table():
    with pytest.raises(bw.BayeswoodError, match="is a folder"):
        bw.read(AWKWARD)


def test_the_dates_of_spark_and_the_index_of_dask(tmp_path):
    days = [datetime(9999, 12, 31), datetime(1500, 1, 1)]
    table = pa.table({"end": days, "__null_dask_index__": [0, 1]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert bw.read(tmp_path / "a.parquet").to_pydict() == {"end": days}
    assert bw.read(table).column_names == ["end"]


SPSS_SECONDS = (date(2024, 4, 1) - date(1582, 10, 14)).days * 86_400
DAYS = (date(2024, 4, 1) - date(1960, 1, 1)).days
WRITE = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


@pytest.mark.parametrize(
    ("suffix", "display", "stored", "expected"),
    [
        *(("sav", form, SPSS_SECONDS, date(2024, 4, 1)) for form in ("MOYR8", "QYR8", "EDATE10")),
        ("sav", "DATETIME20", SPSS_SECONDS + 86_399, date(2024, 4, 1)),
        ("sav", "TIME8", 30 * 3600, 1.25),
        ("sav", "DTIME11", 60 * 3600, 2.5),
        ("sav", "TIME8", 9.5 * 3600, time(9, 30)),
        ("dta", "%tdDD/NN/CCYY", DAYS, date(2024, 4, 1)),
        ("dta", "%tcDDmonCCYY_HH:MM", DAYS * 86_400_000, date(2024, 4, 1)),
        ("dta", "%tm", 64 * 12 + 3, date(2024, 4, 1)),
        ("dta", "%tq", -1, date(1959, 10, 1)),
        ("dta", "%th", 129, date(2024, 7, 1)),
        ("dta", "%tw", 64 * 52 + 1, date(2024, 1, 8)),
        ("dta", "%ty", 2024, 2024),
        ("dta", "%tcHH:MM", 9.5 * 3_600_000, time(9, 30)),
        *(("xpt", form, DAYS, date(2024, 4, 1)) for form in ("MONYY7", "YYQ6", "DATE9")),
        ("xpt", "DTDATE9", DAYS * 86_400, date(2024, 4, 1)),
        ("xpt", "HHMM5", 30 * 3600, 1.25),
    ],
)
def test_the_dates_of_spss_stata_and_sas(tmp_path, suffix, display, stored, expected):
    frame, path = pd.DataFrame({"v": [stored, None], "k": [1, 2]}), tmp_path / f"a.{suffix}"
    WRITE[suffix](frame, path, variable_format={"v": display})
    assert bw.read(path)["v"].to_pylist() == [expected, None]


def test_other_formats_are_not_dates():
    shown = {"SPSS": ["F8.2", "WKDAY9", "MONTH3"], "Stata": ["%9.0g", "%tg"], "SAS": ["DOLLAR8."]}
    assert not any(count_of(program, form) for program, own in shown.items() for form in own)


def test_a_model_that_learnt_a_date_as_a_plain_number_gets_that_number(tmp_path):
    frame = pd.DataFrame({"v": [DAYS, DAYS + 9] * 3, "y": [*"pq"] * 3})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format={"v": "%tdDD/NN/CCYY"})
    assert list(bw.fit(frame, "y", "c45").predict(tmp_path / "a.dta")) == list(frame["y"])


def test_statas_floats_are_their_decimals(tmp_path):
    pd.DataFrame({"x": [0.3, None]}, dtype="float32").to_stata(tmp_path / "a.dta")
    assert bw.read(tmp_path / "a.dta")["x"].to_pylist() == [0.3, None]


@pytest.mark.parametrize("suffix", ["sav", "dta", "xlsx", "parquet"])
def test_any_file_may_be_gzipped(tmp_path, suffix):
    write = WRITE | {"xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
    write[suffix](pd.DataFrame(ROWS), path := tmp_path / f"a.{suffix}")
    packed = gzip.compress(path.read_bytes())
    (path := tmp_path / f"a.{suffix}.gz").write_bytes(packed)
    assert bw.read(path).to_pydict() == ROWS
    path.write_bytes(packed[:-20])
    with pytest.raises(bw.BayeswoodError, match="cut short"):
        bw.read(path)


FORMAT = """
import pyarrow as pa

from bayeswood.cells.raw import Raw

SUFFIXES = (".pairs",)


def read(path, request):
    lines = path.read_text().splitlines()
    rows = [dict(pair.split(":") for pair in line.split()) for line in lines]
    return Raw(pa.Table.from_pylist(rows), {"format": "pairs"}, written=True, decimal=".")
"""


def test_a_new_format_is_one_file(tmp_path, monkeypatch, request):
    """The folder that holds it stands in for `formats`, which other tests are reading."""
    (folder := tmp_path / "formats").mkdir()
    (folder / "pairs.py").write_text(FORMAT)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(folder)])
    request.addfinalizer(known_format.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("bayeswood.formats.pairs"))
    (path := tmp_path / "a.pairs").write_text("x:1.5 n:20 y:a\nx:2.5 n:30 y:b\nx:3.5 n:40 y:a\n")
    assert bw.read(path).to_pydict() == ROWS
    assert "Read as pairs" in run("describe", path).stdout
    shutil.copy(path, tmp_path / "b.pairs")
    assert list(bw.fit(tmp_path / "*.pairs", "y", "nb").predict(path)) == ROWS["y"]
