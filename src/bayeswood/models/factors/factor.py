"""A table of logarithms over some columns."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayeswood.base.arrays import Adder, Floats
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.kernels.factors import contract
from bayeswood.kernels.prediction import Lookups
from bayeswood.schema.columns import Saved, Schema
from bayeswood.stats.counts import shape_of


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

    def check(self, schema: Schema) -> None:
        if self.log_table.shape != (*checked_shape(schema, self.scope)[:-1], len(schema.classes)):
            raise ValueError(f"the table over {self.scope} has the wrong shape")
        if not (self.log_table < 1e100).all() or set(self.given or ()) - {*self.scope}:
            raise ValueError(f"the table over {self.scope} is not valid")

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence["Factor"], scale: None) -> Adder:
        tables = [factor.log_table.reshape(-1, len(schema.classes)) for factor in terms]
        axes = [(f, axis, name) for f in terms for axis, name in enumerate(f.attributes)]
        return Lookups(
            np.concatenate(tables),
            np.cumsum([0, *map(len, tables)], dtype=np.intp)[:-1],
            np.cumsum([0, *(len(factor.attributes) for factor in terms)], dtype=np.intp),
            np.array([schema.places[name] for _, _, name in axes], np.intp),
            np.array([math.prod(f.log_table.shape[axis + 1 : -1]) for f, axis, _ in axes], np.intp),
        ).add_to

    def describe(self, schema: Schema) -> str:
        """`P(outlook | play)` for a probability; the attributes' names for a score."""
        if self.given is None:
            return " x ".join(self.attributes) or Message("Base score")
        outcome = ", ".join(name for name in self.scope if name not in self.given)
        return f"P({outcome} | {', '.join(self.given)})" if self.given else f"P({outcome})"

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        return tuple(int(cells[schema.places[name], 0]) for name in self.attributes)

    def observing(self, codes: Mapping[str, int]) -> "Factor":
        """The part of the table in which the columns of `codes` have those values."""
        if codes.keys().isdisjoint(self.scope):
            return self
        index = [codes.get(name, slice(None)) for name in self.scope]
        scope = [name for name in self.scope if name not in codes]
        return Factor(tuple(scope), self.log_table[(*index, ...)])


def checked_shape(schema: Schema, scope: Names) -> tuple[int, ...]:
    """`shape_of`, unless the scope is not some coded attributes and then the target."""
    coded = all(name in schema and schema[name].is_coded for name in scope)
    if not coded or scope[-1:] != (schema.target,) or len(set(scope)) < len(scope):
        raise ValueError(f"{scope} is not some coded attributes followed by the target")
    return shape_of(schema, scope)


def product(factors: list[Factor], kept: Names, maximise: bool = False) -> Factor:
    """The factors multiplied, with every column but `kept` summed out, or maximised out."""
    return Factor(kept, contract(factors, kept, maximise))
