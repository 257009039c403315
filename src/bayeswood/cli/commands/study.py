"""`bayeswood study`."""

import json
from contextlib import suppress
from typing import Any

import click

import bayeswood as bw
from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.results.evaluation import EVALUATION_OPTIONS
from bayeswood.api.results.study import named_tables
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import all_of
from bayeswood.cli import flags
from bayeswood.cli.results import Deliver, result_flags
from bayeswood.cli.settings import with_settings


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
@flags.flags_for(*EVALUATION_OPTIONS, *SHARED_OPTIONS, but=("test",))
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
    tables, options = named_tables(data), flags.given(options, settings)
    if clash := sorted(options.keys() & {"vary", "against"}):
        raise BayeswoodError("{clash} is not an option of a method. Use --{clash}.", clash=clash[0])
    result = bw.study(
        tables, _targets(targets, tables), methods, vary=_varied(vary), against=against, **options
    )
    deliver(result)


def _targets(targets: tuple[str, ...], tables: dict[str, str]) -> list[str] | dict[str, str]:
    """A column's name may have an = of its own, so what stands before it must name a table."""
    names = {path: name for name, path in tables.items()} | {name: name for name in tables}
    named, plain = {}, []
    for target in targets:
        table, equals, column = target.partition("=")
        if equals and table in names:
            named[names[table]] = column
        else:
            plain.append(target)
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
