"""What looks wrong in a table. A finding is advice: nothing is recoded on a guess."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats, sorted_set
from bayeswood.cells.arrow import recoded
from bayeswood.cells.clock import clock_readings
from bayeswood.cells.dates import date_readings, date_text
from bayeswood.cells.kinds import FEW_VALUES
from bayeswood.cells.numbers import is_number
from bayeswood.cells.values import folded, skeleton
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import rows_by_value
from bayeswood.stats.findings.finding import Finding
from bayeswood.stats.findings.leaks import leak_in
from bayeswood.stats.identifiers import is_identifier

_MOST_ROWS, _MOST_CELLS = 10_000, 1_000_000
_ENOUGH_ROWS = 20
_FIRST_LOOK = 500
_MISSING_CODE = re.compile(r"9+[78]?|99+[56]|88+|77+|-(1|7+|8+|9+[78]?|99+[56])")
# The ends of the calendars of databases and programs, and the days from which they count.
_DATE_CODE = r"(0001|1753|1800|1899|1900|2999|[3-9]\d{3})-.*"
_MAYBE_DATE_CODE = r"(190[14]|19[67]0|2100)-01-01|(1969|2049|2099|2100)-12-31"
_SURVEY_WEIGHT = re.compile(
    r"(?i)fac(tor)?[ _.]?(\d\d|(de[ _])?(exp|pond).*|pob|per|hog|viv)|factor|f_?exp?(_\w+|\d*)|expr"
    r"|ponder(a|ador|aci[oó]n)(_\w+)?|peso[ _](muestral|amostral|final)|(psp|fnl)?wg(h?t)\d*"
    r"|(p|d|an|post?|(survey|sampl(e|ing)|design|final|person|household|hh|case)[ _.]?)weights?"
    r"|(per|hh|samp|final|svy|survey|sample|case|pop|_llcp)_?wg?t|wt(mec|int|ss|final|fa)\w*"
)
_BODY_OR_PARCEL = r"(?i)(ht|hgt|height|bmi|imc|talla|length|width|mpg|dose)([\W_].*)?"
_MANY_CLASSES = 30
_MOST_COMPARED = 2000
# A letter before whole numbers, as in Q1, makes a code, and so does an ordinal's ending.
_WITH_UNIT = (
    r"(?:-?[0-9][0-9.,]* ?(?!th$|[ºª]$)(?P<after>[^0-9.,]{1,12})"
    r"|(?P<before>[^0-9.,]{1,5})(?:(?<= )[0-9]+|[0-9]+[.,][0-9.,]+))"
)


def findings_in(whole: Table, declared: Container[str], duplicates: bool = True) -> list[Finding]:
    """The findings, by column. Those that need a pass over the rows use a bounded sample.

    `duplicates` are never serious, and take a pass over every column.
    """
    most = min(_MOST_ROWS, max(200, _MOST_CELLS // max(len(whole.arrays), 1)))
    # Steps of the golden ratio cover the whole file, and fall in step with no cycle in it.
    spread = np.sort((np.arange(most) * 0.6180339887498949 % 1 * len(whole)).astype(np.intp))
    table = whole if len(whole) <= 3 * most else whole.take(spread)
    found: list[Finding] = []
    first_with: dict[bytes, str] = {}
    if whole.schema.target is not None and whole.schema.target not in declared:
        found += [*_in_target(whole.schema.class_column), *_similar(whole.schema.class_column)]
    for column in (each for each in table.schema.attributes if not each.kind.is_text):
        name = column.name
        if trivial := _trivial(whole, column):
            if len(_known(whole, column)) in (0, len(whole)):  # or else its gaps may tell
                found.append(Finding(trivial, name, {}, False))
            continue
        if column.kind.is_quantity:
            own = list((_in_dates if column.kind is DATE else _in_numbers)(table, column))
            if (
                _is_named_as_weight(name, table.schema.names)
                and not (table.numbers(name) < 0).any()
            ):
                own.append(Finding("survey_weight", name, {}, True))
        else:
            own = list(_in_levels(whole, column, name in declared))
            own += [] if own or name in declared else _similar(column)
        has_unit = any(finding.kind == "numbers_with_unit" for finding in own)
        if not has_unit and is_identifier(whole, column, len(whole), len(whole)):
            known = _known(whole, column)
            details = {"distinct": len(sorted_set(known)), "rows": len(known)}
            found += [
                *(own if column.kind.has_levels else ()),
                Finding("identifier", name, details, True),
            ]
        else:
            found += [*own, *leak_in(table, column)]
        first = first_with.setdefault(_pattern(table, column), name) if duplicates else name
        if first != name and _pattern(whole, column) == _pattern(whole, whole.schema[first]):
            found.append(Finding("duplicate", name, {"of": first}, False))
    return found


def _in_target(column: Column) -> Iterator[Finding]:
    levels = column.levels or ()
    if len(levels) <= FEW_VALUES or column.level_labels:
        return
    numbers = [str(level) for level in levels if is_number(str(level))]
    are_whole = all(text.lstrip("-").isdigit() for text in numbers)
    if len(numbers) > max(_MANY_CLASSES if are_whole else FEW_VALUES, 0.8 * len(levels)):
        yield Finding("numeric_target", column.name, {"distinct": len(numbers)}, True)


def _known(table: Table, column: Column, n_first: int | None = None) -> Any:
    values = table.arrays[column.name][:n_first]
    return values[values == values if column.kind.is_quantity else values < column.size]


def _trivial(table: Table, column: Column) -> str:
    for n_first in (_FIRST_LOOK, None):  # a few rows nearly always settle it
        known = _known(table, column, n_first)
        if (known != known[:1]).any():
            return ""
    return "constant" if len(known) else "empty"


def _similar(column: Column) -> Iterator[Finding]:
    """Levels that are nearly the same text. Case alone is for `fold_levels` to settle."""
    groups = defaultdict(list)
    for level in (column.levels or ())[:_MOST_COMPARED]:
        if isinstance(level, str) and (key := skeleton(level)):
            groups[key].append(level)
    words = [level for own in groups.values() if len(set(map(folded, own))) > 1 for level in own]
    if words:
        yield Finding("similar_levels", column.name, {"words": words[:20]}, True)


def _pattern(table: Table, column: Column) -> bytes:
    """Equal for columns of equal numbers, and for columns whose levels differ only in name."""
    values = table.arrays[column.name]
    if column.kind.is_quantity or len(table) < _ENOUGH_ROWS:
        return repr(column.levels).encode() + values.tobytes()
    first_row = np.zeros(column.size + 1, np.int32)
    first_row[values[::-1]] = np.arange(len(values), dtype=np.int32)[::-1]
    return recoded(values, first_row).tobytes()


def _in_levels(table: Table, column: Column, declared: bool) -> Iterator[Finding]:
    name, levels = column.name, column.levels or ()
    if not declared and len(levels) > FEW_VALUES and (example := _with_one_unit(levels)):
        yield Finding("numbers_with_unit", name, {"example": example}, True)
        return
    like_numbers = not declared and any(
        isinstance(level, str) and _is_quantity(level) for level in levels[:: len(levels) // 50 + 1]
    )
    if not like_numbers:
        return
    uses = np.bincount(table.codes(name), minlength=column.size + 1)[:-1]
    distinct, rows = int(np.count_nonzero(uses)), int(uses.sum())
    is_word = np.array([not _is_quantity(str(level)) for level in levels])
    words = [levels[code] for code in np.flatnonzero(is_word)]
    if words and 2 * uses[is_word].sum() < rows and len(words) < distinct - len(words):
        yield Finding("stray_words", name, {"words": words[:20]}, True)
    elif not words and distinct > FEW_VALUES and not _are_padded(levels):
        yield Finding("numbers_as_text", name, {"distinct": distinct}, True)


def _with_one_unit(levels: tuple[Any, ...]) -> str | None:
    """One of the levels, if nearly all are numbers with the same text beside them."""
    glance = list(map(str, levels[:: len(levels) // 50 + 1]))
    matches = [
        m for text in glance if (m := re.fullmatch(_WITH_UNIT, text)) and not is_number(text)
    ]
    units = {(match["after"] or match["before"]).strip().removesuffix("s") for match in matches}
    return matches[0][0] if len(units) == 1 and len(matches) > 0.8 * len(glance) else None


def _are_padded(levels: tuple[Any, ...]) -> bool:
    return bool(re.fullmatch("0[0-9]+", str(levels[0])))


def _is_quantity(text: str) -> bool:
    text = text.strip()
    return is_number(text) or any(x == x for x in (*date_readings(text), *clock_readings(text)))


def _is_named_as_weight(name: str, names: tuple[str, ...]) -> bool:
    if name.lower() in ("wt", "wgt"):
        return not any(re.fullmatch(_BODY_OR_PARCEL, other) for other in names)
    return bool(_SURVEY_WEIGHT.fullmatch(name))


def _in_dates(table: Table, column: Column) -> Iterator[Finding]:
    """Days such as 9999-12-31 and 1900-01-01, if they stand apart from the real ones."""
    days, uses = rows_by_value(table.numbers(column.name))
    ends = sorted({*range(len(days))[:3], *range(len(days))[-3:]})
    texts = {at: date_text(days[at]) for at in ends}
    sure = [at for at in ends if re.fullmatch(_DATE_CODE, texts[at])]
    suspects = [at for at in ends if at in sure or re.fullmatch(_MAYBE_DATE_CODE, texts[at])]
    real = np.delete(days, suspects)
    for at in suspects if len(real) else ():
        gap = max(real[0] - days[at], days[at] - real[-1])
        if gap > max(366, 0 if at in sure else np.ptp(real) / 4):
            details = {"value": texts[at], "share": float(uses[at] / len(table))}
            yield Finding("missing_code", column.name, details, True)


def _in_numbers(table: Table, column: Column) -> Iterator[Finding]:
    values, uses = rows_by_value(table.numbers(column.name))
    finite = slice(values.searchsorted(-np.inf, "right"), values.searchsorted(np.inf))
    values, uses = values[finite], uses[finite]
    if column.kind.is_moment or not len(values):
        return
    places = _missing_codes(values, uses)
    codes = [int(values[place]) for place in places]
    for place, code in zip(places, codes, strict=True):
        details = {"value": code, "share": float(uses[place] / len(table)), "codes": codes}
        # One small code may be a real value; -9, -8 and -7 together are not.
        serious = abs(code) > 9 or (len(codes) > 1 and code == codes[0])
        yield Finding("missing_code", column.name, details, serious)


def _missing_codes(values: Floats, uses: Any) -> list[int]:
    """Places of values such as 99 or -9 that stand apart at an end of the distinct `values`."""

    def is_code(place: int) -> bool:
        return bool(_MISSING_CODE.fullmatch(f"{values[place]:.15g}"))

    low, high = 0, len(values) - 1
    while low < high and values[low] < 0 and is_code(low):
        low += 1
    if values[low] < 0:  # among other negative numbers, only a far one is suspect
        low = int(low > 0 and values[0] < 10 * values[low] and values[0] <= -99)
    found = list(range(low)) if high - low >= 2 or values[0] < -1 else []
    # 98 and 99 stand apart together, and so may 888 and 999.
    while high > low and is_code(high):
        high -= 1
    for last in range(max(high, low + 1), len(values) - 1):  # the last that is a real value
        gap, span = values[last + 1] - values[last], float(values[last]) - float(values[low])
        count, usual = uses[last + 1 :].sum(), uses[max(low, last - 4) : last + 1].mean()
        is_common = count >= max(3, uses.sum() / 100)
        is_far = gap > 2 * span or (is_common and gap > max(1, span / 4))
        is_heap = is_common and count > 5 * usual and values[last + 1] > values[-1] - 3
        if is_heap or (is_far and (is_common or values[-1] > 9)):
            return [*found, *range(last + 1, len(values))]
    return found
