"""What a scorecard needs of a model: its points on a scale."""

from typing import Any, Protocol

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.cards.model.scale import Scale
from bayeswood.documents.blocks import Block
from bayeswood.models.factors.factor_model import FactorModel

# So that the order of adding neither parts equal scores nor puts one a hair under a cut-off.
DECIMALS = 9


class Points(Protocol):
    """With two classes, points are for the good one. Otherwise the class is their last axis."""

    model: FactorModel
    scale: Scale

    def of(self, cells: Floats) -> Any:
        """The score of each row of `Table.cells`."""

    @property
    def base(self) -> Any:
        """The points that every row starts with."""

    @property
    def tables(self) -> dict[Names, Floats]:
        """As `Scorecard.tables`."""

    def labels(self, names: Names) -> list[list[str]]:
        """For each axis of a table, the label of every place but the last."""

    def details(self) -> dict[str, Any]:
        """What `--json` prints besides the tables."""
        return {}

    def blocks(self) -> list[Block]:
        """The points as they are printed."""
