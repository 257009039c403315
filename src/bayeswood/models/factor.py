"""A table of logarithms over some columns."""

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.data.schema import Saved


class Factor(Saved, frozen=True, eq=False, tag_field="kind", tag="factor"):
    """`log_table` has one axis per column of `scope`.

    If `given` is not None, the table is the probability of the rest of the scope given those
    columns; otherwise it is just a score.

    In a classifier the last axis is the class, and every other axis ends with a place for a
    missing value.
    """

    scope: Names
    log_table: Floats
    given: Names | None = None

    @property
    def attributes(self) -> Names:
        """The scope of a classifier's factor, without the class."""
        return self.scope[:-1]
