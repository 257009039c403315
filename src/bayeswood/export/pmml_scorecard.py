"""A card of two classes as the characteristics of a PMML Scorecard."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from bayeswood.export.attributes import Attribute
from bayeswood.export.formulas import within
from bayeswood.export.outline import CardLine
from bayeswood.export.pmml_fields import Fields, element
from bayeswood.models.card import Clause, Slope
from bayeswood.schema.columns import Column


class Band(NamedTuple):
    """The values that meet `predicate` and no earlier band's. `example` is one of them.

    Nobody can be asked to have a missing value or a special code, so neither `is_real`.
    """

    predicate: Element
    example: float
    is_real: bool = True
    words: str | None = None


def characteristics(f: Fields, lines: list[CardLine], good: int) -> list[Element]:
    """One for all the lines on a single attribute, and one for each rule."""
    own: dict[int, list[CardLine]] = {}
    for line in lines:
        if len(line.parts) == 1:
            own.setdefault(line.parts[0][1], []).append(line)
    return [
        *(_of_attribute(f.values[place], group, good) for place, group in own.items()),
        *(_of_rule(f, line, line.points[good]) for line in lines if len(line.parts) > 1),
    ]


def times(column: Column, part: Clause | Slope, value: float) -> int:
    """How often a part applies to a code, or to a number with NaN for missing."""
    if isinstance(part, Slope):
        if math.isnan(value):
            return part.if_missing
        steps = bisect_right(range(1, part.n_steps + 1), value, key=part.edge)
        return 0 if value in column.special else steps
    if not column.is_numeric:
        return part.missing if value == column.size else value in part.codes
    if math.isnan(value):
        return part.missing
    if value in column.special:
        return value == part.special
    return part.span is not None and part.span[0] <= value <= part.span[1]


def _of_attribute(value: Element, lines: list[CardLine], good: int) -> Element:
    attribute, parts = lines[0].parts[0][0], [line.parts[0][2] for line in lines]
    bands = list(_bands(attribute, value, parts))
    points = [
        sum(
            line.points[good] * times(attribute.column, part, band.example)
            for line, part in zip(lines, parts, strict=True)
        )
        for band in bands
    ]
    return _characteristic(attribute.column.name, attribute.column.name, bands, points)


def _of_rule(f: Fields, line: CardLine, points: int) -> Element:
    holds = f("product", *(count(f, *part) for part in line.parts))
    bands = [
        Band(_test(f.kept(holds, words=line.title), "equal", 1), 1),
        Band(element("True"), 0),
    ]
    reason = " and ".join(attribute.column.name for attribute, *_ in line.parts)
    return _characteristic(line.title, reason, bands, [points, 0])


def count(f: Fields, attribute: Attribute, place: int, part: Clause | Slope) -> Element:
    """`times`, as an expression."""
    column, value = attribute.column, f.values[place]
    if not column.is_numeric:
        rows = {code: int(times(column, part, code)) for code in range(column.size + 1)}
        return f.mapped(value, rows)
    if isinstance(part, Slope):
        edges = [part.edge(n + 1) for n in range(part.n_steps)]
        known = f.binned(value, edges, "closedOpen", part.if_missing)
    else:
        known = f("if", within(f, value, *part.span or (math.inf, -math.inf)), 1, 0)
    for special in column.special:
        known = f("if", f("equal", value, special), times(column, part, special), known)
    return f("if", f("isMissing", value), times(column, part, math.nan), known)


def _characteristic(name: str, reason: str, bands: list[Band], points: list[int]) -> Element:
    """A band that loses no points against the best has the empty reason code."""
    best = max((p for band, p in zip(bands, points, strict=True) if band.is_real), default=0)
    rows = (
        element(
            "Attribute",
            *([element("Extension", name="level", value=band.words)] if band.words else []),
            band.predicate,
            partialScore=each,
            reasonCode=reason if each < best else "",
        )
        for band, each in zip(bands, points, strict=True)
    )
    return element("Characteristic", *rows, name=name, reasonCode=reason, baselineScore=best)


def _test(value: Element, operator: str, number: float | None = None) -> Element:
    return element("SimplePredicate", field=value.get("field"), operator=operator, value=number)


def _bands(attribute: Attribute, value: Element, parts: list[Clause | Slope]) -> Iterator[Band]:
    column = attribute.column
    if not column.is_numeric:
        for code, label in enumerate(column.labels):
            yield Band(_test(value, "equal", code), code, words=label)
        yield Band(element("True"), column.size, is_real=False)
        return
    yield Band(_test(value, "isMissing"), math.nan, is_real=False)
    for special in column.special:
        yield Band(_test(value, "equal", special), special, is_real=False)
    tests = {
        end if operator == "lessOrEqual" else math.nextafter(end, -math.inf): (operator, end)
        for part in parts
        for operator, end in _ends(part)
    }
    below = -math.inf
    for top in [*sorted(tests), math.inf]:
        example = top
        while example in column.special:
            example = math.nextafter(example, -math.inf)
        if example > below:
            yield Band(_test(value, *tests[top]) if top in tests else element("True"), example)
        below = top


def _ends(part: Clause | Slope) -> list[tuple[str, float]]:
    if isinstance(part, Slope):
        return [("lessThan", part.edge(n + 1)) for n in range(part.n_steps)]
    return [
        ("lessOrEqual" if side in ("above", "up_to") else "lessThan", end)
        for side, end in part.ends.items()
    ]
