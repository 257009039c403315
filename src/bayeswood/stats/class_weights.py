"""Whether the classes were weighed apart, as when a balanced sample is weighed back."""

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.stats.copies import class_means
from bayeswood.stats.information import entropy


def class_units(totals: Floats, n_rows: Indices) -> Floats | None:
    """What a row of each class weighs, if that `makes_uneven` classes of these weights and rows."""
    codes = np.arange(len(totals), dtype=np.int32)
    means = class_means(codes, len(totals), totals, n_rows.astype(np.float64))
    if means is None or not makes_uneven(totals, means):
        return None
    return means / max(means.min(), 1)  # what the lightest class weighs above 1 may be counts


def makes_uneven(totals: Floats, units: Floats) -> bool:
    """Whether the classes are more even without their units.

    Weights that even the classes out are there to steer a method, which should see them.
    """
    return bool(np.ptp(units)) and entropy(totals / units) > entropy(totals)
