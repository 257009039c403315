"""Warnings for text that was read in one way, and could have been meant in another."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import warn
from bayeswood.base.phrases import Remedy, listed
from bayeswood.cells.arrow import holds_numbers
from bayeswood.cells.dates import date_text, days_of
from bayeswood.cells.numbers import currencies_in
from bayeswood.schema.columns import Schema
from bayeswood.schema.kinds import DATE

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
        if field.name in schema and schema[field.name].kind is DATE and holds_numbers(field.type):
            cells = table[field.name]
            if cells.null_count < len(cells):
                warn(
                    "Column {field!r} should hold dates, but has numbers, which are taken as days "
                    "since 1970-01-01. If they are Excel's serial numbers, convert them.",
                    field=field.name,
                )
