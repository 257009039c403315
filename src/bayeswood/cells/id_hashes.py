"""A hash of each row's id, which is the same in every batch however the column is stored."""

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Indices
from bayeswood.cells import arrow
from bayeswood.cells.ids import spelt_out
from bayeswood.cells.values import MISSING_TEXTS, MissingCodes, as_level

SIGN = np.int64(-(2**63))
_BASE = np.uint64(0x9E3779B97F4A7C15)
_ROWS_AT_ONCE = 50_000  # each byte takes several numbers while it is hashed


def id_hashes(cells: pa.ChunkedArray, name: str, missing: MissingCodes | None) -> Indices:
    """A negative number for each value, and 0 where it is blank, such as `NA`, or `missing`."""
    import pyarrow.compute as pc

    texts = pc.utf8_trim_whitespace(spelt_out(cells).cast(pa.large_string()))
    starts = range(0, len(texts), _ROWS_AT_ONCE)
    parts = (_hashes(pa.concat_arrays(texts.slice(at, _ROWS_AT_ONCE).chunks)) for at in starts)
    hashes = np.concatenate([np.empty(0, np.intp), *parts])
    is_absent = np.isin(hashes, _hashes(arrow.from_texts(MISSING_TEXTS).cast(pa.large_string())))
    if texts.null_count:
        is_absent |= arrow.to_numpy(texts.is_null(), np.float64, 1) > 0
    if missing is not None:
        values, places = arrow.distinct(cells, name)
        is_absent |= np.array([as_level(value) in missing for value in [*values, None]])[places]
    return np.where(is_absent, 0, hashes | SIGN)


def _hashes(texts: pa.LargeStringArray) -> Indices:
    """The sum of a scrambled number for each byte and its place."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    characters = np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]
    ends = ends - ends[0]
    places = np.arange(len(characters)) - np.repeat(ends[:-1], np.diff(ends))
    terms = (256 * places + characters + 1).view(np.uint64) * _BASE
    for _ in range(2):
        terms ^= terms >> np.uint64(31)
        terms *= _BASE
    return np.diff(np.append(np.uint64(0), terms.cumsum())[ends]).view(np.intp)
