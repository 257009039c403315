"""CHAID (Kass, 1980). Numeric columns are binned, and only neighbouring bins merge."""

from dataclasses import dataclass

import numpy as np

from bayeswood.base.options import option
from bayeswood.base.phrases import Message
from bayeswood.base.shared_options import SignificanceOptions
from bayeswood.datasets.source import Source
from bayeswood.kernels.chaid_merge import Merging
from bayeswood.methods import Learner
from bayeswood.models.trees.tree import Tree
from bayeswood.stats.binning import BinningOptions, binned_schema
from bayeswood.trees.grow import grow
from bayeswood.trees.options import TreeOptions
from bayeswood.trees.ranks import Ranked


@dataclass(frozen=True)
class Options(BinningOptions, SignificanceOptions, TreeOptions):
    bonferroni: bool = option(
        True, "Whether a p-value is multiplied by the number of ways to group the levels."
    )


def learn(source: Source, options: Options) -> Tree:
    rows = source.rows()
    ranked = Ranked(rows.under(binned_schema(rows, options)))
    least = options.least_branch(rows)
    n_bins = np.array([column.n_bins for column in ranked.table.schema.attributes], np.intc)

    def rule() -> Merging:
        return Merging(ranked.columns, n_bins, least, options.significance, options.bonferroni)

    return grow(ranked, rule, 2 * least, options.max_depth).tree()


LEARNER = Learner(
    Message("A CHAID tree: levels merged and tests chosen by chi-square."),
    Options,
    learn,
    needs="sample",
)
