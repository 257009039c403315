"""A model as source code that needs nothing else to run. docs/embedding.md is the guide.

`outline` describes a model once, for every language. `sql` writes it as a query. The other
languages get it as `constants`, spelt by `syntax`, ahead of a short scorer from `templates/`.
"""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any, NamedTuple

import msgspec

from bayeswood.base.files import FileKind
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, option, parse
from bayeswood.base.phrases import Message, Remedy, listing
from bayeswood.cards.model.scale import Score
from bayeswood.datasets.inputs import source_name
from bayeswood.explain.card_reasons import is_card_of_two
from bayeswood.explain.reason_codes import CodeOptions
from bayeswood.models.saving.file import Fitted


class BackEnd(NamedTuple):
    """A module here that has `write(fitted, language, options)`, and the options it takes.

    If it takes a cut-off, `write` is also given the `Decision`, or None.
    Its files have one of the `endings`; by default, the name of the language.
    """

    module: str
    takes: Names = ()
    endings: Names = ()
    reads_text: bool = False  # or at least judges for itself which texts it can read
    reasons: int = 0  # that a card of two classes has by default


_DECIDES = ("cutoff", "reasons", "reason_codes")
BACK_ENDS = {
    "sql": BackEnd(
        "sql.query", ("sql_table", "sql_keep", "dialect", *_DECIDES), (".sql", ".txt"), True
    ),
    "python": BackEnd("code.programs", _DECIDES, (".py", ".txt"), True),
    "javascript": BackEnd("code.programs", _DECIDES, (".mjs", ".js", ".cjs", ".ts", ".txt"), True),
    "csharp": BackEnd("code.programs", ("name", *_DECIDES), (".cs", ".txt"), True),
    "c": BackEnd("code.programs", ("name", *_DECIDES), (".c", ".h", ".cc", ".cpp", ".hpp", ".txt")),
    "xlsx": BackEnd("workbook.sheets"),
    "pmml": BackEnd("pmml.model", _DECIDES, (".pmml", ".xml"), reasons=4),
    "onnx": BackEnd("onnx.model"),
}
LANGUAGES = tuple(name for name, end in BACK_ENDS.items() if end.module.startswith(("sql", "code")))


@dataclass(frozen=True)
class ExportOptions(CodeOptions):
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
    cutoff: Score | None = option(
        None, "Give the good class to a row with at least this score, and the other to the rest."
    )
    reasons: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = option(
        None, "Add this many of the strongest reasons to each row."
    )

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
    code_table = options.get("reason_codes")  # it may be a frame, which no option holds
    if code_table is not None:
        options["reason_codes"] = source_name(code_table)
    if (texts := fitted.predictor.schema.inputs.texts) and not BACK_ENDS[language].reads_text:
        raise BayeswoodError(
            "An export to {language} cannot read the words of the text column {name!r}. Choose "
            "python, javascript or csharp, or fit the model with {ignore}.",
            language=language,
            name=texts[0].name,
            ignore=Remedy("ignore", texts[0].name),
        )
    (chosen,) = parse({"sql_keep": fitted.roles.id} | options, ExportOptions)
    for name in options.keys() - BACK_ENDS[language].takes:
        if getattr(chosen, name) != getattr(ExportOptions, name):
            others = listing(other for other, end in BACK_ENDS.items() if name in end.takes)
            raise BayeswoodError(
                "{remedy} is for {others}. Leave it out to export to {language}.",
                remedy=Remedy(name, options[name]),
                others=others,
                language=language,
            )
    write = import_module(f"{__name__}.{BACK_ENDS[language].module}").write
    if "cutoff" not in BACK_ENDS[language].takes:
        return write(fitted, language, chosen)
    from bayeswood.export.decision import decision_of

    usual = BACK_ENDS[language].reasons if is_card_of_two(fitted.predictor) else 0
    most = usual if chosen.reasons is None else chosen.reasons
    decision = decision_of(fitted, chosen.cutoff, most, code_table)
    return write(fitted, language, chosen, decision)
