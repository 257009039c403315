"""Lazy Bayesian Rules (Zheng and Webb, 2000). Fitting only bins the rows and keeps them."""

from bayeswood.base.phrases import Message
from bayeswood.bayes.leave_one_out import check_width
from bayeswood.bayes.naive import CountOptions
from bayeswood.bayes.parameters import smoothing_of
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.lazy_rules import MOST_ATTRIBUTES, LazyRules
from bayeswood.models.factors.left_out import rows_of
from bayeswood.stats.binning import binned_schema
from bayeswood.stats.counts import count


def learn(source: Source, options: CountOptions) -> LazyRules:
    check_width(source.schema, MOST_ATTRIBUTES)
    schema = binned_schema(source.rows(), options)
    table = source.rows().under(schema)
    for name in schema.places:  # refuses now a table that would be too large to predict with
        count(table.take(slice(0)), (name, schema.class_column.name))
    return LazyRules(schema, *rows_of(table), smoothing_of(schema, options), options.significance)


LEARNER = Learner(
    Message(
        "For each row, a rule and naive Bayes on the training rows that it covers. Keeps the rows."
    ),
    CountOptions,
    learn,
    needs="rows",
)
