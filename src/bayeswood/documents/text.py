"""A document as it is printed."""

import re
import textwrap

from bayeswood.base.language import ENGLISH, Language
from bayeswood.documents.blocks import (
    Bullets,
    Document,
    Paragraph,
    Plain,
    ResultTable,
    plain_blocks,
)

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_WIDTH = 100


def as_text(document: Document, language: Language = ENGLISH) -> str:
    """Its blocks, with a blank line between them."""
    return printable("\n\n".join(_text(each, language) for each in plain_blocks(document.blocks)))


def printable(text: str) -> str:
    """The text with the codes that would command a terminal spelt out, as JSON spells them."""
    return _CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text)


def _text(block: Plain, language: Language) -> str:
    if isinstance(block, Paragraph):
        return "\n".join(map(language.text, block.sentences))
    if isinstance(block, Bullets):
        lines = [
            textwrap.fill(language.text(item), _WIDTH, initial_indent="- ", subsequent_indent="  ")
            for item in block.items
        ]
    elif isinstance(block, ResultTable):
        lines = _table_lines(block, language)
    else:
        return block.lay_out(language)
    return "\n".join([language.text(block.title), *lines] if block.title else lines)


def _table_lines(table: ResultTable, language: Language) -> list[str]:
    header, *rows = ([*map(language.text, row)] for row in (table.header, *table.rows))
    if table.wrap:
        rows = [part for row in rows for part in _wrapped(row, table.labels - 1, table.wrap)]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (
            cell.ljust(width) if place < table.labels else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "  ".join(padded).rstrip()

    return list(map(line, (header, ["-" * width for width in widths], *rows)))


def _wrapped(row: list[str], place: int, width: int) -> list[list[str]]:
    """The labels before `place` go on the first line, and the figures after it on the last."""
    parts = textwrap.wrap(row[place], width, subsequent_indent="  ") or [""]
    lines = [[*[""] * place, part, *[""] * (len(row) - place - 1)] for part in parts]
    lines[0][:place], lines[-1][place + 1 :] = row[:place], row[place + 1 :]
    return lines
