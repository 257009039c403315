"""`bayeswood export`."""

import sys
from pathlib import Path
from typing import Any

import click

from bayeswood import export as exports
from bayeswood.base.files import writing
from bayeswood.base.phrases import Message, listed
from bayeswood.cli import flags
from bayeswood.cli.language import UsageError
from bayeswood.models.saving import file


def _language(ctx: click.Context, option: click.Parameter, given: str | None) -> str:
    """The language that is named, or the only one whose files end as the output does."""
    ending = Path(ctx.params.get("output") or "").suffix.lower()
    fitting = [name for name in exports.BACK_ENDS if ending in exports.file_kind(name).endings]
    if given is None and len(fitting) != 1:
        raise UsageError(
            Message(
                "Missing option '--to'. Choose from {languages}.",
                languages=listed(exports.BACK_ENDS),
            )
        )
    return fitting[0] if given is None else given


@click.command()
@click.argument("model")
@click.option(
    "--to",
    "language",
    callback=_language,
    metavar="LANGUAGE",
    help=f"{', '.join(exports.BACK_ENDS)}. By default, what the output's ending says.",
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
        raise UsageError(
            Message(
                "{language} is not text. Name its file, as in -o model.{language}.",
                language=language,
            )
        )
    source = made if isinstance(made, bytes) else made.encode()
    if output is None:
        sys.stdout.buffer.write(source)
    else:
        with writing(output) as out:
            out.write(source)
