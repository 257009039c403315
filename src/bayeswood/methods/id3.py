"""ID3 (Quinlan, 1986), with thresholds on numeric columns."""

from bayeswood.base.phrases import Message
from bayeswood.datasets.source import Source
from bayeswood.kernels.gain_ratio import InformationGain
from bayeswood.methods import Learner
from bayeswood.models.trees.tree import Tree
from bayeswood.trees.grow import grow
from bayeswood.trees.options import TreeOptions
from bayeswood.trees.ranks import Ranked


def learn(source: Source, options: TreeOptions) -> Tree:
    ranked = Ranked(source.rows())
    least = options.least_branch(ranked.table)
    draft = grow(
        ranked, lambda: InformationGain(ranked.columns, least), 2 * least, options.max_depth
    )
    return draft.tree()


LEARNER = Learner(
    Message("An ID3 tree: information gain, unpruned."), TreeOptions, learn, needs="sample"
)
