"""`bayeswood explain`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.base.messages import BayeswoodError, counted
from bayeswood.cli import flags
from bayeswood.data.readers import ReadOptions


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--row", type=int, metavar="N", help="Explain only this row; the first is 1.")
@flags.strict
@flags.as_json
@flags.flags_for(ReadOptions)
def explain(
    model: str, data: str, row: int | None, strict: bool, as_json: bool, **options: Any
) -> None:
    """Show why MODEL gives rows of DATA their predictions.

    \b
    Example:
      bayeswood explain wine.json examples/wine.csv --row 1
    """
    why = bw.load(model).explain(data, strict=strict, **flags.given(options))
    if row is not None and not 1 <= row <= len(why):
        raise BayeswoodError(
            f"There is no row {row}: {data} has {counted(len(why), 'row')}, counted from 1."
        )
    flags.print_result(why if row is None else why[row - 1], as_json)
