"""A result describes itself once, as blocks; plain text and notebook HTML are views of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


class Grid(NamedTuple):
    """A table of text. Its first `labels` columns are set to the left and the rest to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    labels: int = 1


Block: TypeAlias = str | Grid


class Shown:
    """Gives a class that lists its `_blocks` a printed form and a notebook form."""

    def _blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def __str__(self) -> str:
        return as_text(self._blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


class Numeral(str):
    """A number as it is printed. A spreadsheet gets its `value`, with every digit."""

    value: float | None


def numeral(text: str, value: float | None) -> str:
    """`text`, standing for `value`."""
    made = Numeral(text)
    made.value = None if value is None else float(value)
    return made


def number(value: float | None, digits: int = 4) -> str:
    """`value` with a fixed number of decimals; None is a figure that has no definition."""
    return numeral("undefined" if value is None else f"{value:z.{digits}f}", value)


def percent(value: float | None) -> str:
    """A share of 1 as a percentage."""
    return numeral("undefined" if value is None else f"{100 * value:.2f}%", value)


def amount(value: float) -> str:
    """A count or weight: whole if it is whole, otherwise to two decimals."""
    return numeral(f"{value:.2f}".removesuffix(".00"), value)


def as_text(blocks: Sequence[Block]) -> str:
    """The blocks, with a blank line between them."""
    return printable("\n\n".join(b if isinstance(b, str) else _grid_text(b) for b in blocks))


def printable(text: str) -> str:
    """The text with the codes that would command a terminal spelt out, as JSON spells them."""
    return _CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text)


def _grid_text(grid: Grid) -> str:
    widths = [max(map(len, column)) for column in zip(grid.header, *grid.rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(width) if place < grid.labels else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "  ".join(padded).rstrip()

    rule = ["-" * width for width in widths]
    lines = [line(cells) for cells in (grid.header, rule, *grid.rows)]
    return "\n".join([grid.title, *lines] if grid.title else lines)


def as_html(blocks: Sequence[Block]) -> str:
    """The blocks as an HTML fragment in which all text is escaped."""
    from html import escape

    def row(tag: str, cells: Sequence[str], labels: int) -> str:
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align:{"left" if place < labels else "right"}">'
                f"{escape(cell)}</{tag}>"
                for place, cell in enumerate(cells)
            )
        )

    def html(block: Block) -> str:
        if isinstance(block, str):
            tag = "pre" if "\n" in block else "p"
            return f"<{tag}>{escape(block)}</{tag}>"
        caption = f"<caption>{escape(block.title)}</caption>" if block.title else ""
        body = "".join(row("td", cells, block.labels) for cells in block.rows)
        return f"<table>{caption}{row('th', block.header, block.labels)}{body}</table>"

    return "\n".join(map(html, blocks))
