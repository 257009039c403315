"""A document as a Word file. Its looks are all in styles, so that a reader can change them."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Emu, Mm, Pt, RGBColor

from bayeswood.base.language import Language
from bayeswood.base.phrases import Message, capitalised, in_sense, joined, sentences
from bayeswood.documents.blocks import (
    Block,
    Bullets,
    Decorated,
    Document,
    Illustration,
    Panel,
    Paragraph,
    Preformatted,
    ResultTable,
    Section,
    expanded,
    plain_blocks,
)
from bayeswood.documents.wide_tables import TablePart, in_parts

Picture = Callable[[str, float], bytes]  # an SVG as a PNG, at so many dots to the inch
_PAPER, _MARGIN = (Mm(210), Mm(297)), Mm(25)
_WIDTH, _TALLEST = Emu(_PAPER[0] - 2 * _MARGIN), Mm(215)
_EMU_PER_PIXEL, _DOTS_PER_INCH = 9525, 300
_ROOM = 90  # characters of a table's text
_NARROW, _SLACK, _MOST_ZOOM = 0.14, 0.018, 1.15
_CODE_ASPECT = 0.61  # of a letter of Courier New
_ROWS_KEPT_TOGETHER = 30
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_W = nsdecls("w")
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
_TABLE_STYLE = f"""<w:style {_W} w:type="table" w:customStyle="1" w:styleId="ResultTable">
<w:name w:val="Result Table"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
</w:tblPr><w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr>
<w:tcPr><w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr>
</w:tblStylePr></w:style>"""


def as_word(document: Document, language: Language, picture: Picture | None = None) -> bytes:
    """A whole report, with each `picture` as a PNG; or, without that, what print has."""
    writer = _WordWriter(language, picture)
    if picture is None:
        writer.write(plain_blocks(document.blocks))
    else:
        writer.open_with(document)
        blocks = expanded(document.blocks, language, on_paper=True)
        writer.write(sorted(blocks, key=lambda block: isinstance(block, Section)))
    writer.file.save(saved := BytesIO())
    return saved.getvalue()


def _blank_file(language: Language) -> Any:
    file: Any = docx.Document()
    page, styles, about = file.sections[0], file.styles, file.core_properties
    page.page_width, page.page_height = _PAPER
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    about.language = language.code
    for spelling in styles.element.iter(qn("w:lang")):
        spelling.set(qn("w:val"), language.code)
    for name in ("Title", "Subtitle", "Heading 1", "Heading 2", "Caption"):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
    styles["Caption"].paragraph_format.space_before = Pt(10)
    styles["Caption"].paragraph_format.space_after = Pt(4)
    styles["Normal"].font.name = "Times New Roman"
    styles["Body Text"].paragraph_format.space_before = Pt(6)
    styles.element.append(parse_xml(_TABLE_STYLE))
    for name in ("Table Text", "Table Number", "Note", "Code", "Figure"):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles["Normal"], Pt(9)
        layout = style.paragraph_format
        layout.line_spacing, layout.space_before, layout.space_after = 1, Pt(1), Pt(1)
    styles["Table Number"].base_style = styles["Table Text"]
    styles["Table Number"].font.size = None
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Note"].paragraph_format.space_before = Pt(6)
    styles["Code"].font.name = "Courier New"
    styles["Figure"].paragraph_format.keep_with_next = True
    return file


class _WordWriter:
    def __init__(self, language: Language, picture: Picture | None) -> None:
        self.file, self._language, self._picture = _blank_file(language), language, picture
        self._numbers: dict[str, int] = {}
        self._unwritten: list[tuple[str, int]] = []  # headings, which wait for something to head
        self._heading = ""

    def open_with(self, document: Document) -> None:
        self.file.core_properties.title = self._text(document.title)[:255]
        self._paragraph(document.title, "Title")
        self._paragraph(joined(filter(None, document.kicker), " · "), "Subtitle")

    def write(self, blocks: Iterable[Block]) -> None:
        for block in expanded(blocks, self._language, on_paper=True):
            match block:
                case str():
                    self._paragraph(block)
                case Paragraph(texts, "lines"):
                    self._paragraph(joined(texts, "\n"))
                case Paragraph(texts, "legend"):
                    self._legend(texts)
                case Paragraph(texts, style):
                    self._paragraph(sentences(*texts), "Note" if style == "note" else "Body Text")
                case Bullets(items, title):
                    self._paragraph(title)
                    for item in items:
                        self._paragraph(item, "List Bullet")
                case Preformatted(lay_out):
                    self._preformatted(lay_out(self._language))
                case ResultTable():
                    self._table(block)
                case Illustration(link=""):
                    self._figure(block)
                case Section(_, heading, [Panel(inner)]) | Section(_, heading, inner):
                    self._under(heading, 1, inner)
                case Panel(inner, _, summary):
                    self._under(summary, 2, inner)

    def _text(self, text: str) -> str:
        return _NOT_IN_XML.sub("\ufffd", self._language.text(text))

    def _under(self, heading: str, level: int, blocks: Sequence[Block]) -> None:
        outer, entry = self._heading, (self._text(heading), level)
        if heading:
            self._heading = heading
            self._unwritten.append(entry)
        self.write(blocks)
        self._heading = outer
        self._unwritten = [each for each in self._unwritten if each is not entry]

    def _new(self, style: str) -> Any:
        while self._unwritten:
            self.file.add_heading(*self._unwritten.pop(0))
        return self.file.add_paragraph(style=style)

    def _paragraph(self, text: str, style: str = "Body Text") -> None:
        if text:
            self._new(style).add_run(self._text(text))

    def _legend(self, entries: Sequence[str]) -> None:
        paragraph = self._new("Note")
        for entry in entries:
            if isinstance(entry, Decorated) and re.fullmatch("#[0-9a-fA-F]{6}", entry.swatch):
                paragraph.add_run("■ ").font.color.rgb = RGBColor.from_string(entry.swatch[1:])
            paragraph.add_run(self._text(entry) + "   ")

    def _preformatted(self, text: str) -> None:
        """Its letters shrink so that its lines stay whole, as far as they can still be read."""
        lines = self._text(text).splitlines() or [""]
        run = self._new("Code").add_run("\n".join(line.rstrip() for line in lines))
        fitting = _WIDTH.pt / _CODE_ASPECT / max(*map(len, lines), 1)
        if lines[1:] and fitting < 9:
            run.font.size = Pt(max(int(2 * fitting) / 2, 6))

    def _caption(self, noun: str, text: str) -> Any:
        """Its number is a field, so that Word counts on from a thesis's own, and lists them."""
        noun, paragraph = self._text(noun), self._new("Caption")
        self._numbers[noun] = number = self._numbers.get(noun, 0) + 1
        paragraph.add_run(f"{noun} ")
        field = (
            f'<w:fldSimple {_W} w:instr=" SEQ {noun} \\* ARABIC "><w:r><w:t>{number}</w:t></w:r>'
        )
        paragraph._p.append(parse_xml(field + "</w:fldSimple>"))
        paragraph.add_run(f". {self._text(text)}" if text else ".")
        return paragraph

    def _table(self, table: ResultTable) -> None:
        title = table.title or table.name or self._heading
        for number, part in enumerate(in_parts(table, self._text, _ROOM)):
            if number:
                caption = self._new("Caption")
                caption.add_run(self._text(Message("{title} (continued)", title=title)))
            else:
                caption = self._caption(in_sense("a caption", "Table"), title)
            caption.paragraph_format.keep_with_next = True
            caption._p.addnext(parse_xml(self._table_xml(part)))

    def _table_xml(self, part: TablePart) -> str:
        """As text, since python-docx takes a millisecond for each styled cell."""
        # A narrow column has no slack for a bold heading, or for a wider font than ours.
        shares = [share + _SLACK if share < _NARROW else share for share in part.widths]
        zoom = min(_MOST_ZOOM, 1 / sum(shares)) * _WIDTH.twips
        table, widths = part.table, [int(share * zoom) for share in shares]
        header = [capitalised(each) for each in table.header]

        def row(number: int, cells: Sequence[str]) -> str:
            is_kept = number < len(table.rows) <= _ROWS_KEPT_TOGETHER or not number
            is_marked = number - 1 in table.marked
            return (
                f"<w:tr><w:trPr><w:cantSplit/>{'' if number else '<w:tblHeader/>'}</w:trPr>"
                + "".join(
                    f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr><w:p><w:pPr>'
                    f'<w:pStyle w:val="{"TableText" if place < table.labels else "TableNumber"}"/>'
                    f"{'<w:keepNext/>' if is_kept else ''}</w:pPr>"
                    f"<w:r>{'<w:rPr><w:b/></w:rPr>' if is_marked else ''}"
                    f'<w:t xml:space="preserve">{escape(self._text(cell))}</w:t></w:r></w:p></w:tc>'
                    for place, (cell, width) in enumerate(zip(cells, widths, strict=True))
                )
                + "</w:tr>"
            )

        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        return (
            f'<w:tbl {_W}><w:tblPr><w:tblStyle w:val="ResultTable"/>'
            f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
            '<w:tblLook w:val="0620" w:firstRow="1" w:noHBand="1" w:noVBand="1"/></w:tblPr>'
            f"<w:tblGrid>{grid}</w:tblGrid>"
            f"{''.join(row(*each) for each in enumerate([header, *table.rows]))}</w:tbl>"
        )

    def _figure(self, figure: Illustration) -> None:
        assert self._picture is not None
        width, height = (_EMU_PER_PIXEL * n for n in (figure.drawing.width, figure.drawing.height))
        zoom = min(1, _WIDTH / width, _TALLEST / height)
        png = BytesIO(self._picture(figure.drawing.svg, zoom * _DOTS_PER_INCH))
        shape = self._new("Figure").add_run().add_picture(png, round(zoom * width))
        caption = sentences(figure.drawing.title.rstrip(".") + ".", figure.caption)
        shape._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice indents it
        shape._inline.docPr.set("descr", self._text(caption))
        self._caption(in_sense("a caption", "Figure"), caption)
