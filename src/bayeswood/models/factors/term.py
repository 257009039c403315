"""What every kind of term offers: a table, a density, or a card's line."""

from collections.abc import Sequence
from typing import Any, Protocol

from bayeswood.base.arrays import Adder, Floats
from bayeswood.base.options import Names
from bayeswood.schema.columns import Schema


class Term(Protocol):
    """A part of each class's log score."""

    @property
    def attributes(self) -> Names: ...

    def check(self, schema: Schema) -> None:
        """Raise a ValueError if a kernel could not trust it."""

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence[Any], scale: Any) -> Adder:
        """What scores some terms of this kind together. `scale` is a card's."""

    def describe(self, schema: Schema) -> str:
        """What it is called."""

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        """The entry that one row takes: a table's codes, or the times that a line counts."""


class TermSum:
    """Adds up terms for the cells of rows."""

    def __init__(self, schema: Schema, terms: Sequence[Term], scale: Any) -> None:
        kinds: dict[Any, None] = dict.fromkeys(map(type, terms))
        self._adders = [k.scorer(schema, [t for t in terms if type(t) is k], scale) for k in kinds]

    def add_to(self, cells: Floats, scores: Floats) -> None:
        for add in self._adders:
            add(cells, scores)
