"""A card in SQL: one sum, with a CASE expression for each line of the page."""

from collections.abc import Mapping, Sequence

from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.export.outline import CardLine
from bayeswood.export.sql import text as sql
from bayeswood.export.sql.columns import SqlAttribute
from bayeswood.export.sql.dialects import Dialect
from bayeswood.export.sql.text import case
from bayeswood.schema.columns import Column, Schema

_SIGNS = {"above": ">", "at_least": ">=", "up_to": "<=", "below": "<"}


def card_values(
    lines: Sequence[CardLine], readers: Sequence[SqlAttribute], every_level: bool
) -> list[str]:
    """A column for each attribute, in which a level is spelt as the sum spells it.

    Only the levels that a line names need be told apart, unless `every_level` is asked for.
    """
    clauses: dict[int, list[Condition]] = {}
    levels: dict[int, list[str]] = {}
    for attribute, place, part in (part for line in lines for part in line.parts):
        if isinstance(part, Condition) and attribute.column.kind.has_levels:
            clauses.setdefault(place, []).append(part)
            levels[place] = level_literals(attribute.column)
    columns = []
    for place, reader in enumerate(readers):
        own = clauses.get(place, [])
        has_missing = every_level or any(condition.missing for condition in own)
        named = {code for condition in own for code in condition.codes}
        kept = {
            k: each for k, each in enumerate(levels.get(place, [])) if has_missing or k in named
        }
        columns.append(f"{sql.flat(reader.value(kept, has_missing))} AS {reader.alias}")
    return columns


def card_sum(
    lines: Sequence[CardLine],
    readers: Sequence[SqlAttribute],
    good: int | None,
    dialect: Dialect,
    by_code: bool = False,
) -> str:
    """The total for the class `good`; without one, for the class in the column `class`.

    A level is as `card_values` spells it, unless it is given `by_code`.
    """
    start, *others = lines
    terms = [f"CAST({_points(start, good)} AS {dialect.double})"]  # no later step divides integers
    for line in others:
        attribute, place, part = line.parts[0]
        if isinstance(part, Slope):
            steps = _steps(readers[place].alias, attribute.column, part, dialect)
            terms.append(f"+ {_points(line, good)} * {steps}")
        else:
            tests = " AND ".join(
                _condition(readers[place].alias, attribute.column, condition, dialect, by_code)
                for attribute, place, condition in line.parts
                if isinstance(condition, Condition)
            )
            terms.append(f"+ CASE WHEN {tests} THEN {_points(line, good)} ELSE 0 END")
    titled = zip(terms, lines, strict=True)
    return "\n".join(sql.commented(sql.flat(term), line.title) for term, line in titled)


def count(
    parts: Sequence[Condition | Slope],
    schema: Schema,
    aliases: Mapping[str, str],
    dialect: Dialect,
    by_code: bool,
) -> str:
    """The steps of a slope; or 1 if all the conditions hold, and otherwise 0."""
    if isinstance(slope := parts[0], Slope):
        return _steps(aliases[slope.attribute], schema[slope.attribute], slope, dialect)
    tests = " AND ".join(
        _condition(aliases[part.attribute], schema[part.attribute], part, dialect, by_code)
        for part in parts
        if isinstance(part, Condition)
    )
    return f"CASE WHEN {tests} THEN 1 ELSE 0 END"


def level_literals(column: Column, by_code: bool = False) -> list[str]:
    """Their codes; or the levels as numbers if a double holds them all, or as texts that differ."""
    if by_code:
        return list(map(str, range(column.size)))
    levels = column.levels or ()
    if all(type(level) in (int, float) and abs(float(level)) < 2**53 for level in levels):
        return [sql.number(float(level)) for level in levels]
    spelt = str if len({*map(str, levels)}) == len(levels) else repr
    return [sql.string(spelt(level)) for level in levels]


def _points(line: CardLine, good: int | None) -> str:
    if good is not None:
        return str(line.points[good])
    return case("class", (f"WHEN {k} THEN {points}" for k, points in enumerate(line.points)))


def _among(x: str, literals: Sequence[str]) -> str:
    return f"{x} = {literals[0]}" if len(literals) == 1 else f"{x} IN ({', '.join(literals)})"


def _condition(
    x: str, column: Column, condition: Condition, dialect: Dialect, by_code: bool
) -> str:
    number = dialect.number
    tests = [f"{x} {_SIGNS[side]} {number(end)}" for side, end in condition.ends.items()]
    if condition.codes:
        literals = level_literals(column, by_code)
        tests = [_among(x, [literals[code] for code in condition.codes])]
    elif condition.special is not None:
        tests = [f"{x} = {number(condition.special)}"]
    elif span := condition.span:
        inside = [number(code) for code in column.special if span[0] <= code <= span[1]]
        tests += [f"{x} NOT IN ({', '.join(inside)})"] if inside else []
    known = " AND ".join(tests)
    if not condition.missing:
        return known
    return f"({known} OR {x} IS NULL)" if known else f"{x} IS NULL"


def _steps(x: str, column: Column, slope: Slope, dialect: Dialect) -> str:
    """The ends are tested first, so the arithmetic meets no number that could overflow."""
    low, step, divisor = slope.whole
    first, number = slope.edge(1), dialect.number
    if divisor > 1:  # the whole tenths, say, in x; the product alone can round to either side
        nearest = f"FLOOR({x} * {number(divisor)} + 0.5)"
        units = f"{nearest} - CASE WHEN {x} < {nearest} / {number(divisor)} THEN 1 ELSE 0 END"
    else:  # taking away a negative number can round up to a step
        units = x if low >= 0 else f"FLOOR({x})"
    above = f"({units} {'-' if low >= 0 else '+'} {abs(low)})"
    inside = [number(code) for code in column.special if code >= first]
    lines = [f"WHEN {x} IS NULL THEN {slope.if_missing}"] if slope.if_missing else []
    lines += [f"WHEN {_among(x, inside)} THEN 0"] if inside else []
    lines += [
        f"WHEN {x} >= {number(slope.high)} THEN {slope.n_steps}",
        f"WHEN {x} >= {number(first)} THEN FLOOR({above} / {step})",
    ]
    return case("", [*lines, "ELSE 0"])
