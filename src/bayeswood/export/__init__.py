"""A model as source code that needs nothing else to run. docs/embedding.md is the guide.

`outline` describes a model once, for every language. `sql` writes it as a query. The other
languages get it as `constants`, spelt by `syntax`, ahead of a short scorer from `templates/`.
"""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

from bayeswood.base.files import FileKind
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, option, parse
from bayeswood.base.phrases import Message, Remedy, all_of
from bayeswood.models.saving.file import Fitted


class BackEnd(NamedTuple):
    """A module here that has `write(fitted, language, options)`, and the options it takes.

    Its files have one of the `endings`; by default, the name of the language.
    """

    module: str
    takes: Names = ()
    endings: Names = ()


BACK_ENDS = {
    "sql": BackEnd("sql.query", ("sql_table", "sql_keep", "dialect"), (".sql", ".txt")),
    "python": BackEnd("code.programs", (), (".py", ".txt")),
    "javascript": BackEnd("code.programs", (), (".mjs", ".js", ".cjs", ".ts", ".txt")),
    "csharp": BackEnd("code.programs", ("name",), (".cs", ".txt")),
    "c": BackEnd("code.programs", ("name",), (".c", ".h", ".cc", ".cpp", ".hpp", ".txt")),
    "xlsx": BackEnd("workbook.sheets"),
    "pmml": BackEnd("pmml.model", (), (".pmml", ".xml")),
    "onnx": BackEnd("onnx.model"),
}
LANGUAGES = tuple(name for name, end in BACK_ENDS.items() if end.module.startswith(("sql", "code")))


@dataclass(frozen=True)
class ExportOptions:
    """Options of an export."""

    sql_table: str = option("data", "Table or view that the SQL reads, as NAME or SCHEMA.NAME.")
    sql_keep: Names = option(
        (), "Column that the SQL copies beside its predictions. By default, the model's id columns."
    )
    dialect: str | None = option(
        None,
        "Engine that runs the SQL: mysql, sqlserver, bigquery, snowflake, spark, sqlite, "
        "postgresql or duckdb. By default, any of the last three.",
    )
    name: str = option("bayeswood_model", "Name of the C# class, and prefix of the names in C.")

    def __post_init__(self) -> None:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", self.name):
            raise BayeswoodError(
                "{name} cannot be a name in source code. Use a letter from A to Z, then such "
                "letters, digits or underscores.",
                name=Remedy("name", self.name),
            )


def file_kind(language: str) -> FileKind:
    """What the file of an export may be called."""
    if language not in BACK_ENDS:
        raise unknown(Message("language"), language, BACK_ENDS)
    return FileKind(
        Message("an export to {language}", language=language),
        BACK_ENDS[language].endings or (f".{language}",),
    )


def export(fitted: Fitted, language: str, **options: Any) -> Any:
    """The model in one of `BACK_ENDS`: text or, for a binary format, bytes."""
    if language not in BACK_ENDS:
        raise unknown(Message("language"), language, BACK_ENDS)
    (chosen,) = parse({"sql_keep": fitted.roles.id} | options, ExportOptions)
    for name in options.keys() - BACK_ENDS[language].takes:
        if getattr(chosen, name) != getattr(ExportOptions, name):
            others = all_of(other for other, end in BACK_ENDS.items() if name in end.takes)
            raise BayeswoodError(
                "{remedy} is for {others}. Leave it out to export to {language}.",
                remedy=Remedy(name, options[name]),
                others=others,
                language=language,
            )
    return import_module(f"{__name__}.{BACK_ENDS[language].module}").write(fitted, language, chosen)
