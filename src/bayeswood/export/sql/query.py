"""A model as one query: with joins for SQLite, PostgreSQL and DuckDB, and otherwise row by row."""

from collections.abc import Sequence
from typing import Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.export.decision import Decision, with_cutoff
from bayeswood.export.outline import Outline, note_unanswered_rows, outline_of
from bayeswood.export.sql import joins, rows
from bayeswood.export.sql import text as sql
from bayeswood.export.sql.columns import SqlAttribute
from bayeswood.export.sql.dialects import DIALECTS, PORTABLE, Dialect, Warehouse, dialect_of
from bayeswood.export.sql.words import WORD_DIALECTS, with_words
from bayeswood.formats.databases.names import cut, fitting_names
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Schema


def write(fitted: Fitted, language: str, options: Any, decision: Decision | None) -> str:
    """The SELECT over `sql_table`, which also copies the columns `sql_keep`."""
    outline, dialect = with_cutoff(outline_of(fitted), decision), dialect_of(options.dialect)
    _check_texts(fitted.predictor.schema, dialect)
    note_unanswered_rows(outline)
    table = ".".join(map(dialect.name, sql.table_parts(options.sql_table)))
    readers = [SqlAttribute(place, each, dialect) for place, each in enumerate(outline.attributes)]
    query = sql.Query(
        table=with_words(table, outline.attributes, dialect),
        kept=[f"t.{dialect.name(name)} AS kept_{n}" for n, name in enumerate(options.sql_keep)],
        results=_results(outline, options.sql_keep, dialect, decision),
    )
    if isinstance(dialect, Warehouse):
        return sql.finished(rows.written(outline, readers, query, dialect, decision))
    return sql.finished(joins.written(outline, readers, query, dialect, decision))


def _check_texts(schema: Schema, dialect: Dialect) -> None:
    if schema.texts:
        raise BayeswoodError(
            "A query cannot hold a weight for each word of the text column {name!r}. Export to "
            "python, javascript or csharp, or fit with {card}.",
            name=schema.texts[0].name,
            card=Remedy("method", "card"),
        )
    if schema.inputs.texts and dialect not in WORD_DIALECTS:
        raise BayeswoodError(
            "Only PostgreSQL and DuckDB can read the words of the text column {name!r}, each in "
            "its own way. Use {postgresql} or {duckdb}.",
            name=schema.inputs.texts[0].name,
            postgresql=Remedy("dialect", "postgresql"),
            duckdb=Remedy("dialect", "duckdb"),
        )


def _results(
    outline: Outline, keep: Sequence[str], dialect: Dialect, decision: Decision | None
) -> list[str]:
    """The last step's columns, from each class's weight `w`, their `total`, and any `points`."""
    classes = list(enumerate(outline.classes))
    are_numbers = all(type(label) in (int, float) for _, label in classes)
    labels = [str(label) if are_numbers else dialect.string(str(label)) for _, label in classes]
    winner = sql.case("", (f"WHEN w{k} >= winning THEN {each}" for k, each in enumerate(labels)))
    if decision and decision.has_cutoff:
        sides = ((">=", labels[decision.good]), ("<", labels[1 - decision.good]))
        winner = sql.case("", (f"WHEN points {s} {decision.least} THEN {x}" for s, x in sides))
    columns = [
        *((name, f"kept_{place}") for place, name in enumerate(keep)),
        ("prediction", sql.flat(winner) if outline.card else winner),
        *((f"p_{label}", f"w{k} / total") for k, label in classes),
    ]
    if outline.card:
        scores = [("", "")] if outline.card.good is not None else [(k, f"_{c}") for k, c in classes]
        columns += [(f"score{end}", f"CAST(points{k} AS {dialect.whole})") for k, end in scores]
    if decision:
        columns += [(n, f"CASE WHEN points IS NOT NULL THEN {n} END") for n in decision.columns]
    names = _fitting([name for name, _ in columns], dialect)
    return [f"{value} AS {dialect.name(n)}" for n, (_, value) in zip(names, columns, strict=True)]


def _fitting(names: list[str], dialect: Dialect) -> list[str]:
    if dialect is PORTABLE:
        # PostgreSQL cuts a long name by itself, which is harmless until two come out the same.
        dialect = DIALECTS["postgresql"]
        if len({cut(name, dialect.most_name_bytes) for name in names}) == len(names):
            return names
    limits = dialect.most_name_bytes, dialect.ignores_case, dialect.unfit
    return fitting_names(names, dialect.title, *limits)
