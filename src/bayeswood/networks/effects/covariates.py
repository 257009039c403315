"""The columns that are adjusted for, as the terms of a regression."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Mask, sorted_set
from bayeswood.base.messages import BayeswoodError
from bayeswood.schema.columns import Column
from bayeswood.schema.table import Table

MOST_TERMS = 300
_KNOTS = (0.05, 0.35, 0.65, 0.95)  # Harrell's quantiles for four knots
_FEW_VALUES = 6
_LEAST_IN_LEVEL = 5
_CASES_PER_TERM = 10


class Terms(NamedTuple):
    """`straight` has each number and each level; `curves` let a number's relation bend."""

    straight: list[Floats]
    curves: list[Floats]

    def afforded(self, n_cases: float) -> list[Floats]:
        """The curves too, if the rarer side has cases enough for them."""
        every = [*self.straight, *self.curves]
        is_afforded = len(every) <= min(n_cases / _CASES_PER_TERM, MOST_TERMS)
        return every if is_afforded else self.straight


def is_known(table: Table, column: Column) -> Mask:
    """The rows that have a value. An infinite number is none."""
    if column.kind.is_quantity:
        return np.isfinite(table.real_numbers(column.name))
    return table.codes(column.name) < column.size


def terms_of(table: Table, columns: Iterable[Column]) -> Terms:
    """For rows with no gaps. Each term is centred."""
    terms = Terms([], [])
    for column in columns:
        if column.kind.is_quantity:
            numbers = table.real_numbers(column.name)
            if np.ptp(numbers):
                terms.straight.append(numbers := _standardised(numbers, table.weights))
                terms.curves.extend(_standardised(c, table.weights) for c in _curves(numbers))
            continue
        codes = table.codes(column.name)
        sizes = np.bincount(codes, table.weights)
        codes = np.where(sizes[codes] < _LEAST_IN_LEVEL, sizes.argmin(), codes)
        levels = [code for code in sorted_set(codes) if code != sizes.argmax()]
        if len(terms.straight) + len(levels) > MOST_TERMS:
            raise BayeswoodError(
                "With {name!r} the adjustment has over {most} terms. Leave it out, or group its "
                "levels.",
                name=column.name,
                most=MOST_TERMS,
            )
        marks = ((codes == code).astype(np.float64) for code in levels)
        terms.straight.extend(each - np.average(each, weights=table.weights) for each in marks)
    return terms


def _standardised(values: Floats, weights: Floats) -> Floats:
    centred = values / np.abs(values).max()  # so that no square overflows
    centred -= np.average(centred, weights=weights)
    return centred / np.sqrt(np.average(centred**2, weights=weights))


def _curves(numbers: Floats) -> list[Floats]:
    """A restricted cubic spline; or, for a few values, a term for each inner one."""
    if len(values := sorted_set(numbers)) <= _FEW_VALUES:
        return [(numbers == value).astype(np.float64) for value in values[1:-1]]
    knots = sorted_set(np.quantile(values if len(values) < 20 else numbers, _KNOTS))

    def bend(knot: float) -> Floats:
        cubes = (numbers - knot).clip(0) ** 3 - (numbers - knots[-1]).clip(0) ** 3
        return cubes / (knots[-1] - knot)

    return [bend(knot) - bend(knots[-2]) for knot in knots[:-2]]
