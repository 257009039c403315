"""A table means the same in every format, and a damaged file is a clear error."""

import random
import traceback
from contextlib import suppress
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import sqlalchemy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import EXAMPLES

import bayeswood as bw

ARFF = r"""% comment
@RELATION r
@attribute 'a b' {x,'it\'s'}
@attribute n real
@attribute s string
@attribute d date "dd/MM/yyyy HH:mm"
@attribute y {q,p}
@data
'it\'s', 1.5, '?', "31/01/2024 10:00", p, {2}
{1 3, 2 word, 3 ?}
"""
WRITERS = {
    "a.csv": lambda f, p: f.to_csv(p, index=False),
    "b.csv": lambda f, p: f.to_csv(p, sep=";", decimal=",", encoding="utf-16"),
    "a.xlsx": lambda f, p: f.to_excel(p, index=False, startrow=2, startcol=1),
    "a.ods": lambda f, p: f.to_excel(p, index=False, engine="odf"),
    "a.parquet": lambda f, p: f.to_parquet(p),
    "a.jsonl": lambda f, p: f.astype({"d": str}).to_json(p, orient="records", lines=True),
    "a.sav": pyreadstat.write_sav,
    "a.dta": pyreadstat.write_dta,
    "a.xpt": pyreadstat.write_xport,
    "a.db": lambda f, p: f.to_sql("t", f"sqlite:///{p}", index=False),
}
ROW = st.fixed_dictionaries(
    {
        "x": st.none() | st.integers(-(10**6), 10**6).map(lambda n: n / 8),
        "t": st.sampled_from(["ñu", "a;b", 'say "hi"', "c, d", "two\nlines"]),
        "d": st.dates(date(1950, 1, 1), date(2040, 1, 1)),
    }
)
FIRST = {"x": 0.5, "t": "ñu", "d": date(2024, 1, 31)}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=12)
@given(rows=st.lists(ROW, min_size=1, max_size=8))
def test_any_table_reads_back_the_same(name, tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("rows") / name
    WRITERS[name](pd.DataFrame([FIRST, *rows]), path)
    assert bw.read(path).to_pylist() == [FIRST, *rows]


def test_every_route_scores_alike(tmp_path, postgres_url):
    rows = [
        {"x": n % 7 / 4, "k": n % 3, "b": n % 2 == 0, "d": date(2024, 1, n), "y": "pq"[n % 5 < 2]}
        for n in range(1, 19)
    ]
    frame, table = pd.DataFrame(rows), pa.Table.from_pylist(rows)
    for name, write in WRITERS.items():
        write(frame, tmp_path / name)
    engine = sqlalchemy.create_engine(postgres_url, poolclass=sqlalchemy.NullPool)
    frame.to_sql("routes", engine, index=False)
    model = bw.fit(tmp_path / "a.csv", "y", "nb", nominal="k")
    expected = [list(model.predict_one(row).values()) for row in rows]
    objects = [rows, frame, pl.DataFrame(rows), table, table.to_reader()]
    for data in [*objects, *(tmp_path / name for name in WRITERS)]:
        assert_array_equal(model.predict_proba(data), expected)
    for options in ({"table": "routes"}, {"query": "select * from routes where y like '%'"}):
        assert_array_equal(model.predict_proba(postgres_url, **options), expected)


def test_a_password_is_never_shown(postgres_url):
    url = sqlalchemy.make_url(postgres_url)
    wrong = url.set(password=url.password + "x").render_as_string(hide_password=False)
    for data, query in ((wrong, "select 1"), (postgres_url, f"select x{url.password}")):
        with pytest.raises(bw.BayeswoodError, match="Cannot read from the database") as caught:
            bw.read(data, query=query)
        assert url.password not in "".join(traceback.format_exception(caught.value))


def test_the_whole_of_arff(tmp_path):
    (tmp_path / "a.arff").write_text(ARFF)
    assert [list(row.values()) for row in bw.read(tmp_path / "a.arff").to_pylist()] == [
        ["it's", 1.5, "?", date(2024, 1, 31), "p", 2],
        ["x", 3, "word", None, "q", 1],
    ]
    assert bw.fit(tmp_path / "a.arff", "y", "nb").attributes == ["a b", "n", "s", "d"]
    (tmp_path / "a.arff").write_text(ARFF + "{0 z}\n")
    with pytest.raises(bw.BayeswoodError, match="Line 11 .* 'z'"):
        bw.read(tmp_path / "a.arff")


@pytest.mark.parametrize(("name", "write"), [(n, WRITERS[n]) for n in ("a.sav", "a.dta")])
def test_codes_identify_levels_and_labels_show_them(tmp_path, name, write):
    frame = pd.DataFrame({"k": [1, 2, 3, 1], "n": [0, 5, 6, 7], "y": list("pqpq")})
    labels = {"k": {1: "other", 2: "other", 3: "own"}, "n": {0: "none"}}
    write(frame, tmp_path / name, variable_value_labels=labels)
    model = bw.fit(tmp_path / name, "y", "nb")
    assert list(model.cuts) == ["n"] and "other (2)" in str(model)
    assert model.predict_one({"k": "own"}) == model.predict_one({"k": 3})


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize("name", ["a.arff", "a.csv", "model.json"])
def test_a_mutated_file_raises_nothing_but_our_error(tmp_path, name):
    path, rng = tmp_path / name, random.Random(0)
    bw.fit(EXAMPLES / "hogares.sav", "pobreza", "nb", id="folio").save(tmp_path / "model.json")
    text = {"a.arff": ARFF, "a.csv": 'x;d;y\n1,5;31/01/2024;"p"\n2;2024-02-01;q\n'}.get(name)
    original = text.encode() if text else path.read_bytes()
    for _ in range(400):
        mutated = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutated))
            mutated[at : at + rng.randint(0, 3)] = [rng.choice(b"\0\xff\n\r\"'{},;% 09e-?\\")]
        path.write_bytes(mutated)
        with suppress(bw.BayeswoodError):
            model = bw.fit(path, "y", "nb") if text else bw.load(path)
            assert str(model) and model.predict_one({})
