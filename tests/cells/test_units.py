"""Numbers that carry a unit give the model that the bare numbers give."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import bayeswood as bw
from bayeswood import network

NUMBERS = [1, 2, 3, 5, 8, 13, 21, 1500] * 6
CLASSES = ["a" if (n < 6) != (row % 7 == 0) else "b" for row, n in enumerate(NUMBERS)]
FORMS = {
    "kg": "{} kg".format,
    "joined": "{}kg".format,
    "months": lambda n: f" {n} month{'s' if n > 1 else ''}",
    "años": lambda n: f"{n} años" if n > 1 else "1 año",
    "meses": lambda n: f"{n} meses" if n > 1 else "1 Mes",
    "point": "{:,.1f} mg/dL".format,
    "comma": lambda n: f"{n:_},0 m²".replace("_", "."),
}


def rows_of(values):
    return {"x": list(values), "y": CLASSES}


def text_of(values):
    return "x;y\n" + "".join(f"{x};{y}\n" for x, y in zip(values, CLASSES, strict=True))


def fitted(data, **options):
    return bw.fit(data, "y", "nb", density="gaussian", **options)


@pytest.mark.parametrize("form", FORMS)
def test_a_unit_changes_nothing(saved, form, tmp_path):
    texts = list(map(FORMS[form], NUMBERS))
    expected = fitted(rows_of(NUMBERS)).predict_proba(rows_of(NUMBERS))
    path = saved(text_of(texts))
    sources = [path, bw.read(path), rows_of(texts)]
    for model in [*map(fitted, sources), fitted(path, memory="1kB")]:
        model.save(tmp_path / "model.json")
        model = bw.load(tmp_path / "model.json")
        for data in [*sources, rows_of(NUMBERS)]:
            assert_allclose(model.predict_proba(data), expected)
        assert_allclose(model.predict_proba(path, memory="1kB"), expected)
        assert_allclose(list(model.predict_one({"x": texts[0]}).values()), expected[0])


@pytest.mark.parametrize("other", ["12 lb", "12 ms", "12 km", "$12", "12%", "12 EUR", "m"])
def test_another_unit_is_an_error(saved, other):
    model = fitted(rows_of(f"{n} m" for n in NUMBERS))
    path = saved(text_of([other] * len(NUMBERS)))
    for data in (path, {"x": [other]}):
        with pytest.raises(bw.BayeswoodError, match="should hold numbers in 'm'"):
            model.predict_proba(data)
    with pytest.raises(bw.BayeswoodError, match="should hold numbers in 'm'"):
        model.predict_one({"x": other})


def test_models_of_two_units_are_not_pooled():
    kilos, pounds = (rows_of(f"{n} {unit}" for n in NUMBERS) for unit in ("kg", "lb"))
    with pytest.raises(bw.BayeswoodError, match="'kg'"):
        bw.merge(fitted(kilos), fitted(pounds))
    with pytest.raises(bw.BayeswoodError, match="'kg'"):
        fitted(kilos).update(pounds)


@pytest.mark.parametrize(
    "levels",
    [
        *(["12A", "13A", "14A"], ["4 B", "5 B", "6 B"], ["4th", "5th", "6th"], ["1º", "2º", "3º"]),
        *(["1 kg", "2 lb", "3 kg"], ["1 m", "2 ms", "3 m"], ["1 mW", "2 MW", "3 MW"]),
        *(["1 kg", "500", "3 kg"], ["< 1 year", "2 years", "3 years"], ["1 May", "2 May", "3 May"]),
        ["1 low", "2 middle", "3 high"],
    ],
)
def test_codes_and_mixed_units_are_categories(saved, levels):
    for data in (saved(text_of(levels * 16)), rows_of(levels * 16)):
        assert set(fitted(data)._schema["x"].levels) == set(levels)


def test_levels_with_a_unit_stay_levels_where_asked(saved):
    terms = ["36 months", "60 months"]
    path = saved(text_of(terms * 24))
    assert list(bw.fit(path, "x", "nb").classes) == terms
    model = fitted(path, nominal="x")
    assert list(model._schema["x"].levels) == terms
    expected = fitted(rows_of(["p", "q"] * 24)).predict_proba({"x": ["p", "q"] * 24})
    for data in (path, bw.read(path), rows_of(terms * 24)):
        assert_allclose(model.predict_proba(data, strict=True), expected)


def test_a_network_takes_evidence_in_its_unit():
    terms = [36 if label == "a" else 60 for label in CLASSES]
    rows = rows_of(f"{n} months" for n in terms)
    net = network.fit(rows, network.learn(rows), strict=True)
    assert net.query("y", {"x": "36 months"})["a"] > 0.9
    assert net.query("y", {"x": "60 months"})["a"] < 0.1


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
@pytest.mark.parametrize("form", FORMS)
def test_sql_gives_the_same_answer_or_none(engine, form):
    texts = list(map(FORMS[form], NUMBERS))
    model = fitted(rows_of(texts))
    unit = model._schema["x"].units[-1]
    good = [*texts[:8], "4"]
    bad = ["12 lb", "$12", unit, f"1{unit}2{unit}", f"{unit}2", f"1-2 {unit}", f". {unit}"]
    with closing(engine.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (line integer, x text)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", list(enumerate(good + bad)))
        query = model.export("sql", sql_table="t", sql_keep=["line"])
        found = np.array([row[2:] for row in sorted(connection.execute(query).fetchall())], float)
    assert_allclose(found[: len(good)], model.predict_proba(pa.table({"x": good})))
    assert np.isnan(found[len(good) :]).all()
