"""The Selective Bayesian Classifier (Ratanamahatana and Gunopulos, 2002)."""

from dataclasses import dataclass

from bayeswood.base.messages import note
from bayeswood.base.options import AtLeastOne, Fraction, option
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import progress
from bayeswood.bayes.naive import NaiveOptions, naive_bayes
from bayeswood.bayes.subsamples import samples_by_weight
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.trees.tree import Tree
from bayeswood.trees.c45 import C45Options, c45_tree


@dataclass(frozen=True)
class Options(C45Options, NaiveOptions):
    sample_fraction: Fraction = option(0.1, "Share of the rows that each tree is grown on.")
    trees: AtLeastOne = option(5, "Trees to grow, each on its own sample.")
    top_levels: AtLeastOne = option(3, "Levels of each tree whose attributes are kept.")


def _near_the_root(tree: Tree, levels: int) -> set[str]:
    places: set[int] = set()
    nodes = [0]
    for _ in range(min(levels, len(tree.column))):
        places.update(int(tree.column[node]) for node in nodes)
        nodes = [child for node in nodes for child in tree.children(node)]
    return {tree.schema.attributes[place].name for place in places - {-1}}


def learn(source: Source, options: Options) -> FactorModel:
    kept: set[str] = set()
    samples = samples_by_weight(source.rows(), options.sample_fraction, source.seed)
    with progress(Message("Growing the trees"), options.trees) as advance:
        for _, sample in zip(range(options.trees), samples, strict=False):
            if len(sample):
                kept |= _near_the_root(c45_tree(sample, options), options.top_levels)
            advance(1)
    if source.schema.attributes and not kept and options.sample_fraction < 1:
        whole = Remedy("sample_fraction", 1, of_method=True)
        note("No tree tested an attribute. On a small table, try {whole}.", whole=whole)
    return naive_bayes(source, options, source.schema.select(kept))


LEARNER = Learner(
    Message("Naive Bayes on the attributes near the roots of C4.5 trees grown on small samples."),
    Options,
    learn,
    needs="counts",
)
