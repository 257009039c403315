"""What stands around a header and is not data: notes, units, questions and the names of rows."""

import re
from collections.abc import Collection, Sequence

from bayeswood.base.messages import note, warn
from bayeswood.base.phrases import counted, listed
from bayeswood.cells.clock import clock_readings
from bayeswood.cells.dates import date_readings
from bayeswood.cells.numbers import is_number
from bayeswood.cells.values import MISSING_AMONG_NUMBERS, folded
from bayeswood.formats.grids.body import Row, is_blank

_MOST_ROWS, _MOST_COLUMNS = 3, 300
_UNIT_OR_QUESTION = (
    r"(?i)[(\[].*[)\]]|.*[?%°º$€£²³].*|\S+ \S+ \S+ .*|[a-zµμ0-9]{1,5}(?:/[a-zµμ0-9]{1,5})+"
    r"|[kcmµμn]?(?:g|m[23]?|l|s|w|v|pa|hz|mol)|mmhg|bpm|ppm|kwh|kcal|lbs?|ft|in|ha|h|hrs?|min|sec"
    r"|(?:year|yr|month|week|day|hour|minute|second|año|día|hora|unit)s?|meses|usd|eur|pesos|soles"
    r"|count|number|numeric|int|integer|float|double|continuous|[dmy/.-]{6,10}"
)
_DASHES = re.compile(r"[-–—=+\s]*")  # no unit, or a rule
_SURVEY_MONKEY = frozenset({"Response", "Open-Ended Response"})


def end_of_notes(head: list[Row], width: int) -> int:
    """The last line of the notes with which a file that has no header opens, or 0."""
    end = 0
    for line, cells in head[:-1]:
        is_comment = cells[0].lstrip().startswith(("|", "# ", "% ", "//"))
        if not (is_comment or (width > 1 and len(cells) == 1)):
            break
        end = line
    if end:
        note("Skipped {lines} of notes at the top.", lines=counted(end, "line", "lines"))
    return end


def end_of_header(line: int, below: list[Row], levels: Collection[str], source: str) -> int:
    """The last line of the rows that say more about the columns; `line` if there are none.

    `levels` are those that a model knows, folded.
    """
    for count, (end, cells) in enumerate(below[:2], 1):
        if cells[0].lstrip().startswith(('{"ImportId"', "{'ImportId'")):  # Qualtrics
            note(
                "Skipped {rows} of a survey export.",
                rows=counted(count, "more header row", "more header rows"),
            )
            return end
    for place, (end, cells) in enumerate(below[:_MOST_ROWS]):
        if len(cells) > 1 and len(below) > 1 and all(map(_DASHES.fullmatch, cells)):
            note("Skipped line {end}, which has only dashes below the header.", end=end)
        elif _describes(cells, [row for _, row in below[place + 1 :]], levels):
            warn(
                "Left out line {end} of {source}, which looks like units or a second row of the "
                "header: {filter}. If it is data, move it down.",
                end=end,
                source=source,
                filter=listed(filter(str.strip, cells), 4),
            )
        else:
            break
        line = end
    return line


def _describes(cells: list[str], below: list[list[str]], levels: Collection[str]) -> bool:
    """Whether a row has only words that come nowhere else, some of them over numbers."""
    texts = {at: cell.strip() for at, cell in enumerate(cells[:_MOST_COLUMNS])}
    texts = {at: text for at, text in texts.items() if text not in MISSING_AMONG_NUMBERS}
    if len(below) < 2 or any(map(_is_quantity, texts.values())):
        return False
    over_numbers, recurs = list[str](), False
    for at, text in texts.items():
        column = {row[at].strip() for row in below if at < len(row)} - MISSING_AMONG_NUMBERS
        if folded(text) in levels or folded(text) in map(folded, column):
            recurs = True
        elif text in _SURVEY_MONKEY and not cells[0].strip():
            return True
        elif 2 * sum(map(_is_quantity, column)) > len(column):
            over_numbers.append(text)
    if recurs or not over_numbers:
        return False
    is_alone = len(over_numbers) == len(texts) < len(cells) and not levels
    is_unit = any(re.fullmatch(_UNIT_OR_QUESTION, text) for text in over_numbers)
    return is_alone or is_unit or len(set(over_numbers)) > 1


def _is_quantity(text: str) -> bool:
    return is_number(text) or any(x == x for x in (*date_readings(text), *clock_readings(text)))


def lacks_first_name(names: Sequence[str], below: list[Row]) -> bool:
    """Whether every row starts with a name of its own that has no heading, as R writes them."""
    rows = [cells for _, cells in below]
    if len(rows) < 2 or any(len(cells) != len(names) + 1 for cells in rows):
        return False
    firsts = {cells[0].strip() for cells in rows}
    are_amounts = any(is_number(text) and not text.isdecimal() for text in firsts)
    if all(is_blank(cells[-1:]) for cells in rows):  # a separator ends each row
        return False
    return len(firsts) == len(rows) and not are_amounts
