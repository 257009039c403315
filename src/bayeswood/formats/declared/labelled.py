"""SPSS, Stata and SAS files, with their labels and missing codes."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.cells import arrow
from bayeswood.cells.limits import check_columns
from bayeswood.cells.notes import Notes, field_of
from bayeswood.cells.raw import Raw
from bayeswood.cells.values import Level, MissingCodes, as_level, in_order
from bayeswood.formats.declared.stored_dates import Count, count_of, dates_of, times_of
from bayeswood.formats.frames import array_of
from bayeswood.formats.packing import unpacked
from bayeswood.formats.reader import Request, suffix_of

SUFFIXES = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS portable", "read_por"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}


def read(path: Path, request: Request) -> Raw:
    """The file's rows as codes. Its missing codes become nulls, and are noted for the model."""
    import pyreadstat

    format, function = SUFFIXES[suffix_of(path)]
    options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
    if format == "SPSS":  # Stata's .a to .z and their like in SAS arrive as nulls
        options["user_missing"] = True
    if request.options.encoding and format != "SPSS portable":
        options["encoding"] = request.options.encoding
    content = unpacked(path)
    try:
        data, about = getattr(pyreadstat, function)(content, **options)
        labels = about.variable_value_labels or (_catalog(path, about) if "SAS" in format else {})
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise BayeswoodError(
            "Cannot read {path} as {format} ({error}). Save it again or, if its text is the "
            "trouble, name the encoding, as in {encoding}.",
            path=path,
            format=format,
            error=error,
            encoding=Remedy("encoding", "latin1"),
        ) from None
    check_columns(len(data), path)
    fields, columns = [], []
    for name in list(data):
        notes = _notes(name, about, labels.get(name, {}))
        is_nominal = about.variable_measure.get(name) in ("nominal", "ordinal")
        values = data.pop(name)
        if about.readstat_variable_types.get(name) == "float":  # Stata's usual type
            values = _as_printed(values)
        cells = _column(values, notes, is_nominal, name in request.verbatim)
        count = count_of(format.split()[0], about.original_variable_types.get(name))
        if count and (arrow.holds_numbers(cells.type) or cells.type == pa.null()):
            cells = _timed(cells, count, name, request)
        fields.append(field_of(name, cells, notes))
        columns.append(cells)
    return Raw(pa.Table.from_arrays(columns, schema=pa.schema(fields)), {"format": format})


def _as_printed(values: Any) -> Any:
    """Single-precision numbers, which the library has widened, as their decimals."""
    return arrow.to_numpy(arrow.from_numpy(np.array(values, np.float32)), np.float64, np.nan)


def _timed(cells: pa.Array, count: Count, name: str, request: Request) -> pa.Array:
    """A model that learnt plain numbers from the column gets those again."""
    numbers = arrow.to_numpy(cells.cast(pa.float64(), safe=False), np.float64, np.nan)
    is_plain = name in (request.expected or ()) and name not in request.as_text
    if count.origin is None:
        return times_of(numbers, count, may_be_clock=not is_plain)
    return cells if is_plain else dates_of(numbers, count, with_time=name in request.verbatim)


def _catalog(path: Path, about: Any) -> dict[str, Any]:
    """SAS keeps value labels in a file of their own."""
    import pyreadstat

    path = path.with_name(path.name.removesuffix(".gz"))
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            sets = pyreadstat.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
            return {name: sets.get(key, {}) for name, key in about.variable_to_label.items()}
    return {}


def _notes(name: str, about: Any, labels: dict[Any, str]) -> Notes:
    spans = [(span["lo"], span["hi"]) for span in about.missing_ranges.get(name, [])]
    largest = sys.float_info.max  # JSON has no infinity
    return Notes(
        title=about.column_names_to_labels.get(name) or "",
        ordered=about.variable_measure.get(name) == "ordinal",
        labels=tuple(
            (c, text) for code, text in labels.items() if (c := as_level(code)) is not None
        ),
        missing=tuple(c for low, high in spans if low == high and (c := as_level(low)) is not None),
        missing_ranges=tuple(
            (max(-largest, low), min(largest, high)) for low, high in spans if low != high
        ),
    )


def _column(values: Any, notes: Notes, is_nominal: bool, is_id: bool) -> pa.Array:
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    missing = MissingCodes(notes.missing, notes.missing_ranges)
    level_of = {value: as_level(value) for value in set(values) if value == value and value != ""}
    level_of = {value: level for value, level in level_of.items() if level not in missing}
    seen = {level for level in level_of.values() if level is not None}
    is_text = any(isinstance(level, str) for level in seen)
    declared = [c for c, _ in notes.labels if c not in missing and isinstance(c, str) == is_text]
    labelled = len(seen.intersection(declared))
    # A few labelled codes, such as 0 for "none", do not make a quantity categorical.
    if is_id or not declared or labelled < len(seen) * (0.5 if is_nominal else 0.7):
        return array_of([value if value in level_of else None for value in values])
    levels: list[Level] = [*declared, *in_order(seen.difference(declared))]
    code_of: dict[Any, int] = {level: code for code, level in enumerate(levels)}
    codes = [code_of.get(level_of.get(value), len(levels)) for value in values]
    return arrow.from_codes(np.array(codes, np.int32), array_of(levels))
