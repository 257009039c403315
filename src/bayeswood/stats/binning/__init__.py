"""Cutting numeric columns into bins."""

import math
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, as_typed, unknown
from bayeswood.base.options import option
from bayeswood.base.work import parallel_map
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.stats.binning.supervised import chimerge, mdl, one_r
from bayeswood.stats.binning.unsupervised import equal_frequency, equal_width
from bayeswood.stats.significance import SignificanceOptions

Binning = Literal["equal-frequency", "equal-width", "mdl", "chimerge", "1r"]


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
    given = {name: _as_given(table.schema, name, c) for name, c in (options.cuts or {}).items()}
    schema = only or table.schema
    numeric = [c for c in schema.columns if c.is_numeric and c.name not in given]
    numeric = [column for column in numeric if column.name not in but]
    if numeric and options.binning in _NEEDING_A_TARGET and table.schema.target is None:
        raise BayeswoodError(
            f"The binning {options.binning!r} follows the class, and there is no target. Give one, "
            f"or use {as_typed('binning', 'equal-frequency', of_method=True)}."
        )

    def cut(column: Column) -> Column:
        return column.binned(_RULES[options.binning](table, column.name, options))

    found = parallel_map(cut, numeric, len(table) * len(numeric))
    return schema.replacing(given | {column.name: column for column in found})


def check_numeric(schema: Schema, name: str, wanted: str) -> None:
    """Refuse an option that gives `wanted` to a column which is absent or not numeric."""
    if name not in schema:
        raise unknown("column", name, schema.places)
    if not schema[name].is_numeric:
        raise BayeswoodError(
            f"Column {name!r} is not numeric, so it cannot have {wanted}. Leave it out of that "
            f"option, or read it as numbers with {as_typed('numeric', name)}."
        )


def _as_given(schema: Schema, name: str, cuts: Sequence[float | str]) -> Column:
    check_numeric(schema, name, "cuts")
    try:
        values = [float(re.sub(r"^\s*<=?", "", str(cut))) for cut in cuts]
        if not all(map(math.isfinite, values)):
            raise ValueError
        going_up = [v for v, c in zip(values, cuts, strict=True) if re.match(r"\s*<[^=]", str(c))]
        return schema[name].binned(values, going_up)
    except ValueError:
        raise BayeswoodError(
            f"The cuts of {name!r} must be rising numbers, each alone or after '<' or '<=', "
            f"as in [64, '<71']; they are {list(cuts)}."
        ) from None
