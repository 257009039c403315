"""Numbers as phrases: printed with enough digits to check, typeset with fewer, and saved whole."""

from collections.abc import Callable, Sequence
from functools import partial

from bayeswood.base.phrases import Message, Phrase, Wording


class Numeral(Phrase):
    """A number as it is printed. A spreadsheet gets its `value`, with every digit.

    The value None is a figure that has no definition.
    """

    value: float | None
    typeset: Callable[[float], str] | None

    def parts(self, wording: Wording) -> list[str]:
        if self.value is None:
            return [Message("undefined")]
        text = self.typeset(self.value) if wording.typeset and self.typeset else str(self)
        return [text.replace(",", wording.thousands)]


def numeral(
    text: str, value: float | None, typeset: Callable[[float], str] | None = None
) -> Numeral:
    """`text`, standing for `value`. Any commas in it part thousands."""
    made = Numeral(text)
    made.value, made.typeset = None if value is None else float(value), typeset
    return made


def number(value: float | None, digits: int | None = None) -> Numeral:
    """With a fixed number of decimals: by default four, and typeset three."""
    if value is None:
        return numeral("undefined", None)
    printed, typeset = (4, 3) if digits is None else (digits, digits)
    return numeral(f"{value:z.{printed}f}", value, partial(_typeset_number, typeset))


def percent(share: float | None, digits: int | None = None) -> Numeral:
    """A share of 1 as a percentage: by default with two decimals, and typeset one."""
    if share is None:
        return number(None)
    printed, typeset = (2, 1) if digits is None else (digits, digits)
    return numeral(_percent(printed, share), share, partial(_percent, typeset))


def amount(value: float) -> Numeral:
    """A count or weight: whole if it is whole. Typeset, it has a decimal only while it is small."""
    return numeral(f"{value:.2f}".removesuffix(".00"), value, _typeset_amount)


def p_value(value: float) -> Numeral:
    return numeral("<0.001", value) if value < 0.001 else number(value, 3)


def interval(ends: Sequence[float] | None, form: Callable[[float], str] = number) -> Phrase:
    """`0.7120 to 0.7950`."""
    if ends is None:
        return number(None)
    return Message("{low} to {high}", low=form(ends[0]), high=form(ends[1]))


def _typeset_number(digits: int, value: float) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def _percent(digits: int, share: float) -> str:
    return f"{100 * share:z.{digits}f}%"


def _typeset_amount(value: float) -> str:
    return f"{value:z,.{1 if abs(value) < 100 else 0}f}".removesuffix(".0")
