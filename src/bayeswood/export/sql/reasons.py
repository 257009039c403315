"""A card's reasons in SQL: steps that take each row by itself, so that every engine runs them."""

from collections.abc import Iterable, Sequence
from itertools import product

from bayeswood.explain.card_reasons import Strength, Sum
from bayeswood.export.decision import Decision, value_labels
from bayeswood.export.sql import text as sql
from bayeswood.export.sql.card import count, level_literals
from bayeswood.export.sql.columns import SqlAttribute
from bayeswood.export.sql.dialects import Dialect
from bayeswood.export.sql.text import Step, case, flat
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE, TIME_OF_DAY, Kind

# From days since 1970 to the number yyyymmdd, since the engines share no function of dates. The
# first step puts back the leap days that centuries skip; years then run from March.
_CENTURIES = "FLOOR((4 * FLOOR({0}) + 2877875) / 146097e0)"
_YEAR = "FLOOR((4 * {0} + 3) / 1461e0)"
_DAY = "({0} - FLOOR({0} / 1000e0) * 1000)"
_MONTH = f"FLOOR((5 * {_DAY} + 2) / 153e0)"
_DATE_STEPS = (
    f"FLOOR({{0}}) + 719468 + {_CENTURIES} - FLOOR({_CENTURIES} / 4e0)",
    f"{_YEAR} * 1000 + {{0}} - FLOOR({_YEAR} * 1461 / 4e0)",
    f"FLOOR({{0}} / 1000e0) * 10000 + {_MONTH} * 100"
    f" + CASE WHEN {_DAY} < 306 THEN 300 ELSE 9100 END"
    f" + {_DAY} - FLOOR((153 * {_MONTH} + 2) / 5e0) + 1",
)
# From a part of a day to the number hhmmss.
_TIME_STEPS = (
    "FLOOR({0} * 86400 + 0.5)",
    "{0} + FLOOR({0} / 60e0) * 40 + FLOOR({0} / 3600e0) * 4000",
    "{0}",
)
_MOMENT_STEPS: dict[Kind, tuple[str, ...]] = {DATE: _DATE_STEPS, TIME_OF_DAY: _TIME_STEPS}


def reason_steps(
    decision: Decision, readers: Sequence[SqlAttribute], dialect: Dialect, by_code: bool
) -> list[Step]:
    """From `points` and the attributes' values, as `card_sum` takes them, to `decision.columns`."""
    schema, counted = decision.reasons.schema, decision.reasons.counted
    columns, n = schema.attributes, len(schema.attributes)
    aliases = {column.name: reader.alias for column, reader in zip(columns, readers, strict=True)}
    numbers = {parts: f"n{place}" for place, parts in enumerate(counted)}

    def total(each: Sum) -> str:
        terms = (
            f"{'-' if w < 0 else '+'} {abs(w)} * {numbers[p]}" for p, w in each.weights.items()
        )
        return " ".join([str(each.start), *terms])

    def strength(each: Strength) -> str:
        gains = list(map(total, each.gains))
        lines = [
            f"WHEN {' AND '.join(f'{gain} >= {other}' for other in gains[k + 1 :])} THEN {gain}"
            for k, gain in enumerate(gains[:-1])
        ]
        if each.guards:
            lines.insert(0, f"WHEN {' AND '.join(f'{total(g)} <= 0' for g in each.guards)} THEN 0")
        return flat(case("", [*lines, f"ELSE {gains[-1]}"])) if lines else gains[0]

    def values(step: int) -> list[str]:
        ways = (_MOMENT_STEPS.get(column.kind) for column in columns)
        return [
            f"{way[step].format(x)} AS {x}" if way else x
            for way, x in zip(ways, aliases.values(), strict=True)
        ]

    times = (flat(count(parts, schema, aliases, dialect, by_code)) for parts in counted)
    counts = [f"CAST({each} AS {dialect.double}) AS n{place}" for place, each in enumerate(times)]
    reaches = f"CASE WHEN points >= {decision.least} THEN 1 ELSE 0 END AS reaches"
    # No two are equal: the first attribute wins a tie. Each is above 0 only if its strength is.
    strengths = [
        f"CASE WHEN reaches = 1 THEN {strength(reaching)}\n  ELSE {strength(below)} END"
        f" * {n} - {place} AS g{place}"
        for place, (below, reaching) in enumerate(
            zip(decision.reasons.below, decision.reasons.reaches, strict=True)
        )
    ]
    ranks = [
        sql.wrapped(
            f"CASE WHEN g{place} > 0 THEN ({n + 1}"
            + "".join(f" + SIGN(g{other}-g{place})" for other in range(n) if other != place)
            + f") / 2 END AS r{place}"
        )
        for place in range(n)
    ]
    wanted = range(1, decision.most + 1)
    places = [f"{_first(f'r{p} = {rank}' for p in range(n))} AS place{rank}" for rank in wanted]
    texts = [
        f"{flat(_text(column, aliases[column.name], dialect, by_code))} AS v{place}"
        for place, column in enumerate(columns)
    ]
    answers = [[f"v{place}" for place in range(n)]]
    if decision.codes is not None:
        answers.append([dialect.string(each.code) for each in decision.codes])
        answers.append([dialect.string(each.text) for each in decision.codes])

    def answer(rank: int, own: list[str]) -> str:
        place = f"place{rank}"
        if own is not answers[0]:
            place = f"CASE WHEN reaches = {int(decision.reasons.adverse_reaches)} THEN {place} END"
        return _chosen(place, own)

    reasons = [
        f"{answer(*each)} AS {name}"
        for name, each in zip(decision.columns, product(wanted, answers), strict=True)
    ]
    return [
        ("counts", [reaches, *counts, *values(0)]),
        ("strengths", ["reaches", *strengths, *values(1)]),
        ("ranks", ["reaches", *ranks, *values(2)]),
        ("ranked", ["reaches", *places, *texts]),
        ("reasons", reasons),
    ]


def _first(tests: Iterable[str]) -> str:
    lines = [f"WHEN {test} THEN {place}" for place, test in enumerate(tests)]
    return sql.wrapped(flat(case("", lines))) if lines else "-1"


def _chosen(place: str, answers: list[str]) -> str:
    lines = [f"WHEN {number} THEN {answer}" for number, answer in enumerate(answers)]
    return case(place, [*lines, "ELSE ''"]) if lines else "''"


def _text(column: Column, x: str, dialect: Dialect, by_code: bool) -> str:
    """Such as `duration = 48`."""
    *labels, missing = (dialect.string(f"{column.name} = {each}") for each in value_labels(column))
    if labels:
        pairs = zip(level_literals(column, by_code), labels, strict=True)
        return case(x, [*(f"WHEN {key} THEN {label}" for key, label in pairs), f"ELSE {missing}"])

    def digits(number: str) -> str:
        return dialect.text.format(f"CAST({number} AS {dialect.whole})")

    def said(*pieces: str) -> str:
        return dialect.joined([dialect.string(f"{column.name} = "), *pieces])

    part, lines = dialect.part, [f"WHEN {x} IS NULL THEN {missing}"]
    if column.kind is DATE:
        day = digits(f"{x} + 100000000")
        pieces = [part(day, 2, 4), "'-'", part(day, 6, 2), "'-'", part(day, 8, 2)]
        lines.append(f"WHEN ABS({x}) < 100000000 THEN {said(*pieces)}")
    elif column.kind is TIME_OF_DAY:
        time = digits(f"{x} + 1000000")
        pieces = [part(time, 2, 2), "':'", part(time, 4, 2)]
        short, full = said(*pieces), said(*pieces, "':'", part(time, 6, 2))
        form = f"CASE WHEN {x} = FLOOR({x} / 100e0) * 100 THEN {short} ELSE {full} END"
        lines.append(f"WHEN ABS({x}) < 1000000 THEN {form}")
    else:
        lines.append(f"WHEN ABS({x}) < 1e16 AND {x} = FLOOR({x}) THEN {said(digits(x))}")
    return case("", [*lines, f"ELSE {said(dialect.number_text(x))}"])
