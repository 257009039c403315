"""A model as source code that needs nothing else to run. docs/embedding.md is the guide.

`outline` describes a model once, for every language. `sql` writes it as a query. The other
languages get it as `constants`, spelt by `syntax`, ahead of a short scorer from `templates/`.
"""

from dataclasses import dataclass
from typing import Any

from bayeswood.base.messages import BayeswoodError, as_typed, unknown
from bayeswood.base.options import Names, option, parse
from bayeswood.models.file import Fitted

LANGUAGES = ("sql", "python", "javascript", "csharp", "c")


@dataclass(frozen=True)
class ExportOptions:
    """Options of an export."""

    sql_table: str = option("data", "Table or view that the SQL reads, as NAME or SCHEMA.NAME.")
    sql_keep: Names = option(
        (), "Column that the SQL copies beside its predictions, such as the table's key."
    )


def export(fitted: Fitted, language: str, **options: Any) -> str:
    """The source text of the model in one of `LANGUAGES`."""
    from bayeswood.export.outline import outline_of

    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    (chosen,) = parse(options, ExportOptions)
    if language != "sql" and chosen != ExportOptions():
        given = ", ".join(as_typed(name, value) for name, value in options.items())
        raise BayeswoodError(f"Only SQL reads a table. Leave out {given} to export to {language}.")
    from bayeswood.export.programs import program

    return program(outline_of(fitted), language)
