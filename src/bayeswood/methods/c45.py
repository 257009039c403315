"""C4.5 (Quinlan, 1993)."""

from bayeswood.base.phrases import Message
from bayeswood.datasets.source import Source
from bayeswood.methods import Learner
from bayeswood.models.trees.tree import Tree
from bayeswood.trees.c45 import C45Options, c45_tree


def learn(source: Source, options: C45Options) -> Tree:
    return c45_tree(source.rows(), options)


LEARNER = Learner(
    Message("A C4.5 tree, identical to Weka's J48."),
    C45Options,
    learn,
    needs="sample",
    class_weights="survey",
)
