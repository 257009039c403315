"""An id is held in a type that loses nothing of it, and is written as it came."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.cells import arrow
from bayeswood.cells.values import as_level

_MOST_DIGITS = 38  # of Arrow's decimals
_EXPONENT_FROM = 1e10  # Arrow writes a float of this size as 1e+10
_NO_FRACTION = re.compile(r"\.0+(?![0-9])|(?<=\.[0-9]{6})000")


def exact_array(values: Sequence[Any]) -> pa.Array:
    """The values in their own type or, if Arrow has none that holds them all, as text."""
    values = [None if type(v) not in (str, int) and as_level(v) is None else v for v in values]
    known = [value for value in values if value is not None]
    kind = type(known[0]) if len(set(map(type, known))) == 1 else None
    if not known:
        return pa.nulls(len(values))
    if kind is int and min(known) >= -(2**63) and max(known) < 2**63:
        absent = np.array([value is None for value in values], bool)
        return arrow.from_numpy(np.array([v or 0 for v in values], np.int64), absent)
    if kind and kind.__name__ == "UUID":
        stored = pa.array([value and value.bytes for value in values], pa.binary(16))
        return pa.ExtensionArray.from_storage(pa.uuid(), stored)
    if kind in (float, bool, bytes, date, timedelta) or (kind and issubclass(kind, np.number)):
        return pa.array(values)
    if kind in (datetime, time):
        zones = {value.tzinfo for value in known}
        if zones == {None} or (kind is datetime and len(zones) == 1):
            return pa.array(values)
    texts = _texts(values)
    if kind in (int, Decimal):
        shapes = [Decimal(value).as_tuple() for value in known]
        (exponent, *others), digits = {s.exponent for s in shapes}, max(len(s[1]) for s in shapes)
        if not others and exponent in range(-_MOST_DIGITS, 1) and digits <= _MOST_DIGITS:
            return texts.cast(pa.decimal128(_MOST_DIGITS, -int(exponent)))
    return texts


def spelt_out(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as numbers, truth values or text, which is all that CSV, Excel and JSON have."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return spelt_out(cells.cast(kind.value_type))
    if pa.types.is_floating(kind):
        numbers = arrow.to_numpy(cells, np.float64, np.nan)
        absent = np.isnan(numbers)
        is_long = _EXPONENT_FROM <= abs(numbers).max(initial=0, where=~absent) < 2**63
        if is_long and not (numbers[~absent] % 1).any():
            numbers = np.where(absent, 0, numbers).astype(np.int64)
        return pa.chunked_array([arrow.from_numpy(numbers, absent)])
    if arrow.holds_text(kind) or pa.types.is_integer(kind) or kind in (pa.bool_(), pa.null()):
        return cells
    if arrow.holds_dates(kind) or pa.types.is_time(kind):
        values = [text and _moment(text) for text in cells.cast(pa.string()).to_pylist()]
    else:
        values = cells.to_pylist()
    return pa.chunked_array([_texts(values)])


def _moment(text: str) -> str:
    """Arrow's text of a date or time, as Python and the databases write it."""
    return re.sub(r"(?<=[+-][0-9]{2})(?=[0-9]{2}$)", ":", _NO_FRACTION.sub("", text)).replace(
        "Z", "+00:00"
    )


def _texts(values: Sequence[Any]) -> pa.Array:
    return arrow.from_texts(list(map(_text, values)), np.array([v is None for v in values], bool))


def _text(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        text = value.decode(errors="surrogateescape")
        return text if text.isprintable() else f"\\x{value.hex()}"
    return "" if value is None else str(value)
