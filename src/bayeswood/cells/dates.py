"""Dates as people write them. A date is its number of days since 1970-01-01, without its time."""

import re
from datetime import date
from math import floor, nan

_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january enero janeiro",
    "february febrero fevereiro",
    "march marzo março",
    "april abril",
    "may mayo maio",
    "june junio junho",
    "july julio julho",
    "august agosto",
    "september septiembre setiembre setembro sept",
    "october octubre outubro",
    "november noviembre novembro",
    "december diciembre dezembro",
)
_MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_TIME = (
    r"(?:(?:t|,? +|:)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.? ?m\.?)?"
    r"(?: ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?))?)?"
)
_WEEKDAY = r"(?:[a-zéá]{3,9}\.?,? )?"
_DAY, _NAME, _YEAR = (
    r"(?P<d>\d\d?)(?:st|nd|rd|th)?",
    r"(?P<m>[a-zç]{3,10})\.?",
    r"(?P<y>\d{4}|\d\d)",
)
_FORMS = (
    r"(?P<y>\d{4})([-/.])(?P<m>\d\d?|[a-z]{3})\2(?P<d>\d\d?)",
    # 1.2.10 is a version or a section, so a short year after points needs 01.02.10.
    rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<d>\d\d?)(?P<either>[-/.])(?P<m>\d\d?)\2{_YEAR}",
    rf"{_WEEKDAY}{_DAY}(?: de |[-/ ]|\. )?{_NAME}(?: del? |,? |[-/])?{_YEAR}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:,? |[-/]){_YEAR}",
)
_SHAPE = re.compile(r"(?=.{6,60}$)\D*\d+\D+\d")


def date_readings(text: str) -> tuple[float, float]:
    """The date in trimmed `text` if days come before months, and if months come first.

    Each is NaN where the text cannot be read that way.
    """
    if _SHAPE.match(text):
        text = text.lower().replace("\u00a0", " ").replace("\u202f", " ")
        for form in _FORMS:
            if match := re.fullmatch(form + _TIME, text):
                year, day = int(match["y"]), int(match["d"])
                month = int(match["m"]) if match["m"].isdigit() else _MONTHS.get(match["m"], 0)
                if len(match["y"]) == 2:
                    year += 2000 if year < 50 else 1900
                first = _days(year, month, day)
                return first, _days(year, day, month) if "either" in match.re.groupindex else first
    return nan, nan


def _days(year: int, month: int, day: int) -> float:
    try:
        return days_of(date(year, month, day))
    except ValueError:
        return nan


def days_of(day: date) -> float:
    """A date's number."""
    return float(day.toordinal() - _EPOCH)


def date_text(days: float) -> str:
    """The day in which a date's number falls, as 2024-01-31."""
    try:
        return date.fromordinal(floor(days) + _EPOCH).isoformat()
    except (ValueError, OverflowError):
        return f"day {days:g}"
