"""A table that is added to a result appears in every form, in both languages."""

import openpyxl
import pytest
from support import EXAMPLES

import bayeswood as bw
from bayeswood.base.language import Language
from bayeswood.base.numerals import percent
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Field, as_it_is, table_of
from bayeswood.documents.shown import document_of
from bayeswood.documents.text import as_text
from bayeswood.report.validation import document as validation

OWN = "<b>R&D_1</b>"


@pytest.mark.parametrize(
    ("lang", "title", "heading"), [("en", "Means", "coverage"), ("es", "Medias", "cobertura")]
)
def test_a_new_table_is_printed_and_saved_and_on_the_page(
    lang, title, heading, tmp_path, monkeypatch
):
    def with_table(*arguments, declared=validation.validation_document):
        fields = [
            Field("group", Message("group"), as_it_is),
            Field("coverage", Message("coverage"), percent),
        ]
        table = table_of(fields, [{"group": OWN, "coverage": 0.123456}], Message("Means"))
        document = declared(*arguments)
        return document._replace(blocks=[*document.blocks, table])

    monkeypatch.setattr(validation, "validation_document", with_table)
    result = bw.validate(bw.fit(EXAMPLES / "iris.csv", "class", "nb"), EXAMPLES / "iris.csv")
    for ending in ("tex", "md", "xlsx"):
        result.save(tmp_path / f"t.{ending}", lang=lang)

    printed = as_text(document_of(result), Language(lang))
    assert printed.split()[-7:][0::2] == [title, heading, "-" * len(heading), "12.35%"]
    page = result.report(lang=lang).html
    assert f"<h3>{title}</h3>" in page and "&lt;b&gt;R&amp;D_1&lt;/b&gt;</th><td>12.3%" in page
    latex = (tmp_path / "t.tex").read_text("utf-8")
    assert rf"\caption{{{title}}}" in latex and r"R\&D\_1$<$/b$>$ & 12.35\%" in latex
    assert f"| {heading} |" in (tmp_path / "t.md").read_text("utf-8")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").worksheets[-1]
    assert sheet.title.endswith(title)
    assert [row[1] for row in sheet.values] == [heading, 0.123456] and sheet["A2"].value == OWN
