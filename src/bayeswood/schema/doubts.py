"""Warnings for text that was read in one way, and could have been meant in another."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import note, warn
from bayeswood.base.phrases import Remedy, listed
from bayeswood.cells import arrow
from bayeswood.cells.dates import date_text, days_of, digits_of, is_date_in_digits
from bayeswood.cells.kinds import ParsedTexts
from bayeswood.cells.numbers import currencies_in
from bayeswood.schema.columns import Schema
from bayeswood.schema.kinds import DATE

_WEEK = 7
_SHORT_WORDS = frozenset({"no", "si", "ok", "ko", "up", "on", "in", "hi", "lo", "ns", "nr", "nc"})
_SALES_REGIONS = frozenset({"amer", "anz", "apac", "apj", "emea", "latam", "mena"})


def warn_of_currencies(name: str, numbers: Iterable[str]) -> None:
    """Amounts in more than one currency."""
    if len(found := currencies_in(numbers)) > 1:
        warn(
            "Column {name!r} has amounts in {found}, which were read as they stand. If those are "
            "different currencies, convert them to one.",
            name=name,
            found=listed(found),
        )


def warn_of_century(name: str, texts: Sequence[str], days: Floats) -> None:
    """Dates with a two-digit year that were put in the future, as dates of birth can be."""
    for at in np.flatnonzero(days > days_of(date.today())).tolist():
        if (day := date_text(days[at]))[:4] not in texts[at]:
            warn(
                "Column {name!r} has two-digit years, and some were put in the future: {texts} "
                "was read as {day}. If that is the wrong century, save the dates with four-digit "
                "years.",
                name=name,
                texts=texts[at],
                day=day,
            )
            return


def note_limits(name: str, example: str, parsed: ParsedTexts, way: int) -> None:
    """Values that are known only to lie beyond a limit."""
    note(
        "In column {name!r}, a value beyond a limit is read as just beyond it: {example} is "
        "{number:.15g}.",
        name=name,
        example=listed([example]),
        number=parsed.values(way)[parsed.limits[0]],
    )


def note_serials(name: str, example: str, day: str) -> None:
    """Dates that have lost their format."""
    note(
        "In column {name!r}, the numbers among the dates are read as Excel's serial numbers: "
        "{example} is {day}.",
        name=name,
        example=example,
        day=day,
    )


def note_times(name: str, span: float, has_times: bool) -> None:
    """Moments that `span` so few days that their time may matter more than their date."""
    if has_times and 0 < span < _WEEK:
        note(
            "Column {name!r} is read as dates, without their times. To learn from the time of "
            "day, give it a column of its own.",
            name=name,
        )


def warn_of_code(name: str, lost: Collection[str], levels: Collection[str]) -> None:
    """NA among codes like it, where it may be North America or Namibia."""
    for word in (word for word in ("NA", "na") if word in lost):
        codes = [c for c in levels if re.fullmatch("[A-Z]{2,5}|[a-z]{2,5}", c)]
        codes = [code for code in codes if code.isupper() == word.isupper()]
        alike = {c.lower() for c in codes if len(c) == 2 or c.lower() in _SALES_REGIONS}
        if 2 * len(codes) > len(levels) and alike - _SHORT_WORDS:
            warn(
                "{word!r} in column {name!r} was read as missing, but it may be a code like "
                "{codes}. If it is one, use {not_missing}, or {remedy} for this column alone; if "
                "not, {missing}.",
                word=word,
                name=name,
                codes=listed(codes, 3),
                not_missing=Remedy("not_missing", word),
                remedy=Remedy("not_missing", f"{name}={word}"),
                missing=Remedy("missing", f"{name}={word}"),
            )


def warn_of_lists(name: str, example: str, as_numbers: bool) -> None:
    """Texts such as 1,3, which are decimals or the options ticked in a survey."""
    if as_numbers:
        warn(
            "Column {name!r} was read as numbers with a decimal comma, but values such as "
            "{example!r} may be lists of answers. If they are, use {nominal}; if not, {decimal}.",
            name=name,
            example=example,
            nominal=Remedy("nominal", name),
            decimal=Remedy("decimal", ","),
        )
    else:
        warn(
            "Column {name!r} was read as categories, since values such as {example!r} look like "
            "lists of answers. If they are, say so with {nominal}; if they are decimals, use "
            "{numeric}.",
            name=name,
            example=example,
            nominal=Remedy("nominal", name),
            numeric=Remedy("numeric", name),
        )


def warn_of_numbers_for_dates(table: pa.Table, schema: Schema) -> None:
    """Plain numbers in a column in which the model knows dates."""
    for field in table.schema:
        is_dated = field.name in schema and schema[field.name].kind is DATE
        if is_dated and arrow.holds_numbers(field.type):
            numbers = arrow.to_numpy(table[field.name], np.float64, np.nan)
            if not all(is_date_in_digits(digits_of(n)) for n in np.unique(numbers) if n == n):
                warn(
                    "Column {field!r} should hold dates, but has numbers, which are taken as days "
                    "since 1970-01-01. If they are Excel's serial numbers, convert them.",
                    field=field.name,
                )
