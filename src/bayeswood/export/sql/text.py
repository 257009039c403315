"""Names, values and lists in the SQL that SQLite, PostgreSQL and DuckDB all read alike."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from textwrap import fill
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.export.text import comment_text

DOUBLE = "DOUBLE PRECISION"
_LONGEST_CHOICE = 64
# SQLite 3.40 takes a list of over 32,767 rows for a tiny one, and joins to it without an index.
_LONGEST_VALUES = 5_000
_MOST_UNIONS = 400
_WIDEST_PACK = 160
_OWN_BREAK = "\0"  # stands in for a line break inside quotes, which must not be indented
_NAME_PART = r'"(?:[^"]|"")+"|[^".]+'

Row = tuple[Sequence[float | str | None], str]  # its values, and a comment
Step = tuple[str, list[str]]  # its name and its columns


class Query(NamedTuple):
    """What a query reads and gives, whatever its shape: each part is SQL."""

    table: str
    kept: list[str]
    results: list[str]


def name(text: str) -> str:
    """A column's name, quoted."""
    if not text:
        raise BayeswoodError("SQL cannot name a column whose name is empty. Rename it and refit.")
    return _quoted(text, '"')


def string(text: str) -> str:
    """Text as a literal."""
    return _quoted(text, "'")


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise BayeswoodError(
            "SQL cannot hold the NUL character in {text!r}. Remove it and refit.", text=text
        )
    return unbroken(mark + text.replace(mark, mark * 2) + mark)


def unbroken(quoted: str) -> str:
    """A quoted name or text, on one line until the query is `finished`."""
    return quoted.replace("\n", _OWN_BREAK)


def table_parts(typed: str) -> list[str]:
    """The names in `table` or `schema.table`. A part that has a dot must come in double quotes."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", typed):
        raise BayeswoodError(
            "{sql_table} is not a table's name. Give NAME or SCHEMA.NAME, with double quotes "
            "around a part that has a dot, and any quote in it doubled.",
            sql_table=Remedy("sql_table", typed),
        )
    parts = re.findall(_NAME_PART, typed)
    if len(parts) == 1 and typed.lstrip('"').lower().startswith("bw_"):
        raise BayeswoodError(
            "The steps of the query have names that start with bw_, and could hide {typed}. Name "
            "the table with its schema, as in main.{typed} or public.{typed}.",
            typed=typed,
        )
    return [part[1:-1].replace('""', '"') if part[0] == '"' else part for part in parts]


def number(value: float) -> str:
    """A literal that every engine reads as just this double."""
    if math.isinf(value):
        value = math.copysign(1e308, value)
    if abs(value) < 2**31 and value == int(value):
        return str(int(value))
    text = repr(float(value))
    # SQLite can round the wrong way if the digits fall nearly halfway between two doubles.
    if abs(Fraction(text) - Fraction(value)) > Fraction(math.ulp(value)) * 49 / 100:
        text = f"{value:.18g}"
    return text if "e" in text else f"{text}e0"  # without an exponent, DuckDB reads a DECIMAL


def values(rows: Iterable[Row], doubles: Sequence[int] = ()) -> str:
    """A query that gives the rows. The columns `doubles` are of that type."""
    rows = list(rows)
    if len(rows) <= _LONGEST_VALUES:
        return f"VALUES\n{_lines(rows, doubles)}"
    size = max(_LONGEST_VALUES, len(rows) // _MOST_UNIONS)
    return "\n" + "\nUNION ALL ".join(
        f"SELECT * FROM (VALUES\n{_lines(rows[start : start + size], doubles)}\n) AS part"
        for start in range(0, len(rows), size)
    )


def _lines(rows: Iterable[Row], doubles: Sequence[int]) -> str:
    lines: list[tuple[str, str]] = []
    for row, comment in rows:
        cells = list(map(_literal, row))
        for place in doubles:
            if not lines:  # the first row sets a column's type, but not in SQLite
                cells[place] = f"CAST({cells[place]} AS {DOUBLE})"
            elif cells[place].lstrip("-").isdigit():  # which would divide it as an integer
                cells[place] += "e0"
        lines.append((f"({', '.join(cells)})", comment))
    return "\n".join(
        commented(line + ("," if place < len(lines) else ""), comment)
        for place, (line, comment) in enumerate(lines, 1)
    )


def _literal(value: float | str | None) -> str:
    if value is None:
        return "NULL"
    return string(value) if isinstance(value, str) else number(value)


def commented(line: str, comment: str) -> str:
    """A line, and its comment if it has one."""
    return f"{line}  -- {comment_text(comment)}" if comment else line


def case(operand: str, lines: Iterable[str]) -> str:
    """A CASE expression, from its WHEN and ELSE lines."""
    return hanging("\n".join([f"CASE {operand}".rstrip(), *lines]), 2) + "\nEND"


def choice(operand: str, results: Sequence[str], first: int = 0) -> str:
    """The result at the place `operand`. A long list is searched in parts, not from end to end."""
    if len(results) <= _LONGEST_CHOICE:
        return case(operand, (f"WHEN {n} THEN {each}" for n, each in enumerate(results, first)))
    step = max(math.isqrt(len(results)), _LONGEST_CHOICE)
    return case(
        "",
        (
            f"WHEN {operand} < {first + n + step} THEN "
            + choice(operand, results[n : n + step], first + n)
            for n in range(0, len(results), step)
        ),
    )


def wrapped(text: str) -> str:
    """SQL that holds none of the user's text, on as many lines as it needs."""
    return fill(text, 90, break_long_words=False, break_on_hyphens=False)


def flat(text: str) -> str:
    """SQL that has no comment, on one line."""
    return re.sub("\n *", " ", text)


def packed(items: Iterable[str], margin: int) -> str:
    """A list with as many items to a line as fit."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < _WIDEST_PACK:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return listed(lines, margin)


def hanging(text: str, margin: int) -> str:
    """`text` with every line but the first set in."""
    return text.replace("\n", "\n" + " " * margin)


def listed(items: Iterable[str], margin: int) -> str:
    """A list with an item to a line."""
    return hanging(",\n".join(items), margin)


def finished(query: str) -> str:
    """The query once it is laid out, with the line breaks inside its quotes put back."""
    return query.replace(_OWN_BREAK, "\n")
