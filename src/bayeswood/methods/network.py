"""A learnt Bayesian network, as a classifier. Only the class's Markov blanket is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

from bayeswood.base.options import Names, declared, option
from bayeswood.base.phrases import Message
from bayeswood.bayes.augmented import cells_of
from bayeswood.bayes.naive import CountOptions
from bayeswood.bayes.parameters import Family, count_model, family
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.networks.rows import distinct_rows
from bayeswood.networks.structure.search import GraphOptions, GraphSearch
from bayeswood.schema.columns import Schema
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
        Family((*(name for name in own if name != target), target), own[:-1])
        for own in sorted(found.families, key=lambda own: own[-1] != target)
        if target in own
    ]
    graph = {own[-1]: own[:-1] for own in found.families}
    inside = {name for each in blanket for name in each.scope}
    # A table that has more cells than there are rows would be mostly smoothing.
    others = _other_families(schema, graph, inside, min(options.max_cells, len(rows)))
    return count_model(source, schema, [blanket], options, others)


def _other_families(
    schema: Schema, graph: Mapping[str, Names], blanket: set[str], most_cells: int
) -> list[Family]:
    """For summing out, the parents within the blanket of its nodes that are no child of the class.

    Where a parent is outside, the nodes that it links this one to stand in for it, nearest first.
    """
    target = schema.class_column.name
    families, hidden_above = [], dict[str, set[str]]()
    for node in TopologicalSorter(graph).static_order():
        if node not in blanket or target in (node, *graph[node]):
            continue
        above = list(graph[node])
        for name in above:
            if name not in blanket:
                above += [parent for parent in graph[name] if parent not in above]
        above += [n for n, own in hidden_above.items() if own & {*above} and n not in above]
        hidden_above[node] = {*above} - blanket
        parents: Names = ()
        for name in filter(blanket.__contains__, above):
            if name in graph[node] or cells_of(schema, (*parents, name, node)) <= most_cells:
                parents += (name,)
        families.append(family(schema, (node,), parents))
    return families


LEARNER = Learner(
    Message("A learnt Bayesian network, cut down to the class's Markov blanket."),
    Options,
    learn,
    needs="counts",
)
