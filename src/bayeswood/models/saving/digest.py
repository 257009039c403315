"""What a model keeps by which to know its training table again, in any order or format.

It is a sum over all the rows, cut to a few bits, so that countless tables fit it and no row can be
read from it. Being a sum, it adds up over batches, and over the parts of a merged model.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.options import AtLeastZero
from bayeswood.cells.arrow import recoded
from bayeswood.cells.values import Level
from bayeswood.kernels.digests import GAP, fill_bits, sum_of_hashes
from bayeswood.schema.columns import Column, Saved, Schema
from bayeswood.schema.table import Table

_SIZE = 2**16
_LEAST_ROWS = 10  # of fewer, a guess at the values could be checked
_MOST_LEVELS = 50  # of more, a model may pool the rare ones
_MOST_COLUMNS = 6
_MOST_PARTS = 100


class Digest(Saved, frozen=True):
    """Of a table of `n_rows`: for each column, the sum of a hash of each row's value and class.

    Only the rows that were learnt from count. A network may have no `target`, and so no classes.
    """

    n_rows: AtLeastZero
    sums: dict[str, Annotated[int, msgspec.Meta(ge=0, lt=_SIZE)]]
    target: str | None = None

    def __add__(self, other: "Digest") -> "Digest":
        sums = {k: (own + other.sums[k]) % _SIZE for k, own in self.sums.items() if k in other.sums}
        return Digest(self.n_rows + other.n_rows, sums, self.target)

    def agrees(self, other: "Digest") -> bool:
        """Whether they are equal in the columns that both have."""
        shared = self.sums.keys() & other.sums.keys()
        is_equal = all(self.sums[name] == other.sums[name] for name in shared)
        return self.n_rows == other.n_rows and bool(shared) and is_equal


def digested(schema: Schema) -> list[str]:
    """The attributes that a digest may have, those of numbers first since they say most."""
    whole = (column for column in schema.attributes if not (column.pooled or column.source))
    usable = [
        c for c in whole if c.kind.is_quantity or (c.kind.has_levels and c.size <= _MOST_LEVELS)
    ]
    return [c.name for c in sorted(usable, key=lambda c: c.kind.has_levels)]


def telling(schema: Schema, offered: Schema) -> list[str]:
    """The few of a model's attributes that are enough."""
    usable = set(digested(offered))
    return [name for name in digested(schema) if name in usable][:_MOST_COLUMNS]


def digest_of(table: Table, names: Iterable[str], n_rows: int) -> Digest:
    """Of the rows that count, among `n_rows` of the input."""
    target = table.schema.target
    labels = np.zeros(len(table), np.int32) if target is None else table.labels
    classes = np.zeros(1, np.uint32) if target is None else _levels_bits(table.schema[target])
    classes *= np.uint32(0x9E3779B1)

    def total(column: Column) -> int:
        values = table.arrays[column.name]
        bits = _number_bits(values) if column.kind.is_quantity else _bits_by_code(column, values)
        return sum_of_hashes(bits, labels, classes)

    return Digest(n_rows, {name: total(table.schema[name]) % _SIZE for name in names}, target)


def _bits_by_code(column: Column, codes: Ints) -> npt.NDArray[Any]:
    return recoded(codes, _levels_bits(column).view(np.int32)).view(np.uint32)


def _levels_bits(column: Column) -> npt.NDArray[Any]:
    """By value, so that the order of the levels does not matter."""
    return np.array([*map(_level_bits, column.levels or ()), GAP], np.uint32)


def _level_bits(level: Level) -> int:
    """A network's states may have been read as numbers."""
    if isinstance(level, int | float):
        return int(_number_bits(np.array([level], np.float64))[0])
    return zlib.crc32(str(level).casefold().encode(errors="replace"))


def _number_bits(values: Floats) -> npt.NDArray[Any]:
    """In single precision, since formats differ in the last digits that they keep."""
    bits = np.empty(len(values), np.uint32)
    fill_bits(np.ascontiguousarray(values), bits)
    return bits


def kept(digest: Digest, n_counted: int) -> tuple[Digest, ...]:
    """The digest of so many rows that count, unless it could give one away or tell nothing."""
    return (digest,) if n_counted >= _LEAST_ROWS and digest.sums else ()


def joined_digests(parts: Iterable[Sequence[Digest]]) -> tuple[Digest, ...]:
    """Those of merged models. If they are too many, the earliest are added up."""
    found = [digest for part in parts for digest in part]
    earliest, rest = found[: 1 - _MOST_PARTS], found[1 - _MOST_PARTS :]
    return (sum(earliest[1:], earliest[0]), *rest) if earliest else tuple(rest)


def tables_of(parts: Sequence[Digest], n_rows: int) -> list[Digest]:
    """The digests of the parts, and of the runs of them, that have so many rows."""
    found = []
    for first, total in enumerate(parts):
        for part in parts[first + 1 :]:
            if total.n_rows >= n_rows:
                break
            total += part
        if total.n_rows == n_rows:
            found.append(total)
    return found
