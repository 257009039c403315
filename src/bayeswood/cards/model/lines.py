"""The lines of a card: terms that give whole points, which a person can add up."""

import math
from collections.abc import Container, Sequence
from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np

from bayeswood.base.arrays import Adder, Floats
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, all_of, joined
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.words import name_text
from bayeswood.kernels.card_lines import LineKernel
from bayeswood.schema.columns import Saved, Schema

Points = Annotated[int, msgspec.Meta(ge=-(10**12), le=10**12)]


class Line(Saved, frozen=True, eq=False, tag_field="kind", tag="line"):
    """`points` for each class, once if all the `clauses` hold, or once for each step of `slope`.

    The line with neither is the card's start. `counts`, of shape (times, classes), weighs the
    training rows that got the points 0 times, once, and so on. A line that `is_average` was not
    learnt: it gives a blank or a special code the mean points of its attribute.
    """

    points: tuple[Points, ...]
    counts: Floats
    clauses: tuple[Condition, ...] = ()
    slope: Slope | None = None
    is_average: bool = False

    @property
    def parts(self) -> Sequence[Condition | Slope]:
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

    def describe(self, schema: Schema, seen: Container[Names] = ()) -> str:
        """A rule need not repeat the label of an attribute that the reader has `seen`."""
        if self.slope:
            column = schema[self.slope.attribute]
            return joined([name_text(column), ": ", self.slope.text(column)])
        said = [c.sentence(schema[c.attribute], (c.attribute,) not in seen) for c in self.clauses]
        if len(said) > 1:  # the brackets keep an "or" from reaching past an "and"
            return all_of(joined(["(", each, ")"]) for each in said)
        return said[0] if said else Message("Start with")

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
                if column.kind.has_levels:
                    test["first_member"] = len(members)
                    members += [*np.isin(np.arange(column.size), part.codes), part.missing]
            if isinstance(part, Slope) or part.special is None:
                specials += column.special
            tests.append(test | {"last_special": len(specials)})
    return LineKernel(
        tests, np.array(members, np.uint8), np.array(specials, np.float64), len(lines)
    )
