"""Which columns have levels that were declared to rise, in memory and in batches."""

import pandas as pd
import polars as pl
import pyreadstat
import pytest

import bayeswood as bw

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
either_way = pytest.mark.parametrize("options", [{}, {"memory": "10kB"}])
LEVELS = ("low", "unused", "middle", "high")
VALUES = ["high"] * 1500 + ["low", "middle", None] * 500
CLASSES = ["a", "b"] * 1500


def frame(levels=LEVELS, ordered=True):
    return pd.DataFrame({"x": pd.Categorical(VALUES, levels, ordered), "y": CLASSES})


def column(data, **options):
    return bw.fit(data, "y", "nb", **options)._schema["x"]


@either_way
@pytest.mark.parametrize("ordered", [False, True])
def test_pandas_and_parquet(ordered, options, tmp_path):
    frame(ordered=ordered).to_parquet(tmp_path / "rows.parquet", row_group_size=700)
    for data in (frame(ordered=ordered), tmp_path / "rows.parquet"):
        found = column(data, **options)
        assert (found.levels, found.ordered) == (LEVELS, ordered)


@either_way
def test_polars(options, tmp_path):
    rows = pl.DataFrame({"x": VALUES, "y": CLASSES})
    found = column(rows.cast({"x": pl.Enum(LEVELS)}), **options)
    assert (found.levels, found.ordered) == (LEVELS, True)
    assert not column(rows.cast({"x": pl.Categorical}), **options).ordered
    rows.cast({"x": pl.Enum(LEVELS)}).write_parquet(tmp_path / "rows.parquet", row_group_size=700)
    found = column(tmp_path / "rows.parquet", **options)
    assert not found.ordered or found.levels == tuple(v for v in LEVELS if v in found.levels)


@either_way
def test_files_that_disagree_declare_no_order(options, tmp_path):
    frame(("low", "middle", "high")).to_parquet(tmp_path / "1.parquet")
    frame().to_parquet(tmp_path / "2.parquet")
    assert not column(str(tmp_path / "*.parquet"), **options).ordered


def spss(path, measure, codes=(1, 2, 4), labelled=(1, 2, 4)):
    pyreadstat.write_sav(
        pd.DataFrame({"x": [*codes] * 2, "y": ["a", "b"] * len(codes)}),
        path,
        variable_measure={"x": measure},
        variable_value_labels={"x": {code: f"grade {code}" for code in labelled}},
    )
    return path


def test_spss(tmp_path):
    path = tmp_path / "rows.sav"
    assert column(spss(path, "ordinal")).ordered
    assert column(bw.read(path)).ordered
    assert not column(spss(path, "nominal")).ordered
    found = column(spss(path, "ordinal", labelled=(1, 4)))
    assert (found.levels, found.ordered) == ((1, 4, 2), False)


def test_a_new_level_keeps_the_order_only_if_its_place_is_known(tmp_path):
    model = bw.fit(frame(), "y", "nb")
    assert model.update([{"x": "low", "y": "a"}])._schema["x"].ordered
    assert not model.update([{"x": "top", "y": "a"}])._schema["x"].ordered
    model = bw.fit(spss(tmp_path / "rows.sav", "ordinal"), "y", "nb")
    found = model.update([{"x": 3, "y": "a"}])._schema["x"]
    assert (found.levels, found.ordered) == ((1, 2, 3, 4), True)
