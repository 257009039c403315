"""One column of text: what it holds, and what is in doubt about it."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.arrays import Mask
from bayeswood.base.messages import BayeswoodError, note, warn
from bayeswood.base.phrases import Message, Remedy, counted, joined, listed
from bayeswood.cells import arrow
from bayeswood.cells.clock import DAY_SECONDS
from bayeswood.cells.dates import date_text, serials_in, time_in
from bayeswood.cells.kinds import (
    ParsedTexts,
    TextKind,
    are_codes,
    like_lists,
    parse_as,
    parse_texts,
)
from bayeswood.cells.notes import Notes, notes_of
from bayeswood.cells.raw import Raw, ReadOptions
from bayeswood.cells.units import units_in, without_unit
from bayeswood.cells.values import (
    MISSING_AMONG_NUMBERS,
    MISSING_TEXTS,
    MissingCodes,
    as_code,
    folded,
)
from bayeswood.schema import doubts
from bayeswood.schema.columns import BLANK, Column, Schema
from bayeswood.schema.finders import LevelFinder, not_in_unit
from bayeswood.schema.kinds import DATE
from bayeswood.schema.roles import Roles

# For each kind: the option that settles it, and that option's value for each way.
_NOUNS = {"number": Message("numbers"), "date": Message("dates"), "time": Message("times")}
_SETTLED_BY = {"number": ("decimal", (".", ",")), "date": ("date_order", ("dmy", "mdy"))}
NAMED_CELLS = 5
_UNIT_GLANCE = 100
_MOST_TICK_SPELLINGS = 20  # of one value, in letter case and spaces


class Reading(NamedTuple):
    """What the user says about the rows. `schema` is a model's, if they are for one.

    If they are `scored`, each gets an answer, which must line up with it. The `untyped` columns
    are needed too, and are read as if for no model. Months in the `target` keep their spelling.
    """

    options: ReadOptions
    roles: Roles
    schema: Schema | None = None
    scored: bool = False
    untyped: tuple[str, ...] = ()
    target: str | None = None


class TextColumn:
    """One column of text: first surveyed, then converted."""

    def __init__(self, field: pa.Field, cells: pa.ChunkedArray, raw: Raw, reading: Reading) -> None:
        self.name, self.merged = field.name, list[str]()
        self._cells, self._raw, self._request = cells, raw, reading
        self._notes = replace(notes_of(field), problem="")
        self._written = raw.written or pa.types.is_dictionary(cells.type)
        schema = reading.schema
        self._known = schema[self.name] if schema and self.name in schema else None
        self._values, self._places = arrow.distinct(cells, self.name)
        self._trimmed = [value.strip() for value in self._values]
        declared = [*reading.roles.missing_in(self.name), *self._notes.missing]
        self._codes = (
            MissingCodes(known.missing, known.missing_ranges)
            if (known := self._known)
            else MissingCodes(declared)
        )
        self._present = self._not_in(MISSING_AMONG_NUMBERS)
        if declared and not known and len(self._present) <= _MOST_TICK_SPELLINGS:
            # Once emptied, these could not be told from the blanks of a tick box.
            met = (c for c in declared if any(text in MissingCodes([c]) for text in self._trimmed))
            missing = tuple(dict.fromkeys([*self._notes.missing, *met]))
            self._notes = replace(self._notes, missing=missing)
        self._texts = [self._trimmed[at] for at in self._present]
        roles = reading.roles
        self._units = known.units if known else ()
        self.parsed = self._parsed(self._bare(self._units))
        is_free = not known and self.name not in roles.nominal
        if is_free and (self.parsed.kind == "text" or self.parsed.strays.any()):
            self._seek_unit()
        self._serials: dict[int, str] = {}
        may_be_dates = known.kind is DATE if known else is_free and self.name not in roles.numeric
        if may_be_dates and (self.parsed.kind == "text" or self.parsed.strays.any()):
            self._seek_serials()
        is_settled = self._known or self.name in (*roles.nominal, *roles.numeric, *roles.set_aside)
        is_open = self._written and not is_settled and reading.options.decimal != ","
        self.may_be_lists = is_open and like_lists(self._texts)

    def _bare(self, units: tuple[str, ...]) -> list[str]:
        return [without_unit(text, units) for text in self._texts] if units else self._texts

    def _seek_unit(self) -> None:
        """Parse the texts anew without their unit, if they are numbers that share one."""
        is_asked = self.name in (*self._request.roles.numeric, self._request.roles.weight_column)
        glance = self._texts[:: len(self._texts) // _UNIT_GLANCE + 1]
        if (len(glance) > 1 or is_asked) and units_in(glance) and (units := units_in(self._texts)):
            bare = self._bare(units)
            parsed = parse_as(bare, "number") if is_asked else parse_texts(bare, ["number"])
            if parsed.kind == "number":
                self.parsed, self._units = parsed, units

    def _seek_serials(self) -> None:
        """Parse the texts anew, if they are dates of which some have lost their format."""
        glance = self._texts[:: len(self._texts) // _UNIT_GLANCE + 1]
        if (self.parsed.kind == "date" or serials_in(glance)) and (
            found := serials_in(self._texts)
        ):
            texts = [found.get(at, text) for at, text in enumerate(self._texts)]
            parsed = parse_as(texts, "date") if self._known else parse_texts(texts, ["date"])
            if parsed.kind == "date":
                self.parsed, self._serials = parsed, found

    def _not_in(self, spellings: Any) -> list[int]:
        """The places of the distinct values that are not missing."""
        spellings = set(spellings) - self._request.options.not_missing_in(self.name)
        found = [at for at, text in enumerate(self._trimmed) if text not in spellings]
        if self._codes.texts or self._codes.ranges:
            return [at for at in found if self._trimmed[at] not in self._codes]
        return found

    def _parsed(self, texts: list[str]) -> ParsedTexts:
        roles, known = self._request.roles, self._known
        if known and known.kind.is_quantity:
            if known.quantity.sort == "time" and any(times := list(map(time_in, texts))):
                texts = _or_midnight(times, texts)
            return parse_as(texts, known.quantity.sort)
        if known:
            return parse_texts([])
        if self.name in roles.nominal:  # numbers only if nothing of their spelling is lost
            same = len(texts) == len(self._not_in(MISSING_TEXTS))
            same = same and all(str(as_code(text)) == text for text in texts)
            return parse_texts(texts if same and all(map(str.isdigit, texts)) else [])
        kinds: list[TextKind] = ["number", "date", "time"] if self._written else ["date", "time"]
        is_asked = self.name in (*roles.numeric, roles.weight_column)
        parsed = parse_texts(texts, kinds, terse=not is_asked and self.name != self._request.target)
        if parsed.kind == "text" and is_asked:
            dates = parse_texts(texts, ["date"])
            numbers = parse_as(texts, "number")
            return dates if dates.kind == "date" and numbers.strays.all() else numbers
        if parsed.kind == "text" and not self._written:
            numbers = parse_texts(texts, ["number"])
            return numbers if numbers.limits and not numbers.strays.any() else parsed
        return parsed

    def converted(self, file_ways: Mapping[str, int | None]) -> tuple[Any, Notes]:
        """The cells and their notes. `file_ways` is what the file's columns show, by kind."""
        parsed, file_way = self.parsed, file_ways.get(self.parsed.kind)
        if self.may_be_lists and self._is_lists(file_way):
            return self._as_text(MISSING_AMONG_NUMBERS)
        if parsed.kind == "text":
            return self._as_text()
        if parsed.kind == "date" and (times := self._times_of_one_day()):
            return self._as_times(times)
        if parsed.kind == "time" and self._known and any(map(time_in, self._texts)):
            if problem := self._stray_problem():
                raise BayeswoodError(problem)
            return self._as_times(parsed)
        if parsed.kind == "time":  # it stays text, since it may be the target
            problem = self._stray_problem()
            if problem and self._known:
                raise BayeswoodError(problem)
            cells, notes = self._as_text(MISSING_AMONG_NUMBERS)
            return cells, replace(notes, problem=problem, numeric=not problem, clock=not problem)
        way = self._way(file_way)
        problem = self._stray_problem() or self._way_problem(way)
        if problem and self._known:
            raise BayeswoodError(problem)
        if parsed.limits and not (self._known or problem):
            doubts.note_limits(self.name, self._texts[parsed.limits[0]], parsed, way or 0)
        if self._units and not self._known and not problem:
            # It stays text, since it may be the target, or be scored by a model of another unit.
            self._warn_of_thousands(way)
            cells, notes = self._as_text(MISSING_AMONG_NUMBERS)
            self.merged.clear()  # 12 kg and 12 Kg leave no doubt
            return cells, replace(notes, numeric=True, units=self._units, decimal_comma=way == 1)
        if problem or (parsed.like_codes and not self._known and not parsed.ways):
            missing = MISSING_AMONG_NUMBERS if parsed.like_codes else MISSING_TEXTS
            cells, notes = self._as_text(missing)
            is_numeric = not (problem or are_codes(self._texts))
            return cells, replace(notes, problem=problem, numeric=is_numeric)
        numbers = np.full(len(self._values) + 1, np.nan)
        numbers[self._present] = parsed.values(way or 0)
        numbers = numbers[self._places]
        absent = np.isnan(numbers)
        if parsed.kind == "number":
            self._warn_of_thousands(way)
            doubts.warn_of_currencies(self.name, self._texts)
            return arrow.from_numpy(numbers, absent), replace(self._notes, decimal_comma=way == 1)
        for at, day in list(self._serials.items())[:1]:
            doubts.note_serials(self.name, self._texts[at], day)
        spelt = [self._serials.get(at, text) for at, text in enumerate(self._texts)]
        doubts.warn_of_century(self.name, spelt, parsed.values(way or 0))
        if not self._known and len(spelt) > 2 * (span := np.ptp(parsed.values(way or 0))) + 2:
            doubts.note_times(self.name, span, any(map(time_in, spelt[:_UNIT_GLANCE])))
        days = arrow.from_numpy(np.where(absent, 0, numbers).astype(np.int32), absent)
        order: Any = None if way is None else _SETTLED_BY["date"][1][way]
        return days.view(pa.date32()), replace(self._notes, date=order)

    def _times_of_one_day(self) -> ParsedTexts | None:
        """The times of day, if nothing else tells the column's dates apart."""
        days = self.parsed.values(0)
        if self._known or self.name == self._request.target or not (days == days[0]).all():
            return None
        times = parse_as(_or_midnight(list(map(time_in, self._texts)), self._texts), "time")
        return times if np.ptp(times.values(0)) > 0 else None

    def _as_times(self, times: ParsedTexts) -> tuple[Any, Notes]:
        seconds = np.full(len(self._values) + 1, -1, np.int32)
        seconds[self._present] = np.rint(times.values(0) * DAY_SECONDS) % DAY_SECONDS
        seconds = seconds[self._places]
        return arrow.from_numpy(seconds, seconds < 0).view(pa.time32("s")), self._notes

    def _given_way(self) -> int | None:
        option, values = _SETTLED_BY[self.parsed.kind]
        given = getattr(self._request.options, option)
        return None if given is None else values.index(given)

    def _way(self, file_way: int | None) -> int | None:
        if (given := self._given_way()) is not None:
            return given
        if ways := self.parsed.ways:
            return ways.pop() if len(ways) == 1 else None
        known = self._known
        if self.parsed.kind == "date":
            learnt = {"dmy": 0, "mdy": 1}.get(known.date or "") if known else None
            return learnt if file_way is None else file_way
        if file_way is not None:
            return file_way
        delimiter = self._raw.facts.get("delimiter")
        with_point = not any("," in self._trimmed[at] for at in self._present)
        if with_point and delimiter == "comma":
            return 0
        if known and (known.decimal_comma or with_point):
            return int(known.decimal_comma)
        return 0 if with_point and delimiter not in ("semicolon", None) else None

    def _cells_named(self, chosen: Mask) -> tuple[str, int]:
        """The first cell of each chosen value, and how many cells there are in all."""
        places = np.array(self._present)[chosen]
        rows = np.flatnonzero(np.isin(self._places, places))
        firsts = np.sort(rows[np.unique(self._places[rows], return_index=True)[1]])
        uses = self._raw.uses.get(self.name)
        named = (
            Message(
                "{cell} in {place}",
                cell=listed([self._trimmed[self._places[row]]]),
                place=self._raw.place(uses.first[row] if uses else row),
            )
            for row in firsts[:NAMED_CELLS]
        )
        count = int(uses.rows[rows].sum()) if uses else len(rows)
        cells = joined(named, ", ")
        return Message("{cells} and others", cells=cells) if len(
            firsts
        ) > NAMED_CELLS else cells, count

    def _first(self, chosen: Mask) -> str:
        return self._trimmed[self._present[int(chosen.argmax())]]

    def _stray_problem(self) -> str:
        strays = self.parsed.strays
        if not strays.any():
            return ""
        cells, count = self._cells_named(strays)
        if self._known and self._units:
            return not_in_unit(self._known, cells)
        declare = Remedy("missing", f"{self.name}={self._first(strays)[:80]}")
        remedy = (
            Message("Correct or empty them, or fit the model with {declare}.", declare=declare)
            if self._known
            else Message(
                "Correct them, or declare them missing, as in {declare}. If the column holds "
                "categories, use {nominal}.",
                declare=declare,
                nominal=Remedy("nominal", self.name),
            )
        )
        return Message(
            "Column {name!r} should hold {nouns}, but has something else in {cell}: {cells}. "
            "{remedy}",
            name=self.name,
            nouns=_NOUNS[self.parsed.kind],
            cell=counted(count, "cell", "cells"),
            cells=cells,
            remedy=remedy,
        )

    def _way_problem(self, way: int | None) -> str:
        parsed = self.parsed
        option, values = _SETTLED_BY[parsed.kind]
        if (given := self._given_way()) is not None and 1 - given in parsed.ways:
            cells, _ = self._cells_named(np.isnan(parsed.readings[:, given]))
            return Message(
                "Column {name!r} has {cells}, which cannot be read with {remedy}. Correct the "
                "cells, or the option.",
                name=self.name,
                cells=cells,
                remedy=Remedy(option, values[given]),
            )
        if way is not None or not parsed.ambiguous.any():
            return ""
        show: Any = date_text if parsed.kind == "date" else "{:.15g}".format
        first = np.arange(len(parsed.readings)) == parsed.ambiguous.argmax()
        choices = (
            Message(
                "{remedy} if it is {reading}", remedy=Remedy(option, value), reading=show(reading)
            )
            for value, reading in zip(values, parsed.readings[first][0], strict=True)
        )
        either = joined(choices, Message(", or "))
        mixed = Message(" Its other cells are written in both ways.") if parsed.ways else ""
        return Message(
            "Column {name!r} has {cells_named}, which is ambiguous.{mixed} Use {either}.",
            name=self.name,
            cells_named=self._cells_named(first)[0],
            mixed=mixed,
            either=either,
        )

    def _warn_of_thousands(self, way: int | None) -> None:
        parsed = self.parsed
        if way is None or parsed.ways or self._known or self._given_way() is not None:
            return
        chosen = parsed.ambiguous & (
            abs(parsed.readings[:, way]) > abs(parsed.readings[:, 1 - way])
        )
        if chosen.any():
            warn(
                "{first} in column {name!r} is ambiguous. It was read as {readings:.15g}, since "
                "other columns have the decimal mark {value!r}. If that is right, use {decimal}; "
                "if not, write all the columns with one mark.",
                first=self._first(chosen),
                name=self.name,
                readings=parsed.readings[chosen][0, way],
                value=".,"[way],
                decimal=Remedy("decimal", ".,"[way]),
            )

    def _is_lists(self, file_way: int | None) -> bool:
        """Whether texts such as 1,3 are to be categories. Either way, the doubt is told."""
        texts = sorted(self._texts, key=lambda text: -text.count(","))
        others_have_commas = file_way == 1
        is_lists = texts[0].count(",") > 1 or not others_have_commas
        if is_lists or sum("," in text for text in texts) > 2:
            doubts.warn_of_lists(self.name, texts[0], not is_lists)
        return is_lists

    def _as_text(self, missing: Collection[str] = MISSING_TEXTS) -> tuple[Any, Notes]:
        if not self._written:
            return self._cells, self._notes
        fold, notes = self._request.options.fold_levels, self._notes
        if self._known:  # the model's own rules find the levels
            levels = set(self._known.levels or ())
            spelling = {
                at: value if value in levels or not fold else self._trimmed[at]
                for at, value in enumerate(self._values)
            }
            if fold and not levels.issuperset(spelling.values()) and levels:
                spelling |= self._with_known_dots(self._known, spelling)
        else:
            present = self._not_in(missing)
            spelling = self._folded(present) if fold else {at: self._values[at] for at in present}
            if "" in spelling.values():
                notes = replace(notes, labels=(("", BLANK),))
            lost = {"NA", "na"}.intersection(self._trimmed).difference(spelling.values())
            if lost := {word for word in lost if word not in self._codes}:
                doubts.warn_of_code(self.name, lost, sorted(set(spelling.values())))
        texts = sorted(set(spelling.values()))
        code_of = {text: code for code, text in enumerate(texts)}
        codes = np.full(len(self._values) + 1, len(texts), np.int32)
        codes[list(spelling)] = [code_of[text] for text in spelling.values()]
        codes = arrow.recoded(self._places, codes, in_place=self._places.flags.owndata)
        cells = arrow.from_codes(codes, arrow.from_texts(texts))
        return cells, replace(notes, fold=fold, written=True)

    def _with_known_dots(self, known: Column, spelling: dict[int, str]) -> dict[int, str]:
        """The values that differ from a level only by a final dot, as C4.5's test files do."""
        finder, found = LevelFinder(known), {}
        for at, text in spelling.items():
            other = text[:-1] if text.endswith(".") else f"{text}."
            if finder.find(text) is None and (code := finder.find(other)) not in (None, known.size):
                found[at] = str((known.levels or ())[code or 0])
        if found:
            note(
                "In column {name!r}, matched {found} to {other_found}. Only a final dot sets them "
                "apart.",
                name=self.name,
                found=listed(spelling[at] for at in found),
                other_found=listed(found.values()),
            )
        return found

    def _folded(self, present: list[int]) -> dict[int, str]:
        """For each value, the commonest spelling among those that fold as it does."""
        spelling = {at: unicodedata.normalize("NFC", self._trimmed[at]) for at in present}
        groups = defaultdict(list)
        for at in present:
            groups[folded(spelling[at])].append(at)
        if len(groups) < len(present):
            listed_once = self._raw.uses.get(self.name)
            rows = listed_once.rows if listed_once else np.bincount(self._places)
            rows = np.pad(rows, (0, len(self._values)))
            for group in (group for group in groups.values() if len(group) > 1):
                uses: dict[str, int] = defaultdict(int)
                for at in group:
                    uses[spelling[at]] += rows[at]
                spelling |= dict.fromkeys(group, max(sorted(uses), key=uses.__getitem__))
                self.merged.append(
                    Message(
                        "{levels} in {name!r}",
                        levels=listed(self._values[at] for at in group),
                        name=self.name,
                    )
                )
        return spelling


def _or_midnight(times: list[str], texts: list[str]) -> list[str]:
    """Among dates with a time, a bare one is at midnight: a sheet gives it so."""
    are_dates = ~parse_as(texts, "date").strays
    return [
        time or ("00:00" if is_date else text)
        for time, text, is_date in zip(times, texts, are_dates, strict=True)
    ]
