"""Tables laid out for paper: text wraps, and one that is still too wide comes in parts."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bayeswood.documents.blocks import ResultTable

LONGEST_WORD = 15  # characters; a longer one may be broken
_LONGEST_FIGURE, _GAP = 24, 2


class TablePart(NamedTuple):
    """`widths` are its columns' shares of the page's width. If not `wraps`, no cell needs to."""

    table: ResultTable
    widths: Sequence[float]
    wraps: bool


def in_parts(table: ResultTable, said: Callable[[str], str], room: int) -> Iterator[TablePart]:
    """For a page of `room` characters. Each part repeats the labels, and has the title."""
    columns = [[*map(said, each)] for each in zip(table.header, *table.rows, strict=True)]
    wanted = [_GAP + max(map(len, column)) for column in columns]
    least = [_GAP + _narrowest(own, at < table.labels) for at, own in enumerate(columns)]
    labels = range(table.labels)
    parts = [[*labels]]
    for place in range(table.labels, len(columns)):
        if parts[-1][table.labels :] and sum(least[at] for at in (*parts[-1], place)) > room:
            parts.append([*labels])
        parts[-1].append(place)
    for part in parts:
        header, *rows = ([row[at] for at in part] for row in (table.header, *table.rows))
        low, high = (sum(own[at] for at in part) for own in (least, wanted))
        stretch = min(max(room - low, 0) / max(high - low, 1), 1)
        widths = [(least[at] + stretch * (wanted[at] - least[at])) / max(room, low) for at in part]
        yield TablePart(table._replace(header=header, rows=rows), widths, high > room)


def _narrowest(column: list[str], is_label: bool) -> int:
    """A heading or a label wraps between words; a figure, such as an interval, stays whole."""
    heading, *cells = column
    figures = [] if is_label else [each for each in cells if len(each) <= _LONGEST_FIGURE]
    texts = [heading, *(each for each in cells if is_label or len(each) > _LONGEST_FIGURE)]
    words = (word for text in texts for word in re.split(r" |(?<=\w-)", text))
    sides = (side for figure in figures for side in re.split("(?<= =) ", figure))
    return max([min(max(map(len, words)), LONGEST_WORD), *map(len, sides)])
