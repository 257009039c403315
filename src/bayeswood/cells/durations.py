"""A duration is its number of days."""

import numpy as np
import pyarrow as pa

from bayeswood.cells import arrow

YEAR_DAYS, MONTH_DAYS = 365, 30  # as PostgreSQL's Python drivers count them
DAY_MICROSECONDS = 86_400_000_000


def holds_durations(kind: pa.DataType) -> bool:
    """Whether columns of this Arrow type are lengths of time."""
    return pa.types.is_duration(kind) or pa.types.is_interval(kind)


def in_days(durations: pa.ChunkedArray) -> pa.ChunkedArray:
    """The durations as float64."""
    if pa.types.is_interval(durations.type):
        days = np.array([_days(*each) if each else np.nan for each in durations.to_pylist()])
    else:
        in_a_day = np.timedelta64(1, "D") / np.timedelta64(1, durations.type.unit)
        days = arrow.to_numpy(durations.cast(pa.int64()), np.float64, np.nan) / in_a_day
    return pa.chunked_array([arrow.from_numpy(days, np.isnan(days))])


def _days(months: int, days: int, nanoseconds: int) -> float:
    years = int(months / 12)
    days += YEAR_DAYS * years + MONTH_DAYS * (months - 12 * years)
    return (days * DAY_MICROSECONDS + nanoseconds // 1000) / DAY_MICROSECONDS
