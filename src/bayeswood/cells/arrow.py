"""Between Arrow and NumPy, through buffers.

pyarrow's own conversions (`to_numpy`, `pa.array`, Python scalars in `compute`) import pandas
whenever it is installed, which takes longer than most jobs.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.kernels.counts import recode
from bayeswood.kernels.decimals import GREATEST, LEAST, widen
from bayeswood.kernels.hash_tables import TextNumbers

_NUMPY_TYPES = {
    pa.from_numpy_dtype(kind): kind for kind in (np.int8, np.int16, np.int32, np.int64, np.float64)
}
_NARROW_TYPES = {pa.float32(): np.float32, pa.float16(): np.float16}
_OFFSET_TYPES = {pa.string(): np.int32, pa.large_string(): np.int64}


def to_numpy(column: pa.ChunkedArray | pa.Array, dtype: Any, null: float) -> npt.NDArray[Any]:
    """A column of numbers as `dtype`, with `null` for each null. It may be a read-only view."""
    chunks, wanted = getattr(column, "chunks", [column]), pa.from_numpy_dtype(dtype)
    if len(chunks) == 1 and column.type == wanted and len(column):
        stored = _view(chunks[0], dtype)
        # `from_codes` leaves the code for missing under each null.
        if not column.null_count or (null > 0 and (stored[_null_places(chunks[0])] == null).all()):
            return stored
    result = np.empty(len(column), dtype)
    start = 0
    for chunk in chunks:
        if len(chunk):
            if pa.types.is_decimal(chunk.type):  # Arrow's direct cast is not correctly rounded
                chunk = chunk.cast(pa.string())
            elif chunk.type in _NARROW_TYPES:
                chunk = _as_printed(chunk)
            if chunk.type not in _NUMPY_TYPES:
                chunk = chunk.cast(wanted, safe=False)
            part = result[start : start + len(chunk)]
            part[:] = _view(chunk, _NUMPY_TYPES.get(chunk.type, dtype))
            if chunk.null_count:
                part[_null_places(chunk)] = null
            start += len(chunk)
    return result


def _as_printed(chunk: pa.Array) -> pa.Array:
    """Narrow floats as doubles, so that 0.3 is 0.3 and not 0.30000001192092896."""
    narrow = _view(chunk, _NARROW_TYPES[chunk.type])
    wide, rest = np.empty(len(narrow)), np.full(len(narrow), narrow.dtype == np.float16)
    if narrow.dtype == np.float32 and widen(narrow, wide):
        rest = ~((abs(wide) >= LEAST) & (abs(wide) < GREATEST))
    if rest.any():
        values, places = np.unique(narrow[rest], return_inverse=True)
        wide[rest] = values.astype(str).astype(np.float64)[places]
    return from_numpy(wide, _nulls(chunk) if chunk.null_count else None)


def _view(chunk: pa.Array, dtype: Any, extra: int = 0) -> npt.NDArray[Any]:
    stored = memoryview(chunk.buffers()[1]).toreadonly()
    return np.frombuffer(stored, dtype, chunk.offset + len(chunk) + extra)[chunk.offset :]


def recoded(codes: Ints, new_codes: Sequence[int] | Ints, in_place: bool = False) -> Ints:
    """`new_codes[codes]`. If that changes nothing, it is `codes` itself."""
    new_codes = np.array(new_codes, np.int32)
    unchanged = (new_codes == np.arange(len(new_codes))).all()
    # Arrow lets a dictionary column hold codes out of range, which must not reach a kernel.
    if unchanged and codes.view(np.uint32).max(initial=0) < len(new_codes):
        return codes
    result = codes if in_place else np.empty_like(codes)
    recode(codes, new_codes, result)
    return result


def days(column: pa.ChunkedArray) -> Floats:
    """Dates or timestamps as days since 1970-01-01, by the calendar of their own time zone."""
    return to_numpy(column.cast(pa.date32(), safe=False).cast(pa.int32()), np.float64, np.nan)


def extremes(moments: pa.ChunkedArray) -> list[datetime]:
    """The first and the last of some timestamps; none if Python's calendar cannot hold them."""
    import pyarrow.compute as pc

    ends = pc.min_max(moments.cast(pa.timestamp("us", moments.type.tz), safe=False))
    try:
        return [end.as_py() for end in ends.values() if end.is_valid]
    except (OverflowError, ValueError):
        return []


def _nulls(chunk: pa.Array) -> Mask:
    first, skipped = divmod(chunk.offset, 8)
    packed = np.frombuffer(chunk.buffers()[0], np.uint8)[first : first + len(chunk) // 8 + 2]
    return np.unpackbits(~packed, bitorder="little")[skipped : skipped + len(chunk)].view(bool)


def _null_places(chunk: pa.Array) -> Indices:
    """As an index, they are twice as quick as a mask."""
    return _nulls(chunk).nonzero()[0]


def _validity(nulls: Mask | None) -> pa.Buffer | None:
    if nulls is None or not nulls.any():
        return None
    return pa.py_buffer(np.packbits(~nulls, bitorder="little"))


def from_numpy(values: npt.NDArray[Any], nulls: Mask | None = None) -> pa.Array:
    """An Arrow view of an array of numbers."""
    valid = _validity(nulls)
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def from_texts(texts: Sequence[str], nulls: Mask | None = None) -> pa.Array:
    """An Arrow array of strings."""
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [_validity(nulls), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def from_codes(codes: Ints, levels: pa.Array, ordered: bool = False) -> pa.DictionaryArray:
    """A column with declared `levels`. The code after the last level is null."""
    return pa.DictionaryArray.from_arrays(
        from_numpy(codes, codes == len(levels)), levels, ordered=ordered, safe=False
    )


def is_ordered(column: pa.ChunkedArray) -> bool:
    """Whether the levels are declared to rise. Chunks with different ones leave it in doubt."""
    if not (pa.types.is_dictionary(column.type) and column.type.ordered):
        return False
    lists = [chunk.dictionary for chunk in column.chunks if len(chunk.dictionary)]
    return all(each.equals(lists[0]) for each in lists[1:])


def holds_numbers(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are numbers."""
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def holds_dates(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are dates, with or without a time of day."""
    return pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def holds_text(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are text with no declared levels."""
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def distinct(column: pa.ChunkedArray, name: str = "") -> tuple[list[Any], Ints]:
    """The column's distinct or declared values, and each row's place among them (null: last)."""
    values, places = _distinct(column, name)
    return values, places()


def as_list(texts: pa.ChunkedArray) -> list[str | None]:
    """`to_pylist`, which on coded text would take a Python scalar for each row."""
    if not pa.types.is_dictionary(texts.type) or any(
        len(chunk.dictionary) > len(chunk) for chunk in texts.chunks
    ):
        return texts.to_pylist()
    values, places = distinct(texts)
    return [values[at] if 0 <= at < len(values) else None for at in places.tolist()]


def distinct_values(column: pa.ChunkedArray, name: str = "") -> list[Any]:
    """The values that `distinct` gives. If they are declared, no row is looked at."""
    return _distinct(column, name)[0]


def _distinct(column: pa.ChunkedArray, name: str) -> tuple[list[Any], Callable[[], Ints]]:
    if pa.types.is_null(column.type):
        return [], lambda: np.zeros(len(column), np.int32)
    if isinstance(column.type, pa.BaseExtensionType):
        if column.type == pa.uuid():
            from uuid import UUID

            values, places = _distinct(column.cast(pa.binary(16)), name)
            return [str(UUID(bytes=value)) for value in values], places
        stored = [chunk.storage for chunk in column.chunks]
        column = pa.chunked_array(stored, column.type.storage_type)
    if column.type == pa.float16():  # which older Arrows cannot encode
        column = pa.chunked_array(map(_as_printed, column.chunks), pa.float64())
    try:
        if holds_text(column.type) and (few := _few_texts(column)):
            return few[0].to_pylist(), lambda: few[1]
        chunks = (
            column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
        ).chunks
        if not chunks:
            return [], lambda: np.zeros(0, np.int32)
        stored, new_codes = _unified([chunk.dictionary for chunk in chunks])
        is_narrow = stored.type in _NARROW_TYPES and len(stored)
        values = (_as_printed(stored) if is_narrow else stored).to_pylist()
    except (pa.ArrowException, ValueError, OverflowError):
        raise BayeswoodError(
            "Column {name!r} holds {type} values, which are neither numbers nor categories. "
            "Convert it, or leave it out with {ignore}.",
            name=name,
            type=column.type,
            ignore=Remedy("ignore", name),
        ) from None
    return values, partial(_places, chunks, new_codes, len(values))


def _unified(lists: list[pa.Array]) -> tuple[pa.Array, list[Ints]]:
    """The values of all the lists, and the places of each list's; none, if they are all alike."""
    if all(_is_same(each, lists[0]) for each in lists[1:]):
        return lists[0], []
    listed = (from_codes(np.arange(len(each), dtype=np.int32), each) for each in lists)
    unified = pa.chunked_array(listed).unify_dictionaries().chunks
    return unified[0].dictionary, [to_numpy(each.indices, np.int32, 0) for each in unified]


def _is_same(one: pa.Array, other: pa.Array) -> bool:
    """Chunks that share their values hold them at one address, which is quicker to compare."""
    first, second = (
        (each.offset, len(each), [buffer and buffer.address for buffer in each.buffers()])
        for each in (one, other)
    )
    return first == second or one.equals(other)


def _places(chunks: list[pa.DictionaryArray], new_codes: list[Ints], null: int) -> Ints:
    if not new_codes:
        return to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]), np.int32, null)
    places, start = np.empty(sum(map(len, chunks)), np.int32), 0
    for chunk, codes in zip(chunks, new_codes, strict=True):
        part = places[start : (start := start + len(chunk))]
        recode(to_numpy(chunk.indices, np.int32, -1), np.append(codes, np.int32(null)), part)
    return places


def coded_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of text, with each different value stored once."""
    if few := _few_texts(column):
        return pa.chunked_array([from_codes(few[1], few[0])])
    is_view = column.type == pa.string_view()  # which few of Arrow's functions take
    return (column.cast(pa.large_string()) if is_view else column).dictionary_encode()


def _few_texts(column: pa.ChunkedArray) -> tuple[pa.Array, Ints] | None:
    """`distinct` for text, several times faster than Arrow's; None if there are many values."""
    numbers, places = TextNumbers(), np.zeros(len(column), np.int32)
    start = 0
    for chunk in filter(len, column.chunks):
        part = places[start : start + len(chunk)]
        start += len(chunk)
        if chunk.null_count:
            part[_null_places(chunk)] = -1
        if column.type == pa.string_view():
            addresses = np.array(
                [each.address if each else 0 for each in chunk.buffers()[2:]], np.uintp
            )
            are_few = numbers.number_views(_view(chunk, (np.int32, 4)), addresses, part)
        else:
            data = np.frombuffer(chunk.buffers()[2] or b"", np.uint8)
            are_few = numbers.number(data, _view(chunk, _OFFSET_TYPES[column.type], extra=1), part)
        if not are_few:
            return None
    offsets, stored = numbers.texts()
    kind = column.type if column.type in _OFFSET_TYPES else pa.large_string()
    buffers = [None, pa.py_buffer(offsets.astype(_OFFSET_TYPES[kind])), pa.py_buffer(stored)]
    texts = pa.Array.from_buffers(kind, len(offsets) - 1, buffers)
    if column.null_count:
        recode(places, np.arange(len(texts) + 1, dtype=np.int32), places)
    return texts, places
