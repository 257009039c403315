"""From the text that a reader found to numbers, dates, levels and missing values."""

import unicodedata
from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.arrays import Mask
from bayeswood.base.messages import BayeswoodError, as_typed, counted, listed, note, warn
from bayeswood.base.work import parallel_map
from bayeswood.cells import arrow
from bayeswood.cells.dates import date_text
from bayeswood.cells.kinds import Kind, Survey, shared_way, survey_as, survey_of
from bayeswood.cells.notes import Notes, field_of, notes_of
from bayeswood.cells.numbers import currencies_in
from bayeswood.cells.raw import Raw, ReadOptions
from bayeswood.cells.values import (
    MISSING_AMONG_NUMBERS,
    MISSING_TEXTS,
    MissingCodes,
    as_code,
    folded,
)
from bayeswood.schema.columns import Schema
from bayeswood.schema.missing_codes import check_codes, with_labelled_codes
from bayeswood.schema.roles import Roles, roles_of, with_roles

# For each kind: the option that settles it, and that option's value for each way.
_SETTLED_BY = {"number": ("decimal", (".", ",")), "date": ("date_order", ("dmy", "mdy"))}
_NAMED_CELLS = 5
_FACTS_KEY = b"bayeswood.reading"
_USUAL = {"encoding": "utf-8", "delimiter": "comma", "header_row": 1}


class Reading(NamedTuple):
    """What the user says about the rows. `schema` is a model's, if they are for one."""

    options: ReadOptions
    roles: Roles
    schema: Schema | None = None


def understood(raw: Raw, reading: Reading, source: str) -> pa.Table:
    """What a reader found in `source`, given its meaning, and carrying its roles."""
    roles = reading.roles.over(
        Roles(weight=raw.weight, ignore=raw.unusable).over(roles_of(raw.table))
    )
    if reading.schema is None:
        roles.check(set(raw.table.column_names))
    table, facts = _interpreted(raw, reading._replace(roles=roles))
    if unusual := {k: v for k, v in facts.items() if k != "format" and _USUAL.get(k) != v}:
        note(f"Read {source} with {facts_text(unusual)}.")
    metadata = {_FACTS_KEY: msgspec.json.encode(facts)} if facts else {}
    return with_roles(
        table.replace_schema_metadata((table.schema.metadata or {}) | metadata), roles
    )


def facts_of(table: pa.Table) -> dict[str, Any]:
    """How the table was read: its format, encoding, delimiter and so on."""
    return msgspec.json.decode((table.schema.metadata or {}).get(_FACTS_KEY, b"{}"))


def facts_text(facts: dict[str, Any]) -> str:
    """Facts about reading, as a phrase."""
    words = {",": "comma", "dmy": "day first", "mdy": "month first"}
    return ", ".join(f"{k.replace('_', ' ')} {words.get(v, v)}" for k, v in facts.items())


def with_coded_text(rows: pa.Table) -> pa.Table:
    """The rows with each text stored once, so that finding the levels and coding share the work."""
    set_aside, fields, columns = roles_of(rows).set_aside, list(rows.schema), rows.columns
    plain = (pa.string(), pa.large_string())
    places = [at for at, f in enumerate(fields) if f.type in plain and f.name not in set_aside]
    found = parallel_map(lambda at: arrow.coded_text(columns[at]), places, len(rows) * len(places))
    for at, cells in zip(places, found, strict=True):
        notes = replace(notes_of(fields[at]), written=True)
        columns[at], fields[at] = cells, field_of(fields[at].name, cells, notes)
    return (
        pa.Table.from_arrays(columns, schema=pa.schema(fields, rows.schema.metadata))
        if places
        else rows
    )


def _interpreted(raw: Raw, reading: Reading) -> tuple[pa.Table, dict[str, Any]]:
    """The rows with their text given its meaning, and the facts about how they were read.

    A column whose meaning is in doubt stays text and notes the problem, since it may yet turn out
    to be the target, or to be left out.
    """
    fields, columns = list(raw.table.schema), raw.table.columns
    if reading.schema is None:
        check_codes(raw.table, reading.roles)
    for place, field in enumerate(fields):
        if pa.types.is_duration(field.type) and field.name not in reading.roles.id:
            columns[place] = _in_days(columns[place])
            fields[place] = field.with_type(pa.float64())
        elif reading.roles.missing and (notes := notes_of(field)).labels:
            notes = with_labelled_codes(notes, reading.roles.missing_in(field.name))
            fields[place] = field_of(field.name, columns[place], notes)
    places = [at for at, f in enumerate(fields) if _needs_meaning(f, columns[at], raw, reading)]
    cells = raw.table.num_rows * len(places)
    surveyed = parallel_map(
        lambda at: _TextColumn(fields[at], columns[at], raw, reading), places, cells
    )
    texts = dict(zip(places, surveyed, strict=True))
    surveys = [column.survey for column in texts.values()]
    shown = {kind: shared_way(surveys, kind) for kind in ("number", "date")}
    if raw.decimal:
        shown["number"] = ".,".index(raw.decimal)
    facts, merged = dict(raw.facts), []
    converted = parallel_map(lambda c: c.converted(shown.get(c.survey.kind)), surveyed, cells)
    for place, column, (values, notes) in zip(places, surveyed, converted, strict=True):
        columns[place] = values
        fields[place] = field_of(column.name, columns[place], notes)
        merged += column.merged
        facts |= {"decimal": ","} if notes.decimal_comma else {}
        facts |= {"date_order": notes.date} if notes.date else {}
    if raw.decimal == ",":
        facts["decimal"] = ","
        for place, field in enumerate(fields):
            if place not in texts and field.type == pa.float64():
                fields[place] = field_of(field.name, columns[place], Notes(decimal_comma=True))
    if merged:
        more = f" and {len(merged) - _NAMED_CELLS:,} more" if len(merged) > _NAMED_CELLS else ""
        warn(
            "Merged levels that differ only in letter case, outer spaces or Unicode form: "
            f"{'; '.join(merged[:_NAMED_CELLS])}{more}. "
            f"To keep them apart, use {as_typed('fold_levels', False)}."
        )
    schema = pa.schema(fields, raw.table.schema.metadata)
    return pa.Table.from_arrays(columns, schema=schema), facts


def _in_days(durations: pa.ChunkedArray) -> pa.ChunkedArray:
    in_a_day = np.timedelta64(1, "D") / np.timedelta64(1, durations.type.unit)
    days = arrow.to_numpy(durations.cast(pa.int64()), np.float64, np.nan) / in_a_day
    return pa.chunked_array([arrow.from_numpy(days, np.isnan(days))])


def _needs_meaning(field: pa.Field, cells: pa.ChunkedArray, raw: Raw, reading: Reading) -> bool:
    roles, schema, name = reading.roles, reading.schema, field.name
    if name in roles.id or name in roles.ignore:
        return False
    if schema and name not in schema and name != roles.weight_column:
        return False
    if raw.written or notes_of(field).problem:
        return arrow.holds_text(getattr(field.type, "value_type", field.type))
    if not arrow.holds_text(field.type) or name in roles.nominal:
        return False
    if schema and name in schema:
        return schema[name].date is not None
    # Text in a frame or database is taken as it is, unless it is dates.
    start = cells.slice(0, 1000) if cells.null_count < 900 else cells.drop_null().slice(0, 100)
    texts = {text.strip() for text in start.slice(0, 1000).to_pylist() if text}
    return bool(texts) and not survey_as(sorted(texts)[:50], "date").strays.all()


class _TextColumn:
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
        self.survey = self._surveyed([self._trimmed[at] for at in self._present])

    def _not_in(self, spellings: Any) -> list[int]:
        """The places of the distinct values that are not missing."""
        spellings = set(spellings) - set(self._request.options.not_missing)
        found = [at for at, text in enumerate(self._trimmed) if text not in spellings]
        if self._codes.texts or self._codes.ranges:
            return [at for at in found if self._trimmed[at] not in self._codes]
        return found

    def _surveyed(self, texts: list[str]) -> Survey:
        roles, known = self._request.roles, self._known
        if known and known.is_numeric:
            return survey_as(texts, "date" if known.date else "number")
        if known:
            return survey_of([])
        if self.name in roles.nominal:  # numbers only if nothing of their spelling is lost
            same = len(texts) == len(self._not_in(MISSING_TEXTS))
            same = same and all(str(as_code(text)) == text for text in texts)
            return survey_of(texts if same and all(map(str.isdigit, texts)) else [])
        kinds: list[Kind] = ["number", "date"] if self._written else ["date"]
        survey = survey_of(texts, kinds)
        if survey.kind == "text" and self.name in (*roles.numeric, roles.weight_column):
            return survey_as(texts, "number")
        return survey

    def converted(self, file_way: int | None) -> tuple[Any, Notes]:
        """The cells and their notes. `file_way` is what the file's other columns show."""
        survey = self.survey
        if survey.kind == "text":
            return self._as_text()
        way = self._way(file_way)
        problem = self._stray_problem() or self._way_problem(way)
        if problem and self._known:
            raise BayeswoodError(problem)
        if problem or (survey.like_codes and not self._known and not survey.ways):
            cells, notes = self._as_text()
            return cells, replace(notes, problem=problem, numeric=not problem)
        numbers = np.full(len(self._values) + 1, np.nan)
        numbers[self._present] = survey.values(way or 0)
        numbers = numbers[self._places]
        absent = np.isnan(numbers)
        if survey.kind == "number":
            self._warn_of_thousands(way)
            self._warn_of_currencies()
            return arrow.from_numpy(numbers, absent), replace(self._notes, decimal_comma=way == 1)
        days = arrow.from_numpy(np.where(absent, 0, numbers).astype(np.int32), absent)
        order: Any = None if way is None else _SETTLED_BY["date"][1][way]
        return days.view(pa.date32()), replace(self._notes, date=order)

    def _given_way(self) -> int | None:
        option, values = _SETTLED_BY[self.survey.kind]
        given = getattr(self._request.options, option)
        return None if given is None else values.index(given)

    def _way(self, file_way: int | None) -> int | None:
        if (given := self._given_way()) is not None:
            return given
        if ways := self.survey.ways:
            return ways.pop() if len(ways) == 1 else None
        known = self._known
        if self.survey.kind == "date":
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
            f"{listed([self._trimmed[self._places[row]]])} in "
            + self._raw.place(uses.first[row] if uses else row)
            for row in firsts[:_NAMED_CELLS]
        )
        count = int(uses.rows[rows].sum()) if uses else len(rows)
        return ", ".join(named) + (" and others" if len(firsts) > _NAMED_CELLS else ""), count

    def _first(self, chosen: Mask) -> str:
        return self._trimmed[self._present[int(chosen.argmax())]]

    def _stray_problem(self) -> str:
        strays = self.survey.strays
        if not strays.any():
            return ""
        cells, count = self._cells_named(strays)
        declare = as_typed("missing", f"{self.name}={self._first(strays)[:80]}")
        remedy = (
            f"Correct or empty them, or fit the model with {declare}."
            if self._known
            else f"Correct them, or declare them missing, as in {declare}. If the column holds "
            f"categories, use {as_typed('nominal', self.name)}."
        )
        return (
            f"Column {self.name!r} should hold {self.survey.kind}s, but has something else in "
            f"{counted(count, 'cell')}: {cells}. {remedy}"
        )

    def _way_problem(self, way: int | None) -> str:
        survey = self.survey
        option, values = _SETTLED_BY[survey.kind]
        if (given := self._given_way()) is not None and 1 - given in survey.ways:
            cells, _ = self._cells_named(np.isnan(survey.readings[:, given]))
            return (
                f"Column {self.name!r} has {cells}, which cannot be read with "
                f"{as_typed(option, values[given])}. Correct the cells, or the option."
            )
        if way is not None or not survey.ambiguous.any():
            return ""
        show: Any = date_text if survey.kind == "date" else "{:.15g}".format
        first = np.arange(len(survey.readings)) == survey.ambiguous.argmax()
        choices = (
            f"{as_typed(option, value)} if it is {show(reading)}"
            for value, reading in zip(values, survey.readings[first][0], strict=True)
        )
        mixed = " Its other cells are written in both ways." if survey.ways else ""
        return (
            f"Column {self.name!r} has {self._cells_named(first)[0]}, which is ambiguous.{mixed} "
            f"Use {', or '.join(choices)}."
        )

    def _warn_of_thousands(self, way: int | None) -> None:
        survey = self.survey
        if way is None or survey.ways or self._known or self._given_way() is not None:
            return
        chosen = survey.ambiguous & (
            abs(survey.readings[:, way]) > abs(survey.readings[:, 1 - way])
        )
        if chosen.any():
            warn(
                f"{self._first(chosen)} in column {self.name!r} is ambiguous. It was read as "
                f"{survey.readings[chosen][0, way]:.15g}, since other columns have the decimal "
                f"mark {'.,'[way]!r}. To settle it, use {as_typed('decimal', '.,'[way])}."
            )

    def _warn_of_currencies(self) -> None:
        if len(found := currencies_in(self._trimmed[at] for at in self._present)) > 1:
            warn(
                f"Column {self.name!r} has amounts in {listed(found)}, which were read as they "
                "stand. If those are different currencies, convert them to one."
            )

    def _as_text(self) -> tuple[Any, Notes]:
        if not self._written:
            return self._cells, self._notes
        fold = self._request.options.fold_levels
        if self._known:  # the model's own rules find the levels
            levels = set(self._known.levels or ())
            spelling = {
                at: value if value in levels or not fold else self._trimmed[at]
                for at, value in enumerate(self._values)
            }
        else:
            present = self._not_in(
                MISSING_AMONG_NUMBERS if self.survey.like_codes else MISSING_TEXTS
            )
            spelling = self._folded(present) if fold else {at: self._values[at] for at in present}
        texts = sorted(set(spelling.values()))
        code_of = {text: code for code, text in enumerate(texts)}
        codes = np.full(len(self._values) + 1, len(texts), np.int32)
        codes[list(spelling)] = [code_of[text] for text in spelling.values()]
        codes = arrow.recoded(self._places, codes, in_place=self._places.flags.owndata)
        cells = arrow.from_codes(codes, arrow.from_texts(texts))
        return cells, replace(self._notes, fold=fold, written=True)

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
                self.merged.append(f"{listed(self._values[at] for at in group)} in {self.name!r}")
        return spelling
