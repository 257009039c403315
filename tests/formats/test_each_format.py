"""Each format is read from a file that is checked to be of that format.

`make test-oldest-readers` runs this file again with the oldest libraries that are allowed.
"""

import csv
import gzip
import io
import json
import shutil
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from support import FIXTURES

import bayeswood as bw
from bayeswood.formats.reader import formats

# In every workbook, each `bed` is one cell that is merged over five rows.
BEDS = FIXTURES / "formats" / "beds"
TEXT = BEDS.with_suffix(".csv").read_text("utf-8")
BODY = TEXT.partition("\n")[2]
ROWS = [row | {"height": float(row["height"])} for row in csv.DictReader(io.StringIO(TEXT))]
ARFF = "@relation r\n@attribute bed string\n@attribute height real\n@attribute flowered {no,yes}\n"
NAMES = "flowered.\nbed: discrete 10.\nheight: continuous.\nflowered: no, yes.\n"
PLAIN, MACROS = (
    b"openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    b"ms-excel.sheet.macroEnabled.main+xml",
)


def text(content):
    return lambda path: path.write_text(content, "utf-8")


def copied(path):
    shutil.copy(BEDS.with_suffix(path.suffix), path)


def unzipped(path):
    path.write_bytes(gzip.decompress(BEDS.with_suffix(f"{path.suffix}.gz").read_bytes()))


def workbook(path):
    book = openpyxl.Workbook()
    for row in [list(ROWS[0]), *(list(row.values()) for row in ROWS)]:
        book.active.append(row)
    for first in range(2, len(ROWS), 5):
        book.active.merge_cells(f"A{first}:A{first + 4}")
    book.save(content := io.BytesIO())
    kind = MACROS if path.suffix == ".xlsm" else PLAIN
    with zipfile.ZipFile(content) as made, zipfile.ZipFile(path, "w") as archive:
        for name in made.namelist():
            archive.writestr(name, made.read(name).replace(PLAIN, kind))


def labelled(write, **options):
    return lambda path: write(pd.DataFrame(ROWS), path, **options)


def c45(path):
    path.with_suffix(".names").write_text(NAMES)
    path.with_suffix(".test" if path.suffix == ".test" else ".data").write_text(BODY)


def sqlite(path):
    pd.DataFrame(ROWS).to_sql("beds", f"sqlite:///{path}", index=False)


def duck(path):
    with duckdb.connect(path) as connection:
        connection.from_arrow(pa.Table.from_pylist(ROWS)).create("beds")


def has(mark, at=0):
    return lambda content: content[at:].startswith(mark)


def holds(member, mark):
    return lambda content: mark in zipfile.ZipFile(io.BytesIO(content)).read(member)


# For the suffixes of each format: what makes the file, and the mark that its specification gives.
FORMATS = {
    (".csv", ".txt", ""): (text(TEXT), has(b"bed,height,")),
    (".tsv",): (text(TEXT.replace(",", "\t")), has(b"bed\theight\t")),
    (".json",): (text(json.dumps(ROWS)), has(b"[{")),
    (".jsonl", ".ndjson"): (text("\n".join(map(json.dumps, ROWS))), has(b"{")),
    (".arff",): (text(f"{ARFF}@data\n{BODY}"), has(b"@relation")),
    (".names",): (c45, has(b"flowered.")),
    (".data", ".test"): (c45, has(b"east,33,")),
    (".xlsx",): (workbook, holds("[Content_Types].xml", PLAIN)),
    (".xlsm",): (workbook, holds("[Content_Types].xml", MACROS)),
    (".xlsb",): (copied, holds("[Content_Types].xml", b"ms-excel.sheet.binary")),
    (".xls",): (copied, has(bytes.fromhex("d0cf11e0a1b11ae1"))),
    (".ods",): (copied, holds("mimetype", b"opendocument.spreadsheet")),
    (".sav",): (labelled(pyreadstat.write_sav), has(b"$FL2")),
    (".zsav",): (labelled(pyreadstat.write_sav, compress=True), has(b"$FL3")),
    (".por",): (labelled(pyreadstat.write_por), has(b"SPSSPORT", 456 + 5 * 2)),  # lines of 80
    (".dta",): (labelled(pyreadstat.write_dta), has(b"<stata_dta>")),
    (".xpt",): (labelled(pyreadstat.write_xport), has(b"HEADER RECORD*******LIB")),
    (".sas7bdat",): (unzipped, has(bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011"), 12)),
    (".parquet", ".pq"): (lambda p: pq.write_table(pa.Table.from_pylist(ROWS), p), has(b"PAR1")),
    (".sqlite", ".sqlite3", ".db"): (sqlite, has(b"SQLite format 3\0")),
    (".duckdb",): (duck, has(b"DUCK", 8)),
}
BY_SUFFIX = {suffix: how for suffixes, how in FORMATS.items() for suffix in suffixes}


def rows_in(path):
    """A portable file has its names in capitals, and C4.5 calls its target `class`."""
    table = bw.read(path)
    names = [name.lower().replace("class", "flowered") for name in table.column_names]
    return table.rename_columns(names).to_pylist()


def test_every_suffix_is_tested():
    assert {suffix for each in formats() for suffix in getattr(each, "SUFFIXES", ())} == {
        *BY_SUFFIX
    }


@pytest.mark.parametrize("suffix", BY_SUFFIX)
def test_a_real_file_is_read(suffix, tmp_path):
    make, is_real = BY_SUFFIX[suffix]
    make(path := tmp_path / f"beds{suffix}")
    assert is_real(path.read_bytes())
    assert rows_in(path) == ROWS
    if make not in (sqlite, duck):
        (packed := tmp_path / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
        assert rows_in(packed) == ROWS


@pytest.mark.parametrize(("suffix", "called"), [(".ods", ".xlsx"), (".xlsb", ".ods")])
def test_a_workbook_is_known_by_its_content(suffix, called, tmp_path):
    assert rows_in(shutil.copy(BEDS.with_suffix(suffix), tmp_path / f"beds{called}")) == ROWS


def test_the_encoding_of_text_is_found(tmp_path):
    (path := tmp_path / "a.csv").write_text("año,región\n1,Bogotá\n2,Cañete\n", "cp1252")
    assert bw.read(path).to_pydict() == {"año": [1, 2], "región": ["Bogotá", "Cañete"]}
