"""A table of logarithms over some columns."""

from collections.abc import Mapping

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.data.schema import Saved
from bayeswood.kernels.factors import contract


class Factor(Saved, frozen=True, eq=False, tag_field="kind", tag="factor"):
    """`log_table` has one axis per column of `scope`.

    If `given` is not None, the table is the probability of the rest of the scope given those
    columns; otherwise it is just a score.

    In a classifier the last axis is the class, and every other axis ends with a place for a
    missing value. In a network the last axis is the node, and there are no such places.
    """

    scope: Names
    log_table: Floats
    given: Names | None = None

    @property
    def attributes(self) -> Names:
        """The scope of a classifier's factor, without the class."""
        return self.scope[:-1]

    def observing(self, codes: Mapping[str, int]) -> "Factor":
        """The part of the table in which the columns of `codes` have those values."""
        if codes.keys().isdisjoint(self.scope):
            return self
        index = [codes.get(name, slice(None)) for name in self.scope]
        scope = [name for name in self.scope if name not in codes]
        return Factor(tuple(scope), self.log_table[(*index, ...)])


def product(factors: list[Factor], kept: Names, maximise: bool = False) -> Factor:
    """The factors multiplied, with every column but `kept` summed out, or maximised out."""
    return Factor(kept, contract(factors, kept, maximise))
