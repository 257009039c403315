"""A node of a network with its answer inside: a bar for each state, or a mean and deviation."""

from collections.abc import Sequence
from typing import NamedTuple

from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.drawings.canvas import GRID, INK, RULE, SMALL, SOFT, WHITE, Canvas

BAR, KNOWN = "#2f6fb0", "#c4631a"
_PADDING, _ROW, _TRACK, _FIGURE = 7, 16, 46, 45
_WIDEST_LABEL, _WIDEST_NAME = 160, 150  # a bin between two dates fits whole


class MonitorRow(NamedTuple):
    """A state with its `share`, or a statistic with none. `key` lets a page's script find it."""

    label: str
    figure: str
    key: str
    share: float | None = None


def monitor(name: str, rows: Sequence[MonitorRow], is_known: bool, footer: str = "") -> Canvas:
    """Each row ends with its bar, its figure and a clear cover, which a script relies on."""
    canvas, title = Canvas(name), wrapped(name, _WIDEST_NAME, bold=True, most=3)
    labels = min(max(width_of(row.label, SMALL) for row in rows), _WIDEST_LABEL)
    inner = max(labels + 6 + _TRACK + _FIGURE, *(width_of(line, bold=True) for line in title))
    top = 15 * len(title) + 8
    height = top + _ROW * (len(rows) + bool(footer)) + 5
    canvas.rect(-_PADDING, 0, inner + 2 * _PADDING, height, rx=6, fill=WHITE, stroke=RULE)
    canvas.lines(title, 0, 5, bold=True)
    left = inner - _FIGURE - _TRACK
    for row in rows:
        middle = top + _ROW / 2
        canvas.text(row.label, 0, middle, size=SMALL, width=left - 5)
        if row.share is not None:
            canvas.rect(left, middle - 5, _TRACK, 10, fill=GRID)
            canvas.rect(left, middle - 5, _TRACK * row.share, 10, fill=KNOWN if is_known else BAR)
        ink = KNOWN if is_known and row.share is None else INK
        canvas.text(row.figure, inner, middle, size=SMALL, anchor="end", fill=ink)
        tip = f"{name}: {row.label}"
        canvas.rect(-4, top, inner + 8, _ROW, tip, fill=BAR, fill_opacity=0, data_row=row.key)
        top += _ROW
    canvas.text(footer, 0, top + _ROW / 2, size=SMALL, fill=SOFT, width=inner)
    return canvas
