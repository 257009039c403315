"""Reading a card's workbook back, after an expert has changed it."""

import math
import os
import zlib
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bayeswood.base.files import PathLike, reading, spare
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message, counted, listed
from bayeswood.cards.editing import sheet
from bayeswood.cards.editing.record import conditions_of
from bayeswood.cards.editing.sheet import CONDITION, ENDS, FILL, SPECIAL, STEP, key
from bayeswood.cards.model.conditions import MOST_STEPS, Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.cells.numbers import number_readings
from bayeswood.cells.values import skeleton
from bayeswood.formats.spreadsheets.sheet_cells import SheetCell, sheets_of
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder

Row = dict[str, SheetCell]  # by heading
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
            raise BayeswoodError(
                "edits must be a workbook's path, not a {name}.", name=type(path).__name__
            )
        with reading(path) as found:
            spare(found)
            sheets = {key(name): rows for name, rows in sheets_of(found).items()}
        try:
            self.fitted = sheet.unpacked(row[0].text for row in sheets[key(sheet.MODEL)])
        except (KeyError, ValueError, zlib.error):
            raise BayeswoodError(
                "{path} is not a card's workbook, or its sheet {model!r} was changed. Export the "
                "card to xlsx again, and copy your lines into that workbook.",
                path=path,
                model=sheet.MODEL,
            ) from None
        card = self.fitted.predictor
        if not isinstance(card, FactorModel) or card.scale is None:
            raise BayeswoodError(
                "{path} does not hold a card. Export one to xlsx, and edit that.", path=path
            )
        self._card, self._points = card, sheet.points_headings(card)
        self._averages = {conditions_of(card.schema, x) for x in card.lines if x.is_average}
        if key(sheet.LINES) not in sheets:
            raise BayeswoodError(
                "{path} has no sheet {lines!r}. Give it its name back.",
                path=path,
                lines=sheet.LINES,
            )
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
        found = [(self._line(rows, schema), rows[0]) for rows in groups.values()]
        for _, row in [pair for pair in found if not pair[0].line.is_average][
            sheet.MOST_LINES + 1 :
        ]:
            raise row["attribute"].error(
                Message(
                    "A card has at most {most} lines besides its start. Delete some.",
                    most=sheet.MOST_LINES,
                )
            )
        for _, row in [pair for pair in found if not pair[0].line.parts][1:]:
            raise row["attribute"].error(
                Message("The card already has a start. Delete one of them.")
            )
        filled = self._filled([pair for pair in found if pair[0].line.slope], schema)
        return [filled.get(each.row, each) for each, _ in found]

    def _check_settings(self, rows: Sequence[Sequence[SheetCell]]) -> None:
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
                    Message(
                        "{text} was {was}, and settings are here only for the record. Put it "
                        "back; for another value, fit a new card.",
                        text=name.text,
                        was=was,
                    )
                )

    def _rows_of(self, rows: Sequence[Sequence[SheetCell]], path: PathLike) -> Iterator[Row]:
        wanted = ["line", "attribute", *CONDITION, *self._points.values(), "locked"]
        tops = (at for at, row in enumerate(rows) if "attribute" in (key(c.text) for c in row))
        top, places = next(tops, 0), dict[str, int]()
        for place, cell in enumerate(rows[top] if rows else ()):
            for heading in (each for each in wanted if key(each) == key(cell.text)):
                if places.setdefault(heading, place) != place:
                    raise cell.error(
                        Message(
                            "Two columns are headed {heading!r}. Rename one of them.",
                            heading=heading,
                        )
                    )
        if lacking := [heading for heading in wanted if heading not in places]:
            raise BayeswoodError(
                "The sheet {lines!r} of {path} has no column headed {lacking}. Put back the "
                "headings that it was exported with.",
                lines=sheet.LINES,
                path=path,
                lacking=listed(lacking),
            )
        for cells in rows[top + 1 :]:
            row = {heading: cells[place] for heading, place in places.items()}
            for cell in (cell for cell in row.values() if cell.is_broken):
                raise cell.error(
                    Message("It has an error, or a formula with no result. Type the value.")
                )
            if row["attribute"].text:
                yield row
            elif any(row[heading].text for heading in (*CONDITION, *self._points.values())):
                raise row["attribute"].error(
                    Message("Name the line's attribute, or delete its row.")
                )

    def _names(self, choices: Collection[str]) -> dict[str, str]:
        return sheet.attribute_names([*self._card.schema.places, *choices])

    def _attribute(self, cell: SheetCell, choices: Collection[str]) -> str:
        names = self._names(choices)
        for same in (key, skeleton):
            found = [name for name, shown in names.items() if same(shown) == same(cell.text)]
            if len(found) == 1:
                return found[0]
        raise cell.error(str(unknown(Message("attribute"), cell.text, names.values())))

    def _line(self, rows: Sequence[Row], schema: Schema) -> SheetLine:
        scored = [row for row in rows if any(row[h].text for h in self._points.values())]
        parts = [self._part(row, schema) for row in rows]
        clauses = [part for part in parts if isinstance(part, Condition)]
        if len(rows) > 1 and (len(scored) > 1 or len({c.attribute for c in clauses}) < len(rows)):
            raise rows[-1]["line"].error(
                Message(
                    "Row {row} has this number too. Rows that share a number are one rule, which "
                    "has its points once, each attribute once, and no slope or start. For a line "
                    "of its own, empty this cell.",
                    row=rows[0]["line"].row,
                )
            )
        if len(rows) > _MOST_CONDITIONS:
            raise rows[-1]["line"].error(
                Message(
                    "A rule has at most {most} conditions.",
                    most=_MOST_CONDITIONS,
                )
            )
        locks = [row["locked"] for row in rows if self._truth(row["locked"])]
        if locks and not scored:
            raise locks[0].error(
                Message("The line is locked, but has no points. Give it some, or unlock it.")
            )
        points = [0] * len(schema.classes)
        for code, heading in self._points.items() if scored else ():
            number = self._number(cell := scored[0][heading])
            if number % 1 or abs(number) > _MOST_POINTS:
                raise cell.error(
                    Message(
                        "Points are whole numbers up to a billion, and this is {text}.",
                        text=cell.text,
                    )
                )
            points[schema.classes.index(self._card.schema.classes[code])] = int(number)
        slope = parts[0] if isinstance(parts[0], Slope) else None
        counts = np.zeros((1 + (slope.n_steps if slope else 1), len(points)))
        line = Line(tuple(points), counts, tuple(clauses), slope)
        if not locks and conditions_of(schema, line) in self._averages:
            line = replace(line, is_average=True)
        return SheetLine(line, bool(scored), bool(locks), rows[0]["line"].row)

    def _part(self, row: Row, schema: Schema) -> Condition | Slope | None:
        given = [h for h in CONDITION if (self._truth(row[h]) if h == "missing" else row[h].text)]

        def allow(headings: Collection[str], why: str) -> None:
            for heading in (each for each in given if each not in headings):
                raise row[heading].error(
                    Message(
                        "{why}, so {heading!r} does not apply. Empty this cell.",
                        why=why,
                        heading=heading,
                    )
                )

        if key(row["attribute"].text) == sheet.START:
            allow((), Message("Every case gets the start"))
            return None
        column = schema[self._attribute(row["attribute"], schema.places)]
        name, missing = column.name, "missing" in given
        if not given:
            wanted = (
                Message("an end of its range") if column.kind.is_quantity else Message("its levels")
            )
            raise row["attribute"].error(
                Message(
                    "The line has no condition on {name!r}. Fill in {wanted}, or delete it.",
                    name=name,
                    wanted=wanted,
                )
            )
        if column.kind.has_levels:
            allow(("levels", "missing"), Message("{name!r} holds categories", name=name))
            return Condition(name, self._codes(row["levels"], column), missing=missing)
        allow(CONDITION[1:], Message("{name!r} holds numbers", name=name))
        for one, other in (("over", "from"), ("up to", "under")):
            if one in given and other in given:
                raise row[other].error(
                    Message("Give either {one!r} or {other!r}, and not both.", one=one, other=other)
                )
        if STEP in given:
            allow((STEP, "over", "from", "up to", FILL), Message("The line is a slope"))
            return self._slope(row, column)
        if SPECIAL in given:
            allow((SPECIAL, "missing"), Message("The line is for a special code"))
            if (code := self._value(row[SPECIAL], column)) not in column.special:
                raise row[SPECIAL].error(
                    Message(
                        "{text} is not a special code of {name!r}. Give it as a range, or fit a "
                        "new card with the option special.",
                        text=row[SPECIAL].text,
                        name=name,
                    )
                )
            return Condition(name, special=code, missing=missing)
        allow((*ENDS, "missing"), Message("The line has no {step!r}", step=STEP))
        ends: dict[str, Any] = {ENDS[h]: self._value(row[h], column) for h in given if h in ENDS}
        condition = Condition(name, missing=missing, **ends)
        if condition.span and condition.span[0] > condition.span[1]:
            upper = row["up to" if "up to" in given else "under"]
            raise upper.error(Message("The range ends before it begins. Correct one of its ends."))
        return condition

    def _slope(self, row: Row, column: Column) -> Slope:
        low = self._value(row["from" if row["from"].text else "over"], column)
        high, step = self._value(row["up to"], column), self._number(row[STEP])
        slope = Slope(column.name, low, step, _steps(low, step, high) if step > 0 else 0)
        if not (1 <= slope.n_steps <= MOST_STEPS and slope.is_exact):
            raise row[STEP].error(
                Message(
                    "A slope has from 1 to {most:,} full steps between its ends, and numbers of "
                    "at most 14 digits. This one has {steps}.",
                    most=MOST_STEPS,
                    steps=counted(max(slope.n_steps, 0), "step", "steps"),
                )
            )
        return slope

    def _filled(self, found: list[tuple[SheetLine, Row]], schema: Schema) -> dict[int, SheetLine]:
        """The slopes by row, each with its steps for a missing value. The page names one value."""
        slopes = [(each.line.slope, each, row) for each, row in found if each.line.slope]
        slopes.sort(key=lambda item: (item[0].attribute, item[0].low))
        for (one, first, _), (other, _, row) in pairwise(slopes):
            if one.attribute == other.attribute and other.low < one.high:
                raise row["from" if row["from"].text else "over"].error(
                    Message(
                        "This slope begins before the one in row {row} ends. Move either end.",
                        row=first.row,
                    )
                )
        fills: dict[str, float] = {}
        for slope, _, row in (item for item in slopes if item[2][FILL].text):
            value = self._value(row[FILL], schema[slope.attribute])
            if fills.setdefault(slope.attribute, value) != value:
                raise row[FILL].error(
                    Message(
                        "Give every slope of {attribute!r} the same value here.",
                        attribute=slope.attribute,
                    )
                )
        result = {}
        for slope, each, _ in slopes:
            steps = _steps(slope.low, slope.step, fills.get(slope.attribute, slope.low))
            slope = replace(slope, if_missing=min(max(steps, 0), slope.n_steps))
            result[each.row] = each._replace(line=replace(each.line, slope=slope))
        return result

    def _codes(self, cell: SheetCell, column: Column) -> tuple[int, ...]:
        names, finder, codes = sheet.level_names(column), LevelFinder(column), set()
        for text in filter(None, map(str.strip, cell.text.split(";"))):
            found = [code for code, name in enumerate(names) if key(name) == key(text)]
            if not found and (code := finder.find(text)) not in (None, column.size):
                found = [code or 0]
            found = found or [c for c, name in enumerate(names) if skeleton(name) == skeleton(text)]
            if len(found) != 1:
                error = unknown(
                    Message("level of {column!r} called", column=column.name), text, names
                )
                raise cell.error(Message("{error} Put a semicolon between levels.", error=error))
            codes.add(found[0])
        if cell.text and not codes:
            raise cell.error(Message("Name at least one level, or empty this cell."))
        return tuple(sorted(codes))

    def _truth(self, cell: SheetCell) -> bool:
        if skeleton(cell.text) not in (*sheet.YES, *sheet.NO):
            raise cell.error(
                Message(
                    "{text!r} is neither yes nor no. Type yes, or empty the cell.", text=cell.text
                )
            )
        return skeleton(cell.text) in sheet.YES

    def _number(self, cell: SheetCell) -> float:
        if type(cell.value) in (int, float):
            return float(cell.value)
        return _one_reading(
            cell, number_readings(cell.text), Message("a number, such as 1500 or 0.25")
        )

    def _value(self, cell: SheetCell, column: Column) -> float:
        """One of the column's numbers. An end that only lost its last digits gets them back."""
        kind = column.quantity
        number = kind.of_object(cell.value)
        if number is None and kind.is_moment and isinstance(cell.value, str):
            number = _one_reading(cell, kind.readings(cell.text), kind.wanted)
        elif number is None:
            number = self._number(cell) - sheet.origin_of(kind)
        clauses = (c for line in self._card.lines for c in line.clauses)
        ends = [end for c in clauses if c.attribute == column.name for end in c.ends.values()]
        near = (
            e for e in (*column.special, *ends) if math.isclose(e, number, rel_tol=_DIGITS_KEPT)
        )
        return min(near, key=lambda end: abs(end - number), default=number)


def _one_reading(cell: SheetCell, readings: tuple[float, float], wanted: str) -> float:
    found = {number for number in readings if math.isfinite(number)}
    if len(found) == 1:
        return found.pop()
    if found:
        raise cell.error(
            Message(
                "{text!r} can be read in two ways. Type {wanted}.", text=cell.text, wanted=wanted
            )
        )
    if cell.text:
        raise cell.error(
            Message("{text!r} cannot be read. Type {wanted}.", text=cell.text, wanted=wanted)
        )
    raise cell.error(Message("It is empty. Type {wanted}.", wanted=wanted))


def _steps(low: float, step: float, value: float) -> int:
    """The full steps from `low` to `value`, counted in decimal."""
    return math.floor((Decimal(repr(value)) - Decimal(repr(low))) / Decimal(repr(step)))
