"""What a column holds, in a form that adds up over batches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Indices
from bayeswood.schema.columns import Column


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """`uses` counts the rows of each level, or those that have a value, and then the missing.

    `low` and `high` are the ends of the finite numbers.
    """

    column: Column
    uses: Indices
    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, column: Column, values: npt.NDArray[Any]) -> "ColumnSummary":
        """The spread of a column's codes or numbers."""
        if column.kind.has_levels:
            return cls(column, np.bincount(values, minlength=column.size + 1))
        if column.kind.is_text:
            return cls(column, np.bincount(~values.astype(bool), minlength=2))
        missing, finite = np.count_nonzero(np.isnan(values)), values[np.isfinite(values)]
        uses = np.array([len(values) - missing, missing])
        return cls(column, uses, finite.min(initial=np.inf), finite.max(initial=-np.inf))

    def __add__(self, other: "ColumnSummary") -> "ColumnSummary":
        ends = min(self.low, other.low), max(self.high, other.high)
        return ColumnSummary(self.column, self.uses + other.uses, *ends)

    @property
    def is_constant(self) -> bool:
        return np.count_nonzero(self.uses[:-1]) == 1 and self.low >= self.high
