"""The options that every kind of tree shares."""

from dataclasses import dataclass
from typing import Any

from bayeswood.base.options import AtLeastZero, Positive, option
from bayeswood.schema.table import Table

_LEAF_SHARE = 0.005


def min_leaf_option(default: float | None) -> Any:
    """Declare `min_leaf`, whose default differs from tree to tree."""
    return option(
        default,
        "Least weight in a branch; c45 and id3 ask it of two branches of a test (J48's -M). "
        "None means 0.5% of all the weight, and at least 1.",
    )


@dataclass(frozen=True)
class TreeOptions:
    """When a tree stops growing."""

    min_leaf: Positive | None = min_leaf_option(None)
    max_depth: AtLeastZero | None = option(None, "Most tests from the root to a leaf.")

    def least_branch(self, table: Table) -> float:
        """`min_leaf`, as a weight."""
        return self.min_leaf or max(1.0, _LEAF_SHARE * float(table.weights.sum()))
