"""A model as source code that needs nothing else to run. docs/embedding.md is the guide.

`outline` describes a model once, for every language. `sql` writes it as a query. The other
languages get it as `constants`, spelt by `syntax`, ahead of a short scorer from `templates/`.
"""

import re
from dataclasses import dataclass
from typing import Any

from bayeswood.base.messages import BayeswoodError, as_typed, unknown
from bayeswood.base.options import Names, as_dict, option, parse
from bayeswood.models.file import Fitted

LANGUAGES = ("sql", "python", "javascript", "csharp", "c")
_TAKEN_BY = {"sql_table": ["sql"], "sql_keep": ["sql"], "name": ["csharp", "c"]}


@dataclass(frozen=True)
class ExportOptions:
    """Options of an export."""

    sql_table: str = option("data", "Table or view that the SQL reads, as NAME or SCHEMA.NAME.")
    sql_keep: Names = option(
        (), "Column that the SQL copies beside its predictions. By default, the model's id columns."
    )
    name: str = option("bayeswood_model", "Name of the C# class, and prefix of the names in C.")

    def __post_init__(self) -> None:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", self.name):
            raise BayeswoodError(
                f"{as_typed('name', self.name)} cannot be a name in source code. Use a letter "
                "from A to Z, then such letters, digits or underscores."
            )


def export(fitted: Fitted, language: str, **options: Any) -> str:
    """The source text of the model in one of `LANGUAGES`."""
    from bayeswood.export.outline import outline_of
    from bayeswood.export.programs import program
    from bayeswood.export.sql import query

    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    (chosen,) = parse(options, ExportOptions)
    for name, value in as_dict(chosen).items():
        if value != getattr(ExportOptions, name) and language not in _TAKEN_BY[name]:
            raise BayeswoodError(
                f"{as_typed(name, options[name])} is for {' and '.join(_TAKEN_BY[name])}. "
                f"Leave it out to export to {language}."
            )
    if language == "sql":
        keep = chosen.sql_keep if "sql_keep" in options else fitted.roles.id
        return query(outline_of(fitted), chosen.sql_table, keep)
    return program(outline_of(fitted), language, chosen.name)
