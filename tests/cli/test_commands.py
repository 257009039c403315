import csv
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, data_set, run

import bayeswood as bw
from bayeswood.cli import main
from bayeswood.methods import NAMES

WINE = EXAMPLES / "wine.csv"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_main_job_prints_the_figures_of_weka():
    lines = run("compare", WINE, "--target", "class").stdout.splitlines()
    figures = {line.split()[0]: line.split() for line in lines[::-1] if line}
    assert {"97.19%", "13.0"} <= {*figures["nb"]}
    assert {"96.63%", "3.9"} <= {*figures["nb-c45"]}
    assert {"93.82%", "3.9"} <= {*figures["c45"]}


def test_fit_then_predict_on_credit_data():
    credit = data_set("credit-g")
    assert run("fit", credit, "--target", "class", "-o", "m.json").exit_code == 0
    assert run("predict", "m.json", credit, "-o", "scored.csv").exit_code == 0
    rows = list(csv.DictReader(Path("scored.csv").read_text("utf-8-sig").splitlines()))
    model = bw.fit(credit, "class")
    assert list(rows[0]) == ["prediction", "p_good", "p_bad"]
    assert [row["prediction"] for row in rows] == model.predict(credit).tolist()
    assert [float(row["p_bad"]) for row in rows] == model.predict_proba(credit)[:, 1].tolist()


def test_show_prints_what_the_library_prints():
    run("fit", WINE, "-t", "class", "-m", "c45", "--set", "min_leaf=5", "-o", "m.json")
    assert run("show", "m.json").stdout == f"{bw.fit(WINE, 'class', 'c45', min_leaf=5)}\n"


def test_set_reads_numbers_words_truth_values_and_json():
    settings = ["alpha=.5", "binning=Equal-Width", "prune=False", 'cuts={"ash": [2, "<2.5"]}']
    flags = [part for setting in settings for part in ("--set", setting)]
    options = json.loads(run("fit", WINE, "-t", "class", "-m", "nb-c45", *flags, "--json").stdout)[
        "options"
    ]
    expected = {
        "alpha": 0.5,
        "binning": "equal-width",
        "prune": False,
        "cuts": {"ash": [2, "<2.5"]},
    }
    assert {name: options[name] for name in expected} == expected


@pytest.mark.parametrize(
    "command",
    [
        ["show", "m.json"],
        ["show", "m.json", "--importance"],
        ["predict", "m.json", WINE],
        ["explain", "m.json", WINE, "--row", 2],
        ["evaluate", WINE, "-t", "class", "-m", "nb"],
        ["compare", WINE, "-t", "class", "-m", "nb", "-m", "c45"],
        ["methods"],
    ],
    ids=lambda command: command[0],
)
def test_json_is_all_that_is_on_standard_output(command):
    run("fit", WINE, "-t", "class", "-m", "nb", "-o", "m.json")
    assert json.loads(run(*command, "--json").stdout)


def test_methods_lists_every_method_with_its_defaults():
    text = run("methods").stdout
    assert all(f"\n{name}" in "\n" + text for name in NAMES)
    assert "pruning_confidence=0.25" in text
    assert "J48's -C" in run("methods", "c45").stdout


@pytest.mark.parametrize("command", main.list_commands(None))
def test_help_has_a_line_to_paste(command):
    assert f"  bayeswood {command} " in run(command, "--help").stdout.split("Example")[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            ["fit", "wnie.csv", "-t", "class"],
            "There is no file 'wnie.csv'. Did you mean 'wine.csv'?",
        ),
        (["fit", "wine.csv", "-t", "clas"], "Did you mean 'class'?"),
        (["fit", "wine.csv", "-t", "class", "-m", "c4.5"], "Did you mean 'c45'?"),
        (["fit", "wine.csv", "-t", "class", "-m", "nb", "--set", "bnis=3"], "Did you mean 'bins'?"),
        (["fit", "wine.csv", "-t", "class", "-m", "nb", "--set", "bins=0"], "bins cannot be 0"),
        (["fit", "wine.csv", "-t", "class", "-m", "nb", "--set", "binning=equal"], "'equal-width'"),
        (["fit", "wine.csv", "-t", "class", "--set", "bins"], "NAME=VALUE"),
        (["fit", "wine.csv", "-t", "class", "--ignore", "hew"], "There is no column 'hew'"),
        (["fit", "wine.csv", "--tagret", "class"], "--target"),
        (["fit", "empty.csv", "-t", "y"], "is empty"),
        (["fit", "header.csv", "-t", "y"], "no rows"),
        (["fit", "ragged.csv", "-t", "y"], "ine 4"),
        (["predict", "damaged.json", "wine.csv"], "damaged"),
        (["predict", "wine.csv", "wine.csv"], "the model comes before the data"),
        (["predict", "m.json", "other.csv"], "lacks 'alcohol'"),
        (["fit", "wine.csv", "-t", "class", "-m", "J48"], "the method 'c45'"),
        (["fit", "wine.csv", "-t", "class", "-m", "NaiveBayes"], "'nb', with --set density=weka"),
        (["fit", "wine.csv", "-t", "class", "-m", "weka.classifiers.trees.J48 -C 0.1"], "'c45'"),
        (["fit", "wine.csv", "-t", "class", "-m", "bayes.BayesNet"], "the method 'network'"),
        (["predict", "m.json", "o*.csv"], "out.csv is the input"),
        (["predict", "m.json", "./out.csv"], "out.csv is the input"),
        (["fit", "out.csv", "-t", "y"], "out.csv is the input"),
        (["fti"], "Did you mean 'fit'?"),
    ],
)
def test_a_mistake_is_one_message_and_touches_no_file(command, message):
    shutil.copy(WINE, "wine.csv")
    bw.fit(WINE, "class", "nb").save("m.json")
    Path("damaged.json").write_bytes(Path("m.json").read_bytes()[:-99])
    Path("empty.csv").write_text("")
    Path("header.csv").write_text("x,y\n")
    Path("other.csv").write_text("x,y\n1,a\n")
    Path("ragged.csv").write_text("x,z,y\n1,2,a\n2,3,b\n3,b\n4,5,a\n")
    for name in ("out.csv", "out.json"):
        Path(name).write_text("earlier")
    before = set(Path().iterdir())
    is_model = command[0] == "fit" and "out.csv" not in command
    result = run(*command, "-o", output := "out.json" if is_model else "out.csv")
    assert result.exit_code != 0 and result.stdout == ""
    assert message in result.stderr and result.stderr.count("Error:") == 1
    assert set(Path().iterdir()) == before and Path(output).read_text() == "earlier"


def test_an_output_folder_that_does_not_exist():
    result = run("fit", WINE, "-t", "class", "-m", "nb", "-o", "nowhere/m.json")
    assert result.exit_code == 1 and "Cannot write nowhere/m.json" in result.stderr


def test_the_command_line_imports_neither_pandas_nor_scikit_learn():
    script = (
        "import sys; from bayeswood.cli import main\n"
        f"for line in (['fit', {str(WINE)!r}, '-t', 'class', '-o', 'm.json'],"
        f" ['predict', 'm.json', {str(WINE)!r}], ['compare', {str(WINE)!r}, '-t', 'class']):\n"
        "    main(line, standalone_mode=False)\n"
        "sys.exit(', '.join({'pandas', 'sklearn', 'jinja2'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_long_work_shows_a_progress_bar_on_a_terminal():
    script = (
        "import sys\n"
        "from bayeswood.base.work import progress\n"
        "from bayeswood.cli.terminal import terminal\n"
        "with terminal(), progress('Counting', 4) as advance:\n"
        "    advance(1); sys.stdin.read()"
    )
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-c", script],
        stdin=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    shown = b""
    while b"25%" not in shown:
        shown += os.read(screen, 4096)
    process.communicate()
    os.close(screen)
    assert b"Counting" in shown and process.returncode == 0
