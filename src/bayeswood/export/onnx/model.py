"""A model as an ONNX graph of standard operators, in double precision."""

import json
import math
from typing import Any

import numpy as np

from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.export import formulas
from bayeswood.export.attributes import Attribute
from bayeswood.export.onnx.graph import OnnxGraph, integers
from bayeswood.export.outline import (
    CardLine,
    Curve,
    Curves,
    Lookup,
    Node,
    Outline,
    note_unanswered_rows,
    outline_of,
)
from bayeswood.models.saving.file import Fitted


def write(fitted: Fitted, language: str, options: Any) -> bytes:
    """The model's file. Its metadata has the labels, as a JSON list under `classes`."""
    outline = outline_of(fitted)
    g = OnnxGraph(outline.attributes)
    probabilities = _tree(g, outline) if outline.nodes else _sums(g, outline)
    sizes = [attribute.column.size for attribute in outline.attributes]
    if tests := formulas.gap_free(
        g, outline, lambda n: g("equal", g.values[n], integers(sizes[n]))
    ):
        probabilities = g("if", g("and", *tests), probabilities, math.nan)
    note_unanswered_rows(outline)
    classes = json.dumps(outline.classes, ensure_ascii=False)
    return g.finished(probabilities, outline.title, len(outline.classes), classes=classes)


def _sums(g: OnnxGraph, outline: Outline) -> str:
    members = [g("sum", *(_term(g, term) for term in member)) for member in outline.members]
    if card := outline.card:
        members = [g("+", g("*", members[0], card.unit), card.origin)]
    top = g.across("Max", g("max", *members))
    odds = g("sum", *(g("exp", g("-", scores, top)) for scores in members))
    is_ruled_out = g("equal", top, -math.inf)
    return g("if", is_ruled_out, outline.prior, g("/", odds, g.across("Sum", odds)))


def _term(g: OnnxGraph, term: Lookup | Curves | CardLine) -> str:
    """Log scores or points, of shape (rows, classes) or (1, classes)."""
    if isinstance(term, CardLine):
        counts = (_count(g, each, g.values[place], part) for each, place, part in term.parts)
        return g("*", g.node("Identity", [term.points]), *counts)
    if isinstance(term, Curves):
        value = g.values[term.attribute]
        scores = g.node("Concat", *(_density(g, term, c, value) for c in term.curves), axis=1)
        return g("if", g("isMissing", value), [curve.if_missing for curve in term.curves], scores)
    if not term.attributes:
        return g.node("Identity", term.scores)
    codes = [g.values[place] for place in term.attributes]
    for n, groups in enumerate(term.groups):
        codes[n] = g.node("Gather", integers(groups), codes[n])
    pairs = zip(codes, term.strides, strict=True)
    cell = g("sum", *(code if n == 1 else g("*", code, integers(n)) for code, n in pairs))
    return g.node("GatherND", term.scores, cell)


def _density(g: OnnxGraph, term: Curves, curve: Curve, value: str) -> str:
    if term.distribution != "normal":
        return formulas.count_density(g, term, curve, value)
    z = g("/", g("-", value, curve.means), curve.deviations)
    parts = g("-", curve.log_heights, g("/", g("*", z, z), 2))
    if len(curve.means) == 1:
        return parts
    top = g.across("Max", parts)
    rest = g("ln", g.across("Sum", g("exp", g("-", parts, top))))
    return g("if", g("equal", top, -math.inf), top, g("+", top, rest))


def _count(g: OnnxGraph, attribute: Attribute, value: str, part: Condition | Slope) -> str:
    """How often a part of a card's line applies."""
    column = attribute.column
    if isinstance(part, Slope):
        edges = [part.edge(n + 1) for n in range(part.n_steps)]
        times = g.across("Sum", g.as_double(g("greaterOrEqual", value, edges)))
        if_missing, excluded = part.if_missing, column.special
    elif column.kind.is_quantity:
        times = g.as_double(formulas.within(g, value, *part.span or (math.inf, -math.inf)))
        if_missing, excluded = part.missing, tuple(x for x in column.special if x != part.special)
    else:
        return g.node("Gather", [*np.isin(range(column.size), part.codes), part.missing], value)
    for special in excluded:
        times = g("if", g("equal", value, special), 0, times)
    return g("if", g("isMissing", value), if_missing, times)


def _tree(g: OnnxGraph, outline: Outline) -> str:
    """One depth at a time, each row's weight in every node of that depth.

    ONNX's own trees send a missing value down one branch, and cannot share it among all.
    """
    nodes, nothing = outline.nodes, [0.0] * len(outline.classes)
    if not nodes[0].children:
        return g.node("Identity", [nodes[0].probabilities])
    values = g.node("Concat", *map(g.as_double, g.values), axis=1)
    layer, weights, totals = [nodes[0]], g.node("Identity", [[1.0]]), []
    while tests := [(place, node) for place, node in enumerate(layer) if node.children]:
        taken = _branches(g, outline, values, [node for _, node in tests])
        places, parents, branches, children = zip(
            *(
                (place, n, branch, nodes[child])
                for n, (place, node) in enumerate(tests)
                for branch, child in enumerate(node.children or ())
            ),
            strict=True,
        )
        layer, taken = list(children), g.node("Gather", taken, integers(parents), axis=1)
        whole = g.as_double(g("equal", taken, integers(branches)))
        shares = g("if", g("lessThan", taken, integers(0)), [n.share for n in layer], whole)
        weights = g("*", g.node("Gather", weights, integers(places), axis=1), shares)
        if any(node.probabilities for node in layer):
            totals.append(g.node("MatMul", weights, [n.probabilities or nothing for n in layer]))
    return g("sum", *totals)


def _branches(g: OnnxGraph, outline: Outline, values: str, tests: list[Node]) -> str:
    """The branch that each row takes at each test, or -1 for all: shape (rows, tests)."""
    routes = [formulas.routes(outline, node) for node in tests]
    value = g.node("Gather", values, integers([node.attribute for node in tests]), axis=1)
    side = g.as_double(g("greaterThan", value, [node.threshold or 0.0 for node in tests]))
    is_coded = np.array([node.threshold is None for node in tests])
    code = g.as_integer(g("if", g("isMissing", value), 2, g("if", is_coded, value, side)))
    starts = integers(np.cumsum([0, *map(len, routes[:-1])]))
    return g.node("Gather", integers(np.concatenate(routes)), g("+", code, starts))
