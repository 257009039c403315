"""Dates as people write them. A date is its number of days since 1970-01-01, without its time.

A month or a quarter is its first day.
"""

import re
from collections.abc import Sequence
from datetime import date
from math import floor, nan

_EPOCH = date(1970, 1, 1).toordinal()
EXCEL_1970 = 25_569  # the serial number of that year's first day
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
_FULL_YEAR = r"(?P<y>(?:19|20)\d\d)"
# These may as well be numbers or codes, which only their whole column can tell.
_TERSE_FORMS = (
    r"(?P<y>(?:19|20)\d\d|9999|2999|1899|1753)(?P<m>\d\d)(?P<d>\d\d)",
    rf"(?P<d>\d\d?)(?P<either>)(?P<m>\d\d){_FULL_YEAR}",
    rf"{_FULL_YEAR}(?:[-/]| ?m)?(?P<m>\d\d)",
    rf"{_FULL_YEAR}(?:[/m])(?P<m>\d)",
    rf"(?P<m>\d\d?)[-/.]{_FULL_YEAR}",
    rf"{_FULL_YEAR}[-/ ]?{_NAME}",
    rf"{_NAME}(?: del? |,? |[-/])?{_FULL_YEAR}",
    rf"{_NAME}(?:[-/]| ?')(?P<y>\d\d)",
    rf"{_FULL_YEAR}[-/ ]?[qt](?P<q>[1-4])",
    rf"[qt](?P<q>[1-4])[-/ ]{_FULL_YEAR}",
    rf"(?P<q>[1-4]) ?[qt][-/ ]?{_FULL_YEAR}",
)
_TERSE_SHAPE = re.compile(r"(?=.{6,20}$).*(?:\d{4}|[-/']\d\d$)")
_DIGITS = re.compile(
    r"(?:(?:19|20)\d\d|9999|2999|1899|1753)[01]\d(?:\d\d)?|(?:\d{3,4}|\d\d?\.)(?:19|20)\d\d"
)
_SEASON = re.compile(r"\d\d(\d\d)[-/](\d\d)")
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d+)?")
_CLOCK = re.compile(r"(?i)(?<=\d)(?:t|,? +|:)(\d\d?:\d\d.*)")
_SERIAL_SLACK = 3653  # days: ten years on either side of a column's dates


def date_readings(text: str) -> tuple[float, float]:
    """The date in trimmed `text` if days come before months, and if months come first.

    Each is NaN where the text cannot be read that way.
    """
    if _SHAPE.match(text):
        text = text.lower().replace("\u00a0", " ").replace("\u202f", " ")
        for form in _FORMS:
            if match := re.fullmatch(form + _TIME, text):
                return _readings(match)
    if _TERSE_SHAPE.match(text):
        text = text.lower().replace("\u00a0", " ")
        for terse in _TERSE_FORMS:
            if (match := re.fullmatch(terse, text)) and _is_read(found := _readings(match)):
                return found
    return nan, nan


def _readings(match: re.Match[str]) -> tuple[float, float]:
    parts = match.groupdict()
    year, day = int(parts["y"]), int(parts.get("d", 1))
    if "q" in parts:
        month = 3 * int(parts["q"]) - 2
    else:
        month = int(parts["m"]) if parts["m"].isdigit() else _MONTHS.get(parts["m"], 0)
    if len(parts["y"]) == 2:
        year += 2000 if year < 50 else 1900
    first = _days(year, month, day)
    return first, _days(year, day, month) if "either" in parts else first


def _is_read(readings: tuple[float, float]) -> bool:
    return readings[0] == readings[0] or readings[1] == readings[1]


def is_terse(text: str) -> bool:
    """Whether a text that reads as a date is a month, a quarter, or digits with no separator."""
    return any(re.fullmatch(form, text.lower()) for form in _TERSE_FORMS)


def is_date_in_digits(text: str) -> bool:
    """Whether trimmed `text` is both a number and a date, as 20240131 and 03.2024 are."""
    return bool(_DIGITS.fullmatch(text)) and _is_read(date_readings(text))


def digits_of(number: float) -> str:
    """A date such as 20240131 or 03.2024 as it was written, before it was taken for a number."""
    return f"{number:07.4f}" if number < 13 and round(number, 4) == number else f"{number:.15g}"


def are_dates(terse: Sequence[str], strays: Sequence[str]) -> bool:
    """Whether a column's different texts, which all read as terse dates, are meant so.

    They are not if any of the other texts has their shape, as 2023-14 and 1/1000 have.
    """
    shapes = {re.sub(r"\d", "0", text) for text in terse}
    if any(re.sub(r"\d", "0", text) in shapes and text.strip("09") for text in strays):
        return False
    seasons = map(_SEASON.fullmatch, terse)
    if all(each and (int(each[1]) + 1) % 100 == int(each[2]) for each in seasons):
        return False
    if all(re.fullmatch(r"\D+-(?:[0-2]\d|3[01])", text) for text in terse):
        ends = [int(text[-2:]) for text in terse]
        return not (0 < min(ends) <= 7 and max(ends) >= 28)  # Mar-24 may be a day with no year
    if not all(map(_DIGITS.fullmatch, terse)):
        return True
    if all("." in text for text in terse):  # and not rates from 1.1900 to 1.2099
        months = {text.partition(".")[0] for text in terse}
        return len(months) > 3 or any(month[0] == "0" for month in months)
    if all(len(text) == 6 for text in terse):  # and not codes of districts, such as 200101
        return len({text[4:] for text in terse}) > 5
    # Amounts such as 1012000 and 2102000 are round.
    return len(terse) > 2 and not all(text.endswith("00") for text in terse)


def serials_in(texts: Sequence[str]) -> dict[int, str]:
    """By place, the date of each of Excel's serial numbers that falls among these texts' dates."""
    matches = enumerate(map(_SERIAL.fullmatch, texts))
    serials = {at: int(match[1]) - EXCEL_1970 for at, match in matches if match}
    if not serials:
        return {}
    readings = (day for text in texts if not is_terse(text) for day in date_readings(text))
    days = [day for day in readings if abs(day) < EXCEL_1970 * 2]
    if 5 * len(days) < len(serials):  # a few amounts that were formatted as dates by mistake
        return {}
    low, high = min(days) - _SERIAL_SLACK, max(days) + _SERIAL_SLACK
    return {at: date_text(day) for at, day in serials.items() if low <= day <= high}


def time_in(text: str) -> str:
    """The time of day that follows a date in trimmed `text`; empty if there is none."""
    match = _CLOCK.search(text)
    return match[1] if match and _is_read(date_readings(text)) else ""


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
