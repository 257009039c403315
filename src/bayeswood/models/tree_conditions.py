"""What the branches of a tree ask, as values that can be joined and put into words."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from bayeswood.models.tree import Tree
from bayeswood.schema.columns import Column


class Condition(NamedTuple):
    """Some of a column's `codes`, in rising order; or its numbers `above` and `up_to` two ends."""

    column: Column
    codes: tuple[int, ...] = ()
    above: float = -math.inf
    up_to: float = math.inf
    halfway: bool = False  # as in `Tree`

    def __and__(self, other: "Condition") -> "Condition":
        codes = tuple(sorted(set(self.codes).intersection(other.codes)))
        ends = max(self.above, other.above), min(self.up_to, other.up_to)
        return Condition(self.column, codes, *ends, self.halfway)

    @property
    def takes_missing(self) -> bool:
        return self.codes[-1:] == (self.column.size,)

    @property
    def _known(self) -> tuple[int, ...]:
        return self.codes[:-1] if self.takes_missing else self.codes

    @property
    def _special(self) -> list[float]:
        return [number for number, code in self.column.special_codes.items() if code in self.codes]

    @property
    def has_alternatives(self) -> bool:
        """Whether its text has an `or`, and so needs brackets among other conditions."""
        return len(self.codes) > 1 and (
            self.takes_missing or bool(self._special and self._range() is not None)
        )

    def _range(self) -> dict[str, float] | None:
        """The ends of a range of numbers, by name; None if the condition is not one range."""
        if not self.column.is_coded:
            ends = {"above": self.above, "up_to": self.up_to}
            return {name: end for name, end in ends.items() if math.isfinite(end)}
        cuts, going_up = self.column.cuts, self.column.cuts_going_up
        known = [code for code in self.codes if code < self.column.n_bins]
        if cuts is None or not known or known[-1] - known[0] >= len(known):
            return None
        ends = {}
        if known[0]:
            ends["at_least" if cuts[known[0] - 1] in going_up else "above"] = cuts[known[0] - 1]
        if known[-1] < len(cuts):
            ends["below" if cuts[known[-1]] in going_up else "up_to"] = cuts[known[-1]]
        return ends

    def to_dict(self) -> dict[str, Any]:
        """The column, its `levels` or the ends of its range, and whether `missing` meets it.

        If the column has special codes, `special` lists those that meet it.
        """
        asked: dict[str, Any] | None = self._range()
        if asked is None:
            levels = self.column.levels or self.column.labels
            asked = {"levels": [levels[code] for code in self._known]}
        if self.column.special_codes:
            asked = asked | {"special": self._special}
        return {"attribute": self.column.name, **asked, "missing": self.takes_missing}

    def text(self) -> str:
        """Such as `outlook = sunny`, `job in {a, b}` or `25 < age <= 40 or missing`."""
        name, ends = self.column.name, self._range()
        if self.takes_missing and not self._known:
            return f"{name} is missing"
        if ends is None:
            labels = [self.column.labels[code] for code in self._known]
            asked = f"= {labels[0]}" if len(labels) == 1 else f"in {{{', '.join(labels)}}}"
            text = f"{name} {asked}"
        elif not ends:
            text = f"{name} is {'any real value' if self.column.special else 'known'}"
        else:
            *lower, (sign, end) = (self._printed(side, cut) for side, cut in ends.items())
            start = "".join(f"{low} {above.replace('>', '<')} " for above, low in lower)
            text = f"{start}{name} {sign} {end}"
        if ends is not None:
            text = " or ".join([text, *map(self.column.special_label, self._special)])
        return text + " or missing" * self.takes_missing

    def _printed(self, side: str, cut: float) -> tuple[str, str]:
        """The sign and the text of one end. A threshold that a row had is given in full."""
        text, goes_up = self.column.text(cut), False
        if self.column.is_coded or self.column.clock or self.halfway:
            text, goes_up = self.column.cut_text(cut, side in ("at_least", "below"))
        if not self.column.is_coded and "e" in text and round(float(text), 6) == float(text):
            # J48 writes no exponent.
            text = f"{Decimal(text):f}"
        return (("<=", "<") if side in ("up_to", "below") else (">", ">="))[goes_up], text


def branch_conditions(tree: Tree, node: int) -> list[Condition]:
    """What each branch of a node asks."""
    column = tree.schema.attributes[tree.column[node]]
    if not column.is_coded:
        threshold = float(tree.threshold[node])
        whole = Condition(column, halfway=tree.halfway)
        return [whole._replace(up_to=threshold), whole._replace(above=threshold)]
    start = tree.first_route[node]
    if start < 0:
        return [Condition(column, (code,)) for code in range(column.size)]
    routes = tree.routes[start : start + column.size + 1]
    codes = np.flatnonzero(routes >= 0)
    groups: list[list[int]] = [[] for _ in tree.children(node)]
    for code, branch in zip(codes.tolist(), routes[codes].tolist(), strict=True):
        groups[branch].append(code)
    return [Condition(column, tuple(group)) for group in groups]
