"""The lines of a card: terms that give whole points, which a person can add up."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import AtLeastOne, AtLeastZero, Names, Positive, option
from bayeswood.cells.values import Level
from bayeswood.kernels.card_lines import LineKernel
from bayeswood.models.card_words import (
    DATE_ENDS,
    ENDS,
    Say,
    label_text,
    name_text,
    number_text,
    value_text,
)
from bayeswood.models.term import Adder
from bayeswood.schema.columns import Column, Saved, Schema

MOST_STEPS = 1000
Points = Annotated[int, msgspec.Meta(ge=-(10**12), le=10**12)]
Score = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]


@dataclass(frozen=True)
class ScaleOptions:
    """The scale of a scorecard."""

    good: Level | None = option(
        None, "The class that points favour; by default, told from the labels or their shares."
    )
    points: Score = option(600, "The score at which the odds of that class are as given.")
    odds: Positive = option(50, "Its odds, to 1, at that score.")
    points_to_double: Positive = option(20, "The points that double the odds.")


class Scale(Saved, frozen=True):
    """What points mean. With two classes only the class `good` gets any; otherwise it is None."""

    good: AtLeastZero | None
    points: Score
    odds: Positive
    points_to_double: Positive

    @property
    def unit(self) -> float:
        """The log odds that one point is worth."""
        return math.log(2) / self.points_to_double

    def origin(self, n_classes: int) -> Floats:
        """Each class's log score at no points."""
        scores = np.zeros(n_classes)
        if self.good is not None:
            scores[self.good] = math.log(self.odds) - self.points * self.unit
        return scores


class Clause(Saved, frozen=True):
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
    def ends(self) -> dict[str, float]:
        """Those that it has, by name, the lower first."""
        ends = {name: getattr(self, name) for name in ("above", "at_least", "up_to", "below")}
        return {name: end for name, end in ends.items() if end is not None}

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

    def text(self, column: Column, say: Say) -> str:
        """What it asks for, without its attribute's name."""
        if self.special is not None:
            return say("special code {x}", x=value_text(column, self.special))
        words = DATE_ENDS if column.date or column.clock else ENDS
        ends = ", ".join(say(words[side], x=value_text(column, x)) for side, x in self.ends.items())
        options = [label_text(column.labels[code]) for code in self.codes] + [ends] * bool(ends)
        if self.missing:
            options += [say("missing")] + [say("unlisted")] * (not column.is_numeric)
        if len(options) < 2:
            return "".join(options)
        return say("{first} or {last}", first=", ".join(options[:-1]), last=options[-1])

    def check(self, schema: Schema) -> None:
        """Refuse a clause that does not suit its column."""
        column = schema[self.attribute] if self.attribute in schema.places else None
        if column is None or column.cuts is not None:
            raise ValueError(f"{self.attribute!r} is not a nominal or unbinned attribute")
        if column.is_numeric:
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

    def text(self, column: Column, say: Say) -> str:
        ends = {"low": value_text(column, self.low), "high": value_text(column, self.high)}
        ends["step"] = number_text(self.step)
        if column.date:
            return say("each full {step} days after {low}, up to {high}", **ends)
        return say("each full {step} above {low}, up to {high}", **ends)

    def check(self, schema: Schema) -> None:
        """Refuse a slope that does not suit its column."""
        if self.attribute not in schema.places or schema[self.attribute].is_coded:
            raise ValueError(f"{self.attribute!r} is not an unbinned attribute")
        if not (self.if_missing <= self.n_steps <= MOST_STEPS and self.is_exact):
            raise ValueError(f"a slope on {self.attribute!r} is not valid")


class Line(Saved, frozen=True, eq=False, tag_field="kind", tag="line"):
    """`points` for each class, once if all the `clauses` hold, or once for each step of `slope`.

    The line with neither is the card's start. `counts`, of shape (times, classes), weighs the
    training rows that got the points 0 times, once, and so on.
    """

    points: tuple[Points, ...]
    counts: Floats
    clauses: tuple[Clause, ...] = ()
    slope: Slope | None = None

    @property
    def parts(self) -> Sequence[Clause | Slope]:
        return self.clauses if self.slope is None else (self.slope,)

    @cached_property
    def attributes(self) -> Names:
        return tuple(part.attribute for part in self.parts)

    @property
    def given(self) -> None:
        """A line is a score, and no probability."""

    @property
    def most_times(self) -> int:
        return self.slope.n_steps if self.slope else 1

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence["Line"], scale: Scale) -> Adder:
        """The points are added first, so that equal totals get the very same probabilities."""
        kernel, has_start = line_kernel(schema, terms), not all(line.parts for line in terms)
        origin = scale.origin(len(schema.classes)) * has_start
        points = np.array([line.points for line in terms], np.float64)

        def add(cells: Floats, scores: Floats) -> None:
            scores += np.einsum("lr,lk->rk", kernel.times(cells), points) * scale.unit + origin

        return add

    def describe(self, schema: Schema, say: Say = str.format, seen: Container[Names] = ()) -> str:
        """A rule need not repeat the label of an attribute that the reader has `seen`."""
        named = [(name_text(schema[n], (n,) not in seen), schema[n]) for n in self.attributes]
        if self.slope:
            return f"{name_text(named[0][1])}: {self.slope.text(named[0][1], say)}"
        pairs = zip(named, self.clauses, strict=True)
        said = (
            say("{name} is {what}", name=n, what=c.text(column, say)) for (n, column), c in pairs
        )
        return say(" and ").join(said) or say("Start with")

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        return (int(line_kernel(schema, [self]).times(cells)[0, 0]),)

    def check(self, schema: Schema) -> None:
        for part in self.parts:
            part.check(schema)
        if (
            (self.slope and self.clauses)
            or len({*self.attributes}) < len(self.attributes)
            or len(self.points) != len(schema.classes)
            or self.counts.shape != (self.most_times + 1, len(self.points))
            or not ((self.counts >= 0) & (self.counts < 1e300)).all()
        ):
            raise ValueError(f"a line on {self.attributes} is not valid")


def line_kernel(schema: Schema, lines: Sequence[Line]) -> LineKernel:
    """What scores the lines on the cells of rows under `schema`."""
    tests, members, specials = [], [0], [0.0]
    for number, line in enumerate(lines):
        for part in line.parts:
            column = schema[part.attribute]
            test = {
                "line": number,
                "column": schema.places[column.name],
                "first_member": -1,
                "first_special": len(specials),
                **dict.fromkeys(("low", "high", "step", "divisor", "n_steps"), 0),
            }
            if isinstance(part, Slope):
                test |= part.whole._asdict()
                test |= {"n_steps": part.n_steps, "if_missing": part.if_missing}
            else:
                test["low"], test["high"] = part.span or (math.inf, -math.inf)  # type: ignore[assignment]
                test["if_missing"] = part.missing
                if not column.is_numeric:
                    test["first_member"] = len(members)
                    members += [*np.isin(np.arange(column.size), part.codes), part.missing]
            if isinstance(part, Slope) or part.special is None:
                specials += column.special
            tests.append(test | {"last_special": len(specials)})
    return LineKernel(
        tests, np.array(members, np.uint8), np.array(specials, np.float64), len(lines)
    )
