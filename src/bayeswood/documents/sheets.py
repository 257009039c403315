"""A document's tables as a spreadsheet holds them: unrounded, and one figure to a cell."""

import re
from collections.abc import Iterator
from typing import Any

from bayeswood.base.language import Language
from bayeswood.base.numerals import Numeral
from bayeswood.base.phrases import Message, yes_or_no
from bayeswood.documents.blocks import (
    Decorated,
    Document,
    Field,
    Records,
    ResultTable,
    plain_blocks,
)

Sheet = list[list[str | float | None]]  # the header, and then the rows
_NAME_LENGTH = 31  # Excel's limit


def as_sheets(document: Document, language: Language) -> dict[str, Sheet]:
    """By name, the main one first."""
    tables = [
        block
        for block in plain_blocks(document.blocks, with_data=True)
        if isinstance(block, ResultTable)
    ]
    tables.sort(key=lambda table: not table.main)
    return {_name(n, each, language): _sheet(each, language) for n, each in enumerate(tables, 1)}


def _name(place: int, table: ResultTable, language: Language) -> str:
    """The number keeps the names apart; Excel refuses most signs."""
    words = re.findall(r"\w+", language.text(table.name or table.title or table.header[0]))
    return " ".join([str(place), *words])[:_NAME_LENGTH].rstrip()


def _sheet(table: ResultTable, language: Language) -> Sheet:
    header, rows = table.header, table.rows
    if table.records is not None:
        columns = list(_columns(table.records, language))
        header, rows = [name for name, _ in columns], [*zip(*(c for _, c in columns), strict=True)]
    return [[*map(language.text, header)], *([_value(c, language) for c in row] for row in rows)]


def _columns(records: Records, language: Language) -> Iterator[tuple[str, list[Any]]]:
    """In English they have the names that JSON has, for the programs that read them."""
    for field in records.fields:
        if records.lines and not any(field.key in line for line in records.lines):
            continue
        values = [line.get(field.key) for line in records.lines]
        is_interval = field.key.endswith("_interval")
        for end, each in enumerate(_ends(field) if is_interval else [field]):
            own = [pair and pair[end] for pair in values] if is_interval else values
            yield (each.alias or each.key) if language.code == "en" else each.heading, own


def _ends(field: Field) -> list[Field]:
    stem = field.key.removesuffix("interval")
    return [
        Field(stem + "low", Message("{interval}, from", interval=field.heading)),
        Field(stem + "high", Message("{interval}, to", interval=field.heading)),
    ]


def _value(cell: Any, language: Language) -> str | float | None:
    cell = cell.text if isinstance(cell, Decorated) else cell
    cell = yes_or_no(cell) if isinstance(cell, bool) else cell
    if isinstance(cell, Numeral):
        return cell.value
    if isinstance(cell, str):
        return language.text(cell) or None
    return None if cell is None else float(cell)
