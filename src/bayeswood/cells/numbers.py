"""Numbers as people write them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite, nan

PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_CODE = "USD|EUR|GBP|CHF|JPY|CAD|MXN|BRL|ARS|CLP|COP|PEN|BOB|UYU|PYG|CRC|GTQ|DOP|HNL|NIO|VES"
# PEN001 is more likely a key than an amount.
_SIGN = rf"(?:(?:US|RD?|MX|C)?\$|[€£¥₡₲]|S/\.?|[BG]s\.?|(?:{_CODE})(?![0-9]))"
_ACCOUNTING_ZERO = rf"{_SIGN} *- *|- *{_SIGN}"
_DRESSED = re.compile(
    rf"([+-]?) ?(?:{_SIGN} ?)?([+-]?)([0-9.,][0-9.,' ]*?)([eE][+-]?[0-9]+)?(?: ?(%|{_SIGN}))?"
)
_ALIKE = str.maketrans(
    "\u2212\u00a0\u202f\u2009’０１２３４５６７８９．，－＋％", "-   '0123456789.,-+%"
)
_LONGEST = 400
_SIDES = {
    **dict.fromkeys(("<", "＜", "less than", "under", "menos de", "menor a", "menor de"), -1),
    **dict.fromkeys((">", "＞", "more than", "over", "más de", "mayor a", "mayor de"), 1),
}
_LIMIT = re.compile(
    rf"(?i)([<>]=|=[<>]|[≤≥]|{'|'.join(_SIDES)})\s*(\S.*)"
    r"|(.*[0-9])\s*(?:\+|or more|or less|and over|[oy] más|o menos)"
)


def _digits(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}([{thousands}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*|[0-9]+"
    return re.compile(rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+")


_WAYS = (
    (_digits(".", ","), str.maketrans("", "", ",' ")),
    (_digits(",", "."), str.maketrans(",", ".", ".' ")),
)


def number_readings(text: str) -> tuple[float, float]:
    """The number in trimmed `text` if the decimal mark is a point, and if it is a comma.

    Each is NaN where the text cannot be read that way.
    """
    if len(text) > _LONGEST:
        return nan, nan
    if PLAIN.fullmatch(text):
        if "." not in text:
            return (number := float(text)), number
        if text[-4:-3] != ".":
            return float(text), nan
    if not text.isascii():
        text = text.translate(_ALIKE)
    if "-" in text and re.fullmatch(_ACCOUNTING_ZERO, text):
        return 0.0, 0.0
    if " " in text:  # the accounting format pads between the sign and the amount
        text = " ".join(text.split())
    if text[:1] == "(" and text[-1] == ")":  # as accountants write a negative amount
        text = "-" + text[1:-1]
    elif text[-1:] == "-":  # as SAP does
        text = "-" + text[:-1]
    match = _DRESSED.fullmatch(text)
    if not match or (match[1] and match[2]) or (match[4] and match[5]):
        return nan, nan
    exponent = match[4] or ("e-2" if match[5] == "%" else "")
    point, comma = (
        float(match[1] + match[2] + match[3].translate(plain) + exponent)
        if digits.fullmatch(match[3])
        else nan
        for digits, plain in _WAYS
    )
    if match[4] and point == point and comma == comma:  # 1.234e5 has no thousands mark
        return (point, nan) if "." in match[3] else (nan, comma)
    return point, comma


def currencies_in(numbers: Iterable[str]) -> list[str]:
    """The different currency signs and codes in texts that are numbers."""
    marked = " ".join(text for text in numbers if text.strip("0123456789.,-"))
    return sorted(set(re.findall(_SIGN, marked)))


def is_number(text: str) -> bool:
    """Whether `text` is a number under either decimal mark."""
    point, comma = number_readings(text.strip())
    return point == point or comma == comma


def limit_readings(text: str) -> tuple[float, float]:
    """`number_readings` for a value that is known only to lie beyond a limit, as <0.5 and 90+ are.

    A strict limit is passed by one unit of the next decimal place, so that a cut on the limit
    itself leaves the value on its own side: <0.5 is 0.49, and >200 is 200.1.
    """
    if not (match := _LIMIT.fullmatch(text)):
        return nan, nan
    side = _SIDES.get((match[1] or "").lower(), 0)
    point, comma = (_beyond(limit, side) for limit in number_readings(match[2] or match[3]))
    return point, comma


def _beyond(limit: float, side: int) -> float:
    if not isfinite(limit):
        return limit
    exact = Decimal(repr(limit)).normalize()
    return float(exact + Decimal(side).scaleb(min(int(exact.as_tuple().exponent), 0) - 1))
