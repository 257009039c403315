"""A card laid out in plain text, to fit one page."""

import textwrap
from collections.abc import Sequence

from bayeswood.base.language import Language
from bayeswood.base.phrases import sentences
from bayeswood.cards.model.text import CardText, Row, chance_text, share_text

WIDTH = 120


def card_page(card: CardText, language: Language) -> str:
    """The page, at most `WIDTH` characters wide unless the classes are too many."""
    good, heads, legend = card.scale.good, card.classes, []
    say, words = language.say, language.text
    rows = [row._replace(text=words(row.text)) for row in card.rows()]
    if good is None:
        cells = [_cells(row, rows[0], heads, None) for row in rows]
        if _room([*heads, say("rows"), say("mostly")], cells, 2) < 64:
            heads = [_letters(code) for code in range(len(heads))]
            named = "; ".join(map(" = ".join, zip(heads, card.classes, strict=True)))
            legend = [say("Classes: {named}.", named=named)]
        header = [*heads, say("rows"), say("mostly")]
    else:
        header = [
            say("points"),
            say("rows"),
            textwrap.shorten(heads[1 - good], 24, placeholder="..."),
        ]
    cells = [_cells(row, rows[0], heads, good) for row in rows]
    blocks = [
        _paragraphs([*map(words, card.instructions()), *legend]),
        _table(header, rows, cells),
        _paragraphs([words(sentences(*card.notes()))]),
    ]
    if good is not None and len(chances := card.chances()) > 1:
        columns = [(say("total"), header[2]), *((str(t), chance_text(p)) for t, p in chances)]
        sides = (
            columns[0][side].ljust(max(map(len, columns[0])))
            + "".join(pair[side].rjust(max(map(len, pair)) + 2) for pair in columns[1:])
            for side in (0, 1)
        )
        blocks.append("\n".join(sides))
    return "\n\n".join(blocks)


def _cells(row: Row, start: Row, classes: Sequence[str], good: int | None) -> list[str]:
    points = row.points if good is None else [row.points[good]]
    signed = [str(p) if row is start or not p else f"{p:+}" for p in points]
    weight = float(row.weights.sum())
    shown = int(row.weights.argmax()) if good is None else 1 - good
    rate = share_text(row.weights[shown] / weight) if weight else ""
    if good is None and rate:
        rate = f"{classes[shown]} {rate:>3}"
    return [*signed, share_text(weight / (start.weights.sum() or 1)), rate]


def _widths(header: Sequence[str], cells: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(header, *cells, strict=True)]


def _room(header: Sequence[str], cells: Sequence[Sequence[str]], gap: int) -> int:
    """The characters that are left for the conditions."""
    return WIDTH - sum(_widths(header, cells)) - gap * len(header)


def _table(header: Sequence[str], rows: Sequence[Row], cells: Sequence[Sequence[str]]) -> str:
    gap = 2 if _room(header, cells, 2) >= 64 else 1
    room, widths = max(_room(header, cells, gap), 40), _widths(header, cells)
    indent = max((len(row.subject) for row in rows), default=0) + 2
    longest = max((len(row.text) for row in rows if row.subject), default=0)
    aligned = indent + min(longest, 42) <= room
    texts = []
    for before, row in zip([rows[0], *rows], rows, strict=False):
        first, later = "", "    "
        if row.subject and aligned:
            first = ("" if row.subject == before.subject else row.subject).ljust(indent)
            later = " " * (indent + 2)
        text = f"{row.subject}: {row.text}" if row.subject and not aligned else row.text
        texts.append(_wrapped(text, room, first, later))
    width = max(len(part) for parts in texts for part in parts)

    def filled(text: str, values: Sequence[str]) -> str:
        right = (value.rjust(size + gap) for value, size in zip(values, widths, strict=True))
        return (text.ljust(width) + "".join(right)).rstrip()

    lines = [filled("", header)]
    for parts, values in zip(texts, cells, strict=True):
        lines += [*parts[:-1], filled(parts[-1], values)]
    return "\n".join(lines)


def _wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n".join(line for text in texts for line in _wrapped(text, WIDTH))


def _letters(number: int) -> str:
    """A, B, ... Z, AA, as a spreadsheet names its columns."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
