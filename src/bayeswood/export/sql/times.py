"""Dates, times and durations in SQL, read from their text: the engines share no date arithmetic.

Each function gives a test of the trimmed text, and the number that it then stands for.
"""

from itertools import accumulate
from string import ascii_lowercase

from bayeswood.cells.dates import EXCEL_1970
from bayeswood.cells.durations import DAY_MICROSECONDS, MONTH_DAYS, YEAR_DAYS
from bayeswood.export.sql.dialects import DIGITS, PORTABLE, Dialect

Form = tuple[str, str]

_DAYS_BEFORE_MONTH = list(accumulate((0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30)))
_DAYS_BEFORE_1970 = 719528
_FOURTHS = ", ".join(f"'{year:02}'" for year in range(4, 100, 4))
_CENTURIES = "'1600', '2000', '2400'"  # those that are leap years
# The shape of each order of a date, and where its year, month and day start.
_DATES = {
    "ymd": ("____-__-__%", 1, 6, 9),
    "dmy": ("__/__/____%", 7, 4, 1),
    "mdy": ("__/__/____%", 7, 1, 4),
}
_SIGNED = f"+-{DIGITS}"


def date_form(dialect: Dialect, text: str, order: str) -> Form:
    """A date, as its days since 1970."""
    shape, *starts = _DATES[order]
    year, month, day = (dialect.part(text, *span) for span in zip(starts, (4, 2, 2), strict=True))
    # Texts are compared, since an engine may cast them before it has tested their shape.
    is_leap = f"{dialect.part(text, starts[0] + 2, 2)} IN ({_FOURTHS}) OR {year} IN ({_CENTURIES})"
    last_day = (
        f"CASE WHEN {month} IN ('04', '06', '09', '11') THEN '30' WHEN {month} <> '02' THEN '31'"
        f"\n    WHEN {is_leap}\n    THEN '29' ELSE '28' END"
    )
    test = (
        f"{text} LIKE '{shape}'\n  AND {month} BETWEEN '01' AND '12'"
        f"\n  AND {day} BETWEEN '01' AND {last_day}\n"
        + "".join(f"  AND {dialect.is_made_of(part, DIGITS)}\n" for part in (year, month, day))
        + f"  AND {dialect.part(text, 11, 1)} IN ('', ' ', 'T', 't', ',', ':')"
    )
    year = dialect.parsed(year)
    leap_year = f"({year} - CASE WHEN {month} < '03' THEN 1 ELSE 0 END)"
    months = " ".join(f"WHEN '{n:02}' THEN {days}" for n, days in enumerate(_DAYS_BEFORE_MONTH, 1))
    return test, (
        f"365 * {year} + {dialect.parsed(day)} - {_DAYS_BEFORE_1970}\n"
        f"  + FLOOR({leap_year} / 4)\n  - FLOOR({leap_year} / 100)\n  + FLOOR({leap_year} / 400)\n"
        f"  + CASE {month} {months} END"
    )


def counts_no_days(dialect: Dialect, text: str) -> str:
    """A test for numbers such as 45123, 20240131 and 03.2024, which are not days since 1970."""
    start, serial = dialect.part(text, 1, 6), dialect.part(text, 1, 5)
    return (
        f"{dialect.part(text, 1, 1)} BETWEEN '0' AND '9'\n"
        f"  AND ((({text} LIKE '_._%' OR {text} LIKE '__._%') AND {text} NOT LIKE '%.0')\n"
        f"  OR ({text} LIKE '_____%' AND {dialect.is_made_of(serial, DIGITS)}"
        f" AND {serial} >= '{EXCEL_1970:.0f}')\n"
        f"  OR ({text} LIKE '______%' AND {dialect.is_made_of(start, DIGITS)}))"
    )


def is_no_part_of_day(dialect: Dialect, text: str) -> str:
    """A test for numbers such as 930 and 9.30."""
    first, start = dialect.part(text, 1, 1), dialect.part(text, 1, 2)
    return f"{first} BETWEEN '0' AND '9' AND {start} NOT IN ('0', '0.')"


def time_form(dialect: Dialect, text: str, digits: int) -> Form:
    """A time whose hour has so many digits, as the part of a day that it is."""
    spans = ((1, digits), (digits + 2, 2), (digits + 5, 2))
    hours, minutes, seconds = parts = [dialect.part(text, *span) for span in spans]
    start = "_" * digits
    tests = (
        f"({text} LIKE '{start}:__' OR {text} LIKE '{start}:__:__%')",
        *(dialect.is_made_of(part, DIGITS) for part in parts),
        f"{minutes} < '60' AND {seconds} < '60'",
        dialect.is_made_of(dialect.part(text, digits + 7, 99), f"-.Z+:{DIGITS}"),
    )
    return "\n  AND ".join(tests), (
        f"(3600 * {dialect.parsed(hours)} + 60 * {dialect.parsed(minutes)}\n"
        f"  + CASE WHEN {seconds} = '' THEN 0 ELSE {dialect.parsed(seconds)} END) / 86400"
    )


def duration_form(text: str) -> Form:
    """PostgreSQL's or DuckDB's interval, such as `1 year 2 mons -3 days 04:05:06.7`, in days."""
    letters = f"{_SIGNED} .:{ascii_lowercase}"

    def number(digits: str) -> str:
        return f"COALESCE(CAST(NULLIF({digits}, '') AS {PORTABLE.double}), 0)"

    def end_of(text: str, letters: str) -> str:
        return f"SUBSTR({text}, LENGTH(RTRIM({text}, '{letters}')) + 1)"

    def count_of(word: str) -> str:
        """The number before the word that starts so, whose last letter no other word has."""
        up_to_word = f"RTRIM({text}, '{letters.replace(word[-1], '')}')"
        return number(end_of(f"RTRIM({up_to_word}, ' {word}')", _SIGNED))

    clock = end_of(text, f"{_SIGNED}.:")
    past_hours = f"LTRIM({clock}, '{_SIGNED}')"
    hours = number(f"SUBSTR({clock}, 1, LENGTH({clock}) - LENGTH({past_hours}))")
    minutes, seconds = number(f"SUBSTR({past_hours}, 2, 2)"), number(f"SUBSTR({past_hours}, 5)")
    shapes = " OR ".join(f"{text} LIKE '%{each}%'" for each in (":__:__", " day", " mon", " year"))
    return f"({shapes})\n  AND {PORTABLE.is_made_of(text, _SIGNED + ' .:yearsmonthd')}", (
        f"(({YEAR_DAYS} * {count_of('ye')}\n  + {MONTH_DAYS} * {count_of('m')}\n"
        f"  + {count_of('d')}) * {DAY_MICROSECONDS}\n"
        f"  + CASE WHEN {clock} LIKE '-%' THEN -1 ELSE 1 END * ((60 * ABS({hours})\n"
        f"  + {minutes}) * 6e7 + ROUND({seconds} * 1e6))) / {DAY_MICROSECONDS}"
    )
