"""`bayeswood network sample`."""

from typing import Any

import click

from bayeswood.api.networks import fit as networks
from bayeswood.base.shared_options import CellLimit
from bayeswood.base.work import Seed
from bayeswood.cli import flags
from bayeswood.cli.rows import row_flags, row_writer


@click.command()
@click.argument("file", metavar="NETWORK")
@click.option(
    "--rows", "-n", default=1000, type=click.IntRange(0), show_default=True, help="Rows to draw."
)
@row_flags
@flags.flags_for(Seed, CellLimit)
@flags.as_json
def sample(file: str, rows: int, output: str | None, as_json: bool, **options: Any) -> None:
    """Draw rows from a NETWORK, as CSV.

    \b
    Example:
      bayeswood network sample examples/clinic.bif --rows 500 -o visits.csv
    """
    seed, given = flags.given({"seed": options.pop("seed")}), flags.given(options)
    writer = row_writer(output, as_json, given)
    table = networks.read(file, **given).sample(rows, **seed)
    with writer as write:
        write(table)
