"""Rows as a reader finds them, and the options that say how they are written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from bayeswood.base.arrays import Indices
from bayeswood.base.options import AtLeastZero, Names, option
from bayeswood.base.phrases import Message


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read."""

    encoding: str | None = option(None, "Encoding of the file's text; by default it is detected.")
    delimiter: str | None = option(
        None, "Character between values, or 'tab'; by default it is detected."
    )
    decimal: Literal[".", ","] | None = option(
        None, "Decimal mark, '.' or ','; by default it is detected."
    )
    date_order: Literal["dmy", "mdy"] | None = option(
        None, "dmy if 01/02/2024 is in February, mdy if in January; by default it is detected."
    )
    header_row: AtLeastZero | None = option(
        None, "Line that holds the column names, or 0 for none; by default it is detected."
    )
    fold_levels: bool = option(
        True, "In text files and sheets, merge levels that differ only in case, spaces or Unicode."
    )
    not_missing: Names = option(
        (), "Text that is a level and not missing: NA for every column, or region=NA for one."
    )
    sheet: str | int | None = option(None, "Name or number of the sheet; by default the first.")
    table: str | None = option(None, "Table or view to read from a database.")
    query: str | None = option(None, "SQL query whose rows are read from a database.")

    def not_missing_in(self, name: str) -> set[str]:
        """The texts that are levels in a column. `name=` stands for its blanks."""
        entries = (entry.rpartition("=") for entry in self.not_missing)
        return {text.strip() for own, sign, text in entries if not sign or own.strip() == name}

    @property
    def with_own_missing(self) -> set[str]:
        """The columns that `not_missing` names."""
        return {entry.rpartition("=")[0].strip() for entry in self.not_missing if "=" in entry}


class Uses(NamedTuple):
    """For each of a column's different values: how many rows have it, and the first that does."""

    rows: Indices
    first: Indices


def data_row(row: int) -> str:
    """What a row is called when its line is not known."""
    return Message("data row {row}", row=row + 1)


class Raw(NamedTuple):
    """Rows as a reader found them, with `facts` about the file for the user to see.

    If they are `written`, as in a text file or sheet, their text may stand for numbers, dates or
    missing values. Otherwise text is text, and a dictionary column declares its levels in order.
    """

    table: pa.Table
    facts: Mapping[str, Any]
    written: bool = False
    decimal: str | None = None  # the mark that the head of the file shows
    place: Callable[[int], str] = data_row  # where the user will find a row
    uses: Mapping[str, Uses] = {}  # for the columns that list each value of a larger table once
    weight: str | None = None  # the column of the weights that the file gives its rows
    unusable: Names = ()
    nominal: Names = ()  # the columns that the file declares so, though their text may be numbers
