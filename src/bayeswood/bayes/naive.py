"""Naive Bayes on a given set of attributes."""

from dataclasses import dataclass

import numpy as np

from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.options import option
from bayeswood.base.phrases import Message, listed
from bayeswood.bayes.parameters import SmoothingOptions, count_model, family, prior_family
from bayeswood.datasets.source import Source
from bayeswood.models.factors.density import Distribution
from bayeswood.models.factors.factor_model import DensityPlan, FactorModel, Plan, WordPlan
from bayeswood.models.factors.merge import with_round_spans
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, binned_schema, check_numeric, with_special
from bayeswood.stats.binning.unsupervised import equal_frequency, midpoints, weight_by_value
from bayeswood.stats.moments import Grouping

MOST_KERNEL_PARTS = 50
_KERNEL_STEP = 0.5**0.5  # of half the narrowest part; irrational, so no round value is on a step
WEKA_STEP_OF_ONE_VALUE = 0.01


@dataclass(frozen=True)
class CountOptions(SmoothingOptions, BinningOptions):
    """The options of every method that bins, counts and smooths."""


@dataclass(frozen=True)
class NaiveOptions(CountOptions):
    """The options of naive Bayes."""

    density: Distribution | dict[str, Distribution] | None = option(
        None,
        "A curve in place of bins, for every numeric column that has no cuts of yours, or for "
        'some, as in {"age": "gaussian"}.',
    )


def naive_bayes(source: Source, options: NaiveOptions, only: Schema | None = None) -> FactorModel:
    """Naive Bayes on every attribute, or on those of `only`, a selection of the source's schema."""
    rows = source.rows()
    unbinned = _distributions(source.schema, options)
    if infinite := [name for name in unbinned if np.isinf(rows.numbers(name)).any()]:
        note(
            "No curve reaches the infinite values in {infinite}, so bins are used.",
            infinite=listed(infinite),
        )
        unbinned = {name: each for name, each in unbinned.items() if name not in infinite}
    schema = binned_schema(rows, options, only, but=unbinned)

    def plan(name: str) -> Plan:
        if name in unbinned:
            return DensityPlan(unbinned[name], _grouping(rows, name, unbinned[name]))
        return WordPlan(name) if schema[name].kind.is_text else family(schema, (name,))

    plans = [prior_family(schema), *map(plan, schema.places)]
    return with_round_spans(count_model(source, schema, [plans], options))


def _distributions(schema: Schema, options: NaiveOptions) -> dict[str, Distribution]:
    cuts = options.cuts or {}
    if isinstance(options.density, str):
        numeric = (c.name for c in schema.attributes if c.kind.is_quantity and c.name not in cuts)
        distributions = dict.fromkeys(numeric, options.density)
    else:
        distributions = options.density or {}
    special = with_special(schema, options.special)
    for name in distributions:
        check_numeric(schema, name, Message("a density"))
        if name in cuts:
            raise BayeswoodError(
                "Column {name!r} has both cuts and a density. Keep one of them.", name=name
            )
        if special[name].special:
            raise BayeswoodError(
                "Column {name!r} has both special codes and a density, and the codes need bins. "
                'Name the columns that get a density, as in {{"age": "gaussian"}}, without this '
                "one.",
                name=name,
            )
    return distributions


def _grouping(rows: Table, name: str, distribution: Distribution) -> Grouping:
    if distribution in ("gaussian", "poisson"):
        return Grouping(name)
    distinct, weights = weight_by_value(rows.numbers(name), rows.weights)
    if distribution == "weka":
        if len(distinct) < 2:
            return Grouping(name, step=WEKA_STEP_OF_ONE_VALUE)
        # Added one by one as Weka does: the last bit of the step decides how halves are rounded.
        half_range = np.cumsum(np.diff(distinct / 2))[-1]
        return Grouping(name, step=float(half_range / (len(distinct) - 1) * 2))
    if len(distinct) <= MOST_KERNEL_PARTS:
        return Grouping(name, tuple(midpoints(distinct[:-1], distinct[1:]).tolist()))
    cuts = equal_frequency(distinct, weights, MOST_KERNEL_PARTS)
    # A part may have one row of a class. Measured in steps, its mean is not that row's value.
    step = float(np.diff(cuts / 2).min()) * _KERNEL_STEP if len(cuts) > 1 else 0.0
    is_usable = step > np.abs(distinct).max() * 1e-15 and np.abs(distinct).max() < 1e300
    return Grouping(name, tuple(cuts.tolist()), step if is_usable else 0.0)
