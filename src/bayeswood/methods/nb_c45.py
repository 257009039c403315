"""NB-C4.5 (Alarcón Jaimes, 2015). If the tree is a single leaf, the prior decides."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from bayeswood.base.options import option
from bayeswood.base.phrases import Message
from bayeswood.bayes.naive import NaiveOptions, naive_bayes
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.stats.binning import binned_schema
from bayeswood.trees.c45 import C45Options, c45_tree


@dataclass(frozen=True)
class Options(C45Options, NaiveOptions):
    tree_on: Literal["raw", "bins"] = option("raw", "Whether the tree sees numbers or their bins.")


def learn(source: Source, options: Options) -> FactorModel:
    rows = source.rows()
    if options.tree_on == "bins":
        rows = rows.under(binned_schema(rows, options))
    tree = c45_tree(rows, options)
    model = naive_bayes(source, options, source.schema.select(tree.schema.places))
    return replace(model, selector=tree)


LEARNER = Learner(
    Message("Naive Bayes on the attributes that a pruned C4.5 tree tests."),
    Options,
    learn,
    needs="counts",
    class_weights="survey",
)
