"""The regression of a card's features on soft labels, refitted quickly as they come and go."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats
from bayeswood.base.work import parallel_map
from bayeswood.cards.learning.candidates import Feature
from bayeswood.cards.learning.distillation import SoftLabels
from bayeswood.kernels.card_gains import inverse_factor
from bayeswood.kernels.newton import Features
from bayeswood.stats.logistic import LogisticRegression, solved

Values = npt.NDArray[np.float32]

RIDGE = 0.3
RAMP_RIDGE = 0.015  # a ramp runs from 0 to 1 over its whole range, so its weight is larger
CONSTANT = Feature()
_TOLERANCE = 1e-5  # in log loss per row


def ridge_of(feature: Feature, n_logits: int) -> float:
    """One logit stands for the scores +w / 2 and -w / 2 of two classes."""
    ridge = RAMP_RIDGE if feature.ramp else RIDGE if feature.conditions else 1e-6
    return ridge / 2 if n_logits == 1 else ridge


class LogisticFit(LogisticRegression):
    """`columns` has the values of each of the `features`."""

    def __init__(
        self,
        soft_labels: SoftLabels,
        columns: Mapping[Feature, Values],
        weights: Floats,
        offsets: Floats | float = 0.0,
    ) -> None:
        self.soft_labels, self.columns, self.features = soft_labels, columns, list(columns)
        ridge = np.array([ridge_of(feature, len(weights)) for feature in columns])
        targets, rows = soft_labels.targets[-len(weights) :], soft_labels.rows
        super().__init__(Features(columns.values()), targets, rows.weights, ridge, weights, offsets)

    @classmethod
    def constant(cls, soft_labels: SoftLabels) -> "LogisticFit":
        """The fit with no feature but the constant."""
        logs = np.log(
            np.average(soft_labels.targets, axis=1, weights=soft_labels.rows.weights) + 1e-300
        )
        logits = np.diff(logs) if len(logs) == 2 else logs - logs.mean()
        return cls(
            soft_labels, {CONSTANT: np.ones(len(soft_labels.rows), np.float32)}, logits[:, None]
        )

    def refitted(
        self, columns: Mapping[Feature, Values], offsets: Floats | float | None = None
    ) -> "LogisticFit":
        """The fit on other features. It starts from the nearest that they come to these scores."""
        offsets = self.offsets if offsets is None else offsets
        matrix, size = Features(columns.values()), len(columns)
        place_of = {id(values): at for at, values in enumerate(self.columns.values())}
        kept = [at for at, values in enumerate(columns.values()) if id(values) in place_of]
        before = [place_of[id(values)] for values in columns.values() if id(values) in place_of]
        ridge = np.array([ridge_of(feature, self.n_logits) for feature in columns])
        factors, start = [], np.zeros((self.n_logits, size))
        start[:, kept] = self.weights[:, before] * ridge[kept]
        now, then = np.ix_(kept, kept), np.ix_(before, before)
        for k, (variances, scores) in enumerate(
            zip(self.variances, self.scores - offsets, strict=True)
        ):
            gram = np.zeros((size, size))
            gram[now] = self._grams[k][then]
            for at, values in enumerate(columns.values()):
                if at not in kept:
                    gram[at] = gram[:, at] = matrix.products(variances * values, 0, size)
            factors.append(inverse_factor(gram + np.diag(ridge)))
            start[k] += matrix.products(variances * scores, 0, size)
        fit = LogisticFit(self.soft_labels, columns, solved(np.array(factors), start), offsets)
        fit.descend(np.array(factors), _TOLERANCE * self.row_weights.sum())
        return fit

    @cached_property
    def variances(self) -> Floats:
        """Each row's weight times p (1 - p), shape (logits, rows)."""
        return self.row_variances()

    @cached_property
    def factors(self) -> Floats:
        """For each logit, the inverse of the Cholesky factor of its Hessian."""
        return np.array([inverse_factor(gram + np.diag(self.ridge)) for gram in self._grams])

    @cached_property
    def covariances(self) -> Floats:
        """For each logit, the inverse of its Hessian."""
        return np.einsum("kca,kcb->kab", self.factors, self.factors)

    @cached_property
    def gains(self) -> Floats:
        """By how much the loss would rise without each feature, by Wald's approximation."""
        return (self.weights**2 / np.diagonal(self.covariances, axis1=1, axis2=2)).sum(axis=0) / 2

    @cached_property
    def residuals(self) -> Floats:
        """The weighted t - p, less what one more step would remove, which is no new line's gain."""
        step = solved(self.factors, self.gradient())
        return self.errors() + self.variances * self.combination(step)

    @cached_property
    def _grams(self) -> list[Floats]:
        size, n_rows = len(self.features), len(self.soft_labels.rows)
        return parallel_map(
            lambda variances: self.matrix.gram(np.sqrt(variances), 0, n_rows),
            self.variances,
            (self.n_logits > 1) * self.variances.size * size**2 / 100,
        )
