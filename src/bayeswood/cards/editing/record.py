"""What an expert did to a card, and what it cost."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from msgspec.structs import asdict

from bayeswood.base.options import AtLeastZero
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.lines import Line
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Saved, Schema


class Quality(Saved, frozen=True):
    """How a card does on some rows. `gini` needs two classes."""

    log_loss: float
    accuracy: float
    gini: float | None = None


class Change(NamedTuple):
    """A line's points in the learnt card and in the edited one; None where it has no such line."""

    line: str
    edit: Literal["added", "deleted", "locked", "added and locked", "refitted", "none"]
    before: int | tuple[int, ...] | None
    after: int | tuple[int, ...] | None


class EditRecord(Saved, frozen=True, eq=False):
    """The card as it was `learnt`, and the places of the `locked` lines in the edited one.

    On `n_rows` rows, `before` measures the learnt card, `refitted` its lines with their points
    fitted again, and `after` the edited card. The last two differ by the edits alone.
    """

    learnt: FactorModel
    locked: tuple[AtLeastZero, ...]
    n_rows: AtLeastZero
    before: Quality
    refitted: Quality
    after: Quality

    def __post_init__(self) -> None:
        if self.learnt.scale is None:
            raise ValueError("the model that was edited is not a card")

    @property
    def cost(self) -> dict[str, float]:
        """How much worse each figure is `after` than `refitted`."""
        without, after = asdict(self.refitted), asdict(self.after)
        return {
            name: after[name] - value if name == "log_loss" else value - after[name]
            for name, value in without.items()
            if value is not None and after[name] is not None
        }

    def changes(self, card: FactorModel) -> list[Change]:
        """Every line of either card. One whose cut was moved is deleted, and another added.

        Average points only follow from the lines, and are left out.
        """
        learnt = (line for line in self.learnt.lines if not line.is_average)
        earlier = {conditions_of(self.learnt.schema, line): line for line in learnt}
        found = []
        for place, line in enumerate(card.lines):
            if line.is_average:
                continue
            old, is_locked = (
                earlier.pop(conditions_of(card.schema, line), None),
                place in self.locked,
            )
            text, now = line.describe(card.schema), _points(card, line)
            if old is None:
                found.append(Change(text, "added and locked" if is_locked else "added", None, now))
            elif is_locked:
                found.append(Change(text, "locked", _points(self.learnt, old), now))
            else:
                then = _points(self.learnt, old)
                found.append(Change(text, "none" if then == now else "refitted", then, now))
        return found + [
            Change(old.describe(self.learnt.schema), "deleted", _points(self.learnt, old), None)
            for old in earlier.values()
        ]


def _points(card: FactorModel, line: Line) -> int | tuple[int, ...]:
    return line.points if card.scale is None or card.scale.good is None else sum(line.points)


def points_text(points: int | tuple[int, ...] | None) -> str:
    """The points of a `Change`."""
    if isinstance(points, tuple):
        return " / ".join(map(str, points))
    return "" if points is None else str(points)


def conditions_of(schema: Schema, line: Line) -> Hashable:
    """What a line asks for. It is the same under any schema, whatever its levels' codes."""

    def plain(condition: Condition) -> Hashable:
        levels = schema[condition.attribute].levels or ()
        named = frozenset(levels[code] for code in condition.codes)
        return condition.attribute, named, condition.span, condition.missing

    return line.slope, frozenset(map(plain, line.clauses))


def overlaps(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """The places of each two ranges or groups of one attribute that a value can both meet."""
    single = [(at, line.clauses[0]) for at, line in enumerate(lines) if len(line.clauses) == 1]
    for (first, one), (second, other) in combinations(single, 2):
        if one.attribute != other.attribute:
            continue
        share = (one.missing and other.missing) or bool({*one.codes} & {*other.codes})
        if one.span and other.span and one.special == other.special:
            share |= max(one.span[0], other.span[0]) <= min(one.span[1], other.span[1])
        if share:
            yield first, second
