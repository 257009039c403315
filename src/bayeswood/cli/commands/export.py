"""`bayeswood export`."""

import sys
from typing import Any

import click

from bayeswood import export as exports
from bayeswood.base.files import writing
from bayeswood.cli import flags
from bayeswood.models import file


@click.command()
@click.argument("model")
@click.option(
    "--to", "language", required=True, metavar="LANGUAGE", help=", ".join(exports.BACK_ENDS) + "."
)
@flags.output(lambda given: exports.file_kind(given["language"]))
@flags.flags_for(exports.ExportOptions)
def export(model: str, language: str, output: str | None, **options: Any) -> None:
    """Write a saved MODEL in a form that runs without bayeswood.

    \b
    Example:
      bayeswood export wine.json --to sql --sql-table wines -o wine.sql
    """
    made = exports.export(file.load(model), language, **flags.given(options))
    if isinstance(made, bytes) and output is None and sys.stdout.isatty():
        raise click.UsageError(f"{language} is not text. Name its file, as in -o model.{language}.")
    source = made if isinstance(made, bytes) else made.encode()
    if output is None:
        sys.stdout.buffer.write(source)
    else:
        with writing(output) as out:
            out.write(source)
