import json

import pandas as pd
import pytest
from support import EXAMPLES, NETWORKS, run

from bayeswood import network

LABELLED = NETWORKS / "discrete.json"


def answer(*arguments):
    return json.loads(run("network", *arguments, "--json").stdout)


def printed(*arguments):
    return [line.split() for line in run("network", *arguments).stdout.splitlines()]


def test_the_commands(tmp_path):
    data, saved = EXAMPLES / "clinic.csv", tmp_path / "net.bif"
    learnt = answer("learn", data, "--required", "smokes -> fever", "--max-parents", 2, "-o", saved)
    assert ["smokes", "fever"] in learnt["arcs"] and learnt == answer("show", saved)
    assert answer("fit", "age -> flu; flu -> fever", data)["arcs"] == [
        ["age", "flu"],
        ["flu", "fever"],
    ]
    net, known = network.read(saved), {"fever": "high"}
    asked = answer("query", saved, "flu", "-e", "fever=high")
    assert asked["posteriors"] == {"flu": net.query("flu", known)}
    assert asked["evidence_probability"] == net.probability(known)
    assert answer("query", saved, "--most-probable")["most_probable"] == net.most_probable()
    assert len(answer("query", saved, "flu", "age", "--joint")["joint"]) == 6
    assert answer("sample", saved, "-n", 3, "--seed", 5) == net.sample(3, 5).to_pylist()
    shown = answer("show", saved, "--tables", "--data", data)
    assert shown["score"] == {"bic": net.score(data)} and [*shown["tables"]] == net.nodes
    assert "needs the nodes" in run("network", "query", saved, "--joint").stderr
    failed = run("network", "query", saved, "-e", "fever")
    assert failed.exit_code == 1 and "NODE=VALUE" in failed.stderr


def test_a_label_stands_for_its_code():
    by_label, by_code = (answer("query", LABELLED, "-e", f"area={v}") for v in ("Rural", 2))
    assert by_label["posteriors"] == by_code["posteriors"]
    assert [*by_label["posteriors"]["pobreza"]] == ["0", "1"]
    assert "Did you mean 'Rural'?" in run("network", "query", LABELLED, "-e", "area=rural").stderr
    assert "'Urbana', 'Rural'" in run("network", "query", LABELLED, "-e", "area=7").stderr


def test_every_printed_answer_shows_labels():
    joint = network.read(LABELLED).query(["area", "piso"])
    lines = printed("query", LABELLED, "area", "piso", "--joint")
    assert ["Rural", "Madera", f"{joint[2, 2]:.4f}"] in lines
    lines = printed("query", LABELLED, "--most-probable", "-e", "piso=Tierra")
    assert ["area", "(Área", "de", "residencia)", "Rural"] in lines


def test_gaussian_answers_are_printed():
    path = NETWORKS / "gaussian.json"
    mean = f"{pd.read_csv(EXAMPLES / 'iris.csv').petal_width.mean():.6g}"
    assert ["mean", mean] in printed("query", path, "petal_width")
    assert ["petal_width", mean] in printed("query", path, "--most-probable")
    assert printed("query", path, "petal_width", "sepal_width", "--joint")[2][1] == mean
    assert printed("show", path, "petal_width")[0] == ["Regression", "of", "petal_width"]


def test_the_table_to_score_takes_roles_and_options(tmp_path):
    path, rows = EXAMPLES / "clinic.bif", pd.read_csv(EXAMPLES / "clinic.csv", na_filter=False)
    rows.value_counts().reset_index().to_csv(tmp_path / "counted.csv", index=False)
    flags = "--weight", "count", "--score", "bdeu", "--equivalent-sample-size", 10
    expected = network.read(path).score(rows, "bdeu", equivalent_sample_size=10)
    found = answer("show", path, "--data", tmp_path / "counted.csv", *flags)["score"]
    assert found == {"bdeu": pytest.approx(expected)}
    assert "Add --data" in run("network", "show", path, "--score", "aic").stderr


def test_a_bad_output_name_is_refused_before_the_data_is_read():
    failed = run("network", "fit", "a -> b", "absent.csv", "-o", "net.txt")
    assert failed.exit_code == 1 and "Cannot tell the format" in failed.stderr
