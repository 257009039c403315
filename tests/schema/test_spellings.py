"""What else a person writes for a date, a number or a code, and what only looks like one."""

from datetime import date, datetime, time, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
MONTHS = [date(year, month, 1) for year in (2023, 2024) for month in range(1, 13)]
DAYS = [date(2023, 1, 3) + timedelta(17 * n) for n in range(40)]


@pytest.fixture
def table(saved):
    def save(values):
        half = len(values) / 2
        return saved("x\ty\n" + "".join(f"{v}\t{'ab'[n >= half]}\n" for n, v in enumerate(values)))

    return save


def column(data, **options):
    return bw.describe(data, "y", **options).to_dict()["columns"][0]


def findings(data, **options):
    return {w["kind"]: w for w in bw.describe(data, "y", **options).to_dict()["warnings"]}


@pytest.mark.parametrize(
    "form",
    ["%Y-%m", "%Y/%m", "%YM%m", "%Y%m", "%b-%y", "%B %Y", "%m/%Y", "%m.%Y", "%m-%Y", "%Y-%b"],
)
def test_a_month_is_its_first_day(table, form):
    path = table([f"{month:{form}}" for month in MONTHS])
    assert bw.read(path)["x"].to_pylist() == MONTHS
    model = bw.fit(path, "y", "c45")
    assert list(model.predict(pd.read_csv(path, sep="\t"))) == [*"a" * 12, *"b" * 12]
    assert list(model.predict(table(["2021-05-17", f"{date(2025, 7, 1):{form}}"]))) == ["a", "b"]


@pytest.mark.parametrize("texts", [["2024Q1", "2024Q3"], ["T1 2024", "julio de 2024"]])
def test_quarters_and_spanish_months(table, texts):
    assert bw.read(table(texts))["x"].to_pylist() == [date(2024, 1, 1), date(2024, 7, 1)]


@pytest.mark.parametrize("form", ["%Y%m%d", "%d%m%Y", "%m%d%Y"])
def test_dates_with_no_separator(table, form):
    texts = [f"{day:{form}}" for day in DAYS]
    assert bw.read(table(texts))["x"].to_pylist() == DAYS
    assert bw.read(table(texts * 300))["x"].to_pylist() == DAYS * 300
    assert column(table(texts), numeric="x")["type"] == "numeric"


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        ([f"{year}-{(year + 1) % 100:02}" for year in range(1994, 2013)], "nominal"),
        (["2009-10", "2010-11", "2011-12"], "nominal"),
        ([f"2023-{week:02}" for week in range(1, 15)], "nominal"),
        (["Jan-05", "Mar-24", "Dec-31"], "nominal"),
        (["1.1987", "1.2013", "1.2040"], "numeric"),
        (["200101", "200102", "200601"], "numeric"),
        (["<18", "18-64", ">64"], "nominal"),
        (["<=50", ">50"], "nominal"),
        (["0", "1", "2", ">2"], "nominal"),
        (["042", "0042", "414"], "nominal"),
        (["7100200300400500013", "7100200300400500014"], "nominal"),
        (["007", "012", "120"], "numeric"),
    ],
)
def test_what_only_looks_alike(table, texts, kind):
    assert column(table(texts))["type"] == kind


def test_long_whole_numbers_of_a_frame_stay_apart():
    rows = {"x": [7100200300400500013, 7100200300400500014] * 5, "y": [*"ab"] * 5}
    assert list(bw.fit(rows, "y", "c45").predict(rows)) == rows["y"]


def test_months_as_classes_keep_their_spelling(saved):
    assert bw.fit(saved("x,y\n1,2024Q1\n2,2024Q2\n"), "y", "nb").classes[0] == "2024Q1"


@pytest.mark.parametrize(
    ("low", "high", "unit"), [("<0.5", ">200", ""), ("≤ 0.5", "200+", ""), ("<0.5", ">200", " mg")]
)
def test_values_beyond_a_limit(table, low, high, unit):
    texts = [f"{text}{unit}" for text in [low, *range(1, 13), high]]
    for data in (path := table(texts), pd.read_csv(path, sep="\t")):
        least, most = column(data)["range"]
        assert 0.4 < least <= 0.5 and 200 <= most < 201
    model = bw.fit(path, "y", "c45")
    assert list(model.predict(table([f"<0.1{unit}", f">900{unit}"]))) == ["a", "b"]


def test_a_limit_is_on_its_own_side_of_a_cut():
    model = bw.fit(
        {"x": [100, 200, 300, 400] * 3, "y": [*"aabb"] * 3}, "y", "nb", cuts={"x": [200]}
    )
    assert list(model.predict({"x": ["200", ">200", "<200"]})) == [*"aba"]


def test_serial_numbers_among_dates(table):
    texts = [(day - date(1899, 12, 30)).days if n % 4 else day for n, day in enumerate(DAYS)]
    assert bw.read(table(texts))["x"].to_pylist() == DAYS
    assert "unreadable" in findings(table([*DAYS, 99999]))


def test_moments_of_one_day_are_times(table, tmp_path):
    moments = [datetime(2025, 3, 4) + timedelta(minutes=30 * n) for n in range(48)]
    rows = {"x": moments, "y": [*"a" * 24, *"b" * 24]}
    pq.write_table(pa.table(rows), stored := tmp_path / "day.parquet")
    later = [datetime(2025, 3, 9, 1), datetime(2025, 3, 10, 22)]
    for data, options in [(table(moments), {}), (rows, {}), (stored, {"memory": "1KB"})]:
        assert column(data, **options)["range"] == ["00:00", "23:30"]
        model = bw.fit(data, "y", "c45", **options)
        for scored in (table(later), {"x": later}, {"x": [time(1), time(22)]}):
            assert list(model.predict(scored)) == ["a", "b"]


@pytest.mark.parametrize("code", [date(9999, 12, 31), date(1900, 1, 1)])
def test_dates_that_are_codes(table, code):
    days = [*DAYS, code, code]
    for data in (table([f"{day:%d/%m/%Y}" for day in days]), {"x": days, "y": [*"ab"] * 21}):
        assert findings(data)["missing_code"]["details"]["value"] == str(code)
        assert column(data, missing=f"x={code}")["range"] == [str(DAYS[0]), str(DAYS[-1])]
    assert "missing_code" not in findings(table(DAYS))


def test_one_row_takes_no_bare_number_for_a_date(table):
    model = bw.fit(table(DAYS), "y", "c45")
    with pytest.raises(bw.BayeswoodError, match="should hold dates"):
        model.predict_one({"x": 2024})
    assert model.predict_one({"x": 20240901}) == model.predict_one({"x": "2024-09-01"})


@pytest.mark.parametrize(
    ("values", "cut", "label"),
    [(DAYS, "2023-12-31", "<= 2023-12-31"), (["08:00", "15:00"], "<12:30", "< 12:30")],
)
def test_cuts_as_they_are_printed(table, values, cut, label):
    assert label in str(bw.fit(table(values), "y", "nb", cuts={"x": [cut]}))


def test_lists_do_not_show_the_decimal_mark(saved):
    rows = bw.read(saved("kg\tticked\n2.120\t2,5\n4.342\t1,4\n2.264\t3\n"))
    assert rows.to_pydict() == {"kg": [2.12, 4.342, 2.264], "ticked": ["2,5", "1,4", "3"]}


@pytest.mark.parametrize(
    ("names", "is_flagged"),
    [(["FACTOR07"], True), (["pweight"], True), (["wt"], True), (["fexp"], True)]
    + [(names, False) for names in (["weight"], ["peso"], ["birth_wt"], ["wt", "ht"])],
)
def test_a_name_like_a_surveys_weight(names, is_flagged):
    rows = {name: [1.5, 2.5, 4.5, 3.5] for name in names} | {"y": [*"abab"]}
    assert ("survey_weight" in findings(rows)) == is_flagged
    assert "survey_weight" not in findings(rows, survey_weight=names[0])
