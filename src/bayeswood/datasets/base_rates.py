"""Weights that follow the class, as in a balanced sample weighed back, set only the base rates.

Left in, they make one class look like a handful of rows: trees are pruned away and searches keep
nothing. So a method learns from the classes as they were drawn, and the model then takes the rates.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel, Tally
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.saving.file import AnyPredictor
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.table import Table
from bayeswood.stats.class_weights import class_units, makes_uneven
from bayeswood.stats.copies import independent_rows
from bayeswood.stats.counts import Counts
from bayeswood.stats.words import WordCounts

_LEAST_UNEVEN = 1.8  # the heaviest class over the lightest; below this there is little to undo


def learnt_as_drawn(
    learn: Callable[[Source, Any], AnyPredictor], source: Source, options: Any, counts_too: bool
) -> AnyPredictor:
    """What `learn` makes of the source. Frequency weights are looked into only if `counts_too`."""
    is_by_row = source.roles.survey_weight is not None or (counts_too and _has_fractions(source))
    found = _by_row(source) if is_by_row else _by_copies(source) if counts_too else None
    if found is None:
        model = learn(source, options)
    else:
        model = _at_rates(learn(source.in_units(*found), options), found[1], options)
    if is_by_row and isinstance(model, FactorModel) and model.smoothing is not None:
        rows = tuple(source.class_rows().tolist())
        return replace(model, smoothing=replace(model.smoothing, class_rows=rows))
    return model


def _has_fractions(source: Source) -> bool:
    return source.roles.weight is not None and bool((source.rows().weights % 1).any())


def _by_row(source: Source) -> tuple[Table, Floats] | None:
    """The rows less the weights of their classes, and those. Each row is one observation."""
    units = class_units(source.class_weights(), source.class_rows())
    if units is None:
        return None
    rows = source.rows()
    weights = rows.weights / units[rows.labels]
    # What is equal but for rounding must be exactly so, since the last bit can decide a tie.
    weights = np.where(np.abs(weights - 1) < 1e-9, 1, weights)
    return Table(rows.schema, rows.arrays, weights), units


def _by_copies(source: Source) -> tuple[Table, Floats] | None:
    """As `_by_row`, for whole weights. Like copies of a row, they may be one observation."""
    totals = source.class_weights()
    if totals.max() < _LEAST_UNEVEN * totals[totals > 0].min():
        return None
    rows, _, units = independent_rows(source.rows())
    return (rows, units) if makes_uneven(totals, units) else None


def _at_rates(model: AnyPredictor, units: Floats, options: Any) -> AnyPredictor:
    """The model with each class's rows multiplied by its unit."""
    if isinstance(model, Tree):
        return replace(model, class_weights=model.class_weights * units)
    if model.smoothing is None:
        assert isinstance(model, FactorModel)
        has_own_prior = options.prior not in ("smoothed", "empirical")
        return _with_shifted_prior(model, units, np.ones(len(units)) if has_own_prior else units)
    smoothing = replace(model.smoothing, class_scales=tuple(units.tolist()))
    if isinstance(model, LazyRules):
        return replace(model, smoothing=smoothing)
    return model.with_counts([_weighed(t, units) for t in model.tallies], model.schema, smoothing)


def _weighed(tally: Tally, units: Floats) -> Tally:
    if isinstance(tally, Counts):
        return Counts(tally.scope, tally.weights * np.append(units, 1))
    if isinstance(tally, WordCounts):
        return tally._replace(weights=tally.weights * units)
    return replace(tally, weights=tally.weights * units)


def _with_shifted_prior(model: FactorModel, units: Floats, odds: Floats) -> FactorModel:
    """For a sum whose tables do not follow from its counts. Its first is that of the class."""
    ((first, *others),) = model.members
    assert isinstance(first, Factor)
    prior = model.prior * odds / (model.prior * odds).sum()
    with np.errstate(divide="ignore"):
        first = replace(first, log_table=np.log(prior))
    counts = tuple(_weighed(each, units) for each in model.counts)
    return replace(model, members=((first, *others),), prior=prior, counts=counts)
