"""A table that is too wide for a sheet of paper, as several that fit."""

import re
from collections.abc import Callable, Iterator

from bayeswood.documents.blocks import ResultTable

_MOST_CHARACTERS, _GAP = 105, 3
_FEW_COLUMNS = 10  # so few stay together, since their text can wrap


def in_parts(table: ResultTable, said: Callable[[str], str]) -> Iterator[ResultTable]:
    """Each part repeats the labels; the first has the title. A matrix is not parted."""
    if table.style == "matrix" or len(table.header) <= _FEW_COLUMNS:
        yield table
        return
    widths = [
        _GAP + max(map(len, [*re.split(r"[ -]", said(heading)), *map(said, cells)]))
        for heading, *cells in zip(table.header, *table.rows, strict=True)
    ]
    labels = range(table.labels)
    room = max(_MOST_CHARACTERS - sum(widths[: table.labels]), _MOST_CHARACTERS // 2)
    parts: list[list[int]] = [[]]
    for place in range(table.labels, len(widths)):
        if parts[-1] and sum(widths[each] for each in [*parts[-1], place]) > room:
            parts.append([])
        parts[-1].append(place)
    for part in parts:
        header, *rows = (
            [row[at] for at in (*labels, *part)] for row in (table.header, *table.rows)
        )
        shown = table._replace(header=header, rows=rows)
        yield shown if part is parts[0] else shown._replace(title="", name="")
