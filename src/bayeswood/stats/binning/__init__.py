"""Cutting numeric columns into bins."""

import math
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import option
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.shared_options import SignificanceOptions
from bayeswood.base.work import parallel_map
from bayeswood.cells.values import MissingCodes
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning.supervised import chimerge, mdl, one_r
from bayeswood.stats.binning.unsupervised import equal_frequency, equal_width

Binning = Literal["equal-frequency", "equal-width", "mdl", "chimerge", "1r"]
Special = dict[str, list[float] | float]

MOST_SPECIAL = 100  # in a column; CHAID has room to compare each with every bin


@dataclass(frozen=True)
class BinningOptions(SignificanceOptions):
    """The options of every method that bins its numeric columns."""

    binning: Binning = option(
        "equal-frequency", "How numeric columns are cut into bins; the last three follow the class."
    )
    bins: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = option(10, "Most bins per column.")
    cuts: dict[str, list[float | str]] | None = option(
        None,
        'Your own cuts, such as {"height": [64, "<71"]}. A value on a cut goes to the bin below; '
        'after "<" it goes to the bin above.',
    )
    special: Special | None = option(
        None,
        'Codes among the numbers, such as {"income": [-9, -8]}. Each is kept apart from the real '
        "values and from missing.",
    )


_RULES: dict[str, Callable[[Table, str, BinningOptions], Floats]] = {
    "equal-frequency": lambda t, name, o: equal_frequency(t.numbers(name), t.weights, o.bins),
    "equal-width": lambda t, name, o: equal_width(t.numbers(name), o.bins),
    "mdl": lambda t, name, o: mdl(t, name),
    "chimerge": lambda t, name, o: chimerge(t, name, o.significance),
    "1r": lambda t, name, o: one_r(t, name),
}
_NEEDING_A_TARGET = ("mdl", "chimerge", "1r")


def binned_schema(
    table: Table, options: BinningOptions, only: Schema | None = None, but: Container[str] = ()
) -> Schema:
    """The table's schema, or its part `only`, with cuts for every numeric column `but` some."""
    table = table.under(with_special(table.schema, options.special))
    given = {name: _as_given(table.schema, name, c) for name, c in (options.cuts or {}).items()}
    schema = (only or table.schema).replacing({n: table.schema[n] for n in options.special or ()})
    numeric = [c for c in schema.columns if c.kind.is_quantity and c.name not in given]
    numeric = [column for column in numeric if column.name not in but]
    if numeric and options.binning in _NEEDING_A_TARGET and table.schema.target is None:
        raise BayeswoodError(
            "The binning {binning!r} follows the class, and there is no target. Give one, or use "
            "{remedy}.",
            binning=options.binning,
            remedy=Remedy("binning", "equal-frequency", of_method=True),
        )

    def cut(column: Column) -> Column:
        name, real = column.name, table
        if column.special:
            arrays = table.arrays | {name: table.real_numbers(name)}
            real = Table(table.schema, arrays, table.weights)
        key = (column, options.binning, options.bins, options.significance)
        return real.remembered(
            key, lambda: column.binned(_RULES[options.binning](real, name, options))
        )

    found = parallel_map(cut, numeric, len(table) * len(numeric))
    return schema.replacing(given | {column.name: column for column in found})


def with_special(schema: Schema, special: Mapping[str, Sequence[float] | float] | None) -> Schema:
    """The schema with the option `special` checked and set, in rising order. Nothing is binned."""
    if not special:
        return schema
    return schema.replacing({name: _with_codes(schema, name, c) for name, c in special.items()})


def _with_codes(schema: Schema, name: str, given: Sequence[float] | float) -> Column:
    check_numeric(schema, name, Message("special codes"))
    codes = sorted({code + 0.0 for code in (given if isinstance(given, Sequence) else [given])})
    if not all(map(math.isfinite, codes)):
        raise BayeswoodError(
            "The special codes of {name!r} must be finite numbers, as in [-9, -8]; they are "
            "{given}.",
            name=name,
            given=given,
        )
    if len(codes) > MOST_SPECIAL:
        raise BayeswoodError(
            "Column {name!r} has {n:,} special codes, and the limit is {most}. If all its values "
            "are codes, use {nominal}.",
            name=name,
            n=len(codes),
            most=MOST_SPECIAL,
            nominal=Remedy("nominal", name),
        )
    missing = MissingCodes(schema[name].missing, schema[name].missing_ranges)
    if both := [code for code in codes if code in missing]:
        raise BayeswoodError(
            "In column {name!r}, {both:.15g} is both a special code and declared missing, by you "
            "or by the file. Keep one of them.",
            name=name,
            both=both[0],
        )
    return replace(schema[name], special=tuple(codes))


def check_numeric(schema: Schema, name: str, wanted: str) -> None:
    """Refuse an option that gives `wanted` to a column which is absent or not numeric."""
    if name not in schema:
        raise unknown(Message("column"), name, schema.places)
    if not schema[name].kind.is_quantity:
        raise BayeswoodError(
            "Column {name!r} is not numeric, so it cannot have {wanted}. Leave it out of that "
            "option, or read it as numbers with {numeric}.",
            name=name,
            wanted=wanted,
            numeric=Remedy("numeric", name),
        )


def _cut_in(text: str, column: Column) -> float:
    """A cut as a model prints it, or as the number that it holds."""
    if column.kind.is_moment:
        usual, other = column.quantity.readings(text)
        if column.date == "ymd" and abs(usual - other) > 0:
            raise ValueError(text)
        if not math.isnan(moment := other if column.date == "mdy" else usual):
            return moment
    is_grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text)  # as a card prints it
    return float(text.replace(",", "") if is_grouped and not column.decimal_comma else text)


def _as_given(schema: Schema, name: str, cuts: Sequence[float | str]) -> Column:
    check_numeric(schema, name, "cuts")
    try:
        values = [_cut_in(re.sub(r"^\s*<=?", "", str(cut)).strip(), schema[name]) for cut in cuts]
        if not all(map(math.isfinite, values)):
            raise ValueError
        going_up = [v for v, c in zip(values, cuts, strict=True) if re.match(r"\s*<[^=]", str(c))]
        return schema[name].binned(values, going_up)
    except ValueError:
        raise BayeswoodError(
            "The cuts of {name!r} must be rising {wanted}, each alone or after '<' or '<=', as in "
            "[64, '<71']; they are {cuts}.",
            wanted=schema[name].quantity.wanted,
            name=name,
            cuts=list(cuts),
        ) from None
