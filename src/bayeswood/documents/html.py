"""A document as one HTML page that needs no network, or as a part of another page."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import quote

from bayeswood.base.files import file_stem
from bayeswood.base.language import Language
from bayeswood.base.phrases import Message, capitalised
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
    Tiles,
    Widget,
    expanded,
)
from bayeswood.documents.wide_tables import in_parts

# It keeps a page from fetching or sending anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
_NARROW = 480  # pixels; a wider drawing scrolls on a phone
_DENSE = 8  # the columns of a matrix, past which its headings stand upright
_FEW_COLUMNS, _ROOM = 10, 95  # a table of more is parted, to fit so many characters when printed
_HALF_WIDE = 5  # the columns of a table that can have another beside it


@cache
def asset(name: str) -> str:
    """The style sheet or the script that every page has."""
    return (Path(__file__).parent / "templates" / name).read_text(encoding="utf-8")


def as_page(document: Document, language: Language) -> str:
    """A whole HTML file."""
    writer = HtmlWriter(language, is_whole_page=True)
    blocks = list(expanded(document.blocks, language))
    sections = {
        b.id: (b, body)
        for b in blocks
        if isinstance(b, Section) and (body := writer.html(b.blocks))
    }
    summary = writer.html(b for b in blocks if not isinstance(b, Section | Tiles))
    tiles = writer.html(b for b in blocks if isinstance(b, Tiles))
    links = " ".join(
        f'<a href="#{id}">{writer.text(b.heading)}</a>' for id, (b, _) in sections.items()
    )
    body = "".join(writer.section(*pair) for pair in sections.values())
    title, kicker = writer.text(document.title), map(writer.text, filter(None, document.kicker))
    styles = "\n".join(widget.style for widget in writer.widgets)
    scripts = (
        f'<script type="module">\n{w.script}\n</script>\n' for w in writer.widgets if w.script
    )
    return f"""<!doctype html>
<html lang="{language.code}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
body {{ margin: 0; }}
@page {{ margin: 14mm; }}
{asset("style.css")}{styles}
</style>
</head>
<body>
<main class="bayeswood page">
<header>
<p class="kicker">{" · ".join(kicker)}</p>
<h1>{title}</h1>
<div id="summary">
{summary}</div>
{tiles}<nav>{links}</nav>
</header>
{body}</main>
<script>
{asset("page.js")}</script>
{"".join(scripts)}</body>
</html>
"""


def as_fragment(document: Document) -> str:
    """For a notebook's cell, with no script."""
    body = HtmlWriter(Language(typeset=True)).html(document.blocks)
    return f'<style>\n{asset("style.css")}</style>\n<div class="bayeswood">\n{body}</div>\n'


class HtmlWriter:
    """Writes blocks, with all their text escaped. `widgets` are those that it has met."""

    def __init__(self, language: Language, is_whole_page: bool = False) -> None:
        self._language, self._is_whole_page = language, is_whole_page
        self.widgets: list[Widget] = []

    def text(self, text: str) -> str:
        return escape(self._language.text(text), quote=False)

    def html(self, blocks: Iterable[Block]) -> str:
        built = expanded(blocks, self._language, is_whole_page=self._is_whole_page)
        return "".join(f"{html}\n" for html in map(self._block, built) if html)

    def section(self, section: Section, body: str) -> str:
        place = f' id="{section.id}" tabindex="-1"' if self._is_whole_page else ""
        heading = self.text(section.heading)
        body = body.replace(f"<h3>{heading}</h3>", "", 1)  # a table of the section's own name
        return f"<section{place}>\n<h2>{heading}</h2>\n{body}</section>\n"

    def _block(self, block: Block) -> str:
        match block:
            case str():
                return f"<p>{self.text(block)}</p>"
            case Paragraph(sentences, style, id) if sentences:
                pieces = map(self._decorated, sentences)
                pieces = map("<span>{}</span>".format, pieces) if style == "legend" else pieces
                between = "<br>" if style == "lines" else " "
                return f"<p{_attributes(style, id)}>{between.join(pieces)}</p>"
            case Bullets(items, title, id):
                lines = "".join(f"<li>{self.text(item)}</li>" for item in items)
                lead = f"<p>{self.text(title)}</p>" if title else ""
                return f"{lead}<ul{_attributes('notice', id)}>{lines}</ul>"
            case Preformatted(lay_out, id):
                return f"<pre{_attributes('', id)}>{self.text(lay_out(self._language))}</pre>"
            case ResultTable():
                if block.style == "matrix" or len(block.header) <= _FEW_COLUMNS:
                    return self._table(block)
                first, *rest = (each.table for each in in_parts(block, self._language.text, _ROOM))
                untitled = (each._replace(title="", name="") for each in rest)
                return "\n".join(map(self._table, [first, *untitled]))
            case Illustration():
                return self._figure(block)
            case Tiles(figures):
                tiles = (
                    f"<div><dt>{self.text(capitalised(name))}</dt>"
                    f"<dd><b>{self.text(value)}</b>{self.text(remark)}</dd></div>"
                    for name, value, remark in figures
                )
                return f'<dl class="tiles">{"".join(tiles)}</dl>'
            case Widget():
                self.widgets.append(block)
                return block.html
            case Section() if body := self.html(block.blocks):
                return self.section(block, body)
            case Panel(blocks, layout, summary, is_open) if body := self.html(blocks):
                body = f'<div class="{layout}">\n{body}</div>' if layout else body
                if not summary:
                    return body
                opening = '<details class="fold" open>' if is_open else '<details class="fold">'
                return f"{opening}<summary>{self.text(summary)}</summary>\n{body}</details>"
        return ""

    def _decorated(self, cell: str) -> str:
        html = self.text(cell)
        if not isinstance(cell, Decorated):
            return html
        if cell.span:
            start, estimate, end = cell.span
            return (
                f'{html} <span class="interval" style="color:{cell.swatch}">'
                f'<i style="left:{start:.1%};right:{1 - end:.1%}"></i>'
                f'<b style="left:{estimate:.1%}"></b></span>'
            )
        if cell.swatch:
            html = f'<i class="swatch" style="background:{cell.swatch}"></i>{html}'
        return f"{html} <small>{self.text(cell.remark)}</small>" if cell.remark else html

    def _table(self, table: ResultTable) -> str:
        def row(number: int, cells: Sequence[str]) -> str:
            parts = []
            for place, cell in enumerate(cells):
                html, tint = self._decorated(cell), getattr(cell, "tint", "")
                if place < table.labels:
                    parts.append(f'<th scope="row">{html}</th>')
                else:
                    parts.append(
                        f'<td style="background:{tint}">{html}</td>' if tint else f"<td>{html}</td>"
                    )
            shade = _attributes("doubtful" if number in table.marked else "")
            return f"<tr{shade}>{''.join(parts)}</tr>"

        heads = (
            f'<th scope="col"{_attributes("label" if place < table.labels else "")}>'
            f"<span>{self.text(capitalised(cell))}</span></th>"
            for place, cell in enumerate(table.header)
        )
        rows = "\n".join(row(*pair) for pair in enumerate(table.rows))
        width = len(table.header)
        style = (
            f"{table.style} dense"
            if table.style == "matrix" and width > _DENSE + 1
            else table.style
        )
        title = (
            f"<h3>{self.text(table.title or table.name)}</h3>" if table.title or table.name else ""
        )
        return (
            f'<div{_attributes("whole" if width > _HALF_WIDE else "")}>{title}<div class="scroll">'
            f'<table class="{style}">\n<tr>{"".join(heads)}</tr>\n{rows}\n</table></div></div>'
        )

    def _figure(self, figure: Illustration) -> str:
        drawing, svg = figure.drawing, figure.drawing.svg
        # The address holds the drawing, so that the link needs no script or server.
        address = escape("data:image/svg+xml," + quote(svg, safe=" =/,:;()'"))
        words = self.text(figure.link or Message("Download SVG"))
        link = f'<a download="{file_stem(figure.name)}.svg" href="{address}">{words}</a>'
        if figure.link:
            return f'<p class="note">{self.text(figure.caption)} {link}</p>'
        advice = self.text(Message("Slide the drawing sideways to see all of it."))
        advice = f'<p class="note narrow">{advice}</p>' if drawing.width > _NARROW else ""
        focus = max((drawing.focus - drawing.left) / drawing.width, 0)
        return (
            f'<figure class="drawing" data-figure="{escape(figure.name)}" '
            f'style="--width:{drawing.width}px">{advice}'
            f'<div class="scroll" data-focus="{focus:.3f}">{svg}</div>'
            f"<figcaption>{self.text(figure.caption)} {link}</figcaption></figure>"
        )


def _attributes(style: str, id: str = "") -> str:
    pairs = {"id": id, "class": style}
    return "".join(f' {name}="{value}"' for name, value in pairs.items() if value)
