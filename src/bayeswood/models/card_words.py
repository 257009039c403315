"""The numbers, names and labels of a card, written so that a reader can take them only one way."""

import json
import re
from collections.abc import Callable
from decimal import Decimal

from bayeswood.schema.columns import Column

_LONGEST_TITLE = 36
# A label that could be taken for a part of the sentence around it is quoted.
_UNCLEAR = re.compile(
    r'^\s|\s$|^$|\s\s|[,"\x00-\x1f\x7f-\x9f]|\b(or|and|is)\b|^(missing|unlisted|any )'
)
ENDS = {"above": "over {x}", "at_least": "from {x}", "up_to": "up to {x}", "below": "under {x}"}
DATE_ENDS = ENDS | {"above": "after {x}", "below": "before {x}"}

Say = Callable[..., str]  # fills in an English phrase, or its translation


def number_text(number: float) -> str:
    """Every digit that matters. A year gets no comma."""
    exact = Decimal(repr(number + 0.0)).normalize()
    if abs(exact.adjusted()) > 15:
        return repr(number)
    return f"{exact:,f}" if abs(number) >= 10_000 else f"{exact:f}"


def value_text(column: Column, value: float) -> str:
    """A number of a column, or its date or time."""
    return column.text(value) if column.date or column.clock else number_text(value)


def label_text(label: str) -> str:
    """A level's label, quoted if it would be unclear."""
    return json.dumps(label, ensure_ascii=False) if _UNCLEAR.search(label) else label


def name_text(column: Column, titled: bool = True, longest: int = _LONGEST_TITLE) -> str:
    """A column's name, and the start of its label if it has one."""
    name, title = (" ".join(text.split()) for text in (column.name, column.title))
    if not titled or title.casefold() in ("", name.casefold()):
        return name
    cut = title if len(title) <= longest else f"{title[: longest - 3].rstrip()}..."
    return f"{name} ({cut})"
