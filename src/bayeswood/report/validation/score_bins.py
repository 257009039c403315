"""The bins of a two-class model's score, in the terms of its other tables."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.numerals import number
from bayeswood.base.phrases import Message
from bayeswood.cards.model.scale import Scale
from bayeswood.models.saving.profile import scores_of

_NEAR = 1e-12  # keeps finite the log odds of a cut at 0 or 1
_LEAST_DIGITS, _MOST_DIGITS = 3, 8


def total_bins(cuts: Sequence[float], scale: Scale) -> list[str]:
    """Ranges of a card's totals, from the lowest up. The `cuts` are of a profile's score."""
    own = np.clip(cuts, _NEAR, 1 - _NEAR)
    sign, origin = 1 if scale.good else -1, scale.origin(2).sum()
    nearest = np.round((sign * np.log(own / (1 - own)) - origin) / scale.unit)
    # A total on a cut is in the bin below it, which for the first class has the higher totals.
    is_below = _scores(sign * (nearest * scale.unit + origin)) <= np.array(cuts)
    tops = sorted(int(top) for top in nearest - (is_below != bool(scale.good)))
    if not tops:
        return [Message("any")]
    inner = (_range(str(low + 1), str(high)) for low, high in pairwise(tops))
    return [Message("{x} or less", x=tops[0]), *inner, Message("{x} or more", x=tops[-1] + 1)]


def probability_bins(cuts: Sequence[float], code: int) -> list[str]:
    """Ranges of the probability of the class `code`, from the lowest up."""
    ends = sorted([0.0, *(cut if code else 1 - cut for cut in cuts), 1.0])
    enough = (
        digits
        for digits in range(_LEAST_DIGITS, _MOST_DIGITS)
        if len({round(end, digits) for end in ends}) == len({*ends})
    )
    digits = next(enough, _MOST_DIGITS)
    return [_range(number(low, digits), number(high, digits)) for low, high in pairwise(ends)]


def _scores(log_odds: Floats) -> Floats:
    second = 1 / (1 + np.exp(-log_odds))
    return np.asarray(scores_of(np.column_stack([1 - second, second])), np.float64)


def _range(low: str, high: str) -> str:
    return low if low == high else Message("{low} to {high}", low=low, high=high)
