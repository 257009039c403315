"""The names and labels of a card, written so that a reader can take them only one way."""

import json
import re

from bayeswood.schema.columns import Column

_LONGEST_TITLE = 36
# A label that could be taken for a part of the sentence around it is quoted.
_UNCLEAR = re.compile(
    r'^\s|\s$|^$|\s\s|[,"\x00-\x1f\x7f-\x9f]|\b(or|and|is)\b|^(missing|unlisted|any )'
)


def label_text(label: str) -> str:
    """A level's label, quoted if it would be unclear."""
    return json.dumps(label, ensure_ascii=False) if _UNCLEAR.search(label) else label


def name_text(column: Column, titled: bool = True) -> str:
    """A column's name, and the start of its label if it has one."""
    return column.titled(_LONGEST_TITLE if titled else 0)
