"""A table in batches gives what it gives in memory."""

import gzip
import json
import sqlite3
import warnings
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import run, stored

import bayeswood as bw
from bayeswood.api.job import job_of
from bayeswood.base.work import BatchOptions
from bayeswood.datasets import synopsis
from bayeswood.datasets.source import draws
from bayeswood.methods import learner_of
from bayeswood.models.saving import file

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
CUTS = {"x": [-0.5, 0.5, 1], "n": [1, 3], "w": [1]}


def saved(model):
    return json.loads(file.dumps(model._fitted))["model"]["predictor"]


def outcome(work):
    """What the work gives or raises, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = work()
        except bw.BayeswoodError as error:
            result = str(error)
    return result, sorted(str(each.message) for each in caught)


@pytest.mark.parametrize("form", ["csv", "csv.gz", "parquet", "sqlite", "glob"])
def test_every_row_is_counted_and_predicted(survey, tmp_path, form):
    path = stored(survey, tmp_path, form)
    options = {"cuts": {"x": CUTS["x"], "n": CUTS["n"]}, "weight": "w"}
    whole = bw.fit(path, "y", "nb", **options)
    with pytest.warns(bw.BayeswoodWarning, match="sample of 1,000 of the 2,1.. rows"):
        streamed = bw.fit(path, "y", "nb", memory="10kB", **options)
    assert saved(streamed) == saved(whole)
    assert streamed.classes == ["0 last", "a", "b"]
    assert streamed.to_dict()["sample_size"] == 1000
    assert streamed.to_dict()["n_rows"] == whole.to_dict()["n_rows"]
    assert_array_equal(whole.predict_proba(path, memory="10kB"), whole.predict_proba(path))
    assert_array_equal(whole.predict(path, memory="10kB"), whole.predict(path))


@pytest.mark.parametrize("method", ["nb", "tan", "aode", "kdb", "nb-c45", "network"])
def test_count_methods_equal_the_model_in_memory_with_their_structure(survey, tmp_path, method):
    path = stored(survey, tmp_path, "csv")
    streamed = bw.fit(path, "y", method, survey_weight="w", memory="10kB")
    whole = bw.fit(path, like=streamed)
    # The weights are fractions, which are added in another order.
    assert_allclose(streamed.predict_proba(path), whole.predict_proba(path), rtol=1e-9)
    assert whole._fitted.mean_survey_weight == pytest.approx(streamed._fitted.mean_survey_weight)


@pytest.mark.parametrize("method", ["c45", "cart", "chaid"])
def test_a_tree_is_that_of_the_rows_with_the_lowest_draws(survey, tmp_path, method):
    """The file is sorted by class, so its first 1,000 rows would give one leaf."""
    rows = survey[:-1].dropna(subset="y")
    sample = rows.iloc[np.sort(np.argsort(draws(1, 0, np.arange(len(rows))))[:1000])]
    streamed = bw.fit(stored(rows, tmp_path, "parquet"), "y", method, memory="10kB")
    assert saved(streamed) == saved(bw.fit(sample, "y", method))
    assert abs((sample["y"] == "a").mean() - (rows["y"] == "a").mean()) < 0.04  # three deviations


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(ends=st.lists(st.integers(0, 3000), max_size=6), form=st.sampled_from(["csv", "parquet"]))
def test_any_split_gives_the_same_sample_and_counts(survey, tmp_path_factory, ends, form):
    folder = tmp_path_factory.mktemp("split")
    ends = [0, *sorted(ends), len(survey)]
    for number in range(len(ends) - 1):
        part = survey[ends[number] : ends[number + 1]]
        getattr(part, f"to_{form}")(folder / f"part{number}.{form}", index=False)
    split = bw.fit(str(folder / "part*"), "y", "tan", memory="10kB")
    assert saved(split) == saved(bw.fit(stored(survey, folder, form), "y", "tan", memory="10kB"))
    assert saved(split) == saved(bw.fit(str(folder / "part*"), like=split))


def test_the_seed_chooses_an_even_sample(survey, tmp_path):
    path = stored(survey.assign(row=range(len(survey))), tmp_path, "csv")
    one, two = (
        job_of({"memory": 1, "seed": seed})[0].source(path, None).rows().numbers("row")
        for seed in (1, 2)
    )
    assert len(set(one)) == 1000
    # By chance a third are shared, and each tenth of the file gives 100; both to 4 deviations.
    assert abs(len(set(one) & set(two)) - 333) < 50
    assert abs(np.bincount(one.astype(int) // 300) - 100).max() < 32


def test_the_sample_is_filled_when_most_rows_have_no_class(survey, tmp_path):
    survey.loc[survey.index % 2 == 0, "y"] = None
    path = stored(survey, tmp_path, "csv")
    assert bw.fit(path, "y", "c45", memory=1).to_dict()["sample_size"] == 1000


BODY = [
    f"{row % 37},{row % 12 + 1:02}/01/2024,{'pq'[row % 2]},{'ab'[row % 3 > 0]}"
    for row in range(900)
]
ENDINGS = [
    "2.5,01/01/2024,p,a",
    "oops,01/01/2024,p,a\n1,01/01/2024,p,a\noops,01/01/2024,p,a",
    '"1,234.5",01/01/2024,p,a',
    "inf,25/01/2024,p,a",
    "1e999,25/01/2024,p,a",
    "1,01/25/2024,p,a",
    "1,25/01/2024,p,a",
    "1,25/01/2024, P ,A",
    "1,25/01/2024,año,a",
    "1,25/01/2024,new,\n1,25/01/2024,new,c",
    '1,25/01/2024,"two\nlines",a',
    '\n\n1,25/01/2024,"p",a\nbad,25/01/2024,p,a',
    "1,25/01/2024,p,a\n\nSource: a survey",
    "1,25/01/2024,p",
    '1,25/01/2024,"p',
]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("date_order", [None, "dmy"])
def test_a_late_change_gives_the_same_result_or_message(tmp_path, ending, date_order):
    """There are too few rows to sample, so the models are equal in full."""
    path = tmp_path / "late.csv"
    path.write_text("\n".join(["x,day,job,y", *BODY, ending]), "cp1252")

    def fit(**options):
        return saved(bw.fit(path, "y", "nb", date_order=date_order, **options))

    assert outcome(lambda: fit(memory=1)) == outcome(fit)
    clean = tmp_path / "clean.csv"
    clean.write_text("\n".join(["x,day,job,y", *BODY]))
    model = bw.fit(clean, "y", "nb", date_order="dmy")
    for strict in (False, True):

        def predict(strict=strict, **options):
            return model.predict_proba(
                path, strict=strict, date_order=date_order, **options
            ).tolist()

        assert outcome(lambda: predict(memory=1)) == outcome(predict)


@pytest.mark.parametrize("ending", ["$1.5", "oops", "1,5"])
def test_numbers_with_too_many_spellings_to_list(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(synopsis, "MOST_NUMBER_TEXTS", 50)
    path = tmp_path / "money.csv"
    rows = [f"${row + 1}.000;{'ab'[row > 300]}" for row in range(900)]
    path.write_text("\n".join(["x;y", *rows, f"{ending};a"]))
    streamed = outcome(lambda: saved(bw.fit(path, "y", "nb", memory=1)))
    assert streamed == outcome(lambda: saved(bw.fit(path, "y", "nb")))


@pytest.mark.parametrize("late", [2.5, "word", None])
def test_a_database_column_that_changes_type(tmp_path, late):
    rows = [(None if row < 800 else row % 3, row % 5, row % 2) for row in range(899)]
    rows.append((late, late, 1))
    with closing(sqlite3.connect(path := tmp_path / "rows.db")) as connection, connection:
        connection.execute("create table t (a, b, y)")
        connection.executemany("insert into t values (?, ?, ?)", rows)
    whole = bw.fit([dict(zip("aby", row, strict=True)) for row in rows], "y", "nb")
    assert (
        saved(bw.fit(path, "y", "nb", memory=1)) == saved(bw.fit(path, "y", "nb")) == saved(whole)
    )


def test_a_server_streams_its_rows(survey, tmp_path, postgres_url):
    engine = sqlalchemy.create_engine(postgres_url, poolclass=sqlalchemy.NullPool)
    survey.to_sql("streamed", engine, index_label="key")
    expected = saved(bw.fit(stored(survey, tmp_path, "parquet"), "y", "nb", memory=1))
    for options in (
        {"table": "streamed"},
        {"query": "-- all\nselect * from streamed order by key"},
    ):
        assert saved(bw.fit(postgres_url, "y", "nb", id="key", memory=1, **options)) == expected


def test_the_target_is_a_name(survey):
    with pytest.raises(bw.BayeswoodError, match=r"not a Series.*estimators"):
        bw.fit(survey, survey["y"])


def test_declared_levels_keep_their_order(survey, tmp_path):
    survey["area"] = pd.Categorical(survey["area"], ["urban", "unused", "rural"])
    model = bw.fit(stored(survey, tmp_path, "parquet"), "y", "nb", memory=1)
    assert model._schema["area"].levels == ("urban", "unused", "rural")


def test_a_bad_weight_is_found_in_its_row(survey, tmp_path):
    survey.loc[2500, "w"] = -1
    with pytest.raises(bw.BayeswoodError, match=r"is -1\.0 in row 2501"):
        bw.fit(stored(survey, tmp_path, "csv"), "y", "nb", weight="w", memory=1)


def test_update_streams(survey, tmp_path):
    first = bw.fit(stored(survey[:1000], tmp_path, "csv"), "y", "nb", cuts=CUTS)
    updated = first.update(stored(survey[1000:], tmp_path, "csv"), memory=1)
    assert saved(updated) == saved(bw.fit(stored(survey, tmp_path, "csv"), "y", "nb", cuts=CUTS))


def test_a_method_that_keeps_its_rows_is_refused(survey, tmp_path):
    assert learner_of("lbr").needs == "rows"
    path = stored(survey, tmp_path, "csv")
    with pytest.raises(bw.BayeswoodError, match=r"lbr keeps all its rows.*memory='1MB'"):
        bw.fit(path, "y", "lbr", memory=1)
    assert bw.fit(path, "y", "lbr", memory="1MB").method == "lbr"


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx"])
def test_the_command_writes_the_same_predictions(survey, tmp_path, name):
    path = stored(survey.assign(key=[f"{n:05}" for n in survey.index]), tmp_path, "csv")
    bw.fit(path, "y", "nb", id="key").save(model := tmp_path / "model.json")
    tables = []
    for memory in ("1GB", "10kB"):
        words = ["predict", model, path, "-o", tmp_path / name, "--memory", memory, "--reasons", 1]
        assert run(*words).exit_code == 0
        tables.append(bw.read(tmp_path / name, id="key").to_pydict())
    assert tables[0] == tables[1]
    assert tables[1]["key"][-1] == "02999"


def test_a_file_that_is_cut_short_leaves_no_output(survey, tmp_path):
    bw.fit(survey, "y", "nb").save(model := tmp_path / "model.json")
    before = model.read_bytes()
    text, parquet = survey.to_csv(index=False).encode(), survey.to_parquet()
    files = {"a.csv.gz": gzip.compress(text)[:-900], "a.csv": text[:-12], "a.parquet": parquet[:-9]}
    for name, content in files.items():
        (path := tmp_path / name).write_bytes(content)
        for words in (["fit", path, "-t", "y", "-o", model], ["predict", model, path]):
            result = run(*words, "--memory", "1")
            assert (result.exit_code, result.stdout) == (1, "")
            assert name in result.stderr
    assert model.read_bytes() == before


def test_sizes():
    sizes = {"2GB": 2 * 10**9, "1.5 mb": 1_500_000, "1GiB": 2**30, "64k": 64_000, 4096: 4096}
    assert {size: BatchOptions(size).budget for size in sizes} == sizes
    for wrong in ("plenty", 0, -1):
        with pytest.raises(bw.BayeswoodError, match="memory='2GB'"):
            BatchOptions(wrong)
