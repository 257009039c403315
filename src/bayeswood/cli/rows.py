"""Where a command's rows go: to standard output as CSV or JSON, to a file, or to a database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pyarrow as pa

from bayeswood.base.options import declared, parse
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.language import UsageError
from bayeswood.formats.databases import names_database
from bayeswood.formats.databases.writer import OutputTable, database_writer
from bayeswood.formats.writers import TABLE_FILE, Write, plain_table, table_writer


def row_flags(command: flags.Command) -> flags.Command:
    """`--output`, and the flags that say where in a database."""
    text = "Write to this file or database instead of to standard output."
    return flags.output(TABLE_FILE, text)(flags.flags_for(OutputTable)(command))


def row_writer(
    output: str | None, as_json: bool, given: dict[str, Any]
) -> AbstractContextManager[Write]:
    """The writer that the flags ask for. Those of `row_flags` are taken out of `given`."""
    if as_json and output is not None:
        raise UsageError(Message("--json prints to standard output, so leave out --output."))
    where = {name: given.pop(name) for name in declared(OutputTable) if name in given}
    if output is None or not names_database(output):
        if where:
            flag = next(iter(where)).replace("_", "-")
            raise UsageError(
                Message("--{flag} is for a database. Give its URL or file with -o.", flag=flag)
            )
        return _json_writer() if as_json else table_writer(output)
    (table,) = parse(where, OutputTable)
    return database_writer(output, table)


@contextmanager
def _json_writer() -> Iterator[Write]:
    batches: list[pa.Table] = []
    yield batches.append
    flags.print_result(plain_table(pa.concat_tables(batches)).to_pylist(), as_json=True)
