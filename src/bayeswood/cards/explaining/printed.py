"""A card laid out in plain text, to fit one page."""

import re
import textwrap
from collections.abc import Sequence
from functools import partial

from bayeswood.base.language import LANGUAGES, Language
from bayeswood.cards.explaining.rows import Page, Row, page_of
from bayeswood.cards.explaining.totals import risk_blocks
from bayeswood.cards.model.text import WIDTH, CardText
from bayeswood.documents.blocks import Block, Preformatted

_HEIGHT = 56  # of a page of 60, under a summary of two lines, a notice and a blank line
_TIED = "\0=\0"


def printed_blocks(card: CardText) -> list[Block]:
    """The page, and a risk score's table of totals."""
    return [Preformatted(partial(card_page, card)), *risk_blocks(card)]


def card_page(card: CardText, language: Language) -> str:
    """The page, at most `WIDTH` characters wide unless the classes are too many."""
    return _fitting(card, language)[1]


def fitting_page(card: CardText, language: Language) -> Page:
    """What the print says, for any other layout to say too."""
    return _fitting(card, language)[0]


def fits_page(card: CardText) -> bool:
    """Whether the print has room on one page, in every language."""
    return all(card_page(card, Language(code)).count("\n") < _HEIGHT for code in LANGUAGES)


def _fitting(card: CardText, language: Language) -> tuple[Page, str]:
    """The roomiest form that fits: all its rows, or else fewer, or else those set close."""
    for is_brief, is_tight in ((False, False), (True, False), (True, True)):
        page = page_of(card, language, is_brief)
        if (text := _printed(card, page, language, is_tight)).count("\n") < _HEIGHT:
            break
    return page, text


def _printed(card: CardText, page: Page, language: Language, is_tight: bool) -> str:
    good, heads, legend = card.scale.good, list(map(language.text, card.classes)), []
    say, rows = language.say, page.rows
    if good is None:
        cells = [_cells(row, heads) for row in rows]
        if is_tight or _room([*heads, say("rows"), say("mostly")], cells, 2) < 64:
            letters = [_letters(code) for code in range(len(heads))]
            named = "; ".join(map(" = ".join, zip(letters, heads, strict=True)))
            heads, legend = letters, [say("Classes: {named}.", named=named)]
            cells = [_cells(row, heads) for row in rows]
        header = [*heads, say("rows"), say("mostly")]
    else:
        bad = heads[card.scale.followed]
        bad = bad if len(bad) <= 24 else f"{bad[:21]}..."
        header, cells = [say("points"), say("rows"), bad], [_cells(row, ()) for row in rows]
    blocks = [
        _paragraphs([*_packed(page.instructions), *legend]),
        _table(header, rows, cells, is_tight),
        _paragraphs([page.notes]),
    ]
    if page.chances[1:]:
        blocks.append(_strips((say("total"), say("P({label})", label=header[2])), page.chances))
    return "\n\n".join(blocks)


def _cells(row: Row, classes: Sequence[str]) -> list[str]:
    """If there are `classes`, the rate says whose it is."""
    rate = f"{classes[row.of]} {row.rate:>3}" if classes and row.rate else row.rate
    return [*row.points, row.share, rate]


def _packed(sentences: Sequence[str]) -> list[str]:
    """As many to a line as fit whole."""
    lines = [sentences[0]]
    for sentence in sentences[1:]:
        both = f"{lines[-1]} {sentence}"
        lines[-1:] = [both] if len(both) <= WIDTH else [lines[-1], sentence]
    return lines


def _strips(heads: tuple[str, str], columns: Sequence[tuple[str, str]]) -> str:
    """A table of two rows, continued below itself if it is too wide."""
    opening = [head.ljust(max(map(len, heads))) for head in heads]
    lines = list(opening)
    for pair in columns:
        size = max(map(len, pair)) + 2
        if len(lines[-1]) + size > WIDTH:
            lines += opening
        lines[-2:] = [line + cell.rjust(size) for line, cell in zip(lines[-2:], pair, strict=True)]
    return "\n".join(lines)


def _widths(header: Sequence[str], cells: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(header, *cells, strict=True)]


def _room(header: Sequence[str], cells: Sequence[Sequence[str]], gap: int) -> int:
    """The characters that are left for the conditions."""
    return WIDTH - sum(_widths(header, cells)) - gap * len(header)


def _texts(rows: Sequence[Row], room: int, indent: int) -> list[list[str]]:
    """The lines of each row's words. With an `indent`, the attributes have their own column."""
    texts = []
    for row in rows:
        first, later, text = "", "    ", row.text
        if row.subject and indent:
            first, later = (row.subject if row.opens else "").ljust(indent), " " * (indent + 2)
        elif row.subject:
            text = f"{row.subject}: {text}"
        for bracket in re.findall(r"\([^()]*\)", text):  # each stays on one line, if it can
            if len(later + bracket) <= room:
                text = text.replace(bracket, bracket.replace(" ", "\0"))
        texts.append([part.replace("\0", " ") for part in _wrapped(text, room, first, later)])
    return texts


def _table(
    header: Sequence[str], rows: Sequence[Row], cells: Sequence[Sequence[str]], is_tight: bool
) -> str:
    gap = 2 if _room(header, cells, 2) >= 64 and not is_tight else 1
    room, widths = max(_room(header, cells, gap), 40), _widths(header, cells)
    indent = max((len(row.subject) for row in rows), default=0) + 2
    longest = max((len(row.text) for row in rows if row.subject), default=0)
    texts = _texts(rows, room, indent if indent + min(longest, 42) <= room else 0)
    if is_tight:
        texts = min(texts, _texts(rows, room, 0), key=lambda each: sum(map(len, each)))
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
    """A name stays on one line with its value."""
    lines = (line for text in texts for line in _wrapped(text.replace(" = ", _TIED), WIDTH))
    return "\n".join(lines).replace(_TIED, " = ")


def _letters(number: int) -> str:
    """A, B, ... Z, AA, as a spreadsheet names its columns."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
