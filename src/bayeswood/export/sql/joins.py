"""A model as one query that SQLite, PostgreSQL and DuckDB all run.

The model's numbers are rows of VALUES that the data is joined to, and a tree is walked by a
recursive query. So the depth of expressions and the number of joins do not grow with the model.
A card is short, and is written out as the sum that its page shows.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, joined
from bayeswood.export import normal
from bayeswood.export.decision import Decision
from bayeswood.export.outline import CLASS, CardLine, Curves, Lookup, Node, Outline
from bayeswood.export.sql import text as sql
from bayeswood.export.sql.card import card_sum, card_values
from bayeswood.export.sql.columns import NOT_DECIMALS, SqlAttribute, spaces_for
from bayeswood.export.sql.dialects import PORTABLE, Dialect
from bayeswood.export.sql.reasons import reason_steps
from bayeswood.export.sql.text import DOUBLE, Row, choice, number, values
from bayeswood.export.text import rendered

IMPOSSIBLE = -1e300  # the engines share no way to write an infinity
NEGLIGIBLE = 1e-100  # a product of three numbers above this cannot underflow
MOST_COLUMNS = {"PostgreSQL": 1664, "SQLite": 2000}
_OWN_COLUMNS = 4  # the most that a step has beside those of the attributes or classes


def written(
    outline: Outline,
    readers: list[SqlAttribute],
    query: sql.Query,
    dialect: Dialect,
    decision: Decision | None,
) -> str:
    """The query."""
    read = [column for reader in readers for column in reader.read()]
    width = max(len(read), len(readers), len(outline.classes)) + len(query.kept) + _OWN_COLUMNS
    _warn_of_width(width, dialect)
    missing = ["NULL" if outline.nodes else str(a.column.size) for a in outline.attributes]
    coded = [(reader, reader.coded(code)) for reader, code in zip(readers, missing, strict=True)]
    checked = [text for reader in readers if (text := reader.text_to_check())]
    classes = range(len(outline.classes))
    layout = sql.packed if outline.card else sql.listed
    steps = reason_steps(decision, readers, dialect, False) if decision and decision.most else []
    if outline.card:
        own = _card(outline, readers, has_reasons=bool(steps))
    else:
        own = (_tree if outline.nodes else _sums)(outline, readers)
    return rendered(
        "sql_joins",
        outline,
        {"listed": layout, "indent": sql.hanging, "number": number, "flat": sql.flat},
        engines=dialect.title,
        table=query.table,
        given=[
            "ROW_NUMBER() OVER () AS row_id",
            *query.kept,
            *(reader.given() for reader in readers),
            *spaces_for(readers, dialect),
        ],
        places=sql.wrapped(", ".join(f"({place})" for place in range(len(checked)))),
        text_at_place=choice("place", checked) if checked else "",
        is_number=dialect.is_number("spelling"),
        allowed=sql.packed(map(sql.string, NOT_DECIMALS), 0),
        read=["row_id", *read],
        coded=[
            "row_id",
            *(r.alias if text == r.alias else f"{text} AS {r.alias}" for r, text in coded),
        ],
        per_class=lambda text: layout((text.format(k) for k in classes), 0),
        score_columns=sql.wrapped(", ".join(f"s{k}" for k in classes)),
        class_score=choice("class", [f"s{k}" for k in classes]),
        results=query.results,
        reason_steps=[(name, sql.listed(["row_id", *columns], 0)) for name, columns in steps],
        **own,
    )


def _warn_of_width(n_columns: int, dialect: Dialect) -> None:
    limits = ((name, most) for name, most in MOST_COLUMNS.items() if name in dialect.title)
    too_narrow = [f"{name} ({most:,})" for name, most in limits if n_columns > most]
    if too_narrow:
        warn(
            "The query needs up to {n_columns:,} columns, which is past the limit of "
            "{too_narrow}. Run it on DuckDB, or fit on fewer attributes.",
            n_columns=n_columns,
            too_narrow=joined(too_narrow, Message(" and of ")),
        )


def _card(outline: Outline, readers: list[SqlAttribute], has_reasons: bool) -> dict[str, Any]:
    assert outline.card is not None
    lines = [term for term in outline.members[0] if isinstance(term, CardLine)]
    return {
        "values": sql.packed(
            ["row_id", *sorted(card_values(lines, readers, has_reasons), key=len)], 0
        ),
        "aliases": "".join(f", {reader.alias}" for reader in readers) if has_reasons else "",
        "sum": card_sum(lines, readers, outline.card.good, PORTABLE),
        "classes": values(([k], str(label)) for k, label in enumerate(outline.classes)),
    }


def _sums(outline: Outline, readers: list[SqlAttribute]) -> dict[str, Any]:
    aliases = [reader.alias for reader in readers]
    terms = [(member, term) for member, terms in enumerate(outline.members) for term in terms]
    lookups = [(member, term) for member, term in terms if isinstance(term, Lookup)]
    densities = [(member, term) for member, term in terms if isinstance(term, Curves)]
    cells: list[Row] = []
    places = []
    for _, term in lookups:
        places.append(" + ".join([str(len(cells)), *cell_parts(term, aliases)]))
        for scores, label in zip(
            term.scores.clip(IMPOSSIBLE).tolist(), term.cell_labels, strict=True
        ):
            cells.append(([len(cells), *scores], f"{term.title}: {label}" if label else term.title))
    labelled = enumerate(zip(outline.prior, outline.classes, strict=True))
    measures = [measure(term, aliases[term.attribute], number) for _, term in densities]
    has_lines = any(term.distribution == "linear" for _, term in densities)
    return {
        "classes": values((([k, p], str(label)) for k, (p, label) in labelled), [1]),
        "cells": values(cells, range(1, len(outline.classes) + 1)),
        "terms": values(([n, member], term.title) for n, (member, term) in enumerate(lookups)),
        "has_no_gap": has_no_gap(outline, aliases, "1"),
        "cell_of_term": choice("term", places),
        "curves": values(_curve_rows(densities, has_lines), [3, *range(5, 10 if has_lines else 8)]),
        "measure_of_term": choice("term", measures),
        "has_mixtures": any(len(c.means) > 1 for _, term in densities for c in term.curves),
        "tail_polynomial": sql.wrapped(
            "(" * len(normal.COEFFICIENTS)
            + ") * t + ".join(map(number, normal.COEFFICIENTS)).replace("+ -", "- ")
            + ")"
        ),
        "impossible": number(IMPOSSIBLE),
        "root_half": number(math.sqrt(0.5)),
    }


def has_no_gap(outline: Outline, aliases: Sequence[str], otherwise: str) -> str:
    """From the codes, 0 for a row that has a known child of a missing parent."""
    sizes = [attribute.column.size for attribute in outline.attributes]
    lines = (
        f"WHEN {aliases[parent]} = {sizes[parent]}"
        + ("" if child == CLASS else f" AND {aliases[child]} < {sizes[child]}")
        + " THEN 0"
        for parent, children in outline.arcs.items()
        for child in children
    )
    return sql.case("", [*lines, f"ELSE {otherwise}"])


def cell_parts(term: Lookup, aliases: Sequence[str]) -> list[str]:
    """What adds up to the place of a row's cell in a table."""
    codes = [aliases[place] for place in term.attributes]
    steps = zip(term.strides, [*map(_grouped, codes, term.groups)] or codes, strict=True)
    return [f"{stride} * {code}" if stride > 1 else code for stride, code in steps]


def _grouped(code: str, groups: Sequence[int]) -> str:
    """The group of a code, in a table of rules."""
    ends = [place for place in range(1, len(groups)) if groups[place] != groups[place - 1]]
    whens = "".join(f"WHEN {code} < {end} THEN {groups[end - 1]} " for end in ends)
    return f"CASE {whens}ELSE {groups[-1]} END" if ends else "0"


def measure(term: Curves, x: str, number: Callable[[float], str]) -> str:
    """The number that a term scores. A straight line first holds it between its ends."""
    if not (line := term.curves[0].straight):
        return x
    low, high = number(line.low), number(line.high)
    return f"CASE WHEN {x} < {low} THEN {low} WHEN {x} > {high} THEN {high} ELSE {x} END"


def _curve_rows(densities: Iterable[tuple[int, Curves]], has_lines: bool) -> Iterator[Row]:
    for n, (member, term) in enumerate(densities):
        for k, curve in enumerate(term.curves):
            bells = zip(curve.means, curve.deviations, curve.log_heights, strict=True)
            parts = [(*bell, 0.0, 0.0) if has_lines else bell for bell in bells]
            if line := curve.straight:
                parts = [(line.mean, 1.0, 0.0, line.slope, line.if_missing)]
            for part in parts:
                row = [n, member, term.distribution, term.step, k, *part]
                yield row, f"{term.title}: {curve.label}"


def _tree(outline: Outline, readers: list[SqlAttribute]) -> dict[str, Any]:
    nodes, aliases = outline.nodes, [reader.alias for reader in readers]
    branches = [row for n, node in enumerate(nodes) for row in branch_rows(n, node, nodes)]
    leaves = [
        ([n, *map(_unless_negligible, node.probabilities)], node.verdict or "")
        for n, node in enumerate(nodes)
        if node.probabilities
    ]
    root, carried = nodes[0].attribute, [sql.wrapped(", ".join(aliases))] if aliases else []
    tested = choice("tested", aliases) if aliases else "NULL"
    return {
        "classes": values(([k], str(label)) for k, label in enumerate(outline.classes)),
        "branches": values(branches or [([-1, -1, None, None, 0, 0, -1], "none")], [2, 3, 4, 5]),
        "leaves": values(leaves, range(1, len(outline.classes) + 1)),
        "at_root": [
            f"CAST({'NULL' if root is None else aliases[root]} AS {DOUBLE}) AS x",
            *carried,
        ],
        "at_child": [f"CAST({tested} AS {DOUBLE})", *carried],
        "negligible": number(NEGLIGIBLE),
    }


def branch_rows(parent: int, node: Node, nodes: list[Node]) -> Iterator[Row]:
    """Each way from a node to a child, with the columns of `bw_branches`."""
    children = node.children or []
    routes = node.routes or [*range(len(children)), -1]
    spans: dict[int, list[tuple[float | None, float | None]]] = {}
    if node.threshold is not None:
        spans = {0: [(None, node.threshold)], 1: [(node.threshold, None)]}
    else:
        for branch, run in groupby(range(len(routes) - 1), routes.__getitem__):
            codes = list(run)
            spans.setdefault(branch, []).append((codes[0] - 1, codes[-1]))
    for branch, place in enumerate(children):
        child = nodes[place]
        share = _unless_negligible(child.share)
        if_missing = share if routes[-1] < 0 else routes[-1] == branch
        ways = [(*span, 1.0) for span in spans.get(branch, [])]
        ways += [(*span, share) for span in spans.get(-1, [])]
        tested = -1 if child.attribute is None else child.attribute
        # A branch that only missing values take still needs a line, with an empty span.
        for n, way in enumerate(ways or [(0, 0, 0)]):
            yield [parent, place, *way, 0 if n else if_missing, tested], child.when


def _unless_negligible(value: float) -> float:
    return value if value > NEGLIGIBLE else 0.0
