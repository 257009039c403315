"""Names for the array types used throughout, and records of sums."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import reduce
from typing import Any, Self, TypeAlias

import numpy as np

# Not npt.NDArray, which newer NumPy makes an alias that the model file's decoder cannot compare.
Floats: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.int32]]
Indices: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.intp]]
Mask: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]


@dataclass(frozen=True, eq=False)
class Sums:
    """A record of sums over rows. Those of two batches add up, field by field, to those of both."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def __truediv__(self, times: float) -> Self:
        return type(self)(*(getattr(self, field.name) / times for field in fields(self)))


Adder = Callable[[Floats, Floats], object]  # adds to scores, (rows, classes), for `Table.cells`


def row_maxima(values: Floats) -> Floats:
    """`values.max(axis=1)`, which on many short rows would take ten times as long."""
    n_rows, width = values.shape
    return reduce(np.maximum, values.T) if 1 < width <= 16 < n_rows else values.max(axis=1)


def sorted_set(values: np.ndarray) -> np.ndarray:
    """`np.unique`, which without counts would spend 9 ms of a short command importing `np.ma`."""
    return np.unique(values, return_counts=True)[0]
