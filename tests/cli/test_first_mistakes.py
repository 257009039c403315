"""What a newcomer tries first either works, or is told what does."""

import pandas as pd
import pytest
from support import EXAMPLES, run

import bayeswood as bw

LOANS = pd.read_csv(EXAMPLES / "loans.csv", nrows=300, usecols=["home", "card_use", "status"])


@pytest.fixture(scope="module")
def model():
    return bw.fit(LOANS, "status", "nb")


@pytest.fixture
def saved(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m.json")
    LOANS.to_csv("loans.csv", index=False)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("report m.json", "show MODEL --report"),
        ("fit loans.csv -t status -m c45 --min-leaf 5", "--set min_leaf=VALUE"),
        ("evaluate m.json -t status", "is a saved model"),
        ("export m.json -o m.txt", "Choose from 'sql'"),
        ("export m.json", "Choose from 'sql'"),
    ],
)
def test_a_wrong_command_names_the_right_one(saved, line, remedy):
    result = run(*line.split())
    assert result.exit_code and remedy in result.stderr


def test_an_export_takes_its_language_from_the_ending(saved, model, tmp_path):
    assert run("export", "m.json", "-o", "m.sql").exit_code == 0
    assert (tmp_path / "m.sql").read_text("utf-8") == model.export("sql")


def test_a_probability_as_a_cutoff_is_remarked_on(model):
    with pytest.warns(bw.BayeswoodWarning, match="looks like a probability"):
        model.decide(LOANS, cutoff=0.5)


def test_a_row_and_a_table_are_not_taken_for_each_other(model):
    with pytest.raises(bw.BayeswoodError, match="use predict_proba"):
        model.predict_one(LOANS[:1])
    with pytest.raises(bw.BayeswoodError, match="put it in a list"):
        model.predict({"home": "rent", "card_use": 10})


def test_no_summary_of_a_command_is_cut_short():
    for words in (["--help"], ["network", "--help"]):
        assert "..." not in run(*words).stdout.partition("Commands:")[2]
