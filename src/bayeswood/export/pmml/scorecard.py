"""A card of two classes as the characteristics of a PMML Scorecard."""

import math
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.export.attributes import Attribute
from bayeswood.export.formulas import within
from bayeswood.export.outline import CardLine
from bayeswood.export.pmml.fields import Fields, element


class ScorecardAttribute(NamedTuple):
    """The values that meet `predicate` and no earlier band's. `example` is one of them."""

    predicate: Element
    example: float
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


def _of_attribute(value: Element, lines: list[CardLine], good: int) -> Element:
    attribute, parts = lines[0].parts[0][0], [line.parts[0][2] for line in lines]
    bands = list(_bands(Bins(attribute.column, (line.line for line in lines)), value))
    points = [
        sum(
            line.points[good] * part.times(attribute.column, band.example)
            for line, part in zip(lines, parts, strict=True)
        )
        for band in bands
    ]
    return _characteristic(attribute.column.name, bands, points)


def _of_rule(f: Fields, line: CardLine, points: int) -> Element:
    holds = f("product", *(count(f, *part) for part in line.parts))
    bands = [
        ScorecardAttribute(_test(f.kept(holds, words=line.title), "equal", 1), 1),
        ScorecardAttribute(element("True"), 0),
    ]
    return _characteristic(line.title, bands, [points, 0])


def count(f: Fields, attribute: Attribute, place: int, part: Condition | Slope) -> Element:
    """`part.times`, as an expression."""
    column, value = attribute.column, f.values[place]
    if column.kind.has_levels:
        rows = {code: int(part.times(column, code)) for code in range(column.size + 1)}
        return f.mapped(value, rows)
    if isinstance(part, Slope):
        edges = [cut.value for cut in part.cuts]
        known = f.binned(value, edges, "closedOpen", part.if_missing)
    else:
        known = f("if", within(f, value, *part.span or (math.inf, -math.inf)), 1, 0)
    for special in column.special:
        known = f("if", f("equal", value, special), part.times(column, special), known)
    return f("if", f("isMissing", value), part.times(column, math.nan), known)


def _characteristic(name: str, bands: list[ScorecardAttribute], points: list[int]) -> Element:
    rows = (
        element(
            "Attribute",
            *([element("Extension", name="level", value=band.words)] if band.words else []),
            band.predicate,
            partialScore=each,
        )
        for band, each in zip(bands, points, strict=True)
    )
    return element("Characteristic", *rows, name=name)


def _test(value: Element, operator: str, number: float | None = None) -> Element:
    return element("SimplePredicate", field=value.get("field"), operator=operator, value=number)


def _bands(bins: Bins, value: Element) -> Iterator[ScorecardAttribute]:
    column = bins.column
    if column.kind.has_levels:
        for code, label in enumerate(column.labels):
            yield ScorecardAttribute(_test(value, "equal", code), code, words=label)
        yield ScorecardAttribute(element("True"), column.size)
        return
    yield ScorecardAttribute(_test(value, "isMissing"), math.nan)
    for special in column.special:
        yield ScorecardAttribute(_test(value, "equal", special), special)
    for condition, cell in bins.real:
        if condition.up_to is not None:
            yield ScorecardAttribute(_test(value, "lessOrEqual", condition.up_to), cell)
        elif condition.below is not None:
            yield ScorecardAttribute(_test(value, "lessThan", condition.below), cell)
        else:
            yield ScorecardAttribute(element("True"), cell)
