"""The weight, mean and spread of a numeric column in each class. Like counts, they can be added."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.work import parallel_map
from bayeswood.schema.columns import Saved
from bayeswood.schema.table import Table


class Grouping(Saved, frozen=True):
    """How a column is measured: apart between `cuts`, and rounded to any `step` above 0."""

    attribute: str
    cuts: tuple[float, ...] = ()
    step: float = 0.0


class Moments(Saved, frozen=True, eq=False):
    """Arrays of shape (groups, classes), about the known values. An empty cell holds zeros.

    `deviations` are population standard deviations, which unlike sums of squares neither overflow
    nor cancel. `span` holds all the values, if any is known.
    """

    grouping: Grouping
    weights: Floats
    means: Floats
    deviations: Floats
    span: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        arrays = (self.weights, self.means, self.deviations)
        shape = (len(self.grouping.cuts) + 1, *self.weights.shape[-1:])
        fits = all(array.shape == shape and np.isfinite(array).all() for array in arrays)
        if not fits or (self.weights < 0).any() or (self.deviations < 0).any():
            raise ValueError(f"the moments of {self.grouping.attribute!r} are not valid")

    def __add__(self, other: "Moments") -> "Moments":
        assert self.grouping == other.grouping
        ends = [*(self.span or ()), *(other.span or ())]
        stacked = map(np.stack, zip(self.arrays, other.arrays, strict=True))
        return Moments(self.grouping, *pooled(*stacked), (min(ends), max(ends)) if ends else None)

    @property
    def arrays(self) -> tuple[Floats, Floats, Floats]:
        return self.weights, self.means, self.deviations

    @property
    def varies(self) -> bool:
        """Whether two different values were seen."""
        return self.span is not None and self.span[0] < self.span[1]


def pooled(weights: Floats, means: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
    """The weight, mean and deviation of the parts along the first axis, taken together."""
    total = weights.sum(axis=0)
    shares = weights / np.where(total > 0, total, 1.0)
    mean = (shares * means).sum(axis=0)
    # Halved, so that the distance between two finite numbers is finite.
    halves = np.sqrt(shares) * np.hypot(deviations / 2, means / 2 - mean / 2)
    return total, mean, 2 * np.hypot.reduce(halves, axis=0)


def check_finite(values: Floats, name: str) -> None:
    """Refuse infinity, which has no mean and no density."""
    if np.isinf(values).any():
        raise BayeswoodError(
            "Column {name!r} has an infinite value, which no curve can be fitted to. Correct it, "
            "or fit a model that has bins for that column.",
            name=name,
        )


def measure(table: Table, grouping: Grouping) -> Moments:
    """The moments of the table's rows."""
    values = table.numbers(grouping.attribute)
    check_finite(values, grouping.attribute)
    known = ~np.isnan(values)
    values, weights, cells = values[known], table.weights[known], table.labels[known]
    shape = (len(grouping.cuts) + 1, len(table.schema.classes))
    if not len(values):
        return Moments(grouping, np.zeros(shape), np.zeros(shape), np.zeros(shape))
    if grouping.step:
        values = np.rint(values / grouping.step) * grouping.step
    if grouping.cuts:
        cells = cells + np.searchsorted(grouping.cuts, values) * shape[1]
    totals = np.bincount(cells, weights, shape[0] * shape[1]).astype(np.float64)
    shares = weights / totals[cells]

    def average(terms: Floats) -> Floats:
        return np.bincount(cells, shares * terms, len(totals)).astype(np.float64)

    span = float(values.min()), float(values.max())
    # Dividing by a power of two is exact, and keeps squares in range whatever the units.
    unit = np.ldexp(0.5, np.frexp(max(-span[0], span[1]))[1])
    values = values / unit
    means = average(values)
    means += average(values - means[cells])  # recovers what the first sum rounded away
    deviations = np.sqrt(average((values - means[cells]) ** 2))
    totals, means, deviations = (a.reshape(shape) for a in (totals, means, deviations))
    return Moments(grouping, totals, means * unit, deviations * unit, span)


def measure_all(groupings: Sequence[Grouping], table: Table) -> list[Moments]:
    """The moments of the table's rows under each grouping."""
    return parallel_map(lambda each: measure(table, each), groupings, len(table) * len(groupings))
