"""The names, labels and numbers of a card, written so that a reader can take them only one way."""

import json
import re
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from bayeswood.base.phrases import Phrase
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.kinds import NUMBER
from bayeswood.schema.table import Table

_LONGEST_TITLE = 36
# A label that could be taken for a part of the sentence around it, in any language, is quoted.
_UNCLEAR = re.compile(
    r'^\s|\s$|^$|\s\s|[,;()"\x00-\x1f\x7f-\x9f]|\b(or|and|is)\b|\s[oy]\s|^o\b(?!\S)|[.:]\s'
    r"|^(missing|unlisted|any |sin dato|categoría no|cualquier )"
)


def label_text(label: str) -> str:
    """A level's label, quoted if it would be unclear."""
    is_unclear = not isinstance(label, Phrase) and _UNCLEAR.search(label)
    return json.dumps(label, ensure_ascii=False) if is_unclear else label


def name_text(column: Column, titled: bool = True) -> str:
    """A column's name, and the start of its label if it has one."""
    return column.titled(_LONGEST_TITLE if titled else 0)


def with_counts_marked(schema: Schema, rows: Table) -> Schema:
    """The schema, saying which numbers are counts or flags in the rows, to be worded as such."""
    marked = {}
    for column in (c for c in schema.attributes if c.kind is NUMBER):
        values = rows.numbers(column.name)
        values = values[np.isfinite(values) & ~np.isin(values, column.special)]
        if len(values) and (values == values.round()).all():
            low, high = float(values.min()), float(values.max())
            pair = (low, high) if high - low == 1 else None
            marked[column.name] = replace(column, whole=True, two_values=pair)
    return schema.replacing(marked)


def only_value(column: Column, counts: Iterable[int]) -> str | None:
    """Of a column's `two_values`, the one that alone counts, given how often each does."""
    chosen = [value for value, n in zip(column.two_values or (), counts, strict=True) if n]
    return NUMBER.card_text(chosen[0]) if len(chosen) == 1 else None
