"""Each way of holding rows out, against fitting and predicting by hand."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas
import pyreadstat
import pytest
from scipy import stats
from support import EXAMPLES, run

import bayeswood as bw

IRIS = EXAMPLES / "iris.csv"
WINE = bw.read(EXAMPLES / "wine.csv").to_pylist()


def households(size=4):
    """The members of a household are alike, and its class is chance."""
    random = np.random.default_rng(0)
    homes = [(float(random.random()), "ab"[random.integers(2)]) for _ in range(60)]
    return [{"home": f"h{k}", "x": x, "y": y} for k, (x, y) in enumerate(homes)] * size


@pytest.mark.parametrize(
    "protocol",
    [{"folds": 3}, {"folds": 3, "repeats": 2}, {"split": 66, "repeats": 2}, {"group": "home"}],
)
@pytest.mark.parametrize("role", ["weight", "survey_weight"])
def test_each_fold_is_predicted_by_a_model_of_the_other_rows(protocol, role):
    rows = [row | {"w": 0.5 + k * np.pi % 2, "home": k // 5} for k, row in enumerate(WINE)]
    options = {role: "w", "id": "home"}
    result = bw.evaluate(rows, "class", "nb", **protocol, **options)
    for fold in set(result.folds):
        tested = result.rows[result.folds == fold]
        model = bw.fit([r for k, r in enumerate(rows) if k not in tested], "class", "nb", **options)
        expected = model.predict_proba([rows[k] for k in tested])
        assert result.probabilities[result.folds == fold] == pytest.approx(expected)


def test_repeats_are_the_runs_of_successive_seeds():
    repeated = bw.evaluate(IRIS, "class", "nb", repeats=3, seed=5)
    runs = [bw.evaluate(IRIS, "class", "nb", seed=seed) for seed in (5, 6, 7)]
    assert repeated.correct_by_fold == [n for each in runs for n in each.correct_by_fold]
    assert repeated.confusion == pytest.approx(sum(each.confusion for each in runs) / 3)
    assert repeated.rows.tolist() == [*range(150)] * 3
    assert np.ptp(repeated.accuracy_interval) > 0.8 * np.ptp(runs[0].accuracy_interval)


def test_rows_says_where_each_prediction_belongs():
    rows = [row | {"class": None} if k in (0, 7) else row for k, row in enumerate(WINE)]
    with pytest.warns(bw.BayeswoodWarning, match="Left out 2 rows"):
        result = bw.evaluate(rows, "class", "nb", folds=[k % 2 for k in range(178)])
    assert result.rows.tolist() == [k for k in range(178) if k not in (0, 7)]
    assert result.folds.tolist() == (result.rows % 2).tolist()


def test_leave_one_out_with_frequencies_equals_repeated_rows():
    cells = [("a", "p", 5), ("a", "q", 2), ("b", "p", 1), ("b", "q", 4)]
    counted = [{"x": x, "y": y, "n": n} for x, y, n in cells]
    repeated = [{"x": x, "y": y} for x, y, n in cells for _ in range(n)]
    ours = bw.evaluate(counted, "y", "nb", weight="n", leave_one_out=True)
    expected = bw.evaluate(repeated, "y", "nb", folds=range(12))
    for name in ("accuracy", "log_loss", "accuracy_interval", "mean_roc_auc"):
        assert getattr(ours, name) == pytest.approx(getattr(expected, name))


def test_survey_weights_have_no_scale_and_widen_the_interval():
    def result(scale):
        rows = [row | {"w": scale * (1 + 9 * (k % 5 == 0))} for k, row in enumerate(WINE)]
        return bw.evaluate(rows, "class", "c45", survey_weight="w")

    small, large = result(1), result(300)
    assert small.accuracy_interval == pytest.approx(large.accuracy_interval)
    kish = (142 + 36 * 10) ** 2 / (142 + 36 * 100)
    low, z = small.accuracy_interval[0], stats.norm.ppf(0.975)
    assert small.accuracy - low == pytest.approx(z * np.sqrt(low * (1 - low) / kish))


@pytest.mark.parametrize("protocol", [{"repeats": 2}, {"split": 50}, {"leave_one_out": True}])
def test_groups_stay_together_so_that_nothing_leaks(protocol):
    rows = households()
    result = bw.evaluate(rows, "y", "nb", group="home", bins=60, **protocol)
    for fold in set(result.folds):
        homes = [rows[k]["home"] for k in result.rows[result.folds == fold]]
        assert len(homes) == 4 * len(set(homes))
    assert not any("home" in used for used in result.attributes_by_fold)
    assert result.accuracy < 0.7 < bw.evaluate(rows, "y", "nb", ignore="home", bins=60).accuracy


def test_copies_within_a_group_add_no_certainty():
    few, many = (bw.evaluate(households(size), "y", "nb", group="home") for size in (1, 9))
    assert np.ptp(many.accuracy_interval) == pytest.approx(np.ptp(few.accuracy_interval), rel=0.05)


def test_groups_of_one_row_get_the_usual_folds():
    rows = [row | {"who": None if k < 2 else -k} for k, row in enumerate(WINE)]
    with pytest.warns(bw.BayeswoodWarning, match="'who' is missing in 2 rows"):
        folds = bw.evaluate(rows, "class", "nb", group="who").folds
    assert folds.tolist() == bw.evaluate(WINE, "class", "nb").folds.tolist()


def test_a_test_table_is_matched_by_name_and_value():
    train = WINE[::2]
    test = [dict(reversed(row.items())) | {"w": 1 + k % 2} for k, row in enumerate(WINE[61::2])]
    result = bw.evaluate([row | {"w": 1} for row in train], "class", "c45", test=test, weight="w")
    model = bw.fit(train, "class", "c45")
    assert result.probabilities == pytest.approx(model.predict_proba(test))
    right = model.predict(test) == np.array([row["class"] for row in test])
    assert result.accuracy == pytest.approx(np.average(right, weights=[row["w"] for row in test]))


def test_a_test_file_is_read_as_the_training_file_was(tmp_path):
    (tmp_path / "train.csv").write_text("x;y\n1,5;Sí\n2,5;No\n1,25;Sí\n2,75;No\n", "utf-8")
    (tmp_path / "test.csv").write_text("y;x\nSÍ ;1,100\nno;2,900\n9;1,000\n", "utf-8")
    with pytest.warns(bw.BayeswoodWarning, match="Left out 1 row"):
        result = bw.evaluate(
            tmp_path / "train.csv", "y", "nb", test=tmp_path / "test.csv", missing=9, bins=2
        )
    assert (result.classes, result.accuracy) == (["No", "Sí"], 1)


def test_labelled_classes_are_printed_by_their_labels(tmp_path):
    frame = pandas.DataFrame({"x": [1.0, 2.0] * 10, "y": [1.0, 2.0] * 10})
    labels = {"y": {1: "pobre", 2: "no pobre"}}
    pyreadstat.write_sav(frame, tmp_path / "h.sav", variable_value_labels=labels)
    for protocol in ({}, {"test": [{"x": 1, "y": "pobre"}, {"x": 2, "y": "no pobre"}]}):
        result = bw.evaluate(tmp_path / "h.sav", "y", "nb", **protocol)
        assert result.accuracy == 1
        assert str(result).splitlines()[-1].startswith("no pobre")


def test_long_group_codes_stay_distinct(tmp_path):
    lines = (f"{10**21 + k // 2},{k % 5},{'ab'[k % 2]}" for k in range(24))
    (tmp_path / "homes.csv").write_text("\n".join(["home,x,y", *lines]))
    result = bw.evaluate(tmp_path / "homes.csv", "y", "nb", group="home", leave_one_out=True)
    assert result.folds.tolist() == [k // 2 for k in range(24)]


def test_a_class_that_only_the_test_table_has_counts_as_errors():
    train = [{"x": "a", "y": "p"}, {"x": "b", "y": "q"}]
    with pytest.warns(bw.BayeswoodWarning, match="never saw the class 'new'"):
        result = bw.evaluate(train, "y", "nb", test=[*train, {"x": "a", "y": "new"}], min_margin=0)
    assert result.classes == ["p", "q", "new"]
    assert (result.accuracy, result.decided_accuracy) == pytest.approx((2 / 3, 2 / 3))
    assert "undetermined" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "Cannot make 1 fold of 150 rows"),
        ({"folds": 2.5}, "folds cannot be 2.5"),
        ({"folds": [0, 1]}, "for each of the 150 rows"),
        ({"folds": [0] * 150}, "same fold"),
        ({"folds": 5, "split": 66}, "only one of folds and split"),
        ({"leave_one_out": True, "repeats": 2}, "every repeat would be the same"),
        ({"test": IRIS, "group": "class"}, "no rows to deal"),
        ({"test": [{"x": 1}]}, "lacks the target"),
        ({"split": 99.9}, "none to test on"),
        ({"split": 100}, "split cannot be 100"),
        ({"group": "clas"}, "Did you mean 'class'"),
        ({"group": "class"}, "is the target"),
        ({"repeat": 2}, "Did you mean 'repeats'"),
        ({"costs": [[0, 1], [1, 0]]}, "needs 3 rows"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        bw.evaluate(IRIS, "class", "nb", **options)


def test_flags_give_the_librarys_answer():
    printed = run("evaluate", IRIS, "-t", "class", "-m", "nb", "--split", 0.7, "--json").stdout
    expected = bw.evaluate(IRIS, "class", "nb", split=70)
    assert json.loads(printed)["accuracy"] == expected.accuracy
    assert "tested on 150 rows" in run("compare", IRIS, "-t", "class", "--test", IRIS).stdout


def test_results_pickle():
    results = bw.compare(IRIS, "class", ["nb", "c45"])
    assert pickle.loads(pickle.dumps(results)).to_dict() == results.to_dict()


def test_printing_an_evaluation_imports_nothing_heavy():
    arguments = ["evaluate", str(IRIS), "-t", "class", "-m", "c45"]
    script = (
        f"import sys; from bayeswood.cli import main; main({arguments}, standalone_mode=False)\n"
        "assert not {'scipy', 'jinja2', 'pandas', 'bayeswood.report.page'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
