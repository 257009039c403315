"""Dates and times in SPSS, Stata and SAS: plain numbers, whose display format says what they count.

pyreadstat's own conversion knows few of the formats, and wraps a duration at 24 hours.
"""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.cells import arrow
from bayeswood.cells.clock import DAY_SECONDS

_SAS_TIME = r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|[BE]8601(?:T[MZ]|LZ)|IS8601(?:T[MZ]|LZ)|NLTIM[A-Z]*"
_SAS_MOMENT = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|(?:[BE]|IS)8601(?:D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT"
)
_SAS_DAY = (
    r"DATE|DAY|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH"
    r"|MONYY|YYMON|QTRR?|WEEKDA(?:TE|TX|Y)|WEEK[UVW]|WORDDAT[EX]|YEAR|(?:[BE]|IS)8601DA|NLDATE[A-Z]*"
    r"|[A-Z]{3}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)


class Count(NamedTuple):
    """A number counts `step` of NumPy's `unit` since `origin`; a time has no origin."""

    origin: str | None
    unit: str
    step: float = 1


_WIDTH = r"[0-9]*(?:\.[0-9]*)?"
_FORMATS = {
    "SPSS": {
        rf"(?:[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}": Count("1582-10-14", "s"),
        rf"[DM]?TIME{_WIDTH}": Count(None, "s"),
    },
    "Stata": {
        r"%-?t[cC](?:[Hh]{2}|MM|SS|\.s+|[AaPp]\.?[Mm]\.?|[:_. ])+": Count(None, "s", 0.001),
        r"%-?t[cC].*": Count("1960-01-01", "s", 0.001),
        r"%-?t?d.*": Count("1960-01-01", "D"),
        r"%-?tw.*": Count("1960", "W"),
        r"%-?tm.*": Count("1960-01", "M"),
        r"%-?tq.*": Count("1960-01", "M", 3),
        r"%-?th.*": Count("1960-01", "M", 6),
    },
    "SAS": {
        rf"(?:{_SAS_TIME}){_WIDTH}": Count(None, "s"),
        rf"(?:{_SAS_MOMENT}){_WIDTH}": Count("1960-01-01", "s"),
        rf"(?:{_SAS_DAY}){_WIDTH}": Count("1960-01-01", "D"),
    },
}


def count_of(program: str, display: str | None) -> Count | None:
    """What a variable with this display format counts; None if it is not a date or a time."""
    display = (display or "") if program == "Stata" else (display or "").upper()
    return next((c for form, c in _FORMATS[program].items() if re.fullmatch(form, display)), None)


def dates_of(numbers: Floats, count: Count, with_time: bool) -> pa.Array:
    """The days, or the moments `with_time`. A month or a quarter is its first day."""
    absent = ~(np.abs(numbers) < 1e15)
    steps = np.floor(np.where(absent, 0, numbers) * count.step + 1e-6).astype(np.int64)
    origin = np.datetime64(count.origin)
    if count.unit == "W":  # Stata's year has 52 weeks, of which the last is longer
        moments = (origin + steps // 52).astype("M8[D]") + steps % 52 * 7
    else:
        moments = origin + steps.astype(f"m8[{count.unit}]")
    if with_time and count.unit == "s":
        parts = np.rint((np.where(absent, 0, numbers) * count.step - steps) * 1e3).astype(np.int64)
        thousandths = moments.astype("M8[ms]").astype(np.int64) + parts
        return arrow.from_numpy(thousandths, absent).view(pa.timestamp("ms"))
    return arrow.from_numpy(moments.astype("M8[D]").astype(np.int32), absent).view(pa.date32())


def times_of(numbers: Floats, count: Count, may_be_clock: bool) -> pa.Array:
    """Times of day if all are whole seconds within a day, and otherwise durations."""
    if count.step < 1:  # Stata shows the time of a moment in this way, too
        is_moment = np.abs(numbers) > 365 * DAY_SECONDS / count.step
        numbers = np.where(is_moment, numbers % (DAY_SECONDS / count.step), numbers)
    absent = ~(np.abs(numbers) < 1e12)
    micro = np.rint(np.where(absent, 0, numbers) * (count.step * 1e6)).astype(np.int64)
    is_clock = ((micro >= 0) & (micro < DAY_SECONDS * 10**6) & (micro % 10**6 == 0)).all()
    kind = pa.time64("us") if is_clock and may_be_clock else pa.duration("us")
    return arrow.from_numpy(micro, absent).view(kind)
