"""Maximum likelihood with no penalty: its weights, their covariance, and when it has none."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy, listed
from bayeswood.kernels.newton import Features, inverse_factor
from bayeswood.stats.logistic import LogisticRegression, gram
from bayeswood.stats.ridge import Vector

_MOST_STEPS = 35
_SETTLED = 1e-8  # the most that a last step moves a row's log odds
_COLLINEAR = 1e-10  # the share of a column's variance that the earlier ones leave
_AUTO = Remedy("ridge", "auto", of_method=True)


def maximum_likelihood(
    columns: Sequence[Vector],
    names: Sequence[str],
    targets: Floats,
    row_weights: Floats,
    is_survey: bool,
) -> tuple[Floats, Floats]:
    """Weights, (logits, 1 + columns), and their covariance, with two such pairs of axes.

    Of more than two classes the first has weights of 0. Survey weights get the sandwich covariance.
    """
    vectors = [np.ones(len(row_weights), np.float32), *columns]
    features, size = Features(vectors), len(vectors)
    _refuse_collinear(gram(features, size, row_weights), names)
    start = np.zeros((len(targets), size))
    fit = LogisticRegression(features, targets, row_weights, np.zeros(size), start)
    free = slice(len(targets) > 1, None)
    step = start.copy()
    for _ in range(_MOST_STEPS):
        factor = inverse_factor(_information(fit, free))
        slope = np.einsum("ab,b->a", factor, fit.gradient()[free].ravel())
        step[free] = -np.einsum("ab,a->b", factor, slope).reshape(-1, size)
        moved = np.abs(fit.combination(step)).max()
        if not _SETTLED <= moved < 1e6:
            break
        fit.take(step, 2, is_sure=moved < 1e-3)
    covariance = np.einsum("ca,cb->ab", factor, factor)
    # Along a separating direction each step is as long as the last, or the curvature vanishes.
    variances = covariance.diagonal().reshape(-1, size).max(axis=0) * row_weights.min()
    if not moved < _SETTLED or variances.max() > 1 / _COLLINEAR:
        sizes = np.abs(fit.weights[:, 1:]).max(axis=0)
        raise BayeswoodError(
            "The classes are separated by {names}: on one side, a class has no rows. An odds "
            "ratio would then be infinite, so there is no fit without a penalty. Use {auto}, or "
            "leave out or regroup what separates them.",
            names=listed([names[at] for at in np.flatnonzero(sizes >= sizes.max() / 4).tolist()]),
            auto=_AUTO,
        )
    if is_survey:
        scores = Features((e * v).astype(np.float32) for e in fit.errors[free] for v in vectors)
        middle = gram(scores, len(covariance), np.ones(len(row_weights)))
        covariance = np.einsum("ac,cd->ad", np.einsum("ab,bc->ac", covariance, middle), covariance)
    whole = np.zeros((*start.shape, *start.shape))
    whole[free, :, free] = covariance.reshape(whole[free, :, free].shape)
    return fit.weights, whole


def _information(fit: LogisticRegression, free: slice) -> Floats:
    """The whole Hessian of the `free` logits, which the solver's own steps do without."""
    size, variances = len(fit.ridge), fit.variances[free]
    chances = (fit.targets - fit.errors / fit.row_weights)[free].clip(0)
    blocks = np.zeros((len(chances), size, len(chances), size))
    for a, b in combinations_with_replacement(range(len(chances)), 2):
        products = variances[a] if a == b else fit.row_weights * chances[a] * chances[b]
        block = gram(fit.matrix, size, products)
        blocks[a, :, b] = blocks[b, :, a] = block if a == b else -block
    return blocks.reshape(len(chances) * size, -1) + 1e-100 * np.eye(len(chances) * size)


def _refuse_collinear(products: Floats, names: Sequence[str]) -> None:
    left = 1 / (inverse_factor(products).diagonal() ** 2 * products.diagonal())
    if len(repeated := np.flatnonzero(~(left[1:] > _COLLINEAR))):
        raise BayeswoodError(
            "{name!r} follows exactly from the columns before it, so without a penalty it has no "
            "odds ratio of its own. Leave it out, or use {auto}.",
            name=names[repeated[0]],
            auto=_AUTO,
        )
