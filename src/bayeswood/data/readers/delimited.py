"""CSV and tab-separated text."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.work import parallel_map
from bayeswood.data import arrow
from bayeswood.data.readers import Request
from bayeswood.data.readers.text import utf8_of
from bayeswood.data.values import MISSING_TEXTS

_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def read(path: Path, request: Request) -> pa.Table:
    """The file's rows. A column is numeric if every value in it is a number."""
    text = utf8_of(path, request.options.encoding)
    delimiter = "\t" if ".tsv" in path.suffixes else ","
    as_text = {*request.roles.id, *request.roles.nominal}
    if request.schema:
        as_text |= {column.name for column in request.schema.columns if not column.is_numeric}
    convert = csv.ConvertOptions(
        column_types=dict.fromkeys(as_text, _CODED_TEXT),
        null_values=list(MISSING_TEXTS),
        strings_can_be_null=True,
        true_values=[],
        false_values=[],
        auto_dict_encode=True,
        auto_dict_max_cardinality=2**30,
    )
    parse = csv.ParseOptions(delimiter=delimiter, newlines_in_values=b'"' in text)
    try:
        table = csv.read_csv(pa.BufferReader(text), parse_options=parse, convert_options=convert)
    except pa.ArrowInvalid:
        _refuse_ragged_row(path, text, parse)
        raise
    del text
    columns = parallel_map(_with_sorted_levels, table.columns, table.num_rows * table.num_columns)
    return pa.Table.from_arrays(columns, names=table.column_names)


def _with_sorted_levels(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if column.type != _CODED_TEXT:
        return column
    values, places = arrow.distinct(column)
    order = sorted(range(len(values)), key=values.__getitem__)
    codes = np.argsort([*order, len(values)]).astype(np.int32)
    return arrow.from_codes(codes.take(places), arrow.from_texts(sorted(values)))


def _refuse_ragged_row(path: Path, text: bytes, parse: csv.ParseOptions) -> None:
    ragged: list[Any] = []

    def stop_at(row: Any) -> str:
        ragged.append(row)
        return "error"

    parse.invalid_row_handler = stop_at
    try:  # Rows are numbered only when one thread reads them.
        csv.read_csv(pa.BufferReader(text), csv.ReadOptions(use_threads=False), parse)
    except pa.ArrowInvalid:
        for row in ragged:
            raise BayeswoodError(
                f"Line {row.number} of {path} has {row.actual_columns} values, but the header has "
                f"{row.expected_columns}. Add the missing ones, or quote any with a separator."
            ) from None
