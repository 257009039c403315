"""From counts to probabilities."""

from typing import Literal

import numpy as np

from bayeswood.base.arrays import Floats, Mask
from bayeswood.base.options import AtLeastZero, Names, NonNegative, Positive
from bayeswood.base.phrases import Message
from bayeswood.models.factors.factor import Factor
from bayeswood.schema.columns import Saved
from bayeswood.stats.counts import Counts

ALPHA_HELP = Message("Added to every count; 1 is Laplace's rule and 0 adds none.")


class Smoothing(Saved, frozen=True):
    """A probability is (count + alpha) / (total + alpha * k); by default k is the number of cells.

    `prior` says how the class's own table is made, or gives a weight for each class. If only
    one class has rows, it gets all of the prior, and so the model is constant.

    If the classes were weighed apart, `class_scales` has what a row of each weighs, and `alpha` is
    added in such rows. Unless the weights were whole, `class_rows` has the rows of each class, from
    which a merge finds the scales anew.
    """

    alpha: NonNegative
    k: Positive | None = None
    prior: Literal["smoothed", "empirical"] | tuple[NonNegative, ...] = "smoothed"
    class_scales: tuple[Positive, ...] = ()
    class_rows: tuple[AtLeastZero, ...] = ()

    def check(self, n_classes: int) -> None:
        """Refuse what is given by class, but not for so many."""
        if isinstance(self.prior, tuple) and len(self.prior) != n_classes:
            raise ValueError("the given prior does not match the classes")
        if not {len(self.class_scales), len(self.class_rows)} <= {0, n_classes}:
            raise ValueError("the smoothing's scales or rows do not match the classes")

    def fractions(self, counts: Counts, given: Names) -> tuple[Floats, Floats]:
        """Numerators and denominators of a classifier's factor, in the shape of its table.

        The place for a missing value holds the fraction with that column summed out.
        """
        if len(counts.scope) == 1:
            return self._prior_fractions(counts.known)
        tops = counts.weights[..., :-1].copy()
        for axis in range(tops.ndim - 1):
            tops[(slice(None),) * axis + (-1,)] = tops.sum(axis)
        totals, cells = tops.copy(), np.ones(tops.shape)
        for axis, name in enumerate(counts.scope):
            if name not in given:
                known = (slice(None),) * axis + (slice(None if axis == tops.ndim - 1 else -1),)
                part = totals[known]
                part[:] = part.sum(axis, keepdims=True)
                cells[known] *= part.shape[axis]
        if self.k is not None:
            cells = np.where(self._has_outcome(counts, given), self.k, 1.0)
        added = self._added
        per_cell = added if counts.scope[-1] in given else added.mean()
        tops, totals = tops + added, totals + per_cell * cells
        if self.alpha:
            return tops, totals
        # With no rows and no smoothing there is nothing to prefer one outcome to another.
        return np.where(totals > 0, tops, 1.0), np.where(totals > 0, totals, cells)

    @property
    def _added(self) -> Floats:
        return self.alpha * np.array(self.class_scales or (1.0,))

    @staticmethod
    def _has_outcome(counts: Counts, given: Names) -> Mask:
        """False in the cells where all that the factor is the probability of is missing."""
        has_outcome = np.ones(counts.weights[..., :-1].shape, bool)
        if counts.scope[-1] in given:
            has_outcome[tuple(slice(None) if name in given else -1 for name in counts.scope)] = (
                False
            )
        return has_outcome

    def _prior_fractions(self, class_weights: Floats) -> tuple[Floats, Floats]:
        if np.count_nonzero(class_weights) == 1:  # nothing is known of the other classes
            tops = class_weights
        elif isinstance(self.prior, tuple):
            tops = np.array(self.prior, np.float64)
        else:
            tops = class_weights + (self._added if self.prior == "smoothed" else 0)
        return tops, np.full_like(tops, tops.sum())

    def factor(self, counts: Counts, given: Names) -> Factor:
        """The probability of the rest of the counts' scope, given the columns `given`."""
        tops, totals = self.fractions(counts, given)
        with np.errstate(divide="ignore"):
            return Factor(counts.scope, np.log(tops / totals), given)
