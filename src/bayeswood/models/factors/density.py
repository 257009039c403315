"""A numeric attribute that is not binned: one curve for each class."""

from collections.abc import Sequence
from functools import cached_property
from math import lgamma
from typing import Any, Literal

import numpy as np

from bayeswood.base.arrays import Adder, Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import Remedy
from bayeswood.kernels.densities import DensityKernel
from bayeswood.schema.columns import Saved, Schema
from bayeswood.stats.moments import Moments, pooled

Distribution = Literal["gaussian", "poisson", "kernel", "weka"]

LEAST_VARIANCE = 1e-9  # of a class, as a share of the column's own, so that units do not matter
FLAT = 1e100  # the deviation for a column that never varied: no value then favours any class
LEAST_WEKA_DEVIATION = 1 / 6  # in steps


class Density(Saved, frozen=True, eq=False, tag_field="kind", tag="density"):
    """The log likelihood of a value x in each class. A missing value scores 0.

    `scope` is the attribute and the class. The arrays have shape (parts, classes), and only
    `kernel` has more than one part. With z = (x - mean) / deviation, the score is:

    - `gaussian`, `kernel`: log of the sum over the parts of exp(log_height - z * z / 2).
    - `poisson`: x * log(mean) - mean, with x held between 0 and 1e100. The log(x!) that every
      class shares is left out.
    - `weka`: log(max(Φ(z + h) - Φ(z - h), 1e-75)), where h = step / 2 / deviation and x is first
      rounded to a multiple of `step`, halves to even.
    """

    scope: Names
    distribution: Distribution
    shares: Floats
    means: Floats
    deviations: Floats
    step: float = 0.0

    def __post_init__(self) -> None:
        arrays = (self.shares, self.means, self.deviations)
        valid = (
            len(self.scope) == 2
            and self.means.ndim == 2
            and all(a.shape == self.means.shape and np.isfinite(a).all() for a in arrays)
            and (len(self.means) == 1 or self.distribution == "kernel")
            and (self.shares >= 0).all()
            and np.allclose(self.shares.sum(axis=0), 1)
            and (self.deviations > 0).all()
            and (self.step > 0) == (self.distribution == "weka")
            and (self.distribution != "poisson" or (self.means > 0).all())
        )
        if not valid:
            raise ValueError(f"the density over {self.scope} is not valid")

    @property
    def attributes(self) -> Names:
        """The scope without the class."""
        return self.scope[:-1]

    @property
    def given(self) -> Names:
        """The class, as for a factor of naive Bayes."""
        return self.scope[-1:]

    def check(self, schema: Schema) -> None:
        check_unbinned(schema, self.scope, self.means)

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence["Density"], scale: None) -> Adder:
        kernels: list[Any] = [DensityKernel(term, schema.places[term.scope[0]]) for term in terms]
        return lambda cells, scores: [kernel.add_to(cells, scores) for kernel in kernels]

    def describe(self, schema: Schema) -> str:
        return "P({} | {})".format(*self.scope)

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        return ()

    @cached_property
    def log_heights(self) -> Floats:
        """The logarithm of each normal part at its mean; -inf for a part with no share."""
        with np.errstate(divide="ignore"):
            return np.log(self.shares) - np.log(self.deviations) - np.log(2 * np.pi) / 2

    def log_values(self, values: Floats) -> Floats:
        """The score of each value, shape (values, classes)."""
        scores = np.zeros((len(values), self.means.shape[1]))
        DensityKernel(self, 0).add_to(
            np.ascontiguousarray(values, np.float64).reshape(1, -1), scores
        )
        return scores

    def typical(self, points: int = 41) -> tuple[Floats, Floats]:
        """Rising values that cover the curves, and each class's share at each of them.

        The shares have shape (values, classes), and sum to 1 in each class. There are about
        `points` values for each class, so that a narrow curve is not stepped over.
        """
        _, means, deviations = pooled(self.shares, self.means, self.deviations)
        if (deviations >= FLAT / 2).all():
            return means[:1], np.ones((1, len(means)))
        values = (means + np.linspace(-3, 3, points)[:, None] * deviations).ravel()
        if self.distribution == "kernel":
            values = np.append(values, self.means[self.shares > 0])
        if step := 1.0 if self.distribution == "poisson" else self.step:
            values = np.rint(values / step) * step
        values = np.unique(values.clip(0) if self.distribution == "poisson" else values)
        scores = self.log_values(values)
        if self.distribution == "poisson":
            scores -= np.array([[lgamma(value + 1)] for value in values])
        widths = np.gradient(values) if len(values) > 1 else np.ones(1)
        masses = np.exp(scores - scores.max(axis=0)) * widths[:, None]
        return values, masses / masses.sum(axis=0)


def check_unbinned(schema: Schema, scope: Names, means: Floats) -> None:
    """Refuse means that are not those of an unbinned attribute in each class."""
    name, target = scope
    if name not in schema or schema[name].is_coded or target != schema.target:
        raise ValueError(f"{scope} is not an unbinned attribute followed by the target")
    if means.shape[1:] != (len(schema.classes),):
        raise ValueError(f"the density over {scope} does not match the classes")


def fit_density(distribution: Distribution, moments: Moments, target: str) -> Density:
    """The curves for these moments. A class with no known value gets those of the whole column."""
    scope, step = (moments.grouping.attribute, target), moments.grouping.step
    one_part = np.ones((1, moments.weights.shape[1]))
    if distribution == "weka":  # there, a class with no known value has the mean 0
        deviations = np.maximum(moments.deviations, step * LEAST_WEKA_DEVIATION)
        return Density(scope, distribution, one_part, moments.means, deviations, step)

    whole = pooled(*(array.T for array in moments.arrays))
    seen = moments.weights.any(axis=0)
    weights, means, deviations = (
        np.where(seen, own, everyone[:, None])
        for own, everyone in zip(moments.arrays, whole, strict=True)
    )
    _, overall_mean, overall_deviation = pooled(*whole)
    if distribution == "poisson":
        rates = _rates(moments, weights, means, float(overall_mean))
        return Density(scope, distribution, one_part, rates, np.sqrt(rates))
    if not moments.varies:
        return Density(scope, distribution, one_part, one_part * overall_mean, one_part * FLAT)

    totals, _, class_deviations = pooled(weights, means, deviations)
    if distribution == "kernel":  # each part is widened by the bandwidth of Scott's rule
        deviations = np.hypot(deviations, class_deviations * np.maximum(totals, 1) ** -0.2)
    least = max(overall_deviation * LEAST_VARIANCE**0.5, np.finfo(float).tiny)
    return Density(scope, distribution, weights / totals, means, np.maximum(deviations, least))


def _rates(moments: Moments, weights: Floats, means: Floats, overall_mean: float) -> Floats:
    if moments.span is not None and moments.span[0] < 0:
        name = moments.grouping.attribute
        raise BayeswoodError(
            "Column {name!r} has the value {span:g}, and a Poisson density is for counts. Use "
            '{density}, or name only the columns of counts, as in {{"children": "poisson"}}.',
            name=name,
            span=moments.span[0],
            density=Remedy("density", "gaussian", of_method=True),
        )
    if not overall_mean:
        return np.ones_like(means)
    # A class of zeros is credited with half an event, so that one event cannot rule it out.
    return np.where(means > 0, means, np.minimum(0.5 / weights, overall_mean))
