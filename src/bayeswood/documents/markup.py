"""A document as Markdown and as LaTeX, to be put in another. All text in them stays text."""

import re

from bayeswood.base.language import Language
from bayeswood.documents.blocks import (
    Bullets,
    Document,
    Paragraph,
    Preformatted,
    ResultTable,
    plain_blocks,
)

# An underscore inside a word, and a < before a space or a digit, mean nothing in Markdown.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|&~$]|<(?![\s\d=])|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_OPENING = re.compile(r"^(\d+(?=[.)] )|(?=[-+#>=]))")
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


def as_latex(document: Document, language: Language) -> str:
    r"""A piece for `\input`, which needs no package."""

    def plain(text: str) -> str:
        return re.sub(r"-(?=-)", "-{}", _one_line(language.text(text)).translate(_LATEX))

    def table(block: ResultTable) -> str:
        header, *rows = (
            " & ".join(map(plain, row)) + r" \\" for row in (block.header, *block.rows)
        )
        columns = ("l" * block.labels).ljust(len(block.header), "r")
        caption = [rf"\caption{{{plain(block.title)}}}"] if block.title else []
        tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows]
        lines = [r"\begin{table}[htbp]", r"\centering\small", *caption, *tabular]
        return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table}"])

    def paragraphs(lines: list[str]) -> str:
        return "\n\n".join(map(plain, lines))

    blocks = plain_blocks(document.blocks)
    parts = (
        table(b) if isinstance(b, ResultTable) else paragraphs(_lines(b, language)) for b in blocks
    )
    return "\n\n".join(parts) + "\n"
