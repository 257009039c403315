"""What is known about a column beyond its cells. It travels in the Arrow field's metadata."""

from typing import Any, Literal

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import as_data, from_data
from bayeswood.cells.values import Level

_KEY = b"bayeswood.column"


class Notes(msgspec.Struct, frozen=True, omit_defaults=True):
    """Fields that `Column` also has mean the same there."""

    title: str = ""
    labels: tuple[tuple[Level, str], ...] = ()
    missing: tuple[Level, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    fold: bool = False
    decimal_comma: bool = False
    date: Literal["dmy", "mdy"] | None = None
    clock: bool = False
    duration: bool = False
    units: tuple[str, ...] = ()
    money: bool = False
    ordered: bool = False  # its codes rise, as those of an ordinal variable in SPSS do
    written: bool = False  # its dictionary lists the texts found, not declared levels
    numeric: bool = False  # numbers that are kept as text, so that 007 can still serve as a code
    prose: bool = False  # it was found to be free text
    problem: Any = ""  # a phrase: why its text cannot be learnt from until the user says more


def notes_of(field: pa.Field) -> Notes:
    """The notes that a field carries."""
    stored = (field.metadata or {}).get(_KEY)
    try:
        notes = msgspec.json.decode(stored, type=Notes) if stored else Notes()
        return replace(notes, problem=from_data(notes.problem)) if notes.problem else notes
    except (msgspec.MsgspecError, KeyError, TypeError, AttributeError):
        raise BayeswoodError(
            "The metadata of column {field!r} is damaged.", field=field.name
        ) from None


def field_of(name: str, cells: pa.Array | pa.ChunkedArray, notes: Notes) -> pa.Field:
    """A field for `cells` that carries `notes`."""
    metadata = None if notes == Notes() else {_KEY: msgspec.json.encode(notes, enc_hook=as_data)}
    return pa.field(name, cells.type, metadata=metadata)
