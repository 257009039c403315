"""Tables that are already in memory: pandas, polars, Arrow, and lists of dicts."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.data.values import as_level


def read_object(data: Any) -> pa.Table:
    """`data` as an Arrow table."""
    if isinstance(data, pa.Table):
        return data
    # A caller who holds a frame has already imported its library.
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        columns = [_array_of(data.iloc[:, place]) for place in range(data.shape[1])]
        return pa.Table.from_arrays(columns, names=[str(name) for name in data.columns])
    if (polars := sys.modules.get("polars")) and isinstance(data, polars.DataFrame):
        # The order of a Categorical's levels is an accident; only an Enum declares one.
        data = data.with_columns(polars.col(polars.Categorical).cast(polars.String))
        return data.to_arrow()
    if hasattr(data, "__arrow_c_stream__"):
        return pa.table(data)
    if isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        columns = [_array_of([row.get(key) for row in data]) for key in keys]
        if data and not keys:  # rows in which everything is missing are still rows
            return pa.table({"": pa.nulls(len(data))})
        return pa.Table.from_arrays(columns, names=[str(key) for key in keys])
    raise BayeswoodError(
        f"Cannot read a table from a {type(data).__name__}. Give a file's path, a pandas or polars "
        "frame, an Arrow table or a list of dicts."
    )


def _array_of(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of several types
        levels = map(as_level, values)
        return pa.array([None if level is None else str(level) for level in levels], pa.string())
