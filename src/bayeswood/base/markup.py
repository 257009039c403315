"""Blocks as Markdown and as LaTeX, to be put in a document. All text in them stays text."""

import re
from collections.abc import Sequence

from bayeswood.base.display import Block, Grid

# An underscore inside a word, and a < before a space or a digit, mean nothing in Markdown.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|&~$]|<(?![\s\d=])|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_OPENING = re.compile(r"^(\d+(?=[.)] )|(?=[-+#>=]))")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # after a row's end, [ and * would be arguments
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {'"': "''", "±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$", "−": "$-$"}
)


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).strip()


def as_markdown(blocks: Sequence[Block]) -> str:
    """The blocks, with pipe tables as GitHub and Pandoc read them."""

    def plain(text: str) -> str:
        return _MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))

    def paragraphs(text: str) -> list[str]:
        return [_MARKDOWN_OPENING.sub(r"\1\\", plain(line)) for line in text.splitlines()]

    def table(grid: Grid) -> list[str]:
        header, *rows = ([plain(cell) for cell in row] for row in (grid.header, *grid.rows))
        rule = [":---" if place < grid.labels else "---:" for place in range(len(header))]
        lines = (f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
        return [*paragraphs(grid.title), "\n".join(lines)]

    parts = (paragraphs(block) if isinstance(block, str) else table(block) for block in blocks)
    return "\n\n".join(piece for part in parts for piece in part) + "\n"


def as_latex(blocks: Sequence[Block]) -> str:
    r"""The blocks as a piece for `\input`, which needs no package."""

    def plain(text: str) -> str:
        return re.sub(r"-(?=-)", "-{}", _one_line(text).translate(_LATEX))

    def table(grid: Grid) -> str:
        header, *rows = (" & ".join(map(plain, row)) + r" \\" for row in (grid.header, *grid.rows))
        columns = ("l" * grid.labels).ljust(len(grid.header), "r")
        caption = [rf"\caption{{{plain(grid.title)}}}"] if grid.title else []
        tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows]
        lines = [r"\begin{table}[htbp]", r"\centering\small", *caption, *tabular]
        return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table}"])

    def paragraphs(text: str) -> str:
        return "\n\n".join(map(plain, text.splitlines()))

    return "\n\n".join(paragraphs(b) if isinstance(b, str) else table(b) for b in blocks) + "\n"
