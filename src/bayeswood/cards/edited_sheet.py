"""Reading a card's workbook back, after an expert has changed it."""

import math
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bayeswood.base.files import PathLike, reading, spare
from bayeswood.base.messages import BayeswoodError, counted, listed, unknown
from bayeswood.cards import sheet
from bayeswood.cards.sheet import CONDITION, ENDS, FILL, SPECIAL, STEP, key
from bayeswood.cells.clock import DAY_SECONDS, clock_readings, part_of_day
from bayeswood.cells.dates import date_readings, days_of
from bayeswood.cells.numbers import number_readings
from bayeswood.cells.values import skeleton
from bayeswood.formats.sheet_cells import Cell, sheets_of
from bayeswood.models.card import MOST_STEPS, Clause, Line, Slope
from bayeswood.models.factor_model import FactorModel
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder

Row = dict[str, Cell]  # by heading
_MOST_CONDITIONS = 4
_MOST_POINTS = 10**9
_DIGITS_KEPT = 1e-14  # a spreadsheet program saves 15 digits


class SheetLine(NamedTuple):
    """A line as the workbook has it, from the row `row`. Without `has_points` its points are 0."""

    line: Line
    has_points: bool
    is_locked: bool
    row: int


class EditedSheet:
    """The model that was exported, and the rows of the sheet of lines as they are now."""

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise BayeswoodError(f"edits must be a workbook's path, not a {type(path).__name__}.")
        with reading(path) as found:
            spare(found)
            sheets = {key(name): rows for name, rows in sheets_of(found).items()}
        try:
            self.fitted = sheet.unpacked(row[0].text for row in sheets[key(sheet.MODEL)])
        except (KeyError, ValueError, zlib.error):
            raise BayeswoodError(
                f"{path} is not a card's workbook, or its sheet {sheet.MODEL!r} was changed. "
                "Export the card to xlsx again, and copy your lines into that workbook."
            ) from None
        card = self.fitted.predictor
        if not isinstance(card, FactorModel) or card.scale is None:
            raise BayeswoodError(f"{path} does not hold a card. Export one to xlsx, and edit that.")
        self._card, self._points = card, sheet.points_headings(card)
        if key(sheet.LINES) not in sheets:
            raise BayeswoodError(f"{path} has no sheet {sheet.LINES!r}. Give it its name back.")
        self._check_settings(sheets.get(key(sheet.ABOUT), []))
        self._rows = list(self._rows_of(sheets[key(sheet.LINES)], path))

    def names_others_than(self, names: Collection[str]) -> bool:
        """Whether a line names an attribute that is not among these."""
        known = {key(self._names(names)[n]) for n in names if n != self._card.schema.target}
        return any(key(row["attribute"].text) not in {*known, sheet.START} for row in self._rows)

    def attributes(self, choices: Collection[str]) -> list[str]:
        """The attributes that the lines name, each of which must be among the `choices`."""
        rows = (row for row in self._rows if key(row["attribute"].text) != sheet.START)
        return [self._attribute(row["attribute"], choices) for row in rows]

    def lines(self, schema: Schema) -> list[SheetLine]:
        """The lines, in the order of their first rows. Rows that share a number are one rule."""
        groups: dict[Any, list[Row]] = {}
        for place, row in enumerate(self._rows):
            label = row["line"]
            groups.setdefault(self._number(label) if label.text else (place,), []).append(row)
        for rows in list(groups.values())[sheet.MOST_LINES + 1 :]:
            raise rows[0]["attribute"].error(
                f"A card has at most {sheet.MOST_LINES} lines besides its start. Delete some."
            )
        found = [(self._line(rows, schema), rows[0]) for rows in groups.values()]
        for _, row in [pair for pair in found if not pair[0].line.parts][1:]:
            raise row["attribute"].error("The card already has a start. Delete one of them.")
        filled = self._filled([pair for pair in found if pair[0].line.slope], schema)
        return [filled.get(each.row, each) for each, _ in found]

    def _check_settings(self, rows: Sequence[Sequence[Cell]]) -> None:
        settings = sheet.settings_of(self.fitted)
        for name, cell, *_ in (row for row in rows if len(row) > 1):
            was = settings.get(name.text, cell.text)
            numbers = [number_readings(text)[0] for text in (was, cell.text)]
            if (
                skeleton(was) != skeleton(cell.text)
                and numbers[0] != numbers[1]
                and was.isprintable()
            ):
                raise cell.error(
                    f"{name.text} was {was}, and settings are here only for the record. Put it "
                    "back; for another value, fit a new card."
                )

    def _rows_of(self, rows: Sequence[Sequence[Cell]], path: PathLike) -> Iterator[Row]:
        wanted = ["line", "attribute", *CONDITION, *self._points.values(), "locked"]
        tops = (at for at, row in enumerate(rows) if "attribute" in (key(c.text) for c in row))
        top, places = next(tops, 0), dict[str, int]()
        for place, cell in enumerate(rows[top] if rows else ()):
            for heading in (each for each in wanted if key(each) == key(cell.text)):
                if places.setdefault(heading, place) != place:
                    raise cell.error(f"Two columns are headed {heading!r}. Rename one of them.")
        if lacking := [heading for heading in wanted if heading not in places]:
            raise BayeswoodError(
                f"The sheet {sheet.LINES!r} of {path} has no column headed {listed(lacking)}. "
                "Put back the headings that it was exported with."
            )
        for cells in rows[top + 1 :]:
            row = {heading: cells[place] for heading, place in places.items()}
            for cell in (cell for cell in row.values() if cell.is_broken):
                raise cell.error("It has an error, or a formula with no result. Type the value.")
            if row["attribute"].text:
                yield row
            elif any(row[heading].text for heading in (*CONDITION, *self._points.values())):
                raise row["attribute"].error("Name the line's attribute, or delete its row.")

    def _names(self, choices: Collection[str]) -> dict[str, str]:
        return sheet.attribute_names([*self._card.schema.places, *choices])

    def _attribute(self, cell: Cell, choices: Collection[str]) -> str:
        names = self._names(choices)
        for same in (key, skeleton):
            found = [name for name, shown in names.items() if same(shown) == same(cell.text)]
            if len(found) == 1:
                return found[0]
        raise cell.error(str(unknown("attribute", cell.text, names.values())))

    def _line(self, rows: Sequence[Row], schema: Schema) -> SheetLine:
        scored = [row for row in rows if any(row[h].text for h in self._points.values())]
        parts = [self._part(row, schema) for row in rows]
        clauses = [part for part in parts if isinstance(part, Clause)]
        if len(rows) > 1 and (len(scored) > 1 or len({c.attribute for c in clauses}) < len(rows)):
            raise rows[-1]["line"].error(
                f"Row {rows[0]['line'].row} has this number too. Rows that share a number are one "
                "rule, which has its points once, each attribute once, and no slope or start. "
                "For a line of its own, empty this cell."
            )
        if len(rows) > _MOST_CONDITIONS:
            raise rows[-1]["line"].error(f"A rule has at most {_MOST_CONDITIONS} conditions.")
        locks = [row["locked"] for row in rows if self._truth(row["locked"])]
        if locks and not scored:
            raise locks[0].error(
                "The line is locked, but has no points. Give it some, or unlock it."
            )
        points = [0] * len(schema.classes)
        for code, heading in self._points.items() if scored else ():
            number = self._number(cell := scored[0][heading])
            if number % 1 or abs(number) > _MOST_POINTS:
                raise cell.error(
                    f"Points are whole numbers up to a billion, and this is {cell.text}."
                )
            points[schema.classes.index(self._card.schema.classes[code])] = int(number)
        slope = parts[0] if isinstance(parts[0], Slope) else None
        counts = np.zeros((1 + (slope.n_steps if slope else 1), len(points)))
        line = Line(tuple(points), counts, tuple(clauses), slope)
        return SheetLine(line, bool(scored), bool(locks), rows[0]["line"].row)

    def _part(self, row: Row, schema: Schema) -> Clause | Slope | None:
        given = [h for h in CONDITION if (self._truth(row[h]) if h == "missing" else row[h].text)]

        def allow(headings: Collection[str], why: str) -> None:
            for heading in (each for each in given if each not in headings):
                raise row[heading].error(f"{why}, so {heading!r} does not apply. Empty this cell.")

        if key(row["attribute"].text) == sheet.START:
            allow((), "Every case gets the start")
            return None
        column = schema[self._attribute(row["attribute"], schema.places)]
        name, missing = column.name, "missing" in given
        if not given:
            raise row["attribute"].error(
                f"The line has no condition on {name!r}. Fill in "
                f"{'an end of its range' if column.is_numeric else 'its levels'}, or delete it."
            )
        if not column.is_numeric:
            allow(("levels", "missing"), f"{name!r} holds categories")
            return Clause(name, self._codes(row["levels"], column), missing=missing)
        allow(CONDITION[1:], f"{name!r} holds numbers")
        for one, other in (("over", "from"), ("up to", "under")):
            if one in given and other in given:
                raise row[other].error(f"Give either {one!r} or {other!r}, and not both.")
        if STEP in given:
            allow((STEP, "over", "from", "up to", FILL), "The line is a slope")
            return self._slope(row, column)
        if SPECIAL in given:
            allow((SPECIAL, "missing"), "The line is for a special code")
            if (code := self._value(row[SPECIAL], column)) not in column.special:
                raise row[SPECIAL].error(
                    f"{row[SPECIAL].text} is not a special code of {name!r}. Give it as a range, "
                    "or fit a new card with the option special."
                )
            return Clause(name, special=code, missing=missing)
        allow((*ENDS, "missing"), f"The line has no {STEP!r}")
        ends: dict[str, Any] = {ENDS[h]: self._value(row[h], column) for h in given if h in ENDS}
        clause = Clause(name, missing=missing, **ends)
        if clause.span and clause.span[0] > clause.span[1]:
            upper = row["up to" if "up to" in given else "under"]
            raise upper.error("The range ends before it begins. Correct one of its ends.")
        return clause

    def _slope(self, row: Row, column: Column) -> Slope:
        low = self._value(row["from" if row["from"].text else "over"], column)
        high, step = self._value(row["up to"], column), self._number(row[STEP])
        slope = Slope(column.name, low, step, _steps(low, step, high) if step > 0 else 0)
        if not (1 <= slope.n_steps <= MOST_STEPS and slope.is_exact):
            raise row[STEP].error(
                f"A slope has from 1 to {MOST_STEPS:,} full steps between its ends, and numbers "
                f"of at most 14 digits. This one has {counted(max(slope.n_steps, 0), 'step')}."
            )
        return slope

    def _filled(self, found: list[tuple[SheetLine, Row]], schema: Schema) -> dict[int, SheetLine]:
        """The slopes by row, each with its steps for a missing value. The page names one value."""
        slopes = [(each.line.slope, each, row) for each, row in found if each.line.slope]
        slopes.sort(key=lambda item: (item[0].attribute, item[0].low))
        for (one, first, _), (other, _, row) in pairwise(slopes):
            if one.attribute == other.attribute and other.low < one.high:
                raise row["from" if row["from"].text else "over"].error(
                    f"This slope begins before the one in row {first.row} ends. Move either end."
                )
        fills: dict[str, float] = {}
        for slope, _, row in (item for item in slopes if item[2][FILL].text):
            value = self._value(row[FILL], schema[slope.attribute])
            if fills.setdefault(slope.attribute, value) != value:
                raise row[FILL].error(
                    f"Give every slope of {slope.attribute!r} the same value here."
                )
        result = {}
        for slope, each, _ in slopes:
            steps = _steps(slope.low, slope.step, fills.get(slope.attribute, slope.low))
            slope = replace(slope, if_missing=min(max(steps, 0), slope.n_steps))
            result[each.row] = each._replace(line=replace(each.line, slope=slope))
        return result

    def _codes(self, cell: Cell, column: Column) -> tuple[int, ...]:
        names, finder, codes = sheet.level_names(column), LevelFinder(column), set()
        for text in filter(None, map(str.strip, cell.text.split(";"))):
            found = [code for code, name in enumerate(names) if key(name) == key(text)]
            if not found and (code := finder.find(text)) not in (None, column.size):
                found = [code or 0]
            found = found or [c for c, name in enumerate(names) if skeleton(name) == skeleton(text)]
            if len(found) != 1:
                error = unknown(f"level of {column.name!r} called", text, names)
                raise cell.error(f"{error} Put a semicolon between levels.")
            codes.add(found[0])
        if cell.text and not codes:
            raise cell.error("Name at least one level, or empty this cell.")
        return tuple(sorted(codes))

    def _truth(self, cell: Cell) -> bool:
        if skeleton(cell.text) not in (*sheet.YES, *sheet.NO):
            raise cell.error(f"{cell.text!r} is neither yes nor no. Type yes, or empty the cell.")
        return skeleton(cell.text) in sheet.YES

    def _number(self, cell: Cell) -> float:
        if type(cell.value) in (int, float):
            return float(cell.value)
        return _one_reading(cell, number_readings(cell.text), "a number, such as 1500 or 0.25")

    def _value(self, cell: Cell, column: Column) -> float:
        """One of the column's numbers. An end that only lost its last digits gets them back."""
        value, is_typed = cell.value, isinstance(cell.value, str)
        if column.date and isinstance(value, date):
            number = days_of(value)
        elif column.date and is_typed:
            number = _one_reading(cell, date_readings(cell.text), "a date, such as 2024-01-31")
        elif column.clock and isinstance(value, time):
            number = part_of_day(value)
        elif column.clock and isinstance(value, timedelta):
            number = value.total_seconds() / DAY_SECONDS
        elif column.clock and is_typed:
            number = _one_reading(cell, clock_readings(cell.text), "a time, such as 09:30")
        else:
            number = self._number(cell) - sheet.EXCEL_1970 * bool(column.date)
        clauses = (c for line in self._card.lines for c in line.clauses)
        ends = [end for c in clauses if c.attribute == column.name for end in c.ends.values()]
        near = (
            e for e in (*column.special, *ends) if math.isclose(e, number, rel_tol=_DIGITS_KEPT)
        )
        return min(near, key=lambda end: abs(end - number), default=number)


def _one_reading(cell: Cell, readings: tuple[float, float], wanted: str) -> float:
    found = {number for number in readings if math.isfinite(number)}
    if len(found) == 1:
        return found.pop()
    problem = "can be read in two ways" if found else "cannot be read"
    said = f"{cell.text!r} {problem}" if cell.text else "It is empty"
    raise cell.error(f"{said}. Type {wanted}.")


def _steps(low: float, step: float, value: float) -> int:
    """The full steps from `low` to `value`, counted in decimal."""
    return math.floor((Decimal(repr(value)) - Decimal(repr(low))) / Decimal(repr(step)))
