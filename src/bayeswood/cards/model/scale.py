"""What a card's points mean."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import AtLeastZero, Positive, option
from bayeswood.cells.values import Level
from bayeswood.schema.columns import Saved

Score = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
_TIE = 4e-9  # log odds; nearer to even than this, the first class is the answer


@dataclass(frozen=True)
class ScaleOptions:
    """The scale of a scorecard."""

    good: Level | None = option(
        None, "The class that points favour; by default, told from the labels or their shares."
    )
    points: Score = option(600, "The score at which the odds of that class are as given.")
    odds: Positive = option(50, "Its odds, to 1, at that score.")
    points_to_double: Positive = option(20, "The points that double the odds.")


class TotalRows(NamedTuple):
    """The `weight` of the training rows with a total, and of their `events`. They are worth `size`
    independent rows.
    """

    total: int
    weight: Positive
    events: Annotated[float, msgspec.Meta(ge=0)]
    size: Positive


class Scale(Saved, frozen=True):
    """What points mean. With two classes only the class `good` gets any; otherwise it is None.

    A risk score has `totals`. Its points are for the event, which takes the place of `good`.
    """

    good: AtLeastZero | None
    points: Score
    odds: Positive
    points_to_double: Positive
    totals: tuple[TotalRows, ...] = ()

    def __post_init__(self) -> None:
        if any(self.good is None or not x.events <= x.weight < 1e300 for x in self.totals):
            raise ValueError("the totals of the risk score are not valid")

    @property
    def is_risk(self) -> bool:
        return bool(self.totals)

    @property
    def followed(self) -> int:
        """Of two classes, that whose rate a page shows: the event, or else the bad one."""
        assert self.good is not None
        return self.good if self.is_risk else 1 - self.good

    @property
    def unit(self) -> float:
        """The log odds that one point is worth."""
        return math.log(2) / self.points_to_double

    @property
    def turning_total(self) -> int:
        """With no cut-off, the least whole total that gives the class that the points are for."""
        even, slack = self.points - math.log(self.odds) / self.unit, _TIE / self.unit
        return math.floor(even + slack) + 1 if self.good else math.ceil(even - slack)

    def origin(self, n_classes: int) -> Floats:
        """Each class's log score at no points."""
        scores = np.zeros(n_classes)
        if self.good is not None:
            scores[self.good] = math.log(self.odds) - self.points * self.unit
        return scores
