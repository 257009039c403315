"""The labels of values and of axes."""

import numpy as np

from bayeswood.base.language import Language
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import NUMBER


def with_signs(test: str) -> str:
    """A test or bin with `≤` for its leading `<=`."""
    return {"<=": "≤", ">=": "≥"}.get(test[:2], test[:2]) + test[2:]


def value_labels(column: Column, words: Language) -> list[str]:
    """The label of each level, or of each bin and special code."""
    labels = list(map(words.text, column.labels))
    return [*map(with_signs, labels[: column.n_bins]), *labels[column.n_bins :]]


def number_label(column: Column, value: float) -> str:
    """A value of a numeric column, short enough for an axis."""
    is_large = column.kind is NUMBER and 1000 <= abs(value) < 1e9
    return f"{value:.0f}" if is_large else column.quantity.short_text(value, 4)


def cut_label(column: Column, cut: float) -> str:
    """A cut for an axis: in full if that is short, and otherwise marked as rounded."""
    text = column.cut_text(cut, cut in column.cuts_going_up)[0]
    return text if len(text) <= 7 or column.kind.is_moment else f"~{number_label(column, cut)}"


def every_nth(size: int, most: int) -> range:
    """At most `most` of the places below `size`, at equal steps, for the ticks of an axis."""
    step = max(-(-size // most), 1)
    return range((size - 1) % step // 2, size, step)


def spread_out(size: int, most: int) -> list[int]:
    """At most `most` of the places below `size`, evenly spaced, with both ends."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(int).tolist()
