"""What a card keeps of each attribute that it was offered, for its weight of evidence."""

from typing import Literal

from bayeswood.base.arrays import Floats
from bayeswood.schema.columns import Column, Saved

Flaw = Literal["empty", "constant", "identifier", "duplicate"]


class Candidate(Saved, frozen=True, eq=False):
    """`counts` weighs the training rows by the `column`'s codes, missing last, and by class.

    The column holds no rare level and no rare value. It has a `flaw` if it could not be used.
    """

    column: Column
    counts: Floats
    flaw: Flaw | None = None

    def check(self, n_classes: int) -> None:
        fits = self.column.is_coded and self.counts.shape == (self.column.size + 1, n_classes)
        if not fits or not ((self.counts >= 0) & (self.counts < 1e300)).all():
            raise ValueError(f"the counts of the candidate {self.column.name!r} are not valid")
