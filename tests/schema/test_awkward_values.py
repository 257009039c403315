"""Values that are easy to take for something else. All the data is made up."""

import json
import math
import operator
import re
import shlex
from datetime import date, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support import FIXTURES, run

import bayeswood as bw
from bayeswood.cells import arrow
from bayeswood.schema.columns import Column
from bayeswood.schema.table import bins_of

AWKWARD = FIXTURES / "awkward"
DOSES = AWKWARD / "09-doses.csv"
SIGNS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}


def columns_of(data, target=None, **options):
    return {c["name"]: c for c in bw.describe(data, target, **options).to_dict()["columns"]}


def findings(data, target="y", **options):
    found = bw.describe(data, target, **options).to_dict()["warnings"]
    return {each["kind"]: each for each in found}


def test_a_tick_box():
    path = AWKWARD / "02-tick-box.csv"
    assert not findings(path, "renewed")
    for method in ("nb", "c45"):
        assert (
            bw.fit(path, "renewed", method).predict(path) == pd.read_csv(path)["renewed"]
        ).sum() == 56
        model = bw.fit(path, "renewed", method, not_missing="newsletter=")
        assert (model.predict(path) == pd.read_csv(path)["renewed"]).sum() == 56
    assert "newsletter = (blank): no" in str(model)
    with pytest.warns(
        bw.BayeswoodWarning,
    ) as caught:
        model.predict(pd.read_csv(path))
    assert "None in column 'newsletter'" in str(caught[0].message)


def test_the_printed_cut_is_the_models():
    model = bw.fit(AWKWARD / "03-printed-cut.csv", "grade", "c45")
    assert str(model).startswith("ratio <= 0.39999999999999997: low")
    assert "ratio > 0.39999999999999997" in str(model.explain(AWKWARD / "03-row.csv"))
    assert "ratio <= 0.39999999999999997" in str(model.rules())


@pytest.mark.parametrize("method", ["c45", "cart", "chaid"])
@pytest.mark.parametrize(
    "ends", [(0.1 + 0.2, 0.4), (5.6, 5.7), (0.1234564, 0.2), (1e-9, 0.01), (1 / 3, 2 / 3)]
)
def test_following_a_tree_by_hand(method, ends):
    model = bw.fit({"x": [*ends] * 20, "y": [*"ab"] * 20}, "y", method)
    for text in (str(model), str(model.rules())):
        tests = re.findall(r"x ([<>]=?) ([-+.e\d]+)[^\n]*?\b([ab])\b", text)
        assert len(tests) == 2
        for sign, cut, label in tests:
            for x in (*ends, float(cut)):
                assert SIGNS[sign](x, float(cut)) == (model.predict({"x": [x]})[0] == label)


def test_following_the_labels_of_bins_by_hand():
    rng = np.random.default_rng(0)
    for values in (np.arange(200) / 10, rng.normal(size=50), 1e7 + np.arange(50) / 100):
        values = np.sort([float(f"{value:.15g}") for value in values])
        cuts = values[:-1] / 2 + values[1:] / 2
        column = Column("x").binned(cuts, cuts[::7])
        for code, label in enumerate(column.labels[1:-1], 1):
            low, high = map(float, label[1:-1].split(", "))
            tried = np.array([low, high, *values[code - 1 : code + 2]])
            above = tried >= low if label[0] == "[" else tried > low
            below = tried <= high if label[-1] == "]" else tried < high
            assert_array_equal(above & below, bins_of(tried, column) == code)
    assert Column("x").binned([5.6 / 2 + 5.7 / 2, 7]).labels[1].endswith("5.65, 7]")


def test_lists_of_answers():
    with pytest.warns(bw.BayeswoodWarning, match="'transport' .* lists of answers") as caught:
        columns = columns_of(AWKWARD / "05-multi-select.csv", "late")
    assert len(caught) == 1 and columns["transport"]["type"] == "nominal"
    assert columns["distance_km"]["range"] == [1.261, 9.998]


def test_lists_beside_decimal_commas(saved):
    path = saved("k;x\n1,2;2,5\n1,3;0,75\n2,4;1\n3;2\n")
    with pytest.warns(bw.BayeswoodWarning, match="'k' .* may be lists"):
        bw.read(path)
    assert bw.read(path, decimal=",")["k"].to_pylist() == [1.2, 1.3, 2.4, 3]
    assert bw.read(path, nominal="k")["k"].to_pylist() == ["1,2", "1,3", "2,4", "3"]
    assert bw.read(saved('k,y\n"1,5",p\n"2,5",q\n3,p\n'))["k"].to_pylist() == [1.5, 2.5, 3]
    with pytest.warns(bw.BayeswoodWarning, match="read as categories"):
        assert bw.read(saved("k;y\n3,1,2;p\n2,1;q\n"))["k"].to_pylist() == ["3,1,2", "2,1"]


def test_two_digit_years_in_the_future(saved):
    result = run("fit", AWKWARD / "06-birth-years.csv", "-t", "retired", "-m", "nb")
    assert re.search("two-digit years, and some were put in the future", result.stderr)
    rows = bw.read(saved("d,y\n15/08/98,p\n15/08/2099,q\n"))
    assert rows["d"].to_pylist() == [date(1998, 8, 15), date(2099, 8, 15)]


@pytest.mark.parametrize("heavy", [999, 7.5, -1])
def test_a_heavy_value_has_a_bin_of_its_own(heavy):
    frame = pd.read_csv(AWKWARD / "08-heavy-top.csv").replace(999, heavy)
    shares = [
        columns_of(frame, "bought", **options)["days_since_call"]["information_share"]
        for options in ({}, {"missing": heavy})
    ]
    assert shares == pytest.approx([0.756, 0.756], abs=1e-3)


def test_float32_is_its_decimal_in_fitting_and_scoring():
    frame = pd.read_csv(DOSES)
    narrow = frame.astype({"dose": "float32"})
    for options in ({}, {"nominal": "dose"}):
        models = [bw.fit(rows, "effect", "c45", **options) for rows in (DOSES, narrow)]
        assert str(models[0]) == str(models[1])
        for model in models:
            for kind in (np.float64, np.float32, np.float16, str):
                assert model.predict(pd.DataFrame({"dose": [0.3]}).astype(kind)) == ["none"]
                assert model.predict([{"dose": kind(0.3)}, {"dose": 0.5}])[0] == "none"
                assert model.predict_one({"dose": kind(0.3)}) == model.predict_one({"dose": 0.3})


def test_any_float32_is_widened_as_numpy_prints_it():
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    short = rng.integers(-(10**5), 10**5, 20_000) / 10.0 ** rng.integers(-3, 9, 20_000)
    narrow = np.r_[bits[bits == bits], short, 0, np.inf, 2.0 ** np.arange(-30, 60)].astype("f4")
    found = arrow.to_numpy(pa.array(narrow), np.float64, np.nan)
    assert_array_equal(found, narrow.astype(str).astype(np.float64))


def test_a_first_release_model_of_float32_keeps_its_answers(tmp_path):
    narrow = pd.DataFrame({"x": np.float32([0.7, 0.8] * 3), "y": [*"ab"] * 3})
    for options in ({}, {"nominal": "x"}):  # that release widened them as they stood
        bw.fit(narrow.astype({"x": float}), "y", "c45", **options).save(path := tmp_path / "m.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 1}))
        assert list(bw.load(path).predict(narrow)) == list(narrow["y"])


def test_the_intervals_of_pandas(tmp_path):
    frame = pd.read_csv(DOSES)
    frame["dose"] = pd.cut(frame["dose"], [0, 0.3, 0.6])
    older = frame.assign(
        dose=[str({"left": float(d.left), "right": float(d.right)}) for d in frame["dose"]]
    )
    bw.fit(older, "effect", "nb").save(path := tmp_path / "m.json")  # as the first release did
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 1}))
    fitted = (bw.fit(rows, "effect", "nb") for rows in (frame.astype({"dose": "interval"}), frame))
    for model in (bw.load(path), *fitted):
        assert model.predict_proba(frame.head(1))[0, 0] == pytest.approx(13 / 14)
        assert model.predict_one(frame.iloc[0].to_dict())["none"] == pytest.approx(13 / 14)
    assert "(0.0, 0.3]" in str(model)


def test_the_periods_of_pandas():
    frame = pd.DataFrame({"m": pd.period_range("2024-01", periods=6, freq="M"), "y": [*"aaabbb"]})
    model = bw.fit(frame, "y", "c45")
    assert str(model).startswith("m <= 2024-03-01: a")
    assert model.predict_one(frame.iloc[5].to_dict()) == {"a": 0, "b": 1}


@pytest.mark.parametrize("method", ["nb", "refined-nb"])
def test_the_advice_for_special_codes_keeps_them_apart(tmp_path, method):
    command = "fit", AWKWARD / "15-special-codes.csv", "-t", "repaid", "-m", method
    advice = shlex.split(re.search("--set '[^']*'", run(*command).stderr)[0])
    assert "looks like a code" not in run(*command, *advice, "-o", tmp_path / "m.json").stderr
    no = bw.load(tmp_path / "m.json").predict_proba({"months_open": [-9999, 10, -8888]})[:, 0]
    assert no[0] > no[1] > no[2]


@pytest.mark.parametrize("codes", [[-9, -8, -7], [8888, 9999], [997, 998, 999]])
def test_other_special_codes(codes):
    found = findings({"x": [*range(80), *codes * 4], "y": [*"ab"] * (40 + 2 * len(codes))})
    assert f"special={{'x': {codes}}}" in found["missing_code"]["text"]


@pytest.mark.parametrize("method", ["c45", "cart", "nb", "card"])
def test_times_of_day_are_in_order(method):
    path = AWKWARD / "16-clock-times.csv"
    model = bw.fit(path, "queue", method)
    assert re.search(r"[< ]\d\d:\d\d", str(model))
    times = ["9:07", "9:07 a. m.", time(9, 7), "2:07 PM", "14:07:30", "14:07:30.5+02:00"]
    expected = ["short"] * 3 + ["long"] * 3
    assert list(model.predict({"arrival": times})) == expected
    ones = [model.predict_one({"arrival": each}) for each in times]
    assert [max(each, key=each.get) for each in ones] == expected
    with pytest.raises(bw.BayeswoodError, match="should hold times"):
        model.predict({"arrival": ["noon"]})


def test_times_from_any_source(tmp_path):
    frame = pd.read_csv(path := AWKWARD / "16-clock-times.csv")
    typed = frame.assign(arrival=pd.to_datetime(frame["arrival"], format="%H:%M").dt.time)
    typed.to_excel(tmp_path / "a.xlsx", index=False)
    typed.to_parquet(tmp_path / "a.parquet")
    tree = "arrival <= 11:45: short (38.0)\narrival > 11:45: long (42.0)"
    for data in (path, frame, typed, tmp_path / "a.xlsx", tmp_path / "a.parquet"):
        assert str(bw.fit(data, "queue", "c45")) == tree
        assert str(bw.fit(data, "queue", "c45", memory=1)) == tree
    assert columns_of(path)["arrival"]["range"] == [min(frame["arrival"]), max(frame["arrival"])]
    assert "11:45" in bw.fit(path, "arrival", "nb").classes
    assert columns_of(path, nominal="arrival")["arrival"]["n_levels"] == 32
    assert columns_of({"lap": ["59:30", "1:02:10"]})["lap"]["type"] == "nominal"


def test_infinity_is_a_number_only_among_numbers(saved):
    model = bw.fit(DOSES, "effect", "c45")
    assert list(model.predict({"dose": [-math.inf, math.inf]})) == ["none", "some"]
    assert bw.read(saved("a,y\nINF,p\nSUP,q\n"))["a"].to_pylist() == ["INF", "SUP"]


def test_na_among_codes(saved):
    path = AWKWARD / "16-region-na.csv"
    assert re.search("'NA' .* --not-missing NA", run("fit", path, "-t", "renewed").stderr)
    assert "region = NA: yes" in str(bw.fit(path, "renewed", "c45", not_missing="NA"))
    path = saved("land,x\nNA,NA\nZA,1\nBW,2\n")
    assert bw.read(path, not_missing="land=NA").to_pylist()[0] == {"land": "NA", "x": None}
    assert bw.read(path, missing="land=NA")["land"].null_count == 1
    for others in ("1 2", "red blue", "YES NO", "M F", "HIGH LOW"):
        assert bw.read(saved("\n".join(["a", "NA", *others.split()])))["a"].null_count == 1


@pytest.mark.parametrize("other", ["North.", "\uff2eorth", "north,", "Nórth", "North\u200b"])
def test_levels_that_are_nearly_alike(saved, other):
    path = saved(f"a;y\nNorth;p\n{other};q\nSouth;p\n")
    found = findings(path)["similar_levels"]
    assert found["serious"] and set(found["details"]["words"]) == {"North", other}
    assert "similar_levels" in findings(path, "a") and not findings(path, nominal="a")


def test_signs_tell_levels_apart():
    levels = ["A", "A+", "A-", "C", "C#", "<5", "5 a", "1.5 a", "15 a", "-x", "x"]
    assert "similar_levels" not in findings({"a": levels, "y": ["p"] * len(levels)})


def test_excels_serial_numbers_are_not_taken_for_dates(saved):
    days = [date(2023, 7, day) for day in (1, 2, 3, 20, 21, 22)]
    model = bw.fit({"d": days, "y": [*"aaabbb"]}, "y", "c45")
    with pytest.raises(bw.BayeswoodError, match="should hold dates"):
        model.predict(saved("d\n45123\n"))
    with pytest.raises(bw.BayeswoodError, match="serial number for 2023-07-16"):
        model.predict_one({"d": 45123.0})
    with pytest.warns(bw.BayeswoodWarning, match="days since 1970"):
        assert model.predict({"d": [19_539]}) == ["a"]
        with pytest.raises(bw.BayeswoodError, match="serial number for 2023-07-16"):
            model.predict({"d": [45123]})
