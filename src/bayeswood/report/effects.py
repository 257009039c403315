"""What each attribute says on its own, as the probabilities that its values lead to."""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.explain.evidence import softmax
from bayeswood.models.density import Density
from bayeswood.models.factor import Factor
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.predictor import Predictor
from bayeswood.models.tree import Tree
from bayeswood.report.classes import Classes
from bayeswood.report.labels import every_nth, number_label, spread_out, value_labels
from bayeswood.schema.columns import Column

_MOST_BARS, _EXTREMES = 16, 5
_MOST_CELLS = 4_000_000  # scored at once
_MOST_STEPS = 64
_CURVE_POINTS = 120


class Effect(NamedTuple):
    """`probabilities` has shape (values, classes).

    Levels have `labels`, and `n_more` of them are left out. Numbers have `ticks`, (place from 0
    to 1, text), and are a curve if `smooth`, or else a step for each bin. `if_special` has the
    probabilities for each special code, which has no place among the steps.
    """

    name: str
    probabilities: Floats
    labels: list[str] | None = None
    n_more: int = 0
    ticks: list[tuple[float, str]] | None = None
    smooth: bool = False
    if_missing: Floats | None = None
    if_special: tuple[tuple[str, Floats], ...] = ()


def is_scored(model: Predictor) -> bool:
    """Whether the terms are fitted scores, in which a missing value has an effect of its own."""
    return isinstance(model, FactorModel) and all(t.given is None for t in model.members[0])


def cell_weights(model: FactorModel, factor: Factor) -> Floats:
    """The training weight in each cell. Without counts, the known values are taken as equal."""
    if counts := model.counts_by_scope.get(factor.scope):
        return counts.weights.sum(axis=-1)
    weights = np.zeros(factor.log_table.shape[:-1])
    weights[(slice(-1),) * weights.ndim] = 1
    return weights


def seen_codes(model: Predictor, name: str) -> Indices:
    """The levels or bins that training rows have; all of them if the model does not say."""
    for counts in getattr(model, "counts", ()):
        if name in counts.scope:
            return np.flatnonzero(counts.marginal((name,)).known)
    return np.arange(model.schema[name].size)


def density_range(density: Density, n_points: int) -> Floats:
    """At most about `n_points` round numbers, evenly spaced over the values that are likely."""
    values, shares = density.typical()
    low, high = np.searchsorted(shares.mean(axis=1).cumsum(), [0.005, 0.995]).clip(
        0, len(values) - 1
    )
    least = max(float(values[high] - values[low]) / n_points, density.distribution == "poisson")
    if not least > 0:
        return values[low : low + 1]
    unit = 10 ** np.floor(np.log10(least))
    step = next(each * unit for each in (1, 2, 5, 10) if each * unit >= least)
    return np.arange(np.floor(values[low] / step), np.ceil(values[high] / step) + 1) * step


def effect_of(model: Predictor, name: str, classes: Classes) -> Effect | None:
    """None for an attribute that counts only in combination with others."""
    column, if_missing = model.schema[name], None
    if isinstance(model, FactorModel) and is_scored(model):
        own = [t for t in model.members[0] if isinstance(t, Factor) and t.attributes == (name,)]
        if not own:
            return None
        scores, weights = sum(t.log_table for t in own), cell_weights(model, own[0])
        with np.errstate(divide="ignore"):
            answers = softmax(
                np.log(model.prior) + scores - weights @ scores / (weights.sum() or 1)
            )
        answers, if_missing = answers[:-1], answers[-1] if weights[-1] else None
    elif column.is_coded:
        answers = _knowing_only(model, name, np.arange(column.size, dtype=float))
    elif isinstance(model, Tree):
        cuts = np.unique(model.threshold[model.column == model.schema.places[name]])
        column = column.binned(cuts[spread_out(len(cuts), _MOST_STEPS)])
        answers = _knowing_only(model, name, np.append(column.edges, np.inf))
    else:
        assert isinstance(model, FactorModel)
        terms = (t for t in model.members[0] if isinstance(t, Density) and t.attributes == (name,))
        values = density_range(next(terms), _CURVE_POINTS)
        ticks = [
            (k / max(len(values) - 1, 1), number_label(column, values[k]))
            for k in every_nth(len(values), 5)
        ]
        return Effect(name, _knowing_only(model, name, values), ticks=ticks, smooth=True)
    if column.cuts:
        return _of_bins(column, answers)._replace(if_missing=if_missing)
    seen = seen_codes(model, name)
    effect = _of_levels(column, answers, seen, classes)
    return effect._replace(if_missing=if_missing) if len(seen) else None


def _knowing_only(model: Predictor, name: str, values: Floats) -> Floats:
    unknown = [c.size if c.is_coded else np.nan for c in model.schema.attributes]
    answers = np.zeros((len(values), len(model.schema.classes)))
    step = max(_MOST_CELLS // len(unknown), 1)
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        cells = np.array(unknown, np.float64)[:, None].repeat(len(values[rows]), axis=1)
        cells[model.schema.places[name]] = values[rows]
        model.score(cells, answers[rows])
    return answers


def _of_bins(column: Column, answers: Floats) -> Effect:
    cuts = column.cuts or ()
    ticks = [
        ((k + 1) / column.n_bins, number_label(column, cuts[k]))
        for k in every_nth(len(cuts), 3 if column.date else 5)
    ]
    special = tuple((column.labels[code], answers[code]) for code in column.special_codes.values())
    return Effect(column.name, answers[: column.n_bins], ticks=ticks, if_special=special)


def _of_levels(column: Column, answers: Floats, seen: Indices, classes: Classes) -> Effect:
    labels, shown = value_labels(column), seen
    if len(shown) > _MOST_BARS:
        ranked = shown[np.argsort(-answers[shown, classes.drawn[0]], kind="stable")]
        shown = np.append(ranked[:_EXTREMES], ranked[-_EXTREMES:])
    return Effect(column.name, answers[shown], [labels[k] for k in shown], len(seen) - len(shown))
