"""Ridge logistic regression on soft targets, refitted quickly as features come and go."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats
from bayeswood.base.work import check_cancelled, parallel_map
from bayeswood.cards.candidates import Feature
from bayeswood.cards.distillation import Lesson
from bayeswood.kernels.card_gains import inverse_factor
from bayeswood.kernels.newton import Features

Values = npt.NDArray[np.float32]

RIDGE = 0.3
RAMP_RIDGE = 0.015  # a ramp runs from 0 to 1 over its whole range, so its weight is larger
CONSTANT = Feature()
_TOLERANCE = 1e-5  # in log loss per row
_MOST_STEPS = 40


def ridge_of(feature: Feature, n_logits: int) -> float:
    """One logit stands for the scores +w / 2 and -w / 2 of two classes."""
    ridge = RAMP_RIDGE if feature.ramp else RIDGE if feature.conditions else 1e-6
    return ridge / 2 if n_logits == 1 else ridge


class LogisticFit:
    """`weights`, of shape (logits, features), added to fixed `offsets` of shape (logits, rows).

    Two classes share one logit, which belongs to the second; more have one each. The Hessian is
    taken one logit at a time, so the cost grows with the classes and not with their square.
    """

    def __init__(
        self,
        lesson: Lesson,
        columns: Mapping[Feature, Values],
        weights: Floats,
        offsets: Floats | float = 0.0,
    ) -> None:
        self.lesson, self.columns, self.offsets = lesson, columns, offsets
        self.features, self.n_logits = list(columns), len(weights)
        self.ridge = np.array([ridge_of(feature, len(weights)) for feature in columns])
        self._matrix = Features(columns.values())
        self._move(weights, offsets + self._combination(weights))

    @classmethod
    def constant(cls, lesson: Lesson) -> "LogisticFit":
        """The fit with no feature but the constant."""
        logs = np.log(np.average(lesson.targets, axis=1, weights=lesson.rows.weights) + 1e-300)
        logits = np.diff(logs) if len(logs) == 2 else logs - logs.mean()
        return cls(lesson, {CONSTANT: np.ones(len(lesson.rows), np.float32)}, logits[:, None])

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
        for k, (variances, scores) in enumerate(
            zip(self.variances, self.scores - offsets, strict=True)
        ):
            gram = np.zeros((size, size))
            gram[np.ix_(kept, kept)] = self._grams[k][np.ix_(before, before)]
            for at, values in enumerate(columns.values()):
                if at not in kept:
                    gram[at] = gram[:, at] = matrix.products(variances * values, 0, size)
            factors.append(inverse_factor(gram + np.diag(ridge)))
            start[k] += matrix.products(variances * scores, 0, size)
        fit = LogisticFit(self.lesson, columns, _solved(np.array(factors), start), offsets)
        fit._descend(np.array(factors))
        return fit

    @cached_property
    def variances(self) -> Floats:
        """Each row's weight times p (1 - p), shape (logits, rows)."""
        return self.lesson.rows.weights * self._probabilities * (1 - self._probabilities)

    @cached_property
    def factors(self) -> Floats:
        """For each logit, the inverse of the Cholesky factor of its Hessian."""
        return np.array([inverse_factor(gram + np.diag(self.ridge)) for gram in self._grams])

    @cached_property
    def covariances(self) -> Floats:
        """For each logit, the inverse of its Hessian."""
        return np.einsum("kca,kcb->kab", self.factors, self.factors)

    @cached_property
    def residuals(self) -> Floats:
        """The weighted t - p, less what one more step would remove, which is no new line's gain."""
        step = _solved(self.factors, self._gradient())
        return self._errors + self.variances * self._combination(step)

    @cached_property
    def _grams(self) -> list[Floats]:
        size, n_rows = len(self.features), len(self.lesson.rows)
        return parallel_map(
            lambda variances: self._matrix.gram(np.sqrt(variances), 0, n_rows),
            self.variances,
            (self.n_logits > 1) * self.variances.size * size**2 / 100,
        )

    def _combination(self, weights: Floats) -> Floats:
        n_rows = len(self.lesson.rows)
        return np.array([self._matrix.combination(row.copy(), 0, n_rows) for row in weights])

    def _move(self, weights: Floats, scores: Floats) -> None:
        targets, row_weights = self.lesson.targets[-self.n_logits :], self.lesson.rows.weights
        top = scores.max(axis=0) if self.n_logits > 1 else scores[0].clip(0)
        odds = np.exp(scores - top)
        total = odds.sum(axis=0) if self.n_logits > 1 else odds[0] + np.exp(-top)
        losses = top + np.log(total) - np.einsum("kn,kn->n", targets, scores)
        self.weights, self.scores, self._probabilities = weights, scores, odds / total
        self._errors = (targets - self._probabilities) * row_weights
        self.loss = float((row_weights * losses).sum() + (self.ridge * weights**2).sum() / 2)

    def _gradient(self) -> Floats:
        products = [self._matrix.products(errors, 0, len(self.ridge)) for errors in self._errors]
        return self.ridge * self.weights - np.array(products)

    def _descend(self, factors: Floats) -> None:
        """L-BFGS, which starts from the Hessians whose `factors` these are."""
        enough = _TOLERANCE * self.lesson.rows.weights.sum()
        history: list[tuple[Floats, Floats, float]] = []
        gradient = self._gradient()
        for _ in range(_MOST_STEPS):
            check_cancelled()
            step = -_quasi_newton(gradient, history, factors)
            if self.n_logits > 1:  # a shift of every class changes nothing but the penalty
                step -= (self.weights + step).mean(axis=0)
            if -(step * gradient).sum() / 2 < enough:
                return
            weights, scores, loss = self.weights, self.scores, self.loss
            change = self._combination(step)
            for _ in range(30):
                self._move(weights + step, scores + change)
                if self.loss <= loss:
                    break
                step, change = step / 3, change / 3
            before, gradient = gradient, self._gradient()
            if (curvature := float((step * (gradient - before)).sum())) > 0:
                history.append((step, gradient - before, curvature))


def _solved(factors: Floats, vectors: Floats) -> Floats:
    return np.einsum("kab,ka->kb", factors, np.einsum("kab,kb->ka", factors, vectors))


def _quasi_newton(
    gradient: Floats, history: list[tuple[Floats, Floats, float]], factors: Floats
) -> Floats:
    """The two-loop recursion (Nocedal, 1980)."""
    shares = []
    for step, change, curvature in reversed(history):
        shares.append((step * gradient).sum() / curvature)
        gradient = gradient - shares[-1] * change
    direction = _solved(factors, gradient)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - (change * direction).sum() / curvature) * step
    return direction
