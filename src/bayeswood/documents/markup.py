"""A document as Markdown and as LaTeX, to be put in another. All text in them stays text."""

import re
from collections.abc import Sequence
from itertools import count
from math import floor

from bayeswood.base.language import Language
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import (
    Bullets,
    Document,
    Paragraph,
    Preformatted,
    ResultTable,
    plain_blocks,
)
from bayeswood.documents.wide_tables import LONGEST_WORD, TablePart, in_parts

# An underscore inside a word, and a < before a space or a digit, mean nothing in Markdown.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|&~$]|<(?![\s\d=])|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_OPENING = re.compile(r"^(\d+(?=[.)] )|(?=[-+#>=]))")
# What the text of a standard class holds: characters in a line, and rows on a page.
_LATEX_ROOM, _LATEX_ROWS = 72, 44
_WAITING_FLOATS = 16  # LaTeX stops if too many wait for a page
_LONG_WORD = re.compile(rf"\S{{{LONGEST_WORD - 2},}}")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # after a row's end, [ and * would be arguments
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {'"': "''", "±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$", "−": "$-$"}
    | {"\u202f": r"\,", "“": "``", "”": "''", "×": r"$\times$", "→": r"$\to$"}
)


def _one_line(text: str) -> str:
    return re.sub(r"(?:(?!\u202f)[\s\x00-\x1f\x7f])+", " ", text).strip()


def _lines(block: Paragraph | Bullets | Preformatted, language: Language) -> list[str]:
    if isinstance(block, Preformatted):
        return block.lay_out(language).splitlines()
    texts = block.sentences if isinstance(block, Paragraph) else [block.title, *block.items]
    return [language.text(text) for text in texts if text]


def as_markdown(document: Document, language: Language) -> str:
    """With pipe tables, as GitHub and Pandoc read them."""

    def plain(text: str) -> str:
        return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(language.text(text)))

    def paragraphs(lines: list[str]) -> list[str]:
        return [_MARKDOWN_OPENING.sub(r"\1\\", plain(line)) for line in lines if line]

    def table(block: ResultTable) -> list[str]:
        header, *rows = ([plain(cell) for cell in row] for row in (block.header, *block.rows))
        rule = [":---" if place < block.labels else "---:" for place in range(len(header))]
        lines = (f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
        return [*paragraphs([block.title]), "\n".join(lines)]

    blocks = plain_blocks(document.blocks)
    parts = (
        table(b) if isinstance(b, ResultTable) else paragraphs(_lines(b, language)) for b in blocks
    )
    return "\n\n".join(piece for part in parts for piece in part) + "\n"


def as_latex(document: Document, language: Language, name: str) -> str:
    r"""A piece for `\input`, which needs no package. The file's `name` begins each label."""
    stem, numbers = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-"), count(1)
    n_floats = count(1)

    def plain(text: str) -> str:
        return re.sub(r"-(?=-)", "-{}", _one_line(language.text(text)).translate(_LATEX))

    def breakable(text: str) -> str:
        marked = _LONG_WORD.sub(lambda word: "\ue000".join(word[0]), language.text(text))
        return plain(marked).replace("\ue000", r"\penalty2000{}")

    def tabular(part: TablePart, rows: Sequence[Sequence[str]]) -> list[str]:
        """Cells are paragraphs only where some must wrap."""
        n_labels, cells = part.table.labels, [part.table.header, *rows]
        columns = ("l" * n_labels).ljust(len(part.widths), "r")
        lines = [" & ".join(map(plain, row)) + r" \\" for row in cells]
        if part.wraps:
            columns = "".join(
                rf"p{{\dimexpr {floor(1000 * width) / 1000}\linewidth-2\tabcolsep\relax}}"
                for width in part.widths
            )
            sides = [
                r"\raggedright " if at < n_labels else r"\raggedleft "
                for at in range(len(part.widths))
            ]
            lines = [
                " & ".join(side + breakable(cell) for side, cell in zip(sides, row, strict=True))
                + r" \tabularnewline"
                for row in cells
            ]
        body = [r"\hline", lines[0], r"\hline", *lines[1:], r"\hline"]
        return [rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"]

    def table(block: ResultTable) -> str:
        """A float cannot be broken, so a long or wide table is several, under one number."""
        title, floats = block.title or block.name or block.header[0], list[str]()
        for part in in_parts(block, language.text, _LATEX_ROOM):
            n_rows = _LATEX_ROWS // 2 if part.wraps else _LATEX_ROWS
            for start in range(0, len(block.rows) or 1, n_rows):
                if floats:
                    again = plain(Message("{title} (continued)", title=title))
                    caption = rf"\addtocounter{{table}}{{-1}}\caption{{{again}}}"
                else:
                    caption = rf"\caption{{{plain(title)}}}\label{{tab:{stem}-{next(numbers)}}}"
                lines = [r"\begin{table}[htbp]", caption + r"\medskip"]
                lines += [r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"]
                lines += [*tabular(part, part.table.rows[start : start + n_rows]), r"\end{table}"]
                if next(n_floats) % _WAITING_FLOATS == 0:
                    lines.append(r"\clearpage")
                floats.append("\n".join(lines))
        return "\n\n".join(floats)

    def paragraphs(lines: list[str]) -> str:
        return "\n\n".join(map(plain, lines))

    blocks = plain_blocks(document.blocks)
    parts = (
        table(b) if isinstance(b, ResultTable) else paragraphs(_lines(b, language)) for b in blocks
    )
    return "\n\n".join(parts) + "\n"
