"""`bayeswood predict`."""

from contextlib import AbstractContextManager
from typing import Any

import click

import bayeswood as bw
from bayeswood.api.answers import SCORING_OPTIONS
from bayeswood.api.predictions import PredictOptions, write_predictions
from bayeswood.base.options import declared, parse
from bayeswood.cli import flags
from bayeswood.formats.databases import file_of
from bayeswood.formats.databases.writer import OutputTable, database_writer, names_database
from bayeswood.formats.writers import TABLE_FILE, Write, plain_table, table_writer
from bayeswood.models.card import ScaleOptions


@click.command()
@click.argument("model")
@click.argument("data")
@flags.output(TABLE_FILE, "Write to this file or database instead of to standard output.")
@flags.flags_for(OutputTable)
@flags.strict
@flags.as_json
@flags.flags_for(PredictOptions, ScaleOptions, *SCORING_OPTIONS)
def predict(
    model: str, data: str, output: str | None, strict: bool, as_json: bool, **options: Any
) -> None:
    """Give each row of DATA a label and the probability of each class, as CSV.

    The flags of the scale apply to the score. A card's defaults are those that it was fitted with.

    \b
    Example:
      bayeswood predict wine.json examples/wine.csv -o scored.csv
    """
    if as_json and output is not None:
        raise click.UsageError("--json prints to standard output, so leave out --output.")
    fitted, given = bw.load(model), flags.given(options)
    where = {name: given.pop(name) for name in declared(OutputTable) if name in given}
    writer = _writer(output, where, data, given)
    if as_json:
        table = fitted.predict_table(data, strict=strict, **given)
        flags.print_result(plain_table(table).to_pylist(), as_json)
        return
    with writer as write:
        write_predictions(fitted._fitted, data, strict, given, write)


def _writer(
    output: str | None, where: dict[str, Any], data: str, given: dict[str, Any]
) -> AbstractContextManager[Write]:
    if output is None or not names_database(output):
        if where:
            flag = next(iter(where)).replace("_", "-")
            raise click.UsageError(f"--{flag} is for a database. Give its URL or file with -o.")
        return table_writer(output)
    (table,) = parse(where, OutputTable)
    files = [file and file.resolve() for file in (file_of(output), file_of(data))]
    is_source = output == data or (files[0] is not None and files[0] == files[1])
    if is_source and table.if_exists != "fail" and "query" not in given:
        names = (given.get("table", table.output_table), table.output_table)
        if len({str(name).lower().rpartition(".")[2] for name in names}) == 1:
            raise click.UsageError(
                "That could write over the input. Give --table and --output-table different names."
            )
    return database_writer(output, table)
