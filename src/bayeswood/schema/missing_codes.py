"""The missing codes that the user declares, held against the rows, so that none is idle."""

import re

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.phrases import Remedy, all_of
from bayeswood.cells import arrow
from bayeswood.cells.arrow import holds_numbers
from bayeswood.cells.dates import date_readings
from bayeswood.cells.notes import Notes, notes_of
from bayeswood.cells.numbers import PLAIN, number_readings
from bayeswood.cells.values import (
    MISSING_AMONG_NUMBERS,
    Level,
    MissingCodes,
    as_code,
    as_level,
    folded,
)
from bayeswood.schema.roles import Roles


def with_labelled_codes(notes: Notes, declared: list[Level]) -> Notes:
    """The notes, in which a code is missing if its value label was declared so."""
    wanted = {folded(code) for code in declared if isinstance(code, str)}
    codes = [code for code, label in notes.labels if folded(label) in wanted]
    return replace(notes, missing=tuple(dict.fromkeys([*notes.missing, *codes])))


def check_codes(table: pa.Table, roles: Roles) -> None:
    """Refuse a list that was typed as one code, and mention a code that no cell has."""
    for name, code in roles.missing_codes():
        parts = [part.strip() for part in re.split("[,;]", code)] if isinstance(code, str) else []
        names = table.column_names if name is None else [name]
        if (name is None and len(parts) < 2) or any(_has(table, n, code) for n in names):
            continue
        if len(parts) > 1 and any(
            PLAIN.fullmatch(part) or any(_has(table, n, part) for n in names) for part in parts
        ):
            each = [part if name is None else f"{name}={part}" for part in parts]
            raise BayeswoodError(
                "The missing code {code!r} looks like a list. Declare each code apart: {each}. If "
                "it is one number, write it with a decimal point and no thousands mark.",
                code=code,
                each=all_of(Remedy("missing", entry) for entry in each),
            )
        # The synopsis of a large table does not list its numbers.
        if name is not None and table[name].null_count < table.num_rows:
            note(
                "{code!r} is declared missing in column {name!r}, but no row has it.",
                code=code,
                name=name,
            )


def _has(table: pa.Table, name: str, code: Level) -> bool:
    cells, number = table[name], as_code(code)
    if str(code).strip() in MISSING_AMONG_NUMBERS:  # a reader may have emptied those cells
        return True
    declared = MissingCodes([code])
    if any(label in declared for _, label in notes_of(table.field(name)).labels):
        return True
    if holds_numbers(cells.type):
        return not isinstance(number, str) and number in arrow.to_numpy(cells, np.float64, np.nan)
    if pa.types.is_nested(cells.type):
        return False
    levels = (
        level for level in map(as_level, arrow.distinct_values(cells, name)) if level is not None
    )
    day = date_readings(str(code).strip())[0]
    return any(
        level in declared
        or number in number_readings(text := str(level).strip())
        or (day == day and day in date_readings(text))
        for level in levels
    )
