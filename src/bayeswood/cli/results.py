"""What a command does with a result: print it, and write its tables, report and figures."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from bayeswood.api.tables import tables_kind
from bayeswood.base.language import SPOKEN
from bayeswood.base.messages import note
from bayeswood.cli import flags

Deliver = Callable[[Any], None]


def result_flags(*, has_report: bool = True) -> Callable[[Callable[..., None]], Any]:
    """The flags of a result. In their place the command receives `deliver`, to call with it."""

    def decorate(command: Callable[..., None]) -> Any:
        @flags.output(
            lambda given: tables_kind(given["output"]),
            "Also write the tables, as .csv, .xlsx, .docx, .md or .tex, or into a folder/.",
            "TABLE",
        )
        @flags.figure_flags
        @flags.as_json
        @wraps(command)
        def run(
            output: str | None,
            figures: str | None,
            figure_format: str,
            as_json: bool,
            report: str | None = None,
            **rest: Any,
        ) -> None:
            def deliver(result: Any) -> None:
                flags.print_result(result, as_json)
                save_tables(result, output)
                write_report(result, report)
                flags.save_figures(result, figures, figure_format)

            command(deliver=deliver, **rest)

        return flags.report_flag(run) if has_report else run

    return decorate


def save_tables(result: Any, path: str | None) -> None:
    """Write the tables if they were asked for, and say so."""
    if path is not None:
        result.save(path, lang=SPOKEN.get().code)
        note("Wrote the tables to {path}.", path=path)


def write_report(result: Any, path: str | None, **more: Any) -> None:
    """Do what `flags.report_flag` ask for, and say so."""
    if path is not None:
        result.report(path, lang=SPOKEN.get().code, **more)
        note("Wrote the report to {path}.", path=path)
