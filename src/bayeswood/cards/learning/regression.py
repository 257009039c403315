"""The regression of a card's features on soft labels, refitted quickly as they come and go."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats
from bayeswood.cards.learning.candidates import Feature
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.kernels.card_gains import large_changes
from bayeswood.kernels.newton import Features, inverse_factors
from bayeswood.stats.logistic import LogisticRegression, solved

Values = npt.NDArray[np.float32]

RIDGE = 0.3
RAMP_RIDGE = 0.015  # a ramp runs from 0 to 1 over its whole range, so its weight is larger
CONSTANT = Feature()
ROUGH, CLOSE = 3e-5, 1e-6  # tolerances in log loss per row: to choose lines, and to give points
_MOST_FIRST_STEP = 2.0  # in log odds; Newton's step overshoots where a class is rare
_MOST_DRIFT = 0.25  # of a row's variance, before the Hessians follow it


def ridge_of(feature: Feature, n_logits: int) -> float:
    """One logit stands for the scores +w / 2 and -w / 2 of two classes."""
    ridge = RAMP_RIDGE if feature.ramp else RIDGE if feature.conditions else 1e-6
    return ridge / 2 if n_logits == 1 else ridge


class Hessians(NamedTuple):
    """For each logit, the products of every two features under the rows' `variances`."""

    variances: Floats
    grams: Floats


class LogisticFit:
    """The `weights` of the `features`, whose values are `columns`; shapes are as in the solver.

    Its `hessians` are those of the fit before, mended for the rows whose variance has moved.
    They leave out how the logits pull on each other, which makes the loss steeper by about
    `coupling`. `covariances` are their inverses, and `factors` those of their Cholesky factors.
    `gains` is by how much the loss would rise without each feature, by Wald's approximation.
    """

    def __init__(
        self,
        soft_labels: SoftLabels,
        columns: Mapping[Feature, Values],
        hessians: Hessians,
        pulls: Floats,
        offsets: Floats | float = 0.0,
        tolerance: float = CLOSE,
    ) -> None:
        """The descent starts from the weights that solve the `hessians` for the `pulls`."""
        self.soft_labels, self.columns, self.features = soft_labels, columns, list(columns)
        self.offsets, self.n_logits = offsets, len(pulls)
        self.coupling = self.n_logits / max(self.n_logits - 1, 1)
        self._ridge = np.array([ridge_of(feature, self.n_logits) for feature in columns])
        self.matrix = Features(columns.values())
        factors = inverse_factors(hessians.grams, self._ridge)
        targets, row_weights = soft_labels.targets[-self.n_logits :], soft_labels.rows.weights
        solver = LogisticRegression(
            self.matrix, targets, row_weights, self._ridge, solved(factors, pulls), offsets
        )
        self._gradient = solver.descend(factors / self.coupling**0.5, tolerance * row_weights.sum())
        self.weights, self.loss, self._errors = solver.weights, solver.loss, solver.errors
        changes = large_changes(hessians.variances, solver.variances, row_weights, _MOST_DRIFT)
        mended = [self.matrix.gram(own, 0, len(row_weights)) for own in changes]
        self.hessians = Hessians(hessians.variances + changes, hessians.grams + mended)
        self.factors = inverse_factors(self.hessians.grams, self._ridge)
        self.covariances: Floats = np.einsum("kca,kcb->kab", self.factors, self.factors)
        self.gains: Floats = (self.weights**2 / self.covariances.diagonal(0, 1, 2)).sum(axis=0) / 2

    @classmethod
    def constant(cls, soft_labels: SoftLabels) -> "LogisticFit":
        """The fit with no feature but the constant."""
        weights = soft_labels.rows.weights
        shares = np.average(soft_labels.targets, axis=1, weights=weights) + 1e-300
        logs = np.log(shares)
        logits = np.diff(logs) if len(logs) == 2 else logs - logs.mean()
        variances = (shares * (1 - shares))[-len(logits) :, None] * weights
        totals, ones = variances.sum(axis=1, keepdims=True), np.ones(len(weights), np.float32)
        pulls = (totals + ridge_of(CONSTANT, len(logits))) * logits[:, None]
        hessians = Hessians(variances, totals[:, None])
        return cls(soft_labels, {CONSTANT: ones}, hessians, pulls)

    def refitted(
        self,
        columns: Mapping[Feature, Values],
        offsets: Floats | float | None = None,
        tolerance: float = CLOSE,
    ) -> "LogisticFit":
        """The fit on other features. It starts from the nearest that they come to these scores."""
        variances, n_old = self.hessians.variances, len(self.features)
        known = {id(values): values for values in (*self.columns.values(), *columns.values())}
        both, place_of = Features(known.values()), {key: at for at, key in enumerate(known)}
        grams = np.zeros((self.n_logits, len(known), len(known)))
        grams[:, :n_old, :n_old] = self.hessians.grams
        for at, values in enumerate(list(known.values())[n_old:], n_old):
            products = both.products(variances * values, 0, at + 1)
            grams[:, at, : at + 1] = grams[:, : at + 1, at] = products
        pulls = np.einsum("kab,kb->ka", grams[:, :, :n_old], self.weights)
        pulls[:, :n_old] += self._ridge * self.weights
        # New features take their first Newton step here, which saves a pass over the rows.
        reach = _MOST_FIRST_STEP * grams.diagonal(0, 1, 2)[:, n_old:]
        slopes = both.products(self._errors, n_old, len(known)) / self.coupling
        pulls[:, n_old:] += slopes.clip(-reach, reach)
        if offsets is not None:
            pulls += both.products(variances * (self.offsets - offsets), 0, len(known))
        kept = [place_of[id(values)] for values in columns.values()]
        hessians = Hessians(variances, grams.take(kept, axis=1).take(kept, axis=2))
        fixed = self.offsets if offsets is None else offsets
        return LogisticFit(self.soft_labels, columns, hessians, pulls[:, kept], fixed, tolerance)

    def residuals(self) -> Floats:
        """The weighted t - p, less what one more step would remove, which is no new line's gain."""
        step, n_rows = solved(self.factors, self._gradient), len(self.soft_labels.rows)
        return self._errors + self.hessians.variances * self.matrix.combination(step, 0, n_rows)
