"""Studies: accuracies against Weka's, and tests against SciPy's."""

import contextlib
import csv
import json
import re
import runpy
import shutil
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from support import EXAMPLES, data_set, reference, run

import bayeswood as bw
from bayeswood.base.messages import holding
from bayeswood.base.work import PROGRESS_DISPLAY
from bayeswood.stats.rank_tests import mean_ranks, rank_test

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
IRIS, WINE, LENSES = (EXAMPLES / f"{name}.csv" for name in ("iris", "wine", "lentes"))
SETS = ["iris", "glass", "labor", "vote", "breast-cancer"]
IN_WEKA = {
    "nb binning=equal-frequency": "nb_full",
    "nb binning=mdl": "nb_mdl",
    "c45": "j48",
}


@pytest.fixture(scope="module")
def study():
    tables = {name: bw.read(data_set(name)) for name in SETS}
    targets = [table.column_names[-1] for table in tables.values()]
    return bw.study(tables, targets, ["nb", "c45"], vary={"binning": ["equal-frequency", "mdl"]})


@pytest.fixture(scope="module")
def wekas():
    """Weka's right answers by table, label and fold; and the sizes of each table's folds."""
    results = [reference(f"nb_c45/{name}")["cv"] for name in SETS]
    right = [[each[k]["correct_by_fold"] for k in IN_WEKA.values()] for each in results]
    sizes = [[np.bincount(reference(f"folds/{name}")["fold"])] for name in SETS]
    return np.array(right), np.array(sizes)


def figures(study, field):
    return [[getattr(cell, field) for cell in row.values()] for row in study.cells.values()]


def test_means_and_deviations_are_those_of_wekas_folds(study, wekas):
    right, sizes = wekas
    assert study.labels == list(IN_WEKA)
    assert figures(study, "mean") == pytest.approx(right.sum(axis=2) / sizes.sum(axis=2))
    assert figures(study, "deviation") == pytest.approx((right / sizes).std(axis=2, ddof=1))


def test_marks_and_records_follow_the_corrected_t_test(study, wekas):
    by_fold = np.divide(*wekas)
    t = stats.ttest_rel(by_fold[:, 2], by_fold[:, 0], axis=1).statistic / np.sqrt(1 + 10 / 9)
    p_values = 2 * stats.t.sf(abs(t), 9)
    assert [row[2] for row in figures(study, "p_value")] == pytest.approx(p_values)
    wins, losses = (int(((p_values < 0.05) & side).sum()) for side in (t > 0, t < 0))
    assert wins
    assert study.records["c45"][:4] == (study.labels[0], wins, 5 - wins - losses, losses)
    marked = {line.split()[0] for line in str(study).splitlines() if line.endswith(" +")}
    assert marked == set(np.array(SETS)[(p_values < 0.05) & (t > 0)])


def test_ranks_and_their_tests_equal_scipys(study, wekas):
    means = wekas[0].sum(axis=2) / wekas[1].sum(axis=2)
    assert list(study.mean_ranks.values()) == pytest.approx(stats.rankdata(-means, axis=1).mean(0))
    assert study.test.name == "Friedman"
    assert study.test[1:] == pytest.approx(tuple(stats.friedmanchisquare(*means.T)))
    assert study.records["c45"].p_value == pytest.approx(stats.wilcoxon(*means.T[[2, 0]]).pvalue)


def test_ranks_by_hand():
    # Six wins in six: of the 64 ways to sign the ranks, this one and its mirror are as extreme.
    assert rank_test(np.c_[np.arange(1.0, 7), np.zeros(6)]) == (
        "Wilcoxon",
        0,
        pytest.approx(2 / 64),
    )
    assert rank_test(np.ones((4, 3))) == ("Friedman", 0, 1)
    assert mean_ranks(np.array([[0.9, 0.9, 0.1], [0.1, 0.2, 0.3]])).tolist() == [2.25, 1.75, 2]


def test_the_thesis_methods_on_its_survey_give_wekas_accuracies():
    found = bw.study([data_set("vietnam-poverty")], "poor", ["nb", "nb-c45"])
    expected = reference("nb_c45/vietnam-poverty")["cv"]
    accuracies = [expected[label]["accuracy"] for label in ("nb_full", "nb_c45_tree_first")]
    assert figures(found, "mean") == [pytest.approx(accuracies)]
    assert found.test is None


def test_the_example_asks_the_thesis_question(monkeypatch, capsys):
    real = bw.study
    monkeypatch.setattr(bw, "study", lambda *a, **k: real(*a, **k | {"repeats": 1, "folds": 2}))
    runpy.run_path(EXAMPLES / "study.py")
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["breast-cancer", "mdl"] in lines and ["nb-c45", "binning=equal-width"] in lines


def test_methods_that_share_a_fold_get_what_they_would_alone():
    vary = {"bins": [2, 5], "min_leaf": [2, 20], "binning": ["mdl", "equal-width"]}
    shared = bw.study(WINE, "class", ["nb-c45"], vary=vary, folds=2)["wine"]
    for values, result in zip(product(*vary.values()), shared.values(), strict=True):
        alone = bw.evaluate(
            WINE, "class", "nb-c45", folds=2, **dict(zip(vary, values, strict=True))
        )
        assert np.array_equal(result.probabilities, alone.probabilities)


def test_a_lower_log_loss_wins():
    found = bw.study([IRIS, WINE], "class", ["c45", "nb"], metric="log_loss", folds=5)
    alone = bw.compare(WINE, "class", ["c45", "nb"], metric="log_loss", folds=5)
    assert found["wine"].to_dict() == alone.to_dict()
    assert found.cells["wine"]["nb"].mean == alone["nb"].log_loss < alone["c45"].log_loss
    assert found.mean_ranks == {"c45": 2, "nb": 1} and found.test.name == "Wilcoxon"
    assert found.records["nb"].losses == 0


@pytest.mark.parametrize(
    ("methods", "against", "rivals"),
    [
        (["nb", "tan"], "tan", {"nb bins=2": "tan bins=2", "nb bins=3": "tan bins=3"}),
        (["nb", "c45"], "nb bins=3", {"nb bins=2": "nb bins=3", "c45": "nb bins=3"}),
        (["nb"], None, {"nb bins=3": "nb bins=2"}),
    ],
)
def test_who_is_tested_against_whom(methods, against, rivals):
    found = bw.study(IRIS, "class", methods, vary={"bins": [2, 3]}, against=against, folds=2)
    assert {label: record.against for label, record in found.records.items()} == rivals


def test_a_failing_cell_or_table_loses_nothing_else(tmp_path):
    tables = [IRIS, WINE, tmp_path / "absent.csv"]
    methods = {"nb": ("nb", {}), "own cuts": ("nb", {"cuts": {"proline": [700]}})}
    with pytest.warns(bw.BayeswoodWarning) as warned:
        found = bw.study(tables, "class", methods, folds=2)
    assert [str(each.message).split(":")[0] for each in warned] == ["iris", "absent"]
    ran = [[mean is not None for mean in row] for row in figures(found, "mean")]
    assert ran == [[True, False], [True, True], [False, False]]
    assert "Failed: own cuts on iris. There is no column 'proline'" in str(found)
    assert sum(found.records["own cuts"][1:4]) == 1 and sum(found.mean_ranks.values()) == 3
    assert "failed on iris and absent is left out" in found.figure("means").svg


def test_progress_runs_once_from_start_to_end():
    steps, totals = [], []

    def display(label, total):
        totals.append(total)
        return contextlib.nullcontext(steps.append)

    with holding(PROGRESS_DISPLAY, display):
        bw.study([IRIS, "absent.csv"], "class", ["nb", "c45"], folds=2)
    assert (totals, steps) == ([2], [0.25] * 4 + [1])


def test_the_command_writes_its_table_and_figures(tmp_path):
    arguments = ["study", IRIS, LENSES, "-t", "class", "-t", "lentes=Tipo de lente", "--folds", 3]
    arguments += ["-m", "nb", "-m", "c45", "--vary", "prune=yes,no", "--json", "--lang", "es"]
    result = run(*arguments, "-o", tmp_path / "t.csv", "--figures", tmp_path)
    assert "Tabla 2 de 2: lentes" in result.stderr
    cells = json.loads(result.stdout)["cells"]
    lines = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [line["prune"] for line in lines] == ["", "true", "false"] * 2
    assert [float(line["media"]) for line in lines] == [cell["mean"] for cell in cells]
    unpruned = bw.evaluate(LENSES, "Tipo de lente", "c45", prune=False, folds=3)
    assert cells[-1]["mean"] == unpruned.accuracy
    for name, words in {"ranks": "Rango medio", "means": "lentes", "iris-roc": "c45 prune"}.items():
        assert words in "".join(ElementTree.parse(tmp_path / f"{name}.svg").getroot().itertext())


def test_files_of_one_name_are_told_apart(tmp_path):
    copy = shutil.copy(IRIS, tmp_path)
    assert list(bw.study([IRIS, copy, WINE], "class", ["c45"], folds=2)) == [
        str(IRIS),
        copy,
        "wine",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "bining=mdl"], "Did you mean 'binning'"),
        (["--vary", "binning=mdl,equal_wdth"], "Did you mean 'equal-width'"),
        (["--vary", "bins"], "--vary takes NAME=A,B"),
        (["--vary", "bins=2,3", "--set", "bins=4"], "both set and varied"),
        (["--vary", "bins=" + ",".join(map(str, range(1, 300)))], "the limit is 200"),
        (["--against", "c45"], "no studied method 'c45'"),
        (["-t", "a", "-t", "b"], "3 targets for 2 tables"),
        (["--ignore", "absent"], "Nothing could be run. On iris"),
        ([IRIS], "given twice"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = run("study", IRIS, WINE, "-t", "class", "-m", "nb", *arguments)
    assert result.exit_code and message in result.stderr


def test_each_table_has_roles_of_its_own_and_the_ranking_is_sorted():
    survey = EXAMPLES / "hogares.sav"
    roles = {"id": "folio", "survey_weight": "factor", "ignore": ["fecha", "edad"]}
    words = ["study", IRIS, survey, "-t", "class", "-t", "hogares=pobreza", "--folds", 3]
    words += [
        "-m",
        "c45",
        "--set",
        "min_leaf=900",
        "-m",
        "nb",
        "--id",
        "hogares=folio",
        "--survey-weight",
        "hogares=factor",
    ]
    words += ["--ignore", "hogares=fecha", "--ignore", f"{survey}=edad"]
    expected = [
        bw.evaluate(IRIS, "class", "nb", folds=3).accuracy,
        bw.evaluate(survey, "pobreza", "nb", folds=3, **roles).accuracy,
    ]
    cells = json.loads(run(*words, "--json").stdout)["cells"]
    assert [cell["mean"] for cell in cells if cell["method"] == "nb"] == expected
    own = {role: {"hogares": columns} for role, columns in roles.items()}
    found = bw.study(
        [IRIS, survey], ["class", "pobreza"], ["c45", "nb"], min_leaf=900, folds=3, **own
    )
    assert [row["nb"].mean for row in found.cells.values()] == expected
    assert found.mean_ranks["nb"] < found.mean_ranks["c45"]
    assert re.findall(r"(?m)^(nb|c45)  ", str(found)) == ["nb", "c45"]
    with pytest.raises(bw.BayeswoodError, match="no table 'hogar'"):
        bw.study([IRIS, survey], "class", id={"hogar": "folio"})
