"""`bayeswood study`."""

import json
from contextlib import suppress
from typing import Any, get_origin

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.results.experiment import EVALUATION_OPTIONS
from bayeswood.api.results.study import COLUMN_ROLES, named_tables
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import declared
from bayeswood.base.phrases import all_of
from bayeswood.cli import flags
from bayeswood.cli.results import Deliver, result_flags
from bayeswood.cli.settings import with_settings

_DECLARED = {
    k: v for each in (*EVALUATION_OPTIONS, *SHARED_OPTIONS) for k, v in declared(each).items()
}


def _role_flags(command: Any) -> Any:
    for role in reversed(COLUMN_ROLES):
        words = f"{_DECLARED[role].help.rstrip()} TABLE=COLUMN is for one table. May be repeated."
        flag = "--" + role.replace("_", "-")
        command = click.option(flag, role, multiple=True, metavar="VALUE", help=words)(command)
    return command


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--target",
    "-t",
    "targets",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="Column to predict: once for all tables, once for each, or TABLE=COLUMN for one.",
)
@flags.methods
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=A,B",
    help="An option of the methods, and the values to try. May be repeated.",
)
@click.option(
    "--against", metavar="METHOD", help="What the others are tested against; by default the first."
)
@flags.settings
@result_flags(has_report=False)
@_role_flags
@flags.flags_for(*EVALUATION_OPTIONS, *SHARED_OPTIONS, but=("test", *COLUMN_ROLES))
def study(
    data: tuple[str, ...],
    targets: tuple[str, ...],
    methods: tuple[str, ...],
    vary: tuple[str, ...],
    against: str | None,
    settings: tuple[str, ...],
    deliver: Deliver,
    **options: Any,
) -> None:
    """Compare methods and settings on several tables, and rank them over all.

    \b
    Example:
      bayeswood study examples/iris.csv examples/wine.csv -t class -m nb -m nb-c45 --vary bins=5,10
    """
    tables = named_tables(data)
    options |= {role: _role(role, options[role], tables) for role in COLUMN_ROLES if options[role]}
    options = flags.given(options, settings)
    if clash := sorted(options.keys() & {"vary", "against"}):
        raise BayeswoodError("{clash} is not an option of a method. Use --{clash}.", clash=clash[0])
    result = bw.study(
        tables, _targets(targets, tables), methods, vary=_varied(vary), against=against, **options
    )
    deliver(result)


def _shared_out(
    words: tuple[str, ...], tables: dict[str, str]
) -> tuple[dict[str, list[str]], list[str]]:
    """The columns for one table each, and those for all.

    A column's name may have an = of its own, so what stands before it must name a table.
    """
    names = {path: name for name, path in tables.items()} | {name: name for name in tables}
    named, plain = dict[str, list[str]](), []
    for word in words:
        table, equals, column = word.partition("=")
        if equals and table in names:
            named.setdefault(names[table], []).append(column)
        else:
            plain.append(word)
    return named, plain


def _role(role: str, words: tuple[str, ...], tables: dict[str, str]) -> dict[str, Any]:
    named, plain = _shared_out(words, tables)
    columns = {name: own for name in tables if (own := [*plain, *named.get(name, ())])}
    if get_origin(_DECLARED[role].type) is tuple:
        return columns
    for own in (plain, *named.values()):
        if len(set(own)) > 1:
            raise BayeswoodError(
                "A table has one {role}, not {columns}. For another table's, give TABLE=COLUMN.",
                role=role,
                columns=all_of(own),
            )
    return {name: own[-1] for name, own in columns.items()}


def _targets(targets: tuple[str, ...], tables: dict[str, str]) -> list[str] | dict[str, str]:
    columns, plain = _shared_out(targets, tables)
    named = {name: own[-1] for name, own in columns.items()}
    if not named:
        return plain
    if len(plain) > 1:
        raise BayeswoodError(
            "Beside TABLE=COLUMN, give one --target for the rest, not {targets}. The tables are "
            "{tables}.",
            targets=all_of(plain),
            tables=", ".join(tables),
        )
    return {name: column for name in tables for column in plain} | named


def _varied(vary: tuple[str, ...]) -> dict[str, list[Any]]:
    """Each value means what it would after --set."""
    varied: dict[str, list[Any]] = {}
    for each in vary:
        name, _, text = each.partition("=")
        texts = [part.strip() for part in text.split(",")]
        with suppress(ValueError, RecursionError):  # lists and dicts have commas of their own
            texts = list(map(json.dumps, json.loads(f"[{text}]")))
        if not (texts and all(texts)):
            raise BayeswoodError(
                "--vary takes NAME=A,B, as in --vary bins=5,10, not {each!r}.", each=each
            )
        for part in texts:
            ((option, value),) = with_settings({}, [f"{name}={part}"]).items()
            varied.setdefault(option, []).append(value)
    return varied
