"""From a choice of parents to a model. Most Bayesian classifiers differ only in that choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Literal

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names, NonNegative, Positive, option
from bayeswood.base.phrases import listed
from bayeswood.datasets.source import Source
from bayeswood.datasets.words import word_counts
from bayeswood.models.factors.factor_model import (
    DensityPlan,
    FactorModel,
    Plan,
    WordPlan,
    model_of_tallies,
    tally_all,
)
from bayeswood.models.factors.factor_model import Family as Family
from bayeswood.models.factors.smoothing import ALPHA_HELP, Smoothing
from bayeswood.schema.columns import Schema
from bayeswood.schema.finders import class_code


@dataclass(frozen=True)
class SmoothingOptions:
    """The options of every method whose tables are smoothed counts."""

    alpha: NonNegative = option(1.0, ALPHA_HELP)
    smoothing_k: Literal["levels", "attributes"] | Positive = option(
        "levels", "The k of (count + alpha) / (class count + alpha * k), or a number."
    )
    prior: Literal["smoothed", "empirical", "uniform"] | dict[Any, NonNegative] = option(
        "smoothed", 'The probability of each class, or your own, such as {"good": 0.9, "bad": 0.1}.'
    )


def family(schema: Schema, outcome: Names, parents: Names = ()) -> Family:
    """The attributes `outcome`, taken as one variable, given the class and `parents`."""
    target = schema.class_column.name
    return Family((*parents, *outcome, target), (*parents, target))


def prior_family(schema: Schema) -> Family:
    """The class alone."""
    return Family((schema.class_column.name,), ())


def count_model(
    source: Source,
    schema: Schema,
    members: Sequence[Sequence[Plan]],
    options: SmoothingOptions,
    also_counted: Sequence[Family] = (),
) -> FactorModel:
    """Count every row for each member's terms. Attributes in no term are left out."""
    plans = dict.fromkeys([prior_family(schema), *chain(*members), *also_counted])
    scopes = list(dict.fromkeys(each.scope for each in plans if isinstance(each, Family)))
    groupings = [each.grouping for each in plans if isinstance(each, DensityPlan)]
    texts = [each.attribute for each in plans if isinstance(each, WordPlan)]
    schema = schema.select([*chain(*scopes), *texts, *(each.attribute for each in groupings)])
    smoothing = smoothing_of(schema, options)
    tallies = source.total(partial(tally_all, schema, scopes, groupings))
    tallies += [word_counts(source, name) for name in texts]
    return model_of_tallies(schema, members, tallies, smoothing)


def smoothing_of(schema: Schema, options: SmoothingOptions) -> Smoothing:
    """The options, with their words resolved for a model over `schema`."""
    k = options.smoothing_k
    resolved = None if k == "levels" else max(len(schema.attributes), 1) if k == "attributes" else k
    if isinstance(options.prior, str):
        uniform = (1.0,) * len(schema.classes)
        return Smoothing(
            options.alpha, resolved, uniform if options.prior == "uniform" else options.prior
        )
    return Smoothing(options.alpha, resolved, by_class(schema, options.prior))


def by_class(schema: Schema, prior: Mapping[Any, float]) -> tuple[float, ...]:
    """The user's prior, in the order of the classes."""
    weights = {class_code(schema, label): weight for label, weight in prior.items()}
    absent = [label for code, label in enumerate(schema.classes) if code not in weights]
    if absent:
        raise BayeswoodError(
            "The prior gives no probability for {absent}. Add it.", absent=listed(absent)
        )
    if not sum(weights.values()):
        raise BayeswoodError("The prior is zero for every class. Give one a probability.")
    return tuple(weights[code] for code in sorted(weights))
