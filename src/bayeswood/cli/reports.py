"""The flags that ask for a report."""

import click

from bayeswood.cli.flags import Command
from bayeswood.report import LANGUAGES


def report_flags(command: Command) -> Command:
    """`--report` and `--lang`, which the command receives as `report` and `lang`."""
    report = click.option(
        "--report", metavar="OUT.html", is_eager=True, help="Also write a report, as one HTML file."
    )
    lang = click.option(
        "--lang",
        type=click.Choice(LANGUAGES, case_sensitive=False),
        callback=_language,
        help="Language of the report.  [default: en]",
    )
    return report(lang(command))


def _language(context: click.Context, _: click.Parameter, lang: str | None) -> str:
    if lang is not None and not isinstance(context.params.get("report"), str):
        raise click.UsageError("--lang is the language of a report. Add --report OUT.html.")
    return lang or LANGUAGES[0]
