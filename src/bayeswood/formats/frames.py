"""Tables that are already in memory: pandas, polars, Arrow, and plain rows or columns."""

import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.base.work import QUICK_CELLS, parallel_map
from bayeswood.cells import arrow
from bayeswood.cells.dates import days_of
from bayeswood.cells.ids import exact_array
from bayeswood.cells.limits import check_cells, check_columns
from bayeswood.cells.values import as_level, as_python
from bayeswood.kernels.hash_tables import number_objects


def read_object(data: Any, nominal: Container[str] = (), ids: Container[str] = ()) -> pa.Table:
    """`data` as an Arrow table. `nominal` names the columns whose levels are already known."""
    if isinstance(data, pa.Table):
        return data.drop_columns(list(filter(is_index, data.column_names)))
    # A caller who holds a frame has already imported its library.
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        return _from_pandas(data, nominal, ids)
    if (polars := sys.modules.get("polars")) and isinstance(data, polars.LazyFrame):
        data = data.collect()
    if polars and isinstance(data, polars.DataFrame):
        return _from_polars(polars, data, nominal, ids)
    if is_dask_frame(data):
        raise BayeswoodError(
            "This needs all the rows in memory. Give frame.compute(), or a sample of it."
        )
    if hasattr(data, "__arrow_c_stream__"):
        with suppress(pa.ArrowException, TypeError):  # a single column has a stream, too
            return pa.RecordBatchReader.from_stream(data).read_all()
    elif isinstance(data, Mapping) and all(map(_is_column, data.values())):
        return from_columns(list(data.items()), ids)
    elif isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        return from_records(data, ids)
    elif isinstance(data, Mapping):
        raise BayeswoodError(
            "Cannot read a table from a dict of single values. If it is one row, put it in a list."
        )
    raise BayeswoodError(
        "Cannot read a table from a {name}. Give a file's path, a pandas or polars frame, an "
        "Arrow table, a list of dicts, or a database's URL, SQLAlchemy engine, sqlite3 connection "
        "or DuckDB relation.",
        name=type(data).__name__,
    )


def is_index(name: str) -> bool:
    """Whether pandas or Dask stores the labels of its rows under this name. They are not data."""
    return name.startswith("__index_level_") or name == "__null_dask_index__"


def _from_polars(polars: Any, frame: Any, nominal: Container[str], ids: Container[str]) -> pa.Table:
    # The order of a Categorical's levels is an accident; only an Enum declares one.
    frame = frame.with_columns(polars.col(polars.Categorical).cast(polars.String))
    texts = (name for name, kind in frame.schema.items() if kind == polars.String)
    known = [name for name in texts if name in nominal and name not in ids]
    if not known:
        return frame.to_arrow()
    # Text whose levels are known is coded where it lies, as in `_coded`.
    views = polars.DataFrame([frame.get_column(name) for name in known])
    views = views.to_arrow(compat_level=polars.CompatLevel.newest())
    coded = parallel_map(arrow.coded_text, views.columns, len(frame) * len(known))
    others = set(frame.columns).difference(known)
    rest = polars.DataFrame([each for each in frame if each.name in others]).to_arrow()
    columns = dict(zip([*known, *rest.column_names], [*coded, *rest.columns], strict=True))
    return pa.Table.from_arrays([columns[name] for name in frame.columns], frame.columns)


def _from_pandas(frame: Any, nominal: Container[str], ids: Container[str]) -> pa.Table:
    def convert(item: tuple[Any, Any]) -> pa.Array:
        name, series = item
        if name in ids and series.dtype == object:
            return exact_array(series.tolist())
        coded = _coded(series) if name in nominal and series.dtype == object else None
        return array_of(series) if coded is None else coded

    arrays = parallel_map(convert, list(frame.items()), frame.size // QUICK_CELLS)
    return pa.Table.from_arrays(arrays, names=list(map(str, frame.columns)))


def _coded(series: Any) -> pa.Array | None:
    """A column of a few shared strings as codes, which is far quicker than copying each cell.

    Codes would pass for declared levels, so this is only for a column whose levels are known.
    """
    places = np.empty(len(series), np.int32)
    objects = number_objects(np.ascontiguousarray(series), places)
    if objects is None or not all(type(each) is str or as_level(each) is None for each in objects):
        return None
    texts = list(dict.fromkeys(each for each in objects if type(each) is str))
    code_of = {text: code for code, text in enumerate(texts)}
    codes = [code_of[each] if type(each) is str else len(texts) for each in objects]
    return arrow.from_codes(arrow.recoded(places, codes, in_place=True), arrow.from_texts(texts))


def is_dask_frame(data: Any) -> bool:
    """Whether `data` is a Dask frame."""
    return isinstance(data, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


def is_row(data: Any) -> bool:
    """Whether `data` is a dict of single values, and not of columns."""
    return isinstance(data, Mapping) and not any(map(_is_column, data.values()))


def _is_column(values: Any) -> bool:
    return isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1


def from_records(rows: Sequence[Mapping[Any, Any]], ids: Container[str] = ()) -> pa.Table:
    """Rows of column and value as a table. An absent key is a missing value."""
    keys = dict.fromkeys(key for row in rows for key in row)
    check_columns(len(keys), Message("The table"))
    check_cells(len(rows), len(keys), Message("The table"))
    if rows and not keys:  # rows in which everything is missing are still rows
        return pa.table({"": pa.nulls(len(rows))})
    return from_columns([(key, [row.get(key) for row in rows]) for key in keys], ids)


def from_columns(columns: Sequence[tuple[Any, Any]], ids: Container[str] = ()) -> pa.Table:
    """Named lists, arrays or series as a table."""
    if len({len(values) for _, values in columns}) > 1:
        raise BayeswoodError("The columns differ in length. Each needs one value for each row.")
    arrays = [
        exact_array(values)
        if name in ids and isinstance(values, list | tuple)
        else array_of(values)
        for name, values in columns
    ]
    return pa.Table.from_arrays(arrays, names=[str(name) for name, _ in columns])


def common_type(types: Iterable[pa.DataType]) -> pa.DataType | None:
    """The type that holds the values of all these, if there is one."""
    schemas = [pa.schema({"": each}) for each in dict.fromkeys(types)]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return None


def as_type(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """The cells as their `common_type` or, if they have none, as text."""
    if cells.type == kind:
        return cells
    if cells.type == pa.null():
        return pa.chunked_array([pa.nulls(len(cells), kind)])
    if kind == pa.float64() and pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string())  # Arrow's direct cast is not correctly rounded
    if kind == pa.float64() and pa.types.is_floating(cells.type):
        numbers = arrow.to_numpy(cells, np.float64, np.nan)
        return pa.chunked_array([arrow.from_numpy(numbers, np.isnan(numbers))])
    if kind == pa.string() and not arrow.holds_text(cells.type):
        return pa.chunked_array([_texts(list(map(as_level, cells.to_pylist())))])
    return cells.cast(kind, safe=False)


def array_of(values: Any) -> pa.Array:
    """Values as an Arrow array. Those of several types become text."""
    if isinstance(values, np.ndarray) and values.dtype in (np.float64, np.int64):
        return arrow.from_numpy(values, np.isnan(values))
    if isinstance(values, list | tuple) and (plain := _plain_array(values)) is not None:
        return plain
    try:
        return pa.array(_without_spans(values), from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _texts(list(map(as_level, values)))


def _without_spans(values: Any) -> Any:
    """pandas's intervals as the categories that they print as, and its periods as their starts."""
    kind = getattr(values, "dtype", None)
    stored = str(getattr(getattr(kind, "categories", None), "dtype", kind))
    if not stored.startswith(("interval", "period")):
        return values
    pandas = sys.modules["pandas"]
    if stored.startswith("period"):
        return pandas.PeriodIndex(values).to_timestamp()
    return pandas.Categorical(values).rename_categories(str)


def _plain_array(values: Sequence[Any]) -> pa.Array | None:
    """The usual types, without pyarrow's conversion, which imports pandas."""
    types = set(map(type, values)) - {type(None)}
    if types & {np.float32, np.float16}:
        return array_of(list(map(as_python, values)))
    absent = np.array([value is None for value in values], bool)
    if not types:
        return pa.nulls(len(values))
    if types == {str}:
        return _texts(values)
    with suppress(OverflowError):
        if types in ({int}, {bool}):
            whole = arrow.from_numpy(np.array([v or 0 for v in values], np.int64), absent)
            return whole if types == {int} else whole.cast(pa.bool_())
        if types <= {int, float, Decimal}:
            numbers = np.array(values, np.float64)
            # Long whole numbers may be codes, which a float would not tell apart.
            is_long = types == {Decimal} and (abs(numbers) >= 2**53).any()
            if is_long and getattr((exact := exact_array(values)).type, "scale", None) == 0:
                return exact
            return arrow.from_numpy(numbers, np.isnan(numbers))
    if types == {datetime}:
        moments = np.array([value and value.replace(tzinfo=None) for value in values], "M8[us]")
        return arrow.from_numpy(moments.view(np.int64), absent).view(pa.timestamp("us"))
    if types <= {date, datetime}:
        days = np.array([days_of(value) if value else 0 for value in values], np.int32)
        return arrow.from_numpy(days, absent).view(pa.date32())
    return None


def _texts(values: Sequence[Any]) -> pa.Array:
    absent = np.array([value is None for value in values], bool)
    return arrow.from_texts(["" if value is None else str(value) for value in values], absent)
