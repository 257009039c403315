"""What each attribute says on its own, as the probabilities that its values lead to."""

from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.language import Language
from bayeswood.explain.evidence import softmax
from bayeswood.models.factors.density import Density
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel, Unbinned
from bayeswood.models.factors.missing_parents import TooManyGaps
from bayeswood.models.predictor import Predictor
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.tree import Tree
from bayeswood.report.classes import Classes
from bayeswood.report.labels import number_label, value_labels
from bayeswood.schema.columns import Column

_MOST_BARS, _EXTREMES = 16, 5
_MOST_CELLS = 4_000_000  # scored at once
_MOST_BINS_AS_BARS = 6
_CURVE_POINTS = 120


class Effect(NamedTuple):
    """`probabilities` has shape (values, classes).

    The values are `labels`, of which `n_more` are left out; or else rising `numbers`, in which a
    step repeats one. Special codes and the missing value stand `apart`, with their probabilities.
    """

    column: Column
    probabilities: Floats
    labels: list[str] | None = None
    n_more: int = 0
    numbers: Floats | None = None
    apart: tuple[tuple[str, Floats], ...] = ()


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


def density_range(density: Unbinned, n_points: int) -> Floats:
    """At most about `n_points` round numbers, evenly spaced over the values that are likely."""
    values, shares = density.typical()
    low, high = np.searchsorted(shares.mean(axis=1).cumsum(), [0.005, 0.995]).clip(
        0, len(values) - 1
    )
    is_count = isinstance(density, Density) and density.distribution == "poisson"
    least = max(float(values[high] - values[low]) / n_points, is_count)
    if not least > 0:
        return values[low : low + 1]
    unit = 10 ** np.floor(np.log10(least))
    step = next(each * unit for each in (1, 2, 5, 10) if each * unit >= least)
    return np.arange(np.floor(values[low] / step), np.ceil(values[high] / step) + 1) * step


def merged_bins(column: Column, values: Floats) -> tuple[Column, Indices]:
    """The column without the cuts that change nothing, and the first old code of each new one.

    `values` has a row for each code, and may have one more for the missing value.
    """
    bins = values[: column.n_bins].reshape(-1, values[0].size)
    changes = np.flatnonzero(np.diff(bins, axis=0).any(axis=1))
    starts = np.concatenate([[0], changes + 1, np.arange(max(len(bins), 1), len(values))])
    if column.cuts:
        kept = np.array(column.cuts)[changes].tolist()
        column = column.binned(kept, [cut for cut in column.cuts_going_up if cut in kept])
    return column, starts


def effect_of(fitted: Fitted, name: str, classes: Classes, words: Language) -> Effect | None:
    """None for an attribute that counts only in combination with others, or has nothing to draw.

    A tree's effect is the rate in its training rows. Its answer from one value would take the
    attributes tested above to be independent of that one, and so can contradict the rows. So is
    that of a network in which all the other values are too many to sum out.
    """
    model = fitted.predictor
    column, apart, seen = model.schema[name], [], seen_codes(model, name)
    if column.kind.is_text:
        return None
    if isinstance(model, Tree):
        if (counts := (model.value_counts or {}).get(name)) is None:
            return None
        column, totals = counts.column(column), counts.weights.sum(axis=1, keepdims=True)
        answers, seen = counts.weights / np.where(totals > 0, totals, 1), np.flatnonzero(totals)
    elif isinstance(model, FactorModel) and is_scored(model) and (column.is_coded or model.lines):
        own = [t for t in model.members[0] if isinstance(t, Factor) and t.attributes == (name,)]
        if not own:
            return None
        scores, weights = sum(t.log_table for t in own), cell_weights(model, own[0])
        with np.errstate(divide="ignore"):
            answers = softmax(
                np.log(model.prior) + scores - weights @ scores / (weights.sum() or 1)
            )
        answers, apart = (
            answers[:-1],
            ([(words.say("(missing)"), answers[-1])] if weights[-1] else []),
        )
    elif column.is_coded:
        try:
            answers = _knowing_only(model, name, np.arange(column.size, dtype=float))
        except TooManyGaps:
            assert isinstance(model, FactorModel)
            own_counts = next(each for each in model.counts if name in each.scope)
            weights = own_counts.marginal((name, model.schema.class_column.name)).known
            answers = (weights + model.prior) / (weights.sum(axis=1, keepdims=True) + 1)
    else:
        assert isinstance(model, FactorModel)
        terms = (t for t in model.members[0] if isinstance(t, Unbinned) and t.scope[0] == name)
        values = density_range(term := next(terms), _CURVE_POINTS)
        if isinstance(term, Density):
            answers = _knowing_only(model, name, values)
        else:
            scores = term.log_values(np.append(values, np.nan))
            scores += np.log(model.prior) - term.missing_share * term.if_missing
            answers = softmax(scores[:-1])
            apart = [(words.say("(missing)"), softmax(scores[-1]))] if term.missing_share else []
        if len(values) > 1:
            return Effect(column, answers, numbers=values, apart=tuple(apart))
        return Effect(column, answers, [number_label(column, values[0])], apart=tuple(apart))
    if column.kind.is_quantity and not isinstance(model, Tree):
        column, starts = merged_bins(column, answers)
        answers, seen = answers[starts], np.arange(column.size)
    if not len(seen):
        return None
    labels = value_labels(column, words)
    if column.n_bins > _MOST_BINS_AS_BARS:
        apart += [(labels[code], answers[code]) for code in seen[seen >= column.n_bins]]
        ends = _bin_ends(column, fitted.profile.span(name) if fitted.profile else None)
        steps = answers[: column.n_bins].repeat(2, axis=0)
        return Effect(column, steps, numbers=ends.repeat(2)[1:-1], apart=tuple(apart))
    shown = _telling(answers, seen, classes.followed)
    named = [labels[code] for code in shown]
    return Effect(column, answers[shown], named, len(seen) - len(shown), apart=tuple(apart))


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


def _bin_ends(column: Column, span: tuple[float, float] | None) -> Floats:
    """The outer bins reach to the ends of the training values, unless that would dwarf the rest."""
    first, last = column.edges[[0, -1]]
    inner = last - first
    low, high = span or (first, last)
    low = np.clip(low, first - inner / 2, first - inner / 50)
    high = np.clip(high, last + inner / 50, last + inner / 2)
    return np.array([low, *column.edges, high])


def _telling(answers: Floats, codes: Indices, followed: int | None) -> Indices:
    """All the codes, or if they are too many, those that say most."""
    if len(codes) <= _MOST_BARS:
        return codes
    if followed is None:
        return codes[np.argsort(-answers[codes].max(axis=1), kind="stable")[: 2 * _EXTREMES]]
    ranked = codes[np.argsort(-answers[codes, followed], kind="stable")]
    return np.append(ranked[:_EXTREMES], ranked[-_EXTREMES:])
