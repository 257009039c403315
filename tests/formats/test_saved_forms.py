"""Tables as reports, exports and other programs save them. All the data is made up."""

import struct
import zipfile

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from support import run

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
PLAIN = {"x": [47, 5], "y": ["a", "b"]}
NORTH, SOUTH = "North,12,0\nNorth,30,1\nNorth,9,1\n", "South,7,1\nSouth,21,0\nSouth,5,1\n"


def workbook(path, rows):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(rows):
            sheet.write_row(number, 0, cells)
    return path


@pytest.mark.parametrize(
    "body",
    [
        f"{NORTH}North Total,51,2\n{SOUTH}South Total,33,2\nGrand Total,84,4\n",
        f"{NORTH}Subtotal,51,\n{SOUTH}Subtotal,33,\n",
        f"{NORTH}Total,51,2\n{SOUTH}Total,33,2\nTotal,84,4\n",
        f"{NORTH}Promedio North,17,0.67\n{SOUTH}Promedio South,11,0.67\n",
        f"Total,84,4\nTotal North,51,2\n{NORTH}Total South,33,2\n{SOUTH}",
    ],
)
def test_subtotals_are_left_out(saved, body):
    with pytest.warns(bw.BayeswoodWarning) as caught:
        rows = bw.read(saved(f"depot,km,late\n{body}"))
    assert rows["km"].to_pylist() == [12, 30, 9, 7, 21, 5]
    assert any("of subtotals" in str(each.message) for each in caught)


def test_subtotals_of_a_large_file(saved):
    path = saved("depot,km,late\n" + f"{NORTH * 100}North Total,5100,200\n" * 40)
    assert len(bw.read(path)) == 12_000


@pytest.mark.parametrize("row", ["Total,40,1", "Total,51,0", "Average,17,1"])
def test_a_row_that_adds_up_nothing_stays(saved, row):
    assert len(bw.read(saved(f"firm,km,late\n{NORTH}{row}\n{SOUTH}"))) == 7


@pytest.mark.parametrize(
    "header",
    [
        "before,,after,,y\nrate,pulse,rate,pulse,",
        "before,,after,,\nrate,pulse,rate,pulse,y",
        "before,before,after,after,y\nrate,pulse,rate,pulse,",
    ],
)
def test_a_name_that_repeats_takes_its_heading(saved, header):
    path = saved(f"{header}\n" + "1,2,3,4,a\n5,6,1,8,b\n" * 3)
    names = ["before rate", "before pulse", "after rate", "after pulse", "y"]
    assert bw.read(path).column_names == names
    model = bw.fit(path, "y", "c45")
    swapped = header.replace("before", "#").replace("after", "before").replace("#", "after")
    assert list(model.predict(saved(f"{swapped}\n" + "3,4,1,2,a\n1,8,5,6,b\n" * 2))) == [*"abab"]


@pytest.mark.parametrize(
    "header",
    [
        "tray\theight\tplot\ty\nstring\tcontinuous\tdiscrete\tdiscrete\nmeta\t\t\tclass",
        "tray\theight\tplot\ty\nd\tc\t1 2\td\ni\t\t\tc",
        "mS#tray\tC#height\tD#plot\tcD#y",
    ],
)
def test_oranges_headers(saved, header):
    found = bw.describe(saved(f"{header}\nt\t59\t1\ta\nu\t40\t2\tb\nu\t41\t2\tb\n"), "y").to_dict()
    assert found["n_rows"] == 3
    assert [(c["name"], c["type"], c["role"]) for c in found["columns"][:3]] == [
        ("tray", "nominal", "ignore"),
        ("height", "numeric", "attribute"),
        ("plot", "nominal", "attribute"),
    ]


@pytest.mark.parametrize("copies", [1, 8000])
def test_cells_that_are_wrapped_for_excel(saved, copies):
    rows = bw.read(saved("k,x\n" + '="007",="47"\n"=""08""",5\n' * copies), id="k")
    assert rows.to_pydict() == {"k": ["007", "08"] * copies, "x": [47, 5] * copies}


@pytest.mark.parametrize(
    "content",
    [
        b"x\ty\n47\ta\n5\tb\n",
        "x\ty\r\n47\ta\r\n5\tb\r\n".encode("utf-16"),
        b"<html><table><tr><th>x<th>y<tr><td>47<td><b>a</b><tr><td>5</td><td>b</td></table>",
        b'<?xml version="1.0"?><Workbook><Table>'
        + b"".join(
            b"<Row><Cell><Data>%s</Data></Cell><Cell><Data>%s</Data></Cell></Row>" % cells
            for cells in ((b"x", b"y"), (b"47", b"a"), (b"5", b"b"))
        )
        + b"</Table></Workbook>",
    ],
)
def test_text_under_a_workbooks_name(tmp_path, content):
    (path := tmp_path / "export.xls").write_bytes(content)
    assert bw.read(path).to_pydict() == PLAIN


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet", "t.sav"])
def test_a_zip_that_holds_one_table(tmp_path, name):
    frame, inner = pd.DataFrame(PLAIN), tmp_path / name
    if name == "t.sav":
        pyreadstat.write_sav(frame, str(inner))
    else:
        getattr(frame, f"to_{inner.suffix[1:].replace('xlsx', 'excel')}")(inner, index=False)
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(inner, f"folder/{name}")
        archive.writestr(f"__MACOSX/folder/._{name}", "x")
        archive.writestr("README.txt", "About these rows.")
    assert bw.read(path).to_pydict() == PLAIN
    assert bw.describe(path, memory="1KB").to_dict()["n_rows"] == 2
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", "x\n1\n")
    with pytest.raises(bw.BayeswoodError, match=r"should hold one table.*other\.csv"):
        bw.read(path)
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(bw.BayeswoodError, match="cut short"):
        bw.read(path)


def test_formulas_that_were_never_calculated(tmp_path):
    rows = [["x", "twice", "y"], [1, "=A2*2", "a"], [2, "=A3*2", "b"]]
    pd.DataFrame(rows[1:], columns=rows[0]).to_excel(
        empty := tmp_path / "empty.xlsx", index=False, engine="openpyxl"
    )
    for path in (empty, workbook(tmp_path / "zeros.xlsx", rows)):
        with pytest.warns(bw.BayeswoodWarning, match="formulas in 'twice' were never calculated"):
            bw.read(path)


def test_an_id_is_matched_as_the_attributes_are(saved):
    model = bw.fit(saved("key,x,y\nk,1,a\nl,2,b\n"), "y", "nb", id="key")
    assert model.predict_table(saved("KEY,X\n007,1\n"))["key"].to_pylist() == ["007"]
    assert model.predict_table({"KEY": ["007"], "x": [1]})["key"].to_pylist() == ["007"]


def test_an_assumed_encoding_is_told(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("почва;y\nглина;a\nторф;b\n".encode("cp1251"))
    assert "windows-1252 was assumed" in run("describe", path).stderr
    assert "assumed" not in run("describe", path, "--encoding", "cp1251").stderr


@pytest.mark.parametrize("codes", [[8, 9], [{"lo": 8, "hi": 9}]])
def test_spss_missing_codes_can_be_levels(tmp_path, codes):
    frame, path = pd.DataFrame({"x": [1, 2, 8, 9] * 3, "y": [*"aabc"] * 3}), tmp_path / "t.sav"
    labels = {"x": {1: "low", 2: "high", 8: "refused", 9: "unsure"}}
    pyreadstat.write_sav(
        frame, str(path), variable_value_labels=labels, missing_ranges={"x": codes}
    )
    assert bw.read(path)["x"].null_count == 6
    assert bw.read(path, not_missing="x=8")["x"].null_count == 3
    model = bw.fit(path, "y", "nb", not_missing=["x=8", "x=unsure"])
    assert list(model.predict(path)) == list(frame["y"])


def test_spss_declared_weight(tmp_path):
    frame = pd.DataFrame({"x": ["two slots wide", "b"] * 2, "n": [8, 2, None, 9], "y": [*"aabb"]})
    pyreadstat.write_sav(frame, str(path := tmp_path / "t.sav"), column_labels=["Label", "", ""])
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, 76, 3)
    path.write_bytes(content)
    model, expected = bw.fit(path, "y", "nb"), bw.fit(frame.fillna(0), "y", "nb", weight="n")
    assert (model.predict_proba(path) == expected.predict_proba(frame)).all(axis=None)
    roles = [c["role"] for c in bw.describe(path, "y", ignore="n").to_dict()["columns"]]
    assert roles == ["attribute", "ignore", "target"]
