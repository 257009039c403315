"""Options that several kinds of learner share."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from bayeswood.base.options import AtLeastOne, option


def max_parents_option(default: int | None) -> Any:
    """Declare `max_parents`, whose default differs from method to method."""
    return option(default, "Most parents of a node; a classifier's class does not count.")


@dataclass(frozen=True)
class CellLimit:
    """The limit on one table."""

    max_cells: AtLeastOne = option(1_000_000, "Most cells in one probability table.")


@dataclass(frozen=True)
class SignificanceOptions:
    """The level of a test."""

    significance: Annotated[float, msgspec.Meta(gt=0, lt=1)] = option(
        0.05, "A test finds a difference when its p-value is below this."
    )
