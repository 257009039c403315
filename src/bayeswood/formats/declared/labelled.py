"""SPSS, Stata and SAS files, with their labels and missing codes."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.phrases import Remedy
from bayeswood.cells import arrow
from bayeswood.cells.clock import DAY_SECONDS
from bayeswood.cells.limits import check_columns
from bayeswood.cells.notes import Notes, field_of
from bayeswood.cells.raw import Raw
from bayeswood.cells.values import Level, MissingCodes, as_code, as_level, folded, in_order
from bayeswood.formats.declared.spss_weight import weight_place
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
        if "expected number of rows" in str(error) or "Unable to read from file" in str(error):
            raise BayeswoodError(
                "Cannot read {path} as {format}: it is cut short. Copy or download it again.",
                path=path,
                format=format,
            ) from None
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
    weight = _weight(content, about, request) if format == "SPSS" else None
    for name in list(data):
        notes = _keeping(_notes(name, about, labels.get(name, {})), name, request)
        is_nominal = about.variable_measure.get(name) in ("nominal", "ordinal")
        values = data.pop(name)
        if about.readstat_variable_types.get(name) == "float":  # Stata's usual type
            values = _as_printed(values)
        cells = _column(values, notes, is_nominal, name in request.verbatim)
        count = count_of(format.split()[0], about.original_variable_types.get(name))
        if count and (arrow.holds_numbers(cells.type) or cells.type == pa.null()):
            cells = _timed(cells, count, name, request)
        if name == weight:  # SPSS leaves out a case whose weight is missing or not above zero
            numbers = arrow.to_numpy(cells.cast(pa.float64(), safe=False), np.float64, 0)
            cells, notes = arrow.from_numpy(np.fmax(numbers, 0)), Notes(title=notes.title)
        fields.append(field_of(name, cells, notes))
        columns.append(cells)
    if weight and request.weight is None:
        note(
            "The file is weighted by {name!r}, so each row counts as that many cases. If it is a "
            "survey's weight, use {survey_weight}; to weigh all rows alike, {ignore}.",
            name=weight,
            survey_weight=Remedy("survey_weight", weight),
            ignore=Remedy("ignore", weight),
        )
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
    return Raw(table, {"format": format}, weight=weight)


def _weight(content: Any, about: Any, request: Request) -> str | None:
    """The file's own weight, unless the rows are only scored or the column has another use."""
    if request.scored or (place := weight_place(content)) is None:
        return None
    types = about.readstat_variable_types
    name: str = [name for name in about.column_names if types[name] != "string"][place]
    has_use = name in (request.target, *request.codes, *(request.expected or ()))
    return None if has_use or request.weight not in (None, name) else name


def _keeping(notes: Notes, name: str, request: Request) -> Notes:
    """The notes, less the missing codes that the user, or a model, takes for values."""
    if not (notes.missing or notes.missing_ranges):
        return notes
    given = [*request.options.not_missing_in(name), *(request.expected or {}).get(name, ())]
    words = {folded(each) for each in given if isinstance(each, str)}
    kept = {
        *map(as_code, given),
        *(as_code(c) for c, text in notes.labels if folded(text) in words),
    }
    ranges = list(notes.missing_ranges)
    for code in (code for code in kept if not isinstance(code, str)):
        below, above = math.nextafter(code, -math.inf), math.nextafter(code, math.inf)
        halves = (((low, min(high, below)), (max(low, above), high)) for low, high in ranges)
        ranges = [(low, high) for pair in halves for low, high in pair if low <= high]
    missing = tuple(code for code in notes.missing if as_code(code) not in kept)
    return replace(notes, missing=missing, missing_ranges=tuple(ranges))


def _as_printed(values: Any) -> Any:
    """Single-precision numbers, which the library has widened, as their decimals."""
    return arrow.to_numpy(arrow.from_numpy(np.array(values, np.float32)), np.float64, np.nan)


def _timed(cells: pa.Array, count: Count, name: str, request: Request) -> pa.Array:
    """A model that learnt plain numbers from the column gets those again."""
    numbers = arrow.to_numpy(cells.cast(pa.float64(), safe=False), np.float64, np.nan)
    is_plain = name in (request.expected or ()) and name not in request.as_text
    if count.origin is None:
        return times_of(numbers, count, may_be_clock=not is_plain)
    known = numbers[np.isfinite(numbers)] * count.step
    is_brief = len(known) > 0 and 0 < np.ptp(known) < DAY_SECONDS  # its times may be what tells
    with_time = name in request.verbatim or name in (request.expected or ()) or is_brief
    return cells if is_plain else dates_of(numbers, count, with_time)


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
