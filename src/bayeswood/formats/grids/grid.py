"""What text files and sheets share: finding the header, and gathering rows into columns."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, note, quiet, warn
from bayeswood.base.phrases import Remedy, counted, listed
from bayeswood.cells import arrow
from bayeswood.cells.limits import check_columns
from bayeswood.cells.numbers import is_number, number_readings
from bayeswood.cells.values import MISSING_AMONG_NUMBERS, folded
from bayeswood.formats.grids.body import Header, Row, data_rows, is_blank, may_label_a_total
from bayeswood.formats.grids.header_rows import end_of_header, end_of_notes, lacks_first_name
from bayeswood.formats.grids.headings import with_headings
from bayeswood.formats.grids.orange import declaration_in
from bayeswood.formats.grids.subtotals import without_subtotals
from bayeswood.formats.reader import Request

FillerSigns: TypeAlias = dict[str, range | None]
HEAD_ROWS = 200
_MOST_TITLE_ROWS = 30
_BATCH_CELLS = 200_000


def header_of(head: list[Row], request: Request, source: str) -> Header:
    """The header among the first rows that are not blank."""
    if not head:
        raise BayeswoodError("{source} is empty.", source=source)
    line = request.options.header_row
    if line is None:
        line, cells = _likely_header(head, request)
        if request.expected is None and _holds_values(cells, [c for at, c in head if at > line]):
            raise BayeswoodError(
                "Line {line} of {source} looks like data, not column names: {cells}. If there is "
                "no header, use {header_row}; if those are the names, {remedy}.",
                line=line,
                source=source,
                cells=listed(cells, 5),
                header_row=Remedy("header_row", 0),
                remedy=Remedy("header_row", line),
            )
    elif line == 0:
        width = Counter(len(cells) for _, cells in reversed(head)).most_common(1)[0][0]
        header = _named(0, list(request.names) or [""] * width, request)
        return header._replace(end=end_of_notes(head, width))
    elif not (cells := dict(head).get(line, [])):
        raise BayeswoodError(
            "Line {line} of {source} has no column names. Choose another line.",
            line=line,
            source=source,
        )
    check_columns(len(cells), source)
    below = [row for row in head if row[0] > line]
    if declared := declaration_in(line, cells, below):
        note("The header is Orange's, so the columns have the types and roles that it declares.")
        header = _named(line, declared.names, request)
        roles = declared.roles(header.names, request.target)
        if request.expected is not None:  # the model says what each column is
            roles = {"weight": None if request.scored else roles["weight"]}
        return header._replace(end=declared.end, written=cells, roles=roles)
    if lacks_first_name(cells, below):
        header = _named(line, ["", *cells], request)
        if not all(cells[0].strip().isdecimal() for _, cells in below):
            warn(
                "The header of {source} has one name too few, so the first value of each row is "
                "taken as that row's name. If another name is lacking, add it to the header.",
                source=source,
            )
        return header._replace(row_names=header.names[0] not in request.verbatim)
    known = (request.expected or {}).values()
    levels = {folded(level) for own in known for level in own if isinstance(level, str)}
    wanted, names = set(map(folded, request.expected or ())), None
    if above := dict(head).get(line - 1):
        names = with_headings(above, cells, wanted)
    if not names and len(below) > 1 and _has_headings(cells, below, levels, source):
        names = with_headings(cells, below[0][1], wanted)
        if names:
            (line, cells), *below = below
    end = end_of_header(line, below, levels, source)
    return _named(line, names or cells, request)._replace(end=end, written=cells)


def _has_headings(cells: list[str], below: list[Row], levels: set[str], source: str) -> bool:
    """Whether the row spans groups of columns, and the next, which is not data, has their names."""
    if len(set(cells)) == len(cells) and all(map(str.strip, cells)):
        return False
    with quiet():
        return end_of_header(0, below, levels, source) >= below[0][0]


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _likely_header(head: list[Row], request: Request) -> Row:
    top = head[:_MOST_TITLE_ROWS]
    if request.expected:
        wanted = set(map(folded, request.expected))
        aboves: list[list[str]] = [[], *(cells for _, cells in top)]
        names = (
            with_headings(above, cells, wanted) or cells
            for above, (_, cells) in zip(aboves, top, strict=False)
        )
        matches = [len(wanted.intersection(map(folded, cells))) for cells in names]
        if max(matches):
            return top[matches.index(max(matches))]
    length = Counter(len(cells) for _, cells in reversed(head)).most_common(1)[0][0]
    filled = [_filled(cells) for _, cells in head]
    usual = sorted(filled)[len(filled) * 3 // 4]
    full = filled.index(max(filled))
    if 1 < full < len(top) and _heads_numbers(head, full) and not _is_like_data(head, full):
        above = (cell for _, cells in top[:full] for cell in cells)
        if not any(map(is_number, above)) and len(top[full][1]) == length:  # they are all notes
            return top[full]
    best = None
    for place, (line, cells) in enumerate(top):
        if best is None:
            # A header may lack its first name, as pandas writes it; a title never does.
            if 2 * (filled[place] + (not cells[0].strip() and usual == 2)) > usual:
                best = place
                if place and filled[place - 1] > 1 and _follows_header(head, place):
                    return head[place - 1]
        elif _is_like_data(head, place):
            break
        elif len(cells) == length and (filled[place] > filled[best] or len(top[best][1]) != length):
            after_gap = line > head[place - 1][0] + 1
            if after_gap or _heads_numbers(head, place):
                best = place
        if best is not None and len(top[best][1]) == length and filled[best] >= max(filled):
            break
    return top[best or 0]


def _holds_values(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the row that would be the header is just like the rows below it."""
    below = [row for row in below if len(row) == len(cells) and row != cells]
    numbers, texts_recur = list[float](), list[bool]()
    for cell, column in zip(map(str.strip, cells[:100]), zip(*below, strict=True), strict=False):
        values = set(map(str.strip, column)) - MISSING_AMONG_NUMBERS
        if cell in MISSING_AMONG_NUMBERS or values <= {cell}:  # a tick box may hold its own name
            continue
        if (2 * sum(map(is_number, values)) > len(values)) != is_number(cell):
            return False
        if is_number(cell):
            numbers.append(float(np.nanmin(number_readings(cell))))
        else:
            texts_recur.append(cell in values)
    if not numbers:
        return len(texts_recur) > 1 and sum(texts_recur) >= 0.8 * len(texts_recur)
    # Years, wavelengths and the numbers of questions do serve as names, and they come in order.
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    in_order = min(steps, default=1) > 0 and (texts_recur or steps == {1})
    return any(texts_recur) or not (in_order or all(1900 <= n <= 2100 for n in numbers))


def _follows_header(head: list[Row], place: int) -> bool:
    """Whether the sparse row above this one is a header that lacks names, and not a title."""
    above, cells = head[place - 1][1], head[place][1]
    spans_it = len(above) == len(cells) and bool(above[-1].strip())
    return _is_like_data(head, place) or (spans_it and not _heads_numbers(head, place))


def _is_like_data(head: list[Row], place: int) -> bool:
    """Whether many of a row's cells are numbers, or come again in their column."""
    below = [cells for _, cells in head[place + 1 : place + 50]]
    signs = [
        is_number(cell) or any(cells[at : at + 1] == [cell] for cells in below)
        for at, cell in enumerate(head[place][1][:100])
        if cell.strip()
    ]
    return 2 * sum(signs) >= len(signs)


def _heads_numbers(head: list[Row], place: int) -> bool:
    """Whether a row has no number, while the next has."""
    found = [any(map(is_number, cells)) for _, cells in head[place : place + 2]]
    return found == [False, True]


def _named(line: int, cells: list[str], request: Request) -> Header:
    given = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
    taken, uses = set(given), Counter[str]()
    names, unnamed, renamed = list[str](), list[str](), list[str]()
    for place, name in enumerate(given, 1):
        uses[name] += 1
        if not name or uses[name] > 1:
            new = f"{name}_{uses[name]}" if name else f"column_{place}"
            while new in taken:
                new += "_"
            taken.add(new)
            (renamed if name else unnamed).append(name := new)
        names.append(name)
    if renamed:
        note(
            "Some column names are repeated, so the later ones are {renamed}.",
            renamed=listed(renamed),
        )
    known = request.expected or {}
    wanted = {*known, *request.verbatim, *filter(None, [request.weight])} if known else set()
    absent = {folded(name): name for name in sorted(wanted) if name not in taken}
    names = [name if name in wanted else absent.pop(folded(name), name) for name in names]
    levels = (level for own in known.values() for level in own if isinstance(level, str))
    totals = frozenset(map(folded, filter(may_label_a_total, levels)))
    nameless = frozenset(unnamed if line else ())
    return Header(line, line, names, nameless, cells, request.scored, totals)


def body_of(rows: Iterable[Row], header: Header, source: str) -> Iterator[Row]:
    """The rows that hold data, each as wide as the header."""
    return without_subtotals(_checked(data_rows(rows, header), header, source), header)


def coded(body: Iterator[Row], header: Header) -> tuple[pa.Table, Sequence[int]]:
    """Rows of `body_of` as columns of coded text, and the line of each."""
    seen: list[dict[str, int]] = [{} for _ in header.names]
    codes = [array("i") for _ in header.names]
    lines = array("q")
    while batch := list(islice(body, _BATCH_CELLS // len(seen) + 1)):
        lines.extend(line for line, _ in batch)
        for place, cells in enumerate(zip(*(cells for _, cells in batch), strict=True)):
            code_of = seen[place]
            for cell in dict.fromkeys(cells):
                code_of.setdefault(cell, len(code_of))
            codes[place].extend(map(code_of.__getitem__, cells))
    columns = [
        arrow.from_codes(np.asarray(numbers, np.int32), arrow.from_texts(list(texts)))
        for numbers, texts in zip(codes, seen, strict=True)
    ]
    return pa.Table.from_arrays(columns, names=header.names), lines


def _checked(rows: Iterable[Row], header: Header, source: str) -> Iterator[Row]:
    width = len(header.names)
    named = max((at for at, n in enumerate(header.names, 1) if n not in header.unnamed), default=0)
    for line, cells in rows:
        if len(cells) != width:
            is_wrong = len(cells) < named or not is_blank(cells[width:])
            if is_wrong and not header.line:
                raise BayeswoodError(
                    "Line {line} of {source} has {values}, but the other rows have {width}. Add "
                    "what is missing, or quote any value that holds a separator.",
                    line=line,
                    source=source,
                    values=counted(len(cells), "value", "values"),
                    width=width,
                )
            if is_wrong:
                raise BayeswoodError(
                    "Line {line} of {source} has {values}, but the header in line {other_line} "
                    "has {width}. Add what is missing, or quote any value that holds a separator. "
                    "If that line is not the header, name the one that is, as in {header_row}.",
                    line=line,
                    source=source,
                    values=counted(len(cells), "value", "values"),
                    other_line=header.line,
                    width=width,
                    header_row=Remedy("header_row", header.line + 1),
                )
            cells = (cells + [""] * width)[:width]
        yield line, cells


def filler_signs(table: pa.Table, header: Header) -> FillerSigns:
    """The unnamed columns that are empty in these rows (None), or that count through a range."""
    signs: FillerSigns = {}
    for name in header.unnamed:
        values, _ = arrow.distinct(table[name])
        if is_blank([str(value) for value in values]):
            signs[name] = None
        elif name == header.names[0] and len(values) == table.num_rows:
            numbers = [str(value).strip().removesuffix(".0") for value in values]
            if numbers[0].isdecimal() and len(numbers[0]) < 19:
                span = range(int(numbers[0]), int(numbers[0]) + len(numbers))
                signs |= {name: span} if numbers == list(map(str, span)) else {}
    return signs


def filler_in(batches: Sequence[FillerSigns], header: Header) -> list[str]:
    """The columns that are filler throughout a file, from the signs in each batch of its rows."""
    filler = [n for n in header.unnamed if all(signs.get(n, 0) is None for signs in batches)]
    spans = [span for signs in batches if (span := signs.get(header.names[0]))]
    in_step = len(spans) == len(batches) and all(a.stop == b.start for a, b in pairwise(spans))
    if header.row_names:
        note("Left out the first column, which has no name and holds the names of the rows.")
        filler.append(header.names[0])
    elif spans and in_step and spans[0].start < 2 <= sum(map(len, spans)):
        note("Left out the first column, which has no name and numbers the rows.")
        filler.append(header.names[0])
    return filler
