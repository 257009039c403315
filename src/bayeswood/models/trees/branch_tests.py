"""What the branches of a tree ask, as values that can be joined and put into words."""

import math
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.phrases import Message, any_of, joined
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import MISSING, Column
from bayeswood.schema.kinds import TIME_OF_DAY

_SIGNS = {"<=": "≤", ">=": "≥"}


class BranchTest(NamedTuple):
    """Some of a column's `codes`, in rising order; or its numbers `above` and `up_to` two ends."""

    column: Column
    codes: tuple[int, ...] = ()
    above: float = -math.inf
    up_to: float = math.inf
    halfway: bool = False  # as in `Tree`

    def __and__(self, other: "BranchTest") -> "BranchTest":
        codes = tuple(sorted(set(self.codes).intersection(other.codes)))
        ends = max(self.above, other.above), min(self.up_to, other.up_to)
        return BranchTest(self.column, codes, *ends, self.halfway)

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

    def text(self, name: str | None = None) -> str:
        """Such as `outlook = sunny`, `job in {a, b}` or `25 < age <= 40 or missing`.

        `name` stands for the column's own.
        """
        name, ends = self.column.name if name is None else name, self._range()
        if self.takes_missing and not self._known:
            return Message("{name} is missing", name=name)
        if ends is None and len(self._known) == 1:
            text: str = joined([name, " = ", self.column.labels[self._known[0]]])
        elif ends is None:
            text = Message("{name} in {levels}", name=name, levels=self._set())
        elif not ends and self.column.special:
            text = Message("{name} is any real value", name=name)
        elif not ends:
            text = Message("{name} is known", name=name)
        else:
            *lower, (sign, end) = (self._printed(side, cut) for side, cut in ends.items())
            start = "".join(f"{low} {above.replace('>', '<')} " for above, low in lower)
            text = f"{start}{name} {sign} {end}"
        return self._or_codes(text, Message("missing"))

    def brief(self) -> str:
        """For a drawing, without the column's name: `= sunny`, `≤ 75` or `(25, 40]`."""
        ends = self._range()
        if self.takes_missing and not self._known:
            return joined(["= ", MISSING])
        if ends is None:
            is_one = len(self._known) == 1
            text: str = joined(
                ["= ", self.column.labels[self._known[0]] if is_one else self._set()]
            )
        elif not ends:
            text = Message("any real value") if self.column.special else joined(["≠ ", MISSING])
        else:
            *lower, (sign, end) = (self._printed(side, cut) for side, cut in ends.items())
            text = f"{_SIGNS.get(sign, sign)} {end}"
            for above, low in lower:
                text = f"{'[' if above == '>=' else '('}{low}, {end}{']' if sign == '<=' else ')'}"
        return self._or_codes(text, MISSING)

    def _set(self) -> str:
        return joined(["{", joined((self.column.labels[code] for code in self._known), ", "), "}"])

    def _or_codes(self, text: str, missing: str) -> str:
        """With the special codes that meet a range too, and with a missing value if it does."""
        special = self._special if self.codes and self._range() is not None else []
        others = [
            *map(self.column.special_label, special),
            *([missing] if self.takes_missing else []),
        ]
        return any_of([text, *others]) if others else text

    def _printed(self, side: str, cut: float) -> tuple[str, str]:
        """The sign and the text of one end. A threshold that a row had is given in full."""
        text, goes_up = self.column.text(cut), False
        if self.column.is_coded or self.column.kind is TIME_OF_DAY or self.halfway:
            text, goes_up = self.column.cut_text(cut, side in ("at_least", "below"))
        if not self.column.is_coded and "e" in text and round(float(text), 6) == float(text):
            # J48 writes no exponent.
            text = f"{Decimal(text):f}"
        return (("<=", "<") if side in ("up_to", "below") else (">", ">="))[goes_up], text


def branch_tests(tree: Tree, node: int) -> list[BranchTest]:
    """What each branch of a node asks."""
    column = tree.schema.attributes[tree.column[node]]
    if not column.is_coded:
        threshold = float(tree.threshold[node])
        whole = BranchTest(column, halfway=tree.halfway)
        return [whole._replace(up_to=threshold), whole._replace(above=threshold)]
    start = tree.first_route[node]
    if start < 0:
        return [BranchTest(column, (code,)) for code in range(column.size)]
    routes = tree.routes[start : start + column.size + 1]
    codes = np.flatnonzero(routes >= 0)
    groups: list[list[int]] = [[] for _ in tree.children(node)]
    for code, branch in zip(codes.tolist(), routes[codes].tolist(), strict=True):
        groups[branch].append(code)
    return [BranchTest(column, tuple(group)) for group in groups]
