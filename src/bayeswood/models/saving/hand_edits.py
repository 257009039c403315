"""Tables that were changed in a model's file, and no longer follow from its counts."""

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.models.factors.density import Density, fit_density
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel, Scoped
from bayeswood.models.factors.word_table import WordTable
from bayeswood.stats.words import WordCounts

_ROUNDING = 1e-9  # another machine's logarithm may differ in its last bits


def as_it_predicts(model: FactorModel, least_k: float) -> FactorModel:
    """The model itself; or, if a table was changed, one that is not said to be made of counts.

    A probability above 1 is a ValueError, unless smoothing with a `least_k` under 1 can give it.
    """
    terms = {id(term): term for member in model.scoped for term in member}.values()
    apart = [term for term in terms if not _follows(model, term)]
    has_other_words = not all(_words_follow(model, table) for table in model.word_tables)
    for term in apart:
        if isinstance(term, Factor) and term.given is not None:
            top = float(term.log_table.max(initial=0))
            if top > max(-np.log(least_k), 0) + _ROUNDING:
                raise ValueError(
                    f"the table {term.describe(model.schema)} has a log probability of {top:+g}, "
                    "and none can be above 0"
                )
    if model.prior.max() > 1 + _ROUNDING:
        raise ValueError(f"the prior has a probability of {model.prior.max():g}")
    model = (
        replace(model, smoothing=None) if (apart or has_other_words) and model.smoothing else model
    )
    _ = model.networks  # a ValueError, if its tables with parents do not make one
    return model


def _follows(model: FactorModel, term: Scoped) -> bool:
    if model.smoothing is None:
        return False
    with np.errstate(all="ignore"):  # the counts may have been changed to anything
        if isinstance(term, Density):
            if (moments := model.moments_by_name.get(term.scope[0])) is None:
                return False
            made = fit_density(term.distribution, moments, term.scope[-1])
            names = ("shares", "means", "deviations", "step")
            return all(_agree(getattr(made, name), getattr(term, name), 0) for name in names)
        counts = model.counts_by_scope.get(term.scope)
        if counts is None or not isinstance(term, Factor) or term.given is None:
            return False
        table = model.smoothing.factor(counts, term.given).log_table
        return _agree(table, term.log_table, _ROUNDING)


def _words_follow(model: FactorModel, table: WordTable) -> bool:
    if model.smoothing is None or table.counts is None or table.if_missing is not None:
        return False
    counts = WordCounts(table.scope[0], table.words, table.counts)
    with np.errstate(all="ignore"):
        made = WordTable.of_counts(counts, table.scope[1], model.smoothing, 1)
    return _agree(made.log_table, table.log_table, _ROUNDING)


def _agree(one: Floats, other: Floats, within: float) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, _ROUNDING, within)
