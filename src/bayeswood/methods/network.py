"""A learnt Bayesian network, as a classifier. Only the class's Markov blanket is kept."""

from dataclasses import dataclass, replace

from bayeswood.base.options import declared, option
from bayeswood.bayes.naive import CountOptions
from bayeswood.bayes.parameters import Family, count_model
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factor_model import FactorModel
from bayeswood.networks.rows import distinct_rows
from bayeswood.networks.structure import GraphOptions, GraphSearch
from bayeswood.stats.binning import Binning, binned_schema
from bayeswood.stats.scores import ScoreName


@dataclass(frozen=True)
class Options(GraphOptions, CountOptions):
    # In cross-validation these predict better than the defaults that suit finding the true graph.
    score: ScoreName = option("aic", declared(GraphOptions)["score"].help)
    binning: Binning = option("mdl", declared(CountOptions)["binning"].help)


def learn(source: Source, options: Options) -> FactorModel:
    rows = source.rows()
    schema = binned_schema(rows, options)
    target = schema.class_column.name
    if options.prior != "smoothed":  # a class with parents has no table of its own to set
        options = replace(options, forbidden=(*options.forbidden, ("*", target)))
    coded = distinct_rows(rows.under(schema))
    found = GraphSearch(schema, options, target, classifier=True).of_rows(coded, source.seed)
    blanket = [
        Family((*(name for name in family if name != target), target), family[:-1])
        for family in sorted(found.families, key=lambda family: family[-1] != target)
        if target in family
    ]
    return count_model(source, schema, [blanket], options)


LEARNER = Learner(
    "A learnt Bayesian network, cut down to the class's Markov blanket.",
    Options,
    learn,
    needs="counts",
)
