"""Naive Bayes on a given set of attributes."""

from dataclasses import dataclass

from bayeswood.bayes.parameters import SmoothingOptions, count_model, family, prior_family
from bayeswood.data.schema import Schema
from bayeswood.engines.source import Source
from bayeswood.models.factor_model import FactorModel
from bayeswood.stats.binning import BinningOptions, binned_schema


@dataclass(frozen=True)
class CountOptions(SmoothingOptions, BinningOptions):
    """The options of every method that bins, counts and smooths."""


@dataclass(frozen=True)
class NaiveOptions(CountOptions):
    """The options of naive Bayes."""


def naive_bayes(source: Source, options: NaiveOptions, only: Schema | None = None) -> FactorModel:
    """Naive Bayes on every attribute, or on those of `only`, a selection of the source's schema."""
    schema = binned_schema(source.rows(), options, only)
    families = [family(schema, (column.name,)) for column in schema.attributes]
    return count_model(source, schema, [[prior_family(schema), *families]], options)
