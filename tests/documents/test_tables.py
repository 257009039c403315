"""Results as files, read back by other programs."""

import csv
import json
import re

import openpyxl
import pytest
from markdown_it import MarkdownIt
from support import EXAMPLES, run

import bayeswood as bw

WINE = EXAMPLES / "wine.csv"
LABELS = ["=1+1", "a|b *c* <i>_d_</i> [e](f) &amp;", r"[1] 5% $x^2$ \input{y} #~"]


@pytest.fixture(scope="module")
def awkward():
    return bw.compare(WINE, "class", dict.fromkeys(LABELS, ("nb", {})), folds=2)


def test_a_csv_file_has_the_unrounded_figures_of_json(tmp_path):
    arguments = ["compare", WINE, "-t", "class", "-m", "nb", "-m", "c45", "--json"]
    printed = json.loads(run(*arguments, "-o", tmp_path / "t.CSV").stdout)
    lines = list(csv.DictReader((tmp_path / "t.CSV").read_text().splitlines()))
    for line, result in zip(lines, printed["results"], strict=True):
        assert (line["label"], float(line["accuracy"])) == (result["label"], result["accuracy"])
        assert float(line["accuracy_low"]) == result["accuracy_interval"][0]
    assert (lines[0]["p_value"], lines[1]["against"]) == ("", "nb")
    assert float(lines[1]["p_value"]) == printed["differences"][0]["p_value"]


def test_a_workbook_has_a_sheet_of_numbers_for_each_table(tmp_path):
    arguments = ["evaluate", WINE, "-t", "class", "-m", "nb", "--json"]
    printed = json.loads(run(*arguments, "-o", tmp_path / "t.xlsx").stdout)
    overall, confusion, by_class = (list(s.values) for s in openpyxl.open(tmp_path / "t.xlsx"))
    assert dict(zip(*overall, strict=True))["log_loss"] == pytest.approx(printed["log_loss"], 1e-14)
    assert [list(row[1:]) for row in confusion[1:]] == printed["confusion"]
    assert {row[0]: row[2] for row in by_class[1:]} == pytest.approx(printed["recall"], 1e-14)
    assert "first of 3 tables" in run(*arguments, "-o", tmp_path / "t.csv").stderr


def test_labels_stay_text_in_a_spreadsheet(awkward, tmp_path):
    awkward.save(tmp_path / "t.xlsx")
    cells = openpyxl.open(tmp_path / "t.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(each, "s") for each in LABELS]
    with pytest.warns(bw.BayeswoodWarning, match="formula"):
        awkward.save(tmp_path / "t.csv")


def test_labels_stay_text_in_markdown(awkward, tmp_path):
    awkward.save(tmp_path / "t.md")
    tokens = MarkdownIt().enable("table").parse((tmp_path / "t.md").read_text("utf-8"))
    pieces = [piece for token in tokens for piece in token.children or ()]
    assert {piece.type for piece in pieces} == {"text"}
    assert {*LABELS, f"{awkward[LABELS[0]].accuracy:.2%}"} <= {piece.content for piece in pieces}
    assert [token.type for token in tokens].count("table_open") == 2


def test_labels_stay_text_in_latex(awkward, tmp_path):
    awkward.save(tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text("utf-8")
    assert r"{[}1{]} 5\% \$x\textasciicircum{}2\$ \textbackslash{}input\{y\} \#" in text
    assert not re.search(r"(?<!\\)[%#_^~]", text)
    for columns, body in re.findall(r"\\begin{tabular}{(\w+)}(.*?)\\end{tabular}", text, re.S):
        assert {row.count(" & ") for row in body.split("\\\\\n")[:-1]} == {len(columns) - 1}


def test_another_format_is_refused_before_the_work(tmp_path):
    result = run("compare", "absent.csv", "-t", "class", "-o", tmp_path / "t.docx")
    assert result.exit_code and ".xlsx, .md or .tex" in result.stderr
