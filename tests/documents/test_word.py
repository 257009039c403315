"""Reports and tables for Word, read back by python-docx and laid out by LibreOffice."""

import re
import shutil
import subprocess
import sys

import docx
import pytest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import network

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
IRIS, SURVEY = EXAMPLES / "iris.csv", EXAMPLES / "hogares.sav"
MARKUP = '</w:t><w:br/> & "x" {y} \x01'


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("word")
    names = [MARKUP, *(f"Categoría de hogar número {n}" for n in range(11))]
    wide = [{MARKUP: n % 12 + n % 3 / 4, "y": names[n % 12]} for n in range(120)]
    card = bw.fit(SURVEY, "pobreza", "card", id="folio", lines=8)
    reports = {
        "evaluation": bw.evaluate(IRIS, "class", "nb", folds=2),
        "card": card,
        "tree": bw.fit(SURVEY, "pobreza", "c45", id="folio", min_leaf=10),
        "comparison": bw.compare(IRIS, "class", ["nb", "c45"], folds=2),
        "validation": bw.validate(card, SURVEY, by="area"),
        "network": network.learn(IRIS),
    }
    for name, result in reports.items():
        result.report(folder / f"{name}.docx", lang="es")
    bw.evaluate(wide, "y", "nb", folds=2).save(folder / "wide.docx", lang="es")
    bw.study([IRIS], "class", ["nb", "c45"], folds=2).save(folder / "study.docx", lang="es")
    return {path.stem: path for path in folder.iterdir()}


def styled(file, style):
    paragraphs = (each for each in file.paragraphs if each.style.name == style)
    return ["".join(each._p.xpath(".//w:t/text()")) for each in paragraphs]


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_a_report_has_the_headings_of_its_page_but_for_the_form(files):
    page = bw.evaluate(IRIS, "class", "nb", folds=2).report(lang="es").html
    headings = [each for each in re.findall("<h2>(.*?)</h2>", page) if "pasaría" not in each]
    assert styled(docx.Document(files["evaluation"]), "Heading 1") == headings


def test_every_table_and_figure_has_a_numbered_caption_and_a_style(files):
    for path in files.values():
        file = docx.Document(path)
        captions = styled(file, "Caption")
        n_continued = sum(each.endswith("(continuación)") for each in captions)
        counts = {"Tabla": len(file.tables) - n_continued, "Figura": len(file.inline_shapes)}
        for noun, count in counts.items():
            numbers = [int(m[1]) for c in captions if (m := re.match(rf"{noun} (\d+)\. \S", c))]
            assert numbers == list(range(1, count + 1)), path
            assert file.element.xml.count(f" SEQ {noun} ") == count
        assert {table.style.name for table in file.tables} <= {"Result Table"}


def test_figures_have_print_resolution(files):
    file = docx.Document(files["evaluation"])
    assert len(file.inline_shapes) > 5
    for shape in file.inline_shapes:
        image = file.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed]
        assert image.image.px_width / shape.width.inches == pytest.approx(300, abs=2)


def test_naive_bayes_has_the_counts_and_probabilities_of_its_print(files):
    printed = [line.split() for line in str(bw.fit(IRIS, "class", "nb")).splitlines()]
    tables = [cells(each) for each in docx.Document(files["evaluation"]).tables]
    rows = [row for table in tables if table[0][0] == "petal_width" for row in table[1:]]
    assert len(rows) > 3
    assert all(len(row) == 7 and " ".join(row).split() in printed for row in rows)


def test_a_card_is_a_table_with_all_its_points(files):
    card = bw.fit(SURVEY, "pobreza", "card", id="folio", lines=8)
    shown = {cell for row in cells(docx.Document(files["card"]).tables[0]) for cell in row}
    points = re.findall(r"  ([+-]\d+)  ", str(card))
    assert len(points) > 5 and {each.replace("-", "−") for each in points} <= shown


def test_a_wide_table_loses_no_cell_and_labels_stay_text(files):
    tables = [cells(each) for each in docx.Document(files["wide"]).tables]
    parts = [table for table in tables if "\\" in table[0][0]]
    assert len(parts) > 1
    assert sum(int(cell) for table in parts for row in table[1:] for cell in row[1:]) == 120
    assert all(MARKUP.replace("\x01", "\ufffd") in [row[0] for row in each] for each in parts)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_everything_fits_the_page(files, tmp_path):
    pdfium = pytest.importorskip("pypdfium2")
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}", "--headless"]
    command += ["--convert-to", "pdf", "--outdir", tmp_path, *files.values()]
    subprocess.run(command, check=True, capture_output=True)
    margin = 72 * 24 / 25.4 - 3
    for name in files:
        for page in pdfium.PdfDocument(tmp_path / f"{name}.pdf"):
            boxes = [each.get_bounds() for each in page.get_objects()]
            assert boxes and round(page.get_width()) == 595, name
            assert min(box[0] for box in boxes) > margin, name
            assert max(box[2] for box in boxes) < page.get_width() - margin, name


def test_a_missing_extra_is_named_before_the_work(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "docx", None)
    monkeypatch.delitem(sys.modules, "bayeswood.documents.word", raising=False)
    for flag in ("--report", "-o"):
        done = run("evaluate", "absent.csv", "-t", "class", flag, tmp_path / "t.docx")
        assert "pip install 'bayeswood[word]'" in done.stderr
