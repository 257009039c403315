"""`evaluate` and `describe` in batches."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import run

import bayeswood as bw
from bayeswood.datasets.source import draws

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
OPTIONS = {"cuts": {"x": [-0.5, 0.5, 1], "n": [1, 3]}, "min_confidence": 0.7}
SUMS = ("accuracy", "accuracy_interval", "log_loss", "brier", "confusion", "correct_by_fold")


@pytest.fixture
def path(survey, tmp_path):
    survey.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def assert_same_figures(streamed, whole):
    for name in (*SUMS, "coverage", "total_cost"):
        assert_allclose(getattr(streamed, name), getattr(whole, name), rtol=1e-9, err_msg=name)
    assert str(streamed).splitlines()[0] == str(whole).splitlines()[0]
    places = np.searchsorted(whole.rows, streamed.rows)
    assert_array_equal(whole.folds[places], streamed.folds)
    assert_allclose(streamed.probabilities, whole.probabilities[places], rtol=1e-9)


@pytest.mark.parametrize("role", ["weight", "survey_weight"])
def test_folds_give_the_figures_of_the_same_folds_in_memory(survey, path, role):
    options = {**OPTIONS, role: "w"}
    survey.assign(w=survey.w / 2).to_csv(path, index=False)  # whole weights would be copies
    streamed = bw.evaluate(path, "y", "nb", folds=3, memory=1, **options)
    folds = (3 * draws(1, 1, np.arange(len(survey)))).astype(int)
    assert_same_figures(streamed, bw.evaluate(path, "y", "nb", folds=folds, **options))
    assert "The areas are from a sample of 1,000 predictions." in str(streamed)


@pytest.mark.parametrize("large", ["training", "test", "both"])
def test_a_test_table(survey, path, tmp_path, large):
    survey[:-1].to_csv(train := tmp_path / "train.csv", index=False)  # without the last class
    data = bw.read(train) if large == "test" else train
    test = bw.read(path) if large == "training" else path
    streamed = bw.evaluate(data, "y", "nb", test=test, weight="w", memory=1, **OPTIONS)
    assert_same_figures(streamed, bw.evaluate(train, "y", "nb", test=path, weight="w", **OPTIONS))
    assert streamed.classes == ["a", "b", "0 last"]


def test_a_repeated_split_tests_its_share(survey, path):
    result = bw.evaluate(path, "y", "c45", split=75, repeats=2, memory=1)
    assert result.to_dict()["n_rows"] == pytest.approx(survey["y"].count() / 4, rel=0.1)
    assert len(result.correct_by_fold) == 2
    assert result.accuracy > 0.7


def test_leave_one_out_says_how_to_allow_the_rows(path):
    with pytest.raises(bw.BayeswoodError, match=r"needs all the rows in memory.*memory='1MB'"):
        bw.evaluate(path, "y", "nb", memory="10kB", leave_one_out=True)


def test_a_report_counts_every_row(survey, path, tmp_path):
    page = tmp_path / "page.html"
    for command in ("evaluate", "fit"):
        assert not run(
            command, path, "-t", "y", "-m", "nb", "--memory", 1, "--report", page
        ).exit_code
        assert f"The training table has {survey['y'].count():,} rows." in page.read_text()
        assert "a random sample of 1,000 rows." in page.read_text()
    assert not run("fit", path, "-t", "y", "-m", "nb", "--report", page).exit_code
    assert "random sample" not in page.read_text()


def test_a_report_on_many_rows_tests_on_one_split(path, tmp_path, monkeypatch):
    monkeypatch.setattr("bayeswood.api.results.evaluation._MOST_ROWS_FOR_FOLDS", 2000)
    page = tmp_path / "page.html"
    assert not run("fit", path, "-t", "y", "-m", "nb", "--report", page).exit_code
    assert "80% split of" in page.read_text()


def test_describe_counts_every_row(survey, path):
    survey.assign(rare=survey.index == 5, key=survey.index).to_csv(path, index=False)
    streamed, whole = (bw.describe(path, "y", id="key", memory=m).to_dict() for m in (1, "1GB"))
    assert (streamed["n_rows"], streamed["sample_size"]) == (3000, 1000)
    assert streamed["reading"] == whole["reading"]
    assert streamed["warnings"] == whole["warnings"]
    assert streamed["columns"].pop()["type"] == "not read"
    for ours, theirs in zip(streamed["columns"], whole["columns"][:-1], strict=True):
        assert ours == {
            k: pytest.approx(v, abs=0.05) if "inform" in k else v for k, v in theirs.items()
        }
