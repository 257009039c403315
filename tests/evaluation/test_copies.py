"""Rows that repeat: telling copies from chance, and keeping them in one fold."""

import json

import numpy as np
import pandas as pd
import pytest
from support import data_set, run, shared

import bayeswood as bw


def copies_found(data, target):
    found = bw.describe(data, target).to_dict()["warnings"]
    return [each["details"]["copies"] for each in found if each["kind"] == "copies"]


def nominal(n_rows, n_columns, n_levels, seed=0):
    random = np.random.default_rng(seed)
    codes = random.integers(n_levels, size=(n_rows, n_columns))
    frame = pd.DataFrame(codes).rename(columns="c{}".format).map("v{}".format)
    return frame.assign(y=np.where(codes[:, 0] + random.normal(size=n_rows) > 1, "a", "b"))


def test_tripled_rows_are_named_and_kept_in_one_fold(tmp_path):
    arguments = [shared("awkward/01-repeated.csv"), "-t", "sprouted"]
    warned = run(
        "evaluate", *arguments, "-m", "c45", "--no-group-copies", "--report", tmp_path / "r.html"
    )
    assert "300 of 450 rows repeat another" in warned.stderr
    assert "300 of the 450 rows repeat another" in run("describe", *arguments).stdout
    assert "300 of 450 rows repeat another" in (tmp_path / "r.html").read_text("utf-8")

    grouped = run("evaluate", *arguments, "-m", "nb", "--json")
    once = bw.evaluate(shared("awkward/01-once.csv"), "sprouted", "nb")
    figures = json.loads(grouped.stdout)
    assert not grouped.stderr
    assert once.accuracy_interval[0] < figures["accuracy"] < once.accuracy_interval[1]
    assert np.ptp(figures["accuracy_interval"]) > 0.12  # that of 150 cases, not of 450


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize("options", [{}, {"split": 50}, {"memory": 1}])
def test_grouping_copies_is_grouping_by_the_original_row(options, tmp_path):
    once = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    once = once.assign(y=once.a > 0, b=once.b.mask(once.b > 1))
    pd.concat([once] * 3).to_csv(tmp_path / "rows.csv", index=False)
    result = bw.evaluate(tmp_path / "rows.csv", "y", "nb", group_copies=True, **options)
    assert pd.Series(result.folds).groupby(result.rows % 600).nunique().max() == 1
    assert options or result.confusion.sum() == 1800
    assert "split" not in options or len(result.rows) == 3 * len(set(result.rows % 600))


def test_copies_that_already_stay_together_are_no_cause_for_a_warning():
    rows = pd.concat([pd.read_csv(shared("awkward/01-once.csv")).reset_index()] * 2)
    bw.evaluate(rows, "sprouted", "nb", group="index")
    bw.evaluate(rows, "sprouted", "nb", ignore="index", folds=rows["index"] % 3)
    with pytest.warns(bw.BayeswoodWarning, match="150 of 300 rows .* folds that you asked for"):
        bw.evaluate(rows, "sprouted", "nb", ignore="index", folds=[0] * 150 + [1] * 150)
    with pytest.raises(bw.BayeswoodError, match="Leave out group_copies"):
        bw.evaluate(rows, "sprouted", "nb", group="index", group_copies=True)


@pytest.mark.parametrize("shape", [(2000, 1, 60), (450, 3, 3), (500, 6, 4), (3000, 4, 10)])
def test_chance_repeats_are_passed_over(shape):
    frame = nominal(*shape)
    assert frame.duplicated().any()
    assert not copies_found(frame, "y")
    assert not copies_found(pd.get_dummies(frame.drop(columns="y")).assign(y=frame.y), "y")


@pytest.mark.parametrize("name", ["vote", "breast-w", "soybean", "breast-cancer", "iris"])
def test_real_rows_pass_until_they_are_doubled(name):
    frame = bw.read(data_set(name)).to_pandas()
    twice = pd.concat([frame, frame])
    assert not copies_found(frame, frame.columns[-1])
    assert copies_found(twice, frame.columns[-1]) == [twice.duplicated().sum()]
