"""Which of the rows below a header hold data."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from bayeswood.base.messages import note, warn
from bayeswood.base.phrases import Message, counted, listed
from bayeswood.cells.numbers import is_number
from bayeswood.cells.values import MISSING_AMONG_NUMBERS, folded

Row: TypeAlias = tuple[int, list[str]]  # the number of its last line, from 1, and its cells
_TOTAL = re.compile(r"(?i)(?:sub-?|grand? )?total(?:e?s)?(?: general)?:?|suma?:?")
# These may as well be a firm or a grade, so they count only in a row that has empty cells.
_MAYBE_TOTAL = re.compile(
    r"(?i)(?:sub)?total\b.*|.* total|promedio\b.*|(?:grand )?(?:average|mean):?"
)


class Header(NamedTuple):
    """The line of the names, the line after which the rows start, and a name for each column."""

    line: int
    end: int
    names: list[str]
    unnamed: frozenset[str]
    written: list[str]  # the names as the file has them
    scored: bool  # whether each row gets an answer, which must line up with it
    total_levels: frozenset[str]  # a fitted model's levels which read like the label of a total
    row_names: bool = False  # the first column holds the names that R gives to rows
    roles: Mapping[str, Any] = {}  # what it declares of the columns, as fields of `Raw`


def is_blank(cells: Sequence[str]) -> bool:
    """Whether a row has nothing but separators and spaces."""
    return not any(map(str.strip, cells))


def may_label_a_total(text: str) -> bool:
    """Whether this trimmed text could be the first in a row of totals."""
    return bool(_TOTAL.fullmatch(text) or _MAYBE_TOTAL.fullmatch(text))


def total_label(cells: list[str], header: Header) -> str | None:
    """The row's first text, if that is a word such as Total and only numbers follow it."""
    filled = filter(None, map(str.strip, cells))
    label = next(filled, "")
    if not may_label_a_total(label) or folded(label) in header.total_levels:
        return None
    rest = list(filled)
    numbers = [cell for cell in rest if cell not in MISSING_AMONG_NUMBERS]
    is_sure = _TOTAL.fullmatch(label) or 1 + len(rest) < len(header.names) - len(header.unnamed)
    return label if is_sure and numbers and all(map(is_number, numbers)) else None


def data_rows(rows: Iterable[Row], header: Header) -> Iterator[Row]:
    """The rows without blank ones, copies of the header, and totals and notes at the foot.

    In scoring, a blank row that has rows after it is one of missing values. An empty line is not,
    unless there is only one column: it may as well be spacing.
    """
    foot: list[tuple[Row, str | None]] = []
    gaps, blanks, copies = list[int](), list[int](), list[int]()
    empty_rows, width = list[int](), len(header.names)
    levels = set[str]()  # labels of totals that full rows have, above the foot
    set_off = started = False
    for row in rows:
        line, cells = row
        if line <= header.end:
            continue
        if is_blank(cells):
            set_off = started
            if header.scored:
                (empty_rows if len(cells) > 1 or width == 1 else blanks).append(line)
        elif _repeats(cells, header):
            copies.append(line)
        elif (label := total_label(cells, header) if started else None) or (
            set_off and len(header.names) > 1 and _is_note(cells)
        ):
            foot.append((row, label))
            set_off = True
        else:
            if empty_rows:
                foot += [((at, [""] * width), None) for at in empty_rows]
                foot.sort(key=lambda held: held[0][0])
                empty_rows.clear()
            for held, label in [*foot, (row, None if started else total_label(cells, header))]:
                if label and "" not in map(str.strip, held[1]):
                    levels.add(folded(label))
                yield held
            gaps += blanks
            foot, blanks, set_off, started = [], [], False, True
    yield from _foot(foot, levels)
    if copies:
        warn(
            "Left out {rows} repeating the header: {lines}.",
            rows=counted(len(copies), "row", "rows"),
            lines=lines_text(copies),
        )
    if gaps:
        warn(
            "Skipped {rows} ({lines}), so the results after that do not line up with the file's "
            "rows. Delete blank rows, or match by an id column.",
            rows=counted(len(gaps), "blank row", "blank rows"),
            lines=lines_text(gaps),
        )


def _foot(foot: list[tuple[Row, str | None]], levels: set[str]) -> Iterator[Row]:
    """The last rows that are data after all, since full rows above them have the same label."""
    for row, label in foot:
        if label and folded(label) in levels:
            yield row
        elif label:
            warn(
                "Left out line {row}, {value}, which looks like a row of totals.",
                row=row[0],
                value=listed([label]),
            )
    if notes := [line for (line, _), label in foot if not label]:
        note(
            "Skipped {lines} of notes at the foot, from line {notes}.",
            lines=counted(len(notes), "line", "lines"),
            notes=notes[0],
        )


def lines_text(lines: list[int]) -> str:
    """Such as `line 3`, or `lines 3, 9`."""
    if len(lines) == 1:
        return Message("line {n}", n=lines[0])
    return Message("lines {numbers}", numbers=listed(lines, 5))


def _repeats(cells: list[str], header: Header) -> bool:
    written = header.written
    if len(cells) < 2 or len(cells) != len(written) or cells[-1] != written[-1]:
        return False
    # Files that were joined end to end keep their byte-order marks.
    return cells[1:] == written[1:] and cells[0].strip('\ufeff"') == written[0]


def _is_note(cells: list[str]) -> bool:
    return is_blank(cells[1:]) and " " in cells[0].strip()
