"""Text as people save it, through both the small-file and the large-file reader."""

import gzip
from datetime import date

import pytest
from support import run

import bayeswood as bw
from bayeswood.formats.text import decoding

CLEAN = "año,pago,y\nNiño,1234.5,sí\nCañete,,no\nNiño,-2.25,no\n"
ROWS = {"año": ["Niño", "Cañete", "Niño"], "pago": [1234.5, None, -2.25], "y": ["sí", "no", "no"]}
LATIN = CLEAN.replace(",", ";").replace(".", ",")
AGES = "age,y\n" + "".join(f"{20 + 3 * n},{'ab'[n % 2]}\n" for n in range(12))


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        *(CLEAN.replace(",,", f",{word},") for word in ("NA", "?", "#N/A", "-", " null ")),
        *(title + CLEAN for title in ("Encuesta\n", "Encuesta,,\n,,\n", "Lima, 2024\n\n")),
        *(LATIN, LATIN.replace("1234", "1.234"), "sep=;\n" + LATIN, gzip.compress(CLEAN.encode())),
        CLEAN.replace("1234.5", '"$1,234.50"'),
        CLEAN.replace("-2.25", "2.25-"),
        CLEAN + "\nFuente: datos propios\n",
    ],
)
def test_every_form_reads_as_the_clean_file(saved, content):
    assert bw.read(saved(content)).to_pydict() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,y\n", "no rows"),
        ("a,b,y\n1,2,p\n\n3,q\n4,5,p\n", "Line 4 .* 2 values"),
        ('a,y\n1,p\n2,"q\n3,p\n', "line 3 .* never closed"),
        ("a;y\n1.234;p\n2.500;q\n", "1.234.*ambiguous.*decimal="),
        ("a,y\n01/02/2024,p\n", "ambiguous.*date_order="),
        (AGES + "refused,a\n", "'refused' in .*missing='age=refused'"),
        ("a,Y\n1,p\n", "Did you mean 'Y'"),
        pytest.param(b"a" * 17_000_000, "longer than the limit", id="long line"),
        pytest.param(b"a," * 100_001, "limit is 100,000", id="wide"),
        (gzip.compress(AGES.encode())[:-12], "cut short"),
    ],
)
def test_a_fault_is_named(saved, content, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        bw.fit(saved(content), "y", "nb")


def test_missing_file(tmp_path):
    with pytest.raises(bw.BayeswoodError, match="There is no file"):
        bw.read(tmp_path / "absent.csv")


def test_options_settle_doubts(saved):
    path = saved("a;d\n1.234;01/02/2024\n")
    rows = bw.read(path, decimal=",", date_order="mdy").to_pylist()
    assert rows == [{"a": 1234, "d": date(2024, 1, 2)}]
    assert bw.read(saved(AGES + "refused,a\n"), missing="refused")["age"].null_count == 1
    assert bw.read(saved("a,y\nNA,p\n"), not_missing="NA")["a"].to_pylist() == ["NA"]


def test_a_decimal_comma_far_below_the_head(saved):
    path = saved("a;y\n" + "5;p\n" * 300 + "1.234;q\n2,5;q\n")
    assert bw.read(path)["a"].to_pylist()[-2:] == [1234, 2.5]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_many_blocks_with_a_late_accent(saved, monkeypatch, encoding):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 101)
    content = "n,t\n" + '1,"two\nlines"\n' * 300 + "2.5,Cañete\n"
    expected = {"n": [1] * 300 + [2.5], "t": ["two\nlines"] * 300 + ["Cañete"]}
    assert bw.read(saved(content.encode(encoding))).to_pydict() == expected


def test_a_gzip_bomb_is_refused(saved, monkeypatch):
    monkeypatch.setattr("bayeswood.cells.limits.FREELY_UNPACKED_BYTES", 1000)
    with pytest.raises(bw.BayeswoodError, match="unpacks to"):
        bw.read(saved(gzip.compress(b"a,b\n" * 100_000)))


def test_names_and_levels(saved):
    assert bw.read(saved("a,a,,y\n1,2,3,p\n")).column_names == ["a", "a_2", "column_3", "y"]
    assert bw.read(saved("a,,,y\nu,v,w,p\nx,z,k,q\n"))["y"].to_pylist() == ["p", "q"]
    path = saved("a,y\nLima,p\nLIMA ,q\nLima,p\n")
    with pytest.warns(bw.BayeswoodWarning, match="Merged levels"):
        assert set(bw.read(path)["a"].to_pylist()) == {"Lima"}
    assert set(bw.read(path, fold_levels=False)["a"].to_pylist()) == {"Lima", "LIMA "}


def test_scoring_uses_what_the_model_learnt(saved):
    rows = "x;d;y\n1,5;13/01/2024;p\n2.000,5;14/02/2024;q\n"
    model = bw.fit(saved(rows), "y", "nb")
    scored = model.predict_proba(saved("x;d\n1.234;01/02/2024\n", "new.csv"))
    assert scored.tolist() == [list(model.predict_one({"x": 1234, "d": date(2024, 2, 1)}).values())]
    assert scored[0, 1] == pytest.approx(0.8)


def test_glob_and_standard_input(saved, tmp_path):
    saved("a,y\n1,p\n", "1.csv"), saved("y;a\nq;2,5\n", "2.csv")
    assert bw.read(tmp_path / "*.csv").to_pydict() == {"a": [1, 2.5], "y": ["p", "q"]}
    assert "3 rows, 3 columns" in run("describe", "-", input=LATIN.encode("cp1252")).stdout


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *((zero, 0) for zero in (" $-   ", "$ -", " -   € ", "S/ -")),
        *((error, None) for error in ("#¡DIV/0!", "#VALUE!", "#¿NOMBRE?", "#REF!")),
        *(
            (amount, 12.5)
            for amount in ("12,5 EUR", "USD 12,5", "12,5CLP", "\uff11\uff12,\uff15", " $    12,50 ")
        ),
    ],
)
def test_cells_as_excel_shows_them(saved, cell, number):
    assert bw.read(saved(f"a;y\n1,5;p\n{cell};q\n"))["a"].to_pylist() == [1.5, number]


def test_currencies_are_not_mixed_in_silence(saved):
    with pytest.warns(bw.BayeswoodWarning, match="amounts in 'EUR', 'USD'"):
        bw.read(saved("a,y\n1 USD,p\n2 EUR,q\n"))
    assert bw.read(saved("a,y\nPEN1,p\nPEN2,q\n"))["a"].to_pylist() == ["PEN1", "PEN2"]


def test_a_non_breaking_space_is_a_space(saved):
    with pytest.warns(bw.BayeswoodWarning, match="Merged levels"):
        rows = bw.read(saved("a,y\nLa Paz,p\nLa\u00a0Paz,q\nLa Paz,p\n"))
    assert set(rows["a"].to_pylist()) == {"La Paz"}


def test_spanish_truth_values(saved):
    words, truths = saved("a,y\nVERDADERO,p\nFALSO,q\n"), {"a": [True, False], "y": ["p", "q"]}
    assert list(bw.fit(words, "y", "nb").predict(truths)) == ["p", "q"]
    assert list(bw.fit(truths, "y", "nb").predict(words)) == ["p", "q"]


def test_a_list_typed_as_one_missing_code_is_refused(saved):
    for codes in ("age=20,23", "20,23", "age=98;99"):
        with pytest.raises(bw.BayeswoodError, match="looks like a list"):
            bw.read(saved(AGES), missing=codes)
    assert bw.read(saved("a;y\nno, gracias;p\nsí;q\n"), missing="a=no, gracias")["a"].null_count


def test_a_missing_code_that_no_row_has(saved, caplog):
    with caplog.at_level("INFO", "bayeswood"):
        bw.read(saved(AGES), missing=["age=20", "age=99", "y=A", 77])
    assert caplog.messages == ["'99' is declared missing in column 'age', but no row has it."]


@pytest.mark.parametrize(
    "foot",
    [
        "Total,1232.25,\n",
        ',TOTAL:,"1,232"\n',
        "\nTotal general,5,2\nFuente: INE,,\n",
        "Promedio,6,",
    ],
)
def test_totals_at_the_foot_are_left_out(saved, foot):
    with pytest.warns(bw.BayeswoodWarning, match="Left out line .* row of totals"):
        assert bw.read(saved(CLEAN + foot)).to_pydict() == ROWS


def test_total_may_be_a_level(saved):
    model = bw.fit(path := saved("cover,x,y\nTotal,1,1\nParcial,2,0\nTotal,3,1\n"), "y", "nb")
    assert bw.read(path).num_rows == 3
    assert len(model.predict(saved("cover,x\nParcial,2\nTotal,3\n"))) == 2
    assert bw.read(saved("cover,x,y\nParcial,2,p\nTotal,3,q\n")).num_rows == 2


def test_a_subtotal_is_named(saved):
    with pytest.warns(bw.BayeswoodWarning) as caught:
        assert bw.read(saved("a,x,y\nu,1,p\nTotal,1,\nv,2,q\nTotal,2,\n")).num_rows == 3
    assert "Line 3 looks like a subtotal" in str(caught[-1].message)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_repeated_header_is_left_out(saved, mark):
    with pytest.warns(bw.BayeswoodWarning, match="repeating the header: line 5"):
        rows = bw.read(saved((mark + CLEAN) * 2)).to_pydict()
    assert rows == {name: cells * 2 for name, cells in ROWS.items()}


@pytest.mark.parametrize(
    "content", ["0.5,0.1,a\n1.5,2.1,b\n", "1,20,a\n2,30,a\n", "x,p\nx,q\ny,p\n", "3,1\n4,0\n"]
)
def test_a_first_row_of_data_is_not_taken_for_names(saved, content):
    with pytest.raises(bw.BayeswoodError, match=r"looks like data.*header_row=0"):
        bw.read(saved(content))
    assert bw.read(saved(content), header_row=0).num_rows == content.count("\n")
    assert bw.read(saved(content), header_row=1).num_rows == content.count("\n") - 1


@pytest.mark.parametrize("names", ["2020,2019,y", "0,1,y", "400.5,401.25,y"])
def test_numbers_may_be_names(saved, names):
    assert bw.read(saved(names + "\n5,3,p\n6,2,q\n")).column_names == names.split(",")


def test_stray_quotation_marks(saved):
    with pytest.raises(bw.BayeswoodError, match=r"line 3 .* swallows the rows down to line 5"):
        bw.read(saved('d,y\nx,b\n"big,a\nx,b\n"big,a\nx,b\n'))
    with pytest.warns(bw.BayeswoodWarning, match="one row of lines 3 to 5"):
        bw.read(saved('d,y\nx,b\n",a\nx,b\n",a\nx,b\n'))
    assert bw.read(saved('d,y\n"1, 2, 3\nand 4",a\n5" nail,b\n')).num_rows == 2


@pytest.mark.parametrize("block_bytes", [*range(16, 22), 1000])
def test_an_empty_line_among_rows_to_score(saved, monkeypatch, block_bytes):
    model, blank = bw.fit(saved(AGES), "y", "nb"), "\n"
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    assert len(model.predict(saved(AGES + blank))) == 12
    with pytest.warns(bw.BayeswoodWarning, match=r"1 blank row \(line 4\)"):
        assert len(model.predict(saved(AGES.replace("26,a\n", blank)))) == 11
