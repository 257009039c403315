"""Folds, and the results in each, against Weka 3.9.7."""

import pytest
from support import SETS, data_set, reference, run

import bayeswood as bw

METHODS = {
    "nb_full": ("nb", {}),
    "nb_c45_tree_first": ("nb-c45", {}),
    "nb_c45_discretize_first": ("nb-c45", {"tree_on": "bins"}),
    "j48": ("c45", {}),
}


@pytest.mark.filterwarnings("ignore:There are fewer rows of")
@pytest.mark.parametrize("name", SETS)
def test_folds_and_correct_rows(name):
    rows, expected = bw.read(data_set(name)), reference(f"nb_c45/{name}")["cv"]
    for label, result in bw.compare(rows, rows.column_names[-1], METHODS).items():
        assert result.folds.tolist() == reference(f"folds/{name}")["fold"]
        assert result.correct_by_fold == expected[label]["correct_by_fold"], label
        assert result.accuracy == pytest.approx(expected[label]["accuracy"])
        if "selected_by_fold" in expected[label]:
            assert result.attributes_by_fold == expected[label]["selected_by_fold"]


def test_a_student_sees_the_figure_that_weka_prints():
    assert "96.00%" in run("evaluate", data_set("iris"), "-t", "class", "-m", "c45").stdout


@pytest.mark.parametrize(
    ("name", "split", "seed", "correct", "tested", "kappa"),
    [  # From J48 -split-percentage SPLIT -s SEED.
        ("diabetes", 66, 1, 199, 261, 0.4342),
        ("credit-g", 66, 2, 250, 340, 0.3176),
        ("credit-g", 50, 1, 362, 500, 0.2725),
        ("glass", 66, 1, 42, 73, 0.4259),
    ],
)
def test_percentage_split(name, split, seed, correct, tested, kappa):
    rows = bw.read(data_set(name))
    result = bw.evaluate(rows, rows.column_names[-1], "c45", split=split, seed=seed)
    assert (result.correct_by_fold, len(result.rows)) == ([correct], tested)
    assert round(result.kappa, 4) == kappa
