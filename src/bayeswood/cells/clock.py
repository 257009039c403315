"""Times of day as people write them. A time is the part of a day gone by, in whole seconds."""

import re
from datetime import time
from math import isfinite, nan

DAY_SECONDS = 86_400
_TIME = re.compile(
    r"(?i)(?P<h>[0-9]{1,3})(?::(?P<m>[0-5][0-9])(?::(?P<s>[0-5][0-9])(?:[.,][0-9]+)?)?|(?=\s?[ap]))"
    r"(?:\s?(?P<half>[ap])\.?\s?m\.?|\s?h(?:rs?)?\.?|(?(s)(?:z|\+[0-9:]{2,5}|-[0-9]{2}(?::[03]0)?)))?"
)


def clock_readings(text: str) -> tuple[float, float]:
    """The time in trimmed `text`, twice, since it has one reading; NaN if it is not a time.

    The hours may pass 24, as those of a duration do. A time zone is dropped.
    """
    match = _TIME.fullmatch(text)
    if not match or (match["half"] and int(match["h"]) > 12):
        return nan, nan
    hours = int(match["h"])
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"] in "pP")
    days = (3600 * hours + 60 * int(match["m"] or 0) + int(match["s"] or 0)) / DAY_SECONDS
    return days, days


def part_of_day(moment: time) -> float:
    """A time's number."""
    return (3600 * moment.hour + 60 * moment.minute + moment.second) / DAY_SECONDS


def clock_text(days: float) -> str:
    """A time's number, to the nearest second, as 09:30 or 09:30:15."""
    if not isfinite(days * DAY_SECONDS):
        return f"{days:g}"
    minutes, seconds = divmod(abs(round(days * DAY_SECONDS)), 60)
    text = f"{'-' if days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds else text
