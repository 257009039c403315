"""What a line asks of an attribute: its words, its test and its cuts. Exports translate it."""

import math
from bisect import bisect_right
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, get_args

from bayeswood.base.options import AtLeastOne, AtLeastZero, Positive
from bayeswood.base.phrases import Message, alternatives, counted, joined
from bayeswood.cards.model.words import label_text, name_text, only_value
from bayeswood.schema.columns import Column, Saved, Schema, words_text
from bayeswood.schema.kinds import DATE, NUMBER, End

MOST_STEPS = 1000


class Cut(NamedTuple):
    """A number at which a condition or a slope changes, and whether that number is below it."""

    value: float
    is_below: bool


class Condition(Saved, frozen=True):
    """One condition on an attribute. A missing value meets it only if it says `missing`.

    On a nominal attribute it asks for one of the level `codes`. On a numeric one it asks for a
    `special` code, or for a value within its ends, which no special code is.
    """

    attribute: str
    codes: tuple[AtLeastZero, ...] = ()
    above: float | None = None
    at_least: float | None = None
    up_to: float | None = None
    below: float | None = None
    special: float | None = None
    missing: bool = False

    @property
    def ends(self) -> dict[End, float]:
        """Those that it has, by name, the lower first."""
        ends = {name: getattr(self, name) for name in get_args(End)}
        return {name: end for name, end in ends.items() if end is not None}

    @property
    def cuts(self) -> list[Cut]:
        """Where its answer changes."""
        return [Cut(end, side in ("above", "up_to")) for side, end in self.ends.items()]

    @property
    def span(self) -> tuple[float, float] | None:
        """The least and the greatest number that meets it, if any does."""
        if self.special is not None:
            return self.special, self.special
        if not self.ends:
            return None
        low = self.at_least if self.above is None else math.nextafter(self.above, math.inf)
        high = self.up_to if self.below is None else math.nextafter(self.below, -math.inf)
        return -math.inf if low is None else low, math.inf if high is None else high

    def times(self, column: Column, value: float) -> int:
        """1 if it holds for a level's code, or for a number with NaN for missing; otherwise 0."""
        if column.kind.has_levels:
            return self.missing if value == column.size else value in self.codes
        if math.isnan(value):
            return self.missing
        if value in column.special:
            return value == self.special
        return self.span is not None and self.span[0] <= value <= self.span[1]

    def text(self, column: Column) -> str:
        """What it asks for, without its attribute's name."""
        if self.special is not None:
            return Message("special code {x}", x=column.quantity.card_text(self.special))
        options = [label_text(column.labels[code]) for code in self.codes]
        if self.ends:
            ends = joined((column.quantity.end_text(*end) for end in self.ends.items()), ", ")
            value = only_value(column, (self.times(column, x) for x in column.two_values or ()))
            options.append(value if value and len(self.ends) == 1 else ends)
        if self.missing and not column.tick_box:  # whose blank is a level
            options.append(Message("missing"))
        if self.missing and column.kind.has_levels and not column.pooled:
            options.append(Message("unlisted"))
        return alternatives(options)

    def sentence(self, column: Column, titled: bool) -> str:
        """What it asks for, with its attribute's name, and its label too if it is `titled`."""
        if (text := column.source) is None:
            return Message(
                "{name} is {what}", name=name_text(column, titled), what=self.text(column)
            )
        name, words = name_text(text, False), words_text(column.words)
        lacks = Message("{name} has none of: {words}", name=name, words=words)
        if 0 in self.codes and not self.missing:
            lacks = Message("{name} is given and has none of: {words}", name=name, words=words)
        options = [(lacks, text.has_text(column.words))[code] for code in self.codes]
        if self.missing and 0 not in self.codes:
            options.append(Message("{name} is {what}", name=name, what=Message("missing")))
        return alternatives(options)

    def check(self, schema: Schema) -> None:
        """Refuse a clause that does not suit its column."""
        column = schema[self.attribute] if self.attribute in schema.places else None
        if column is None or column.cuts is not None:
            raise ValueError(f"{self.attribute!r} is not a nominal or unbinned attribute")
        if column.kind.is_quantity:
            valid = not self.codes and self.special in (None, *column.special)
            valid &= self.special is None or not self.ends
            valid &= None in (self.above, self.at_least) and None in (self.up_to, self.below)
        else:
            valid = self.span is None and all(code < column.size for code in self.codes)
        if not valid or not (self.codes or self.span or self.missing):
            raise ValueError(f"a condition on {self.attribute!r} is not valid")


class WholeSlope(NamedTuple):
    """A slope in whole numbers: step `k` starts at exactly `(low + k * step) / divisor`."""

    low: int
    step: int
    divisor: int


class Slope(Saved, frozen=True):
    """Counts each full `step` by which a value is above `low`, up to `n_steps` of them.

    A missing value counts `if_missing` steps, and a special code none.
    """

    attribute: str
    low: float
    step: Positive
    n_steps: AtLeastOne
    if_missing: AtLeastZero = 0

    @cached_property
    def whole(self) -> WholeSlope:
        """In binary 3 * 0.1 is more than 0.3, but 3 / 10 is the very number that 0.3 is read as."""
        low, step = Decimal(repr(self.low)).normalize(), Decimal(repr(self.step)).normalize()
        divisor = 10 ** max(0, -int(low.as_tuple().exponent), -int(step.as_tuple().exponent))
        return WholeSlope(int(low * divisor), int(step * divisor), divisor)

    @property
    def is_exact(self) -> bool:
        """Whether a double holds all of `whole`, with room for rounding."""
        low, step, divisor = self.whole
        return divisor <= 10**22 and abs(low) + self.n_steps * step < 10**14

    def edge(self, n_steps: int) -> float:
        """The least value that counts so many steps."""
        low, step, divisor = self.whole
        return (low + n_steps * step) / divisor

    @property
    def high(self) -> float:
        return self.edge(self.n_steps)

    @property
    def cuts(self) -> list[Cut]:
        """Where each step starts."""
        return [Cut(self.edge(n + 1), False) for n in range(self.n_steps)]

    def times(self, column: Column, value: float) -> int:
        """The steps that a number counts. NaN is missing."""
        if math.isnan(value):
            return self.if_missing
        steps = bisect_right(range(1, self.n_steps + 1), value, key=self.edge)
        return 0 if value in column.special else steps

    def text(self, column: Column) -> str:
        """Its cap is in times and not in points, which differ by class and change in a refit."""
        counts = (self.times(column, x) for x in column.two_values or ())
        if self.n_steps == 1 and not self.if_missing and (value := only_value(column, counts)):
            return value
        cap = Message("at most {times}", times=counted(self.n_steps, "time", "times"))
        cap = Message("at most once") if self.n_steps == 1 else cap
        step, low = NUMBER.card_text(self.step), column.quantity.card_text(self.low)
        if column.kind is DATE:
            return Message("each full {step} days after {low}, {cap}", step=step, low=low, cap=cap)
        if self.step != 1:
            return Message("each full {step} above {low}, {cap}", step=step, low=low, cap=cap)
        if not column.whole or self.low % 1:
            return Message("each full 1 above {low}, {cap}", low=low, cap=cap)
        if self.low:
            return Message("each one above {low}, {cap}", low=low, cap=cap)
        return Message("each one, {cap}", cap=cap)

    def check(self, schema: Schema) -> None:
        """Refuse a slope that does not suit its column."""
        if self.attribute not in schema.places or schema[self.attribute].is_coded:
            raise ValueError(f"{self.attribute!r} is not an unbinned attribute")
        if not (self.if_missing <= self.n_steps <= MOST_STEPS and self.is_exact):
            raise ValueError(f"a slope on {self.attribute!r} is not valid")
