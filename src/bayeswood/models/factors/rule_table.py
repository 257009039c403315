"""A table over a few ranges of each of several attributes. Each of its cells is a rule."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from bayeswood.base.arrays import Adder, Floats
from bayeswood.base.options import AtLeastZero, Names
from bayeswood.base.phrases import Message, any_of, joined
from bayeswood.kernels.prediction import Lookups
from bayeswood.models.factors.factor import checked_shape
from bayeswood.schema.columns import MISSING, Column, Saved, Schema

_MOST_NAMED = 4  # levels in the label of a group that has all the others


class RuleTable(Saved, frozen=True, eq=False, tag_field="kind", tag="rules"):
    """`groups` gives each attribute's place in `log_table` for each of its codes, missing last.

    The table's last axis is the class, and `shares` is each cell's share of the training rows.
    """

    scope: Names
    groups: tuple[tuple[AtLeastZero, ...], ...]
    log_table: Floats
    shares: Floats

    @property
    def attributes(self) -> Names:
        return self.scope[:-1]

    @property
    def given(self) -> None:
        """It is a score, and no probability."""

    @property
    def strides(self) -> list[int]:
        """The cells from one group of each attribute to the next."""
        return [int(np.prod(self.shares.shape[axis + 1 :])) for axis in range(len(self.groups))]

    def check(self, schema: Schema) -> None:
        shape = tuple(len(set(groups)) for groups in self.groups)
        if (
            not self.groups
            or tuple(map(len, self.groups)) != checked_shape(schema, self.scope)[:-1]
            or tuple(max(groups) + 1 for groups in self.groups) != shape
            or (self.shares.shape, self.log_table.shape) != (shape, (*shape, len(schema.classes)))
            or not (np.abs(self.log_table) < 1e100).all()
            or not ((self.shares >= 0) & (self.shares <= 1)).all()
        ):
            raise ValueError(f"the rules over {self.scope} are not valid")

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence["RuleTable"], scale: None) -> Adder:
        tables = [term.log_table.reshape(-1, len(schema.classes)) for term in terms]
        parts = [
            np.multiply(groups, stride)
            for term in terms
            for groups, stride in zip(term.groups, term.strides, strict=True)
        ]
        return Lookups(
            np.concatenate(tables),
            np.cumsum([0, *map(len, tables)], dtype=np.intp)[:-1],
            np.cumsum([0, *(len(term.groups) for term in terms)], dtype=np.intp),
            np.array([schema.places[name] for term in terms for name in term.attributes], np.intp),
            np.cumsum([0, *map(len, parts)], dtype=np.intp),
            np.concatenate(parts).astype(np.int32),
        ).add_to

    def describe(self, schema: Schema) -> str:
        return Message("Rules on {names}", names=", ".join(self.attributes))

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        return tuple(int(cells[schema.places[name], 0]) for name in self.attributes)

    def labels(self, schema: Schema, missing: str = MISSING) -> list[list[str]]:
        """For each attribute, what each of its groups holds. A missing value is called so."""
        return [
            [_label(schema[name], np.equal(groups, n), missing) for n in range(max(groups) + 1)]
            for name, groups in zip(self.attributes, self.groups, strict=True)
        ]

    def cell_labels(self, schema: Schema) -> list[tuple[str, ...]]:
        return list(product(*self.labels(schema)))


def _label(column: Column, members: np.ndarray, missing: str) -> str:
    names, n_bins = [*column.labels, missing], column.n_bins if column.kind.is_quantity else 0
    words = [names[code] for code in np.flatnonzero(members) if code >= n_bins and names[code]]
    is_most = len(words) > max(_MOST_NAMED, len(names) / 2) or members[:-1].all()
    if members[:n_bins].all() if n_bins else is_most:
        others = [names[code] for code in np.flatnonzero(~members) if names[code]]
        return Message("not {levels}", levels=joined(others, ", ")) if others else Message("any")
    ends = np.flatnonzero(np.diff(members[:n_bins]))
    if n_bins:
        cuts = [column.cuts[end] for end in ends] if column.cuts else []
        ranges = column.binned(cuts, column.cuts_going_up).labels
        words[:0] = [ranges[n] for n, start in enumerate([0, *ends + 1]) if members[start]]
    return any_of(words)
