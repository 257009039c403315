"""What a scorecard needs of a model: its points on a scale."""

from typing import Any

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block
from bayeswood.base.options import Names
from bayeswood.models.card import Scale
from bayeswood.models.factor_model import FactorModel

# So that the order of adding neither parts equal scores nor puts one a hair under a cut-off.
DECIMALS = 9


class Points:
    """With two classes, points are for the good one. Otherwise the class is their last axis."""

    def __init__(self, model: FactorModel, scale: Scale) -> None:
        self.model, self.scale = model, scale

    def of(self, cells: Floats) -> Any:
        """The score of each row of `Table.cells`."""
        raise NotImplementedError

    @property
    def base(self) -> Any:
        """The points that every row starts with."""
        raise NotImplementedError

    @property
    def tables(self) -> dict[Names, Floats]:
        """As `Scorecard.tables`."""
        raise NotImplementedError

    def labels(self, names: Names) -> list[list[str]]:
        """For each axis of a table, the label of every place but the last."""
        raise NotImplementedError

    def real_cells(self, name: str) -> Floats:
        """A cell in each level or bin of an attribute: none is missing, or a special code."""
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        """What `--json` prints besides the tables."""
        return {}

    def blocks(self) -> list[Block]:
        """The points as they are printed."""
        raise NotImplementedError
