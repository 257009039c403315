"""The Kolmogorov-Smirnov statistic between two classes' scores. `counts` are as in `roc.py`."""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.metrics.intervals import Z_95

_STEPS, _DRAWS = 200, 50
# Noise has sharpened the sample's peak, so the bootstrap shows only about half of the bias. These
# multiples were chosen on simulated normal scores, plain and in steps, of 200 to 3,000 rows.
_BIAS_AT_ENDS = np.array([2, 1.25])


class Separation(NamedTuple):
    """The widest gap between the classes' cumulative shares, and its 95% interval."""

    gap: float
    interval: tuple[float, float]


def separation(counts: Floats, squares: Floats | None = None) -> Separation | None:
    """None unless both classes have weight. For survey weights give `squares`, as for the ROC area.

    The widest of many noisy gaps is too wide on average. The interval is moved down by that bias,
    which a seeded Gaussian bootstrap finds. It is made on Fisher's z scale, with Agresti and
    Caffo's (2000) standard error of a difference between shares.
    """
    totals = counts.sum(axis=1, keepdims=True)
    if not totals.all():
        return None
    shares = np.cumsum(counts, axis=1) / totals
    spreads = np.cumsum(counts if squares is None else squares, axis=1) / totals**2
    gaps = np.abs(shares[0] - shares[1])
    peak = int(gaps.argmax())
    gap, sizes = min(float(gaps[peak]), 1.0), 1 / spreads[:, -1]
    pulled = (shares[:, peak] * sizes + 1) / (sizes + 2)
    below = (spreads[:, peak] * sizes**2 + 1) / (sizes + 2) ** 2
    above = ((spreads[:, -1] - spreads[:, peak]) * sizes**2 + 1) / (sizes + 2) ** 2
    half = Z_95 * float(np.sqrt(((1 - pulled) ** 2 * below + pulled**2 * above).sum()))
    bias, inside = _bias(shares, spreads, peak), min(gap, 1 - 1 / (sizes.min() + 2))
    ends = np.arctanh(np.clip(inside - bias * _BIAS_AT_ENDS, 0, 1 - 1e-12))
    low, high = np.tanh(ends + np.array([-half, half]) / (1 - inside**2)).tolist()
    return Separation(gap, (min(max(low, 0.0), gap), max(high, gap)))


def _bias(shares: Floats, spreads: Floats, peak: int) -> float:
    steps = np.searchsorted(shares.mean(axis=0), np.arange(1, _STEPS) / _STEPS)
    kept = np.union1d(steps, [peak, shares.shape[1] - 1])
    shares, deviations = shares[:, kept], np.sqrt(np.diff(spreads[:, kept], prepend=0))
    noise = np.random.default_rng(0).standard_normal((_DRAWS, 2, len(kept)))
    walks = np.cumsum(noise * deviations, axis=2)
    bridges = walks - shares * walks[..., -1:]
    gaps, errors = shares[0] - shares[1], bridges[:, 0] - bridges[:, 1]
    widest = np.abs([gaps + errors, gaps - errors]).max(axis=2)
    return float(widest.mean() - np.abs(gaps).max())
