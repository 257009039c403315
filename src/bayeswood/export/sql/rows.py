"""A model as a query that scores each row by itself, for MySQL, SQL Server and the warehouses.

They may work out a step anew each time that it is used, and so number its rows differently. Here
each step is used once, and the model's numbers are in CASE expressions.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.cells.values import bytes_in
from bayeswood.export.decision import Decision
from bayeswood.export.outline import CardLine, Curves, Lookup, Outline
from bayeswood.export.sql import text as sql
from bayeswood.export.sql.card import card_sum
from bayeswood.export.sql.columns import NOT_DECIMALS, SqlAttribute, spaces_for
from bayeswood.export.sql.dialects import Warehouse
from bayeswood.export.sql.joins import (
    IMPOSSIBLE,
    NEGLIGIBLE,
    branch_rows,
    cell_parts,
    has_no_gap,
    measure,
)
from bayeswood.export.sql.reasons import reason_steps
from bayeswood.export.sql.text import Step, case, choice, flat
from bayeswood.export.text import rendered
from bayeswood.models.predictor import TIE

DEEPEST_TREE = 60  # the engines' parsers and planners recurse
_TERMS_IN_A_RUN = 40  # likewise, along a sum
_LEAST_LOG = -600  # some engines take underflow for an error
_TERM = re.compile(r"\b(?![A-Z]+\b)\w[\w.]*")  # any word but SQL's own, which are in capitals


def written(
    outline: Outline,
    readers: list[SqlAttribute],
    query: sql.Query,
    dialect: Warehouse,
    decision: Decision | None,
) -> str:
    """The query. A model that the engine cannot hold is refused."""
    _check_model(outline, dialect)
    texts = [text for reader in readers if (text := reader.text_to_check())]
    allowed = sql.hanging(sql.packed(map(dialect.string, NOT_DECIMALS), 0), 2)
    unreadable = [
        f"WHEN NOT ({flat(dialect.is_number(f'text_{n}'))})\n"
        f"  AND text_{n} NOT IN ({allowed}) THEN 0"
        for n in range(len(texts))
    ]
    coded = [
        reader.unless_missing(reader.alias)
        if outline.card and attribute.kind != "levels"
        else reader.coded("NULL" if outline.nodes or outline.card else str(attribute.column.size))
        for reader, attribute in zip(readers, outline.attributes, strict=True)
    ]
    reading = _card if outline.card else _tree if outline.nodes else _sums
    kept = [f"kept_{place}" for place in range(len(query.kept))]
    scoring = [*reading(outline, readers, dialect), *_totals(outline, dialect)]
    aliases = [reader.alias for reader in readers]
    if decision and decision.most:
        (_, sums), *later = scoring
        own = reason_steps(decision, readers, dialect, by_code=True)
        scoring = [
            ("card", [*sums, *aliases]),
            *((name, ["points", *columns]) for name, columns in own),
            *((name, [*columns, *decision.columns]) for name, columns in later),
        ]
    gaps = [*kept, f"{has_no_gap(outline, aliases, 'readable')} AS readable", *aliases]
    steps = [
        ("given", [*query.kept, *(r.given() for r in readers), *spaces_for(readers, dialect)]),
        ("read", [*kept, *(c for r in readers for c in r.read()), *_named("text_", texts)]),
        (
            "coded",
            [
                *kept,
                f"{case('', [*unreadable, 'ELSE 1']) if texts else 1} AS readable",
                *(f"{each} AS {r.alias}" for r, each in zip(readers, coded, strict=True)),
            ],
        ),
        *([("gaps", gaps)] if outline.arcs else []),
        *((name, [*kept, "readable", *columns]) for name, columns in scoring),
    ]
    source = rendered(
        "sql_rows",
        outline,
        {"listed": sql.listed},
        dialect=dialect,
        query=query,
        has_moments=any(each.column.kind.is_moment for each in outline.attributes),
        steps=[(name, columns or ["1 AS one"]) for name, columns in steps],
    )
    # Spark would put a setting's value in place of ${name}, even in a comment.
    source = source.replace("${", "$ {") if dialect.key == "spark" else source
    _check_size(dialect, [columns for _, columns in steps], len(source))
    return source


def _named(prefix: str, values: Sequence[str]) -> list[str]:
    return [f"{value} AS {prefix}{place}" for place, value in enumerate(values)]


def _refusal(dialect: Warehouse, what: str, remedy: str) -> BayeswoodError:
    return BayeswoodError(
        "The query for {title} cannot hold {what}. {remedy}, or export for SQLite, PostgreSQL or "
        "DuckDB.",
        title=dialect.title,
        what=what,
        remedy=remedy,
    )


def _check_model(outline: Outline, dialect: Warehouse) -> None:
    for column in (attribute.column for attribute in outline.attributes):
        if column.duration:
            raise _refusal(
                dialect,
                Message("the durations of {column!r}", column=column.name),
                Message("Fit on them as numbers"),
            )
        if any(bytes_in(str(level)) is not None for level in column.levels or ()):
            raise _refusal(
                dialect,
                Message("the binary values of {column!r}", column=column.name),
                Message("Fit on them as text"),
            )
    for term in (term for member in outline.members for term in member):
        if isinstance(term, Curves):
            is_kernel = any(len(curve.means) > 1 for curve in term.curves)
            if is_kernel or term.distribution == "weka":
                what = Message(
                    "the {kind} density of {name!r}",
                    kind="kernel" if is_kernel else "weka",
                    name=term.title,
                )
                raise _refusal(dialect, what, Message("Fit with bins or a gaussian density"))
    if (depth := max((node.depth for node in outline.nodes), default=0)) > DEEPEST_TREE:
        what = Message(
            "a tree {depth:,} deep, as its limit is {most}", depth=depth, most=DEEPEST_TREE
        )
        raise _refusal(dialect, what, Message("Fit with a smaller max_depth"))


def _check_size(dialect: Warehouse, steps: list[list[str]], length: int) -> None:
    expressions = (each for columns in steps for each in columns if dialect.most_terms)
    n_terms = max((len(_TERM.findall(each)) for each in expressions), default=0)
    for size, most, noun in (
        (max(map(len, steps)), dialect.most_columns, Message("columns")),
        (length, dialect.most_characters, Message("characters")),
        (n_terms, dialect.most_terms, Message("names and constants in one expression")),
    ):
        if most and size > most:
            what = Message(
                "{size:,} {noun}, as its limit is {most:,}", size=size, noun=noun, most=most
            )
            raise _refusal(dialect, what, Message("Fit a smaller model, such as a card"))


def _card(outline: Outline, readers: list[SqlAttribute], dialect: Warehouse) -> Iterator[Step]:
    card, number = outline.card, dialect.number
    assert card is not None
    lines = [term for term in outline.members[0] if isinstance(term, CardLine)]
    scored = list(range(len(outline.classes))) if card.good is None else [card.good]
    names = _points(outline)
    sums = (card_sum(lines, readers, k, dialect, by_code=True) for k in scored)
    yield (
        "card",
        [
            f"CASE WHEN readable = 1 THEN\n  {sql.hanging(each, 2)}\nEND AS {name}"
            for each, name in zip(sums, names, strict=True)
        ],
    )
    logs = ["0"] * len(outline.classes)
    for k, name in zip(scored, names, strict=True):
        logs[k] = f"{name} * {number(card.unit)} + {number(card.origin[k])}"
    yield from _weights(outline, [logs], dialect)


def _points(outline: Outline) -> list[str]:
    if outline.card is None or outline.card.good is not None:
        return ["points"] if outline.card else []
    return [f"points{k}" for k in range(len(outline.classes))]


def _sums(outline: Outline, readers: list[SqlAttribute], dialect: Warehouse) -> Iterator[Step]:
    aliases = [reader.alias for reader in readers]

    def score(term: Lookup | Curves | CardLine, k: int) -> str:
        assert not isinstance(term, CardLine)
        if isinstance(term, Curves):
            return _density(term, k, aliases[term.attribute], dialect)
        cells = list(map(dialect.number, term.scores[:, k].clip(IMPOSSIBLE).tolist()))
        cell = " + ".join(cell_parts(term, aliases))
        return flat(choice(cell, cells)) if cell else cells[0]

    def total(member: Sequence[Lookup | Curves | CardLine], k: int) -> str:
        label = outline.classes[k]
        return _bracketed(
            [sql.commented(score(each, k), f"{label}: {each.title}") for each in member]
        )

    logs = [[total(member, k) for k in range(len(outline.classes))] for member in outline.members]
    return _weights(outline, logs, dialect)


def _density(term: Curves, k: int, x: str, dialect: Warehouse) -> str:
    """The tests of very small and large numbers keep an engine from underflow and overflow."""
    curve, number = term.curves[k], dialect.number
    if line := curve.straight:
        held = f"CASE WHEN ABS({x}) < 1e-200 THEN 0 ELSE {measure(term, x, number)} END"
        known = f"({held} - {number(line.mean)}) * {number(line.slope)}"
        return f"CASE WHEN {x} IS NULL THEN {number(line.if_missing)} ELSE {known} END"
    mean, lines = curve.means[0], [f"WHEN {x} IS NULL THEN 0"]
    if term.distribution == "poisson":
        count = f"CASE WHEN {x} < 1e-200 THEN 0 WHEN {x} > 1e100 THEN 1e100 ELSE {x} END"
        lines.append(f"ELSE {count} * {number(math.log(mean))} - {number(mean)}")
    else:
        gap, deviation, height = (
            f"({x} - {number(mean)})",
            curve.deviations[0],
            curve.log_heights[0],
        )
        z = f"({gap} / {number(deviation)})"
        lines += [
            f"WHEN ABS{gap} > {number(deviation * 1e149)} THEN {number(IMPOSSIBLE)}",
            f"WHEN ABS{gap} < {number(deviation * 1e-20)} THEN {number(height)}",
            f"ELSE {number(height)} - {z} * {z} / 2",
        ]
    return flat(case("", lines))


def _weights(outline: Outline, logs: list[list[str]], dialect: Warehouse) -> Iterator[Step]:
    """From each member's log score for each class, to each class's weight."""
    points, number = _points(outline), dialect.number
    names = [[f"s{m}_{k}" for k in range(len(member))] for m, member in enumerate(logs)]
    every = [name for member in names for name in member]
    scores = (f"CAST({log} AS {dialect.double})" for member in logs for log in member)
    yield "scores", [*points, *(f"{s} AS {name}" for s, name in zip(scores, every, strict=True))]
    yield "best", [*points, *every, f"{sql.wrapped(dialect.greatest(every))} AS best"]
    weights = []
    for own, prior in zip(zip(*names, strict=True), outline.prior, strict=True):
        odds = (f"CASE WHEN {s} - best < {_LEAST_LOG} THEN 0 ELSE EXP({s} - best) END" for s in own)
        ruled_out = f"WHEN best < {number(IMPOSSIBLE / 2)} THEN {number(prior)}"
        weights.append(case("", [ruled_out, "ELSE " + "\n  + ".join(odds)]))
    yield "weights", [*points, *_named("w", weights)]


def _tree(outline: Outline, readers: list[SqlAttribute], dialect: Warehouse) -> Iterator[Step]:
    """A node's answer is the sum of its children's, each times the part of the row that it gets."""
    nodes, number = outline.nodes, dialect.number

    def part(x: str, rows: list[Sequence[Any]]) -> str:
        lines = [f"WHEN {x} IS NULL THEN {number(rows[0][5])}"]
        for _, _, above, up_to, share, _, _ in rows:
            ends = [(">", above), ("<=", up_to)]
            tests = (f"{x} {sign} {number(end)}" for sign, end in ends if end is not None)
            lines.append(f"WHEN {' AND '.join(tests)} THEN {number(share)}")
        return flat(case("", [*lines, "ELSE 0"]))

    def answer(place: int, k: int) -> str:
        node = nodes[place]
        if node.attribute is None:
            return number(p) if (p := (node.probabilities or [])[k]) > NEGLIGIBLE else ""
        terms, rows = [], (row for row, _ in branch_rows(place, node, nodes))
        for child, ways in groupby(rows, lambda row: row[1]):
            assert isinstance(child, int)
            if below := answer(child, k):
                share = part(readers[node.attribute].alias, list(ways))
                terms.append(f"{sql.commented(share, nodes[child].when)}\n* {below}")
        return _bracketed(terms)

    answers = (answer(0, k) or "0" for k in range(len(outline.classes)))
    yield "weights", _named("w", [f"CAST({each} AS {dialect.double})" for each in answers])


def _bracketed(terms: list[str]) -> str:
    """Their sum, in runs that are short."""
    while len(terms) > _TERMS_IN_A_RUN:
        starts = range(0, len(terms), _TERMS_IN_A_RUN)
        terms = [_bracketed(terms[start : start + _TERMS_IN_A_RUN]) for start in starts]
    return "(\n  " + sql.hanging("\n+ ".join(terms), 2) + "\n)" if terms else ""


def _totals(outline: Outline, dialect: Warehouse) -> Iterator[Step]:
    weights = [f"w{k}" for k in range(len(outline.classes))]
    carried = [*_points(outline), *weights]
    total = f"CASE WHEN readable = 1 THEN {' + '.join(weights)} END"
    yield "totals", [*carried, f"{sql.wrapped(total)} AS total"]
    winning = f"{dialect.greatest(weights)} - {dialect.number(TIE)} * total"
    yield "ends", [*carried, "total", f"{sql.wrapped(winning)} AS winning"]
