"""From the text that a reader found to numbers, dates, levels and missing values."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.messages import note, unknown, warn
from bayeswood.base.phrases import Message, Remedy, first_few, joined
from bayeswood.base.work import parallel_map
from bayeswood.cells import arrow
from bayeswood.cells.durations import holds_durations, in_days
from bayeswood.cells.kinds import parse_as, shared_way
from bayeswood.cells.notes import Notes, field_of, notes_of
from bayeswood.cells.prose import holds_prose, holds_strings, is_prose
from bayeswood.cells.raw import Raw
from bayeswood.cells.units import units_in
from bayeswood.schema import doubts
from bayeswood.schema.missing_codes import check_codes, with_labelled_codes
from bayeswood.schema.roles import Roles, roles_of, with_roles
from bayeswood.schema.text_column import NAMED_CELLS, TextColumn
from bayeswood.schema.text_column import Reading as Reading

_FACTS_KEY = b"bayeswood.reading"
FACT_WORDS = {
    ",": Message("comma"),
    "comma": Message("comma"),
    "semicolon": Message("semicolon"),
    "tab": Message("tab"),
    "bar": Message("bar"),
    "space": Message("space"),
    "dmy": Message("day first"),
    "mdy": Message("month first"),
}
_USUAL = {"encoding": "utf-8", "delimiter": "comma", "header_row": 1}


def understood(raw: Raw, reading: Reading, source: str) -> pa.Table:
    """What a reader found in `source`, given its meaning, and carrying its roles."""
    roles = reading.roles.over(Roles(weight=raw.weight).over(roles_of(raw.table)))
    wanted = {*roles.set_aside, *roles.nominal, *roles.numeric, reading.target}
    if unusable := [name for name in raw.unusable if name not in wanted]:
        roles = Roles(ignore=(*roles.ignore, *unusable)).over(roles)
    codes = (*raw.nominal, *(() if reading.schema else _long_codes(raw.table, roles)))
    if declared := [
        name for name in codes if name not in (*roles.numeric, *roles.nominal, *roles.text)
    ]:
        roles = Roles(nominal=(*roles.nominal, *declared)).over(roles)
    if reading.schema is None:
        roles.check(names := dict.fromkeys(raw.table.column_names))
        for name in sorted(reading.options.with_own_missing.difference(names)):
            raise unknown(Message("column"), name, names)
    table, facts = _interpreted(raw, reading._replace(roles=roles))
    if unusual := {k: v for k, v in facts.items() if k != "format" and _USUAL.get(k) != v}:
        note("Read {source} with {reading}.", source=source, reading=facts_text(unusual))
    if reading.options.encoding is None and facts.get("encoding") in ("windows-1252", "cp1252"):
        note(
            "The text is not UTF-8, so windows-1252 was assumed. If its letters look wrong, name "
            "its encoding, as in {encoding}.",
            encoding=Remedy("encoding", "cp1251"),
        )
    metadata = {_FACTS_KEY: msgspec.json.encode(facts)} if facts else {}
    return with_roles(
        table.replace_schema_metadata((table.schema.metadata or {}) | metadata), roles
    )


def facts_of(table: pa.Table) -> dict[str, Any]:
    """How the table was read: its format, encoding, delimiter and so on."""
    return msgspec.json.decode((table.schema.metadata or {}).get(_FACTS_KEY, b"{}"))


def is_reading_note(message: str) -> bool:
    """Whether a message only gives the facts about reading."""
    return isinstance(message, Message) and message.values.keys() == {"source", "reading"}


def facts_text(facts: dict[str, Any]) -> str:
    """Facts about reading, as a phrase."""
    names = {
        "sheet": Message("sheet"),
        "table": Message("table"),
        "encoding": Message("encoding"),
        "delimiter": Message("delimiter"),
        "decimal": Message("decimal"),
        "date_order": Message("date order"),
        "header_row": Message("header row"),
    }
    pairs = (
        (names.get(k, k), v if k in ("sheet", "table") else FACT_WORDS.get(v, v))
        for k, v in facts.items()
    )
    return joined(
        (
            joined([name, " ", value if isinstance(value, str) else str(value)])
            for name, value in pairs
        ),
        ", ",
    )


def format_name(format: str) -> str:
    """What a person calls a format that JSON names."""
    names = {
        "delimited text": Message("delimited text"),
        "spreadsheet": Message("spreadsheet"),
        "database": Message("database"),
        "table": Message("table"),
    }
    return names.get(format, format)


def with_coded_text(rows: pa.Table) -> pa.Table:
    """The rows with each text stored once, so that finding the levels and coding share the work."""
    set_aside, fields, columns = roles_of(rows).set_aside, list(rows.schema), rows.columns
    plain = (pa.string(), pa.large_string())
    set_aside |= {*roles_of(rows).text, *(f.name for f in fields if notes_of(f).prose)}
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
    else:
        doubts.warn_of_numbers_for_dates(raw.table, reading.schema)
    for place, field in enumerate(fields):
        if holds_durations(field.type) and field.name not in reading.roles.id:
            columns[place] = in_days(columns[place])
            notes = replace(notes_of(field), duration=True)
            fields[place] = field_of(field.name, columns[place], notes)
        elif reading.schema is None and (own := _of_one_day(field, columns[place], reading)):
            fields[place] = field_of(field.name, columns[place], own)
        elif _is_prose(field, columns[place], raw, reading):
            fields[place] = field_of(
                field.name, columns[place], replace(notes_of(field), prose=True)
            )
        elif reading.roles.missing and (notes := notes_of(field)).labels:
            notes = with_labelled_codes(notes, reading.roles.missing_in(field.name))
            fields[place] = field_of(field.name, columns[place], notes)
    places = [at for at, f in enumerate(fields) if _needs_meaning(f, columns[at], raw, reading)]
    cells = raw.table.num_rows * len(places)
    text_columns = parallel_map(
        lambda at: TextColumn(fields[at], columns[at], raw, reading), places, cells
    )
    texts = dict(zip(places, text_columns, strict=True))
    each_parsed = [column.parsed for column in text_columns if not column.may_be_lists]
    shown = {kind: shared_way(each_parsed, kind) for kind in ("number", "date")}
    if raw.decimal:
        shown["number"] = ".,".index(raw.decimal)
    # What may be lists shows the decimal mark only where no other column depends on it.
    depends = any(each.kind == "number" and each.ambiguous.any() for each in each_parsed)
    if shown["number"] is None and raw.facts.get("delimiter") != "comma" and not depends:
        shown["number"] = shared_way((column.parsed for column in text_columns), "number")
    facts, merged = dict(raw.facts), []
    converted = parallel_map(lambda c: c.converted(shown), text_columns, cells)
    for place, column, (values, notes) in zip(places, text_columns, converted, strict=True):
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
        warn(
            "Merged levels that differ only in letter case, outer spaces or Unicode form: "
            "{merged}. To keep them apart, use {fold_levels}.",
            merged=first_few(merged, NAMED_CELLS),
            fold_levels=Remedy("fold_levels", False),
        )
    schema = pa.schema(fields, raw.table.schema.metadata)
    return pa.Table.from_arrays(columns, schema=schema), facts


def _long_codes(table: pa.Table, roles: Roles) -> Iterator[str]:
    """The columns of whole numbers that are so long that floats would merge many of them."""
    for name, cells in zip(table.column_names, table.columns, strict=True):
        is_wide = cells.type in (pa.int64(), pa.uint64()) or getattr(cells.type, "scale", 1) == 0
        if is_wide and name not in roles.set_aside:
            glance = arrow.to_numpy(cells.slice(0, 100), np.float64, 0)
            if (abs(glance) >= 2**53).any():
                values = arrow.distinct_values(cells, name)
                if len(set(map(float, values))) < 0.9 * len(values):
                    yield name


def _of_one_day(field: pa.Field, cells: pa.ChunkedArray, reading: Reading) -> Notes | None:
    """The notes of a column of moments that all fall on one day, and so are times of day."""
    if field.name in reading.roles.set_aside:
        return None
    if pa.types.is_timestamp(field.type) and (ends := arrow.extremes(cells)):
        first, last = ends
        span = (last.date() - first.date()).days
        doubts.note_times(field.name, span, first.time() != last.time())
        if not span and first.replace(microsecond=0) != last.replace(microsecond=0):
            return replace(notes_of(field), clock=True)
    return None


def _is_prose(field: pa.Field, cells: pa.ChunkedArray, raw: Raw, reading: Reading) -> bool:
    is_open = not reading.schema and reading.roles.may_be_text(field.name)
    if not (is_open and holds_strings(field, raw.written)):
        return False
    if uses := raw.uses.get(field.name):
        return is_prose(cells.to_pylist(), uses.rows.tolist(), field.name)
    return holds_prose(cells, field.name)


def _needs_meaning(field: pa.Field, cells: pa.ChunkedArray, raw: Raw, reading: Reading) -> bool:
    roles, schema, name = reading.roles, reading.schema, field.name
    if name in roles.id or name in roles.ignore:
        return False
    if schema and name in schema and schema[name].kind.is_text:
        return False
    if name in roles.text or (notes_of(field).prose and not schema):
        return False
    if schema and name not in schema and name not in (roles.weight_column, *reading.untyped):
        return False
    if raw.written or notes_of(field).problem:
        return arrow.holds_text(getattr(field.type, "value_type", field.type))
    if not arrow.holds_text(field.type) or name in roles.nominal:
        return False
    if schema and name in schema:
        return schema[name].kind.is_moment
    # Text in a frame or database is taken as it is, unless it is dates, times or measures.
    start = cells.slice(0, 1000)
    if cells.null_count >= 900:
        start = (start if start.null_count <= len(start) - 100 else cells).drop_null().slice(0, 100)
    texts = {text.strip() for text in set(start.to_pylist()) if text}
    glance = sorted(texts)[:50]
    if units_in(glance) or any(text[:1] in ("<", ">", "≤", "≥") for text in texts):
        return True
    return not (parse_as(glance, "date").strays & parse_as(glance, "time").strays).all()
