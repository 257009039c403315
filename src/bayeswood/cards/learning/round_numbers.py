"""Cuts and steps that are easy to read and to work with."""

from decimal import Decimal

import numpy as np

from bayeswood.base.arrays import Floats, sorted_set
from bayeswood.schema.columns import Column

FEW_VALUES = 24
_QUANTILES = np.array([0.005, 0.015, *np.linspace(0.035, 0.965, FEW_VALUES), 0.985, 0.995])


def with_round_cuts(column: Column, values: Floats, weights: Floats) -> Column:
    """The column, cut between its quantiles. Its distinct `values` rise, and have `weights`."""
    if len(values) > FEW_VALUES:
        # A value that most rows have, such as 0, must leave some cuts for the others.
        for _ in range(3):
            weights = np.minimum(weights, weights.sum() / FEW_VALUES * 2)
        shares = (weights.cumsum() / weights.sum()).round(9)
        values = sorted_set(values[np.searchsorted(shares, _QUANTILES)])
    gaps = zip(values[:-1].tolist(), values[1:].tolist(), strict=True)
    cuts = sorted({column.quantity.round_between(*gap) for gap in gaps})
    return column.binned(cuts, cuts if column.kind.is_moment else ())


def round_steps(span: float, most: int, whole: bool) -> list[float]:
    """The round steps, largest first, of which from 2 to `most` fit in `span`."""
    top = Decimal(repr(span)).adjusted()
    sizes = ("5", "2.5", "2", "1")
    steps = (float(Decimal(n).scaleb(power)) for power in range(top, top - 4, -1) for n in sizes)
    return [s for s in steps if 2 <= span / s + 1e-9 <= most + 0.5 and not (whole and s % 1)]
