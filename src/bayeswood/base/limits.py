"""The options that keep probability tables to a workable size."""

from dataclasses import dataclass
from typing import Any

from bayeswood.base.options import AtLeastOne, option


def max_parents_option(default: int | None) -> Any:
    """Declare `max_parents`, whose default differs from method to method."""
    return option(default, "Most parents of a node; a classifier's class does not count.")


@dataclass(frozen=True)
class CellLimit:
    """The limit on one table."""

    max_cells: AtLeastOne = option(1_000_000, "Most cells in one probability table.")
