"""Results as files, read back by other programs."""

import csv
import json
import re
import shutil
import subprocess

import openpyxl
import pytest
from markdown_it import MarkdownIt
from support import EXAMPLES, run

import bayeswood as bw

WINE, SURVEY = EXAMPLES / "wine.csv", EXAMPLES / "hogares.sav"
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
    text = text.replace(r"\penalty2000{}", "")
    assert r"{[}1{]} 5\% \$x\textasciicircum{}2\$ \textbackslash{}input\{y\} \#" in text
    assert not re.search(r"(?<!\\)[%#_^~]", text)
    tabulars = re.findall(r"\\begin{tabular}{(.*?)}\n(.*?)\\end{tabular}", text, re.S)
    assert len(tabulars) == text.count(r"\caption") >= 2
    for columns, body in tabulars:
        rows = re.split(r"\\\\\n|\\tabularnewline", body)[:-1]
        assert {row.count(" & ") + 1 for row in rows} == {columns.count("p{") or len(columns)}


def test_another_format_is_refused_before_the_work(tmp_path):
    result = run("compare", "absent.csv", "-t", "class", "-o", tmp_path / "t.odt")
    assert result.exit_code and ".docx, .md or .tex" in result.stderr


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_tables_have_labels_and_fit_the_page(awkward, tmp_path):
    names = [f"Categoría_de_hogar_número_{n}" for n in range(14)]
    rows = [{"x": n % 14 + n % 3 / 4, "y": names[n % 14]} for n in range(140)]
    bw.evaluate(rows, "y", "nb", folds=2).save(tmp_path / "wide.tex", lang="es")
    checked = bw.validate(bw.fit(SURVEY, "pobreza", "nb", id="folio"), SURVEY, by="region")
    checked.save(tmp_path / "long.tex", lang="es")
    awkward.save(tmp_path / "signs.tex")
    body = "".join(rf"\input{{{n}}} \ref{{tab:{n}-2}}" for n in ("wide", "long", "signs"))
    (tmp_path / "thesis.tex").write_text(
        rf"\documentclass[12pt,a4paper]{{article}}\begin{{document}}{body}\end{{document}}"
    )
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "thesis.tex"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    log = (tmp_path / "thesis.log").read_text("latin-1")
    assert not re.findall(
        r"Overfull .*(?:in alignment|lines (\d+)--\1).*|Float too large|undefined|multiply", log
    )
    assert max(map(float, re.findall(r"Overfull .hbox \(([\d.]+)pt", log)), default=0) < 30


@pytest.mark.filterwarnings("error")
def test_a_folder_gets_every_table_of_the_workbook(tmp_path):
    arguments = ["evaluate", WINE, "-t", "class", "-m", "nb", "-o"]
    run(*arguments, tmp_path / "t.xlsx")
    assert "first of" not in run(*arguments, f"{tmp_path}/new/").stderr
    files, sheets = sorted((tmp_path / "new").iterdir()), openpyxl.open(tmp_path / "t.xlsx")
    assert [each.name for each in files][:2] == ["1-figures.csv", "2-confusion.csv"]
    for file, sheet in zip(files, sheets, strict=True):
        header, *rows = csv.reader(file.read_text().splitlines())
        assert (header, len(rows)) == ([str(c.value) for c in sheet[1]], sheet.max_row - 1)
