"""What PMML and ONNX share: patterns that read text, and arithmetic as calls of PMML's functions.

Neither format runs a program of ours, so each formula is built from the format's own operators.
Both work out every branch of an `if`, or may, so no branch divides by zero or leaves a domain.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.values import TRUTHS
from bayeswood.export import normal
from bayeswood.export.attributes import MISSING_TEXTS, Attribute
from bayeswood.export.outline import CLASS, Curve, Curves, Node, Outline
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE, NUMBER, TIME_OF_DAY

# The patterns mean the same in RE2, which ONNX names, and in PCRE, which PMML names.
WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what `str.strip` takes
SPACE = r"[\x{9}-\x{d}\x{1c}-\x{20}\x{85}\x{a0}\x{1680}"
SPACE += r"\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"
SPACES = f"{SPACE}*"
_NUMBER = r"[+-]?([0-9]{1,99}(\.[0-9]{0,99})?|\.[0-9]{1,99})([eE][+-]?0*[0-9]{1,2})?"
NUMBER_PATTERN = SPACES + _NUMBER + SPACES
_LEAP_YEAR = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DATE = rf"\s*([0-9]{{4}}-{_DAY}|{_LEAP_YEAR}-02-29)([T ].*)?\s*"
_TIME = r"\s*[0-9]{1,3}:[0-5][0-9](:[0-5][0-9]([.Z+-][0-9:+-]*)?)?\s*"


class Calculator(Protocol):
    """Builds a format's expressions. An argument is an expression or a number."""

    def __call__(self, function: str, *arguments: Any) -> Any: ...

    def kept(self, expression: Any) -> Any:
        """The expression, in a form that is worked out once however often it is used."""


def takes_text(column: Column) -> bool:
    """Levels, dates and times come in as text, and all else as doubles."""
    return column.kind is not NUMBER


def check_levels(attribute: Attribute, format_name: str) -> None:
    """Refuse a level that the format cannot tell from a missing value."""
    if "" in (attribute.column.levels or ()) and not attribute.column.tick_box:
        raise BayeswoodError(
            "Column {column!r} has the empty text as a level, and in {format} that is a missing "
            "value. Give the level a name and fit again, or export source code.",
            column=attribute.column.name,
            format=format_name,
        )


def any_of(texts: Iterable[str]) -> str:
    """A pattern for just these texts."""
    spelt = ("".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text) for text in texts)
    return f"(?:{'|'.join(spelt)})"


def truth_pattern(number: float) -> str:
    """The words that stand for 0, or for 1."""
    return f"{SPACES}(?i:{any_of(word for word, x in TRUTHS.items() if x == number)}){SPACES}"


def missing_pattern(attribute: Attribute) -> str:
    """The texts that stand for no date or time."""
    own = any_of(attribute.missing_texts)
    return f"{SPACES}(?:{any_of(MISSING_TEXTS)}|(?i:{own})){SPACES}"


def moment_pattern(column: Column) -> tuple[str, str]:
    """The pattern of the column's dates or times, and a text that matches it."""
    return {DATE: (_DATE, "1970-01-01"), TIME_OF_DAY: (_TIME, "0:00:00")}[column.quantity]


def moment(f: Calculator, column: Column, parts: list[Any]) -> Any:
    """Days since 1970 of a year, month and day; or hours, minutes and seconds as part of a day."""
    if column.kind is not DATE:
        return f("/", f("sum", f("*", parts[0], 3600), f("*", parts[1], 60), parts[2]), 86400)
    # Years run from March, so that a leap day ends one.
    is_early = f("lessThan", parts[1], 3)
    year = f.kept(f("-", parts[0], f("if", is_early, 1, 0)))
    month = f("+", parts[1], f("if", is_early, 9, -3))
    by_4, by_100, by_400 = (f("floor", f("/", year, n)) for n in (4, 100, 400))
    before_month = f("floor", f("/", f("+", f("*", month, 153), 2), 5))
    return f(
        "sum", f("*", year, 365), f("-", by_4, by_100), by_400, before_month, parts[2], -719469
    )


def within(f: Calculator, value: Any, low: float, high: float) -> Any:
    """Whether a known value is from `low` to `high`."""
    if low == high:
        return f("equal", value, low)
    return f("and", f("greaterOrEqual", value, low), f("lessOrEqual", value, high))


def gap_free(f: Calculator, outline: Outline, is_missing: Callable[[int], Any]) -> list[Any]:
    """For each parent, that it is known or none of its children is. Neither format can sum out."""
    arcs = outline.arcs
    missing = {n: is_missing(n) for n in sorted({*arcs}.union(*arcs.values()) - {CLASS})}
    return [
        f("not", missing[parent])
        if CLASS in children
        else f("or", f("not", missing[parent]), f("and", *map(missing.get, children)))
        for parent, children in arcs.items()
    ]


def count_density(f: Calculator, term: Curves, curve: Curve, value: Any) -> Any:
    """The log likelihood of a known value under a `poisson`, `weka` or `linear` curve."""
    if line := curve.straight:
        held = f("min", f("max", value, line.low), line.high)
        return f("*", f("-", held, line.mean), line.slope)
    mean = curve.means[0]
    if term.distribution == "poisson":
        return f("-", f("*", f("min", f("max", value, 0), 1e100), math.log(mean)), mean)
    distance = f.kept(f("-", f("*", f("rint", f("/", value, term.step)), term.step), mean))
    upper, lower = (
        _normal_below(f, f.kept(f("/", f("+", distance, half), curve.deviations[0])))
        for half in (term.step / 2, -term.step / 2)
    )
    return f("ln", f("max", f("-", upper, lower), normal.LEAST_MASS))


def _normal_below(f: Calculator, z: Any) -> Any:
    x = f.kept(f("min", f("*", f("abs", z), math.sqrt(0.5)), normal.FARTHEST))
    t = f.kept(f("/", f("-", x, 4), f("+", x, 4)))
    polynomial: Any = normal.COEFFICIENTS[0]
    for coefficient in normal.COEFFICIENTS[1:]:
        polynomial = f("+", f("*", polynomial, t), coefficient)
    bell = f("exp", f("-", 0, f("*", x, x)))
    tail = f.kept(f("/", f("*", bell, polynomial), f("+", f("*", x, 4), 2)))
    return f("if", f("greaterThan", z, 0), f("-", 1, tail), tail)


def routes(outline: Outline, test: Node) -> list[int]:
    """The branch of each code, or -1 for all. A number's codes are up to, above and missing."""
    assert test.attribute is not None and test.children
    if test.threshold is not None:
        return [0, 1, -1]
    codes = range(outline.attributes[test.attribute].column.size + 1)
    return test.routes or [code if code < len(test.children) else -1 for code in codes]
