"""Rows that add up other rows. A word such as Total makes one suspect, and its numbers decide."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import warn
from bayeswood.base.phrases import counted
from bayeswood.cells.numbers import is_number, number_readings
from bayeswood.cells.values import MISSING_AMONG_NUMBERS, folded
from bayeswood.formats.grids.body import Header, Row, lines_text, may_label_a_total, total_label

_LABEL = re.compile(
    r"(?i)\b(?:(?:sub-?)?total(?:e?s)?|suma?|resultado|result|(?P<mean>promedio|average|mean))\b"
)
_HINT = re.compile("total|sum|result|promedio|average|mean")  # quicker to search for
_MOST_HELD = 100_000  # rows of a group
_MOST_GROUPS = 200  # that one total may span, unless it spans them all
_MOST_MISSES = 200  # suspects in a row that add up nothing: the word is then part of the data
_LEAST_TELLING = 3  # any row of zeros and ones may be the sum of two others


def may_be_subtotal(cells: Sequence[str]) -> bool:
    """Whether a row has a word such as Total, and then only numbers."""
    filled = [text for text in map(str.strip, cells) if text not in MISSING_AMONG_NUMBERS]
    words = [text for text in filled if not is_number(text)]
    return bool(words) and filled[-1] != words[-1] and may_label_a_total(words[-1])


class _Sums:
    """Running sums of the rows of data. Numbers are parsed only when a suspect comes.

    A sum has shape (2, columns, 2): the total and the count, under each decimal mark.
    """

    def __init__(self, header: Header) -> None:
        self._header, self._held = header, list[list[str]]()
        self._total = self._start = np.zeros((2, len(header.names), 2))
        self._starts: deque[Floats] = deque(maxlen=_MOST_GROUPS)
        self._last, self._misses, self._levels = list[str](), 0, set[str]()

    def is_subtotal(self, cells: list[str]) -> bool:
        """Whether the row adds up those since some earlier subtotal. If not, it joins them."""
        if self._misses == _MOST_MISSES:
            return False
        text = "\t".join(cells)
        if _HINT.search(text.lower()) and _LABEL.search(text):
            if self._adds_up(cells):
                self._starts.append(self._total)
                self._misses = 0
                return True
            self._misses += 1
        if len(self._held) == _MOST_HELD:  # no subtotal spans what is forgotten
            self._held, self._total = [], self._total + math.nan
        self._held.append(cells)
        self._last = cells
        return False

    def _adds_up(self, cells: list[str]) -> bool:
        word = next(filter(None, map(_LABEL.search, cells)))
        if folded(word.string) in self._header.total_levels:
            return False
        group = folded(re.sub(r"(?i)^\W*(?:del?|of|for)\b", "", _LABEL.sub("", word.string)))
        group = group.strip(" :-()")
        names_group = bool(group) and group in map(folded, self._last)  # as North Total does
        if word["mean"] and not names_group:  # Average is also a grade
            return False
        # A label that has been data before needs more to show that it is not.
        least = _LEAST_TELLING * (10 if word.string in self._levels else 1)
        has_gaps = "" in map(str.strip, cells) and may_be_subtotal(cells)
        if self._held:
            numbers = _numbers(self._held)
            self._total = self._total + np.array(
                [np.nansum(numbers, 0), (numbers == numbers).sum(0)]
            )
            self._held = []
        own = _numbers([cells])[0]
        n_numbers = np.isfinite(own).any(axis=1).sum()
        # A figure may be rounded, as may those that it adds up.
        decimals = [len(m[1]) if (m := re.search(r"[.,](\d+)\D*$", c)) else 0 for c in cells]
        unit = np.where(np.nan_to_num(own) % 1, 10.0 ** -np.array(decimals)[:, None], 0)
        slack = np.fmax(unit, 1e-9 * abs(own))
        for start in (*reversed(self._starts), self._start):
            sums, counts = self._total - start
            is_sum = (abs(own - sums) <= 2 * slack) & (counts > 0)
            is_mean = (abs(own * counts - sums) <= slack * counts) & (counts > 0)
            telling = (is_mean if word["mean"] else is_sum) & (own != 0)
            telling &= counts >= (1 if self._starts or names_group else 2)
            if not telling.any() or 2 * (is_sum | is_mean).any(axis=1).sum() < n_numbers:
                continue
            is_large = abs(own[telling]).max() >= least
            if names_group or (is_large and (has_gaps or telling.any(axis=1).sum() > 1)):
                return True
        self._levels.add(word.string)
        return False


def _numbers(rows: list[list[str]]) -> Floats:
    """Shape (rows, columns, 2)."""
    readings = {text: number_readings(text.strip()) for text in set(chain.from_iterable(rows))}
    return np.array([[readings[text] for text in cells] for cells in rows])


def without_subtotals(rows: Iterator[Row], header: Header) -> Iterator[Row]:
    """The rows, each as wide as the header, less those that add up the ones above or below."""
    head, above = list(islice(rows, 1)), set[int]()
    if head and may_be_subtotal(head[0][1]):
        head += islice(rows, _MOST_HELD)
        sums = _Sums(header)
        above = {line for line, cells in reversed(head) if sums.is_subtotal(cells)}
    sums, found = _Sums(header), list[int]()
    suspects: dict[str, tuple[int, bool]] = {}  # the first line, and whether all have gaps
    for line, cells in chain(head, rows):
        if line in above or (not above and sums.is_subtotal(cells)):
            found.append(line)
            continue
        if label := total_label(cells, header):
            first, sparse = suspects.get(folded(label), (line, True))
            suspects[folded(label)] = first, sparse and "" in map(str.strip, cells)
        yield line, cells
    if found:
        warn(
            "Left out {rows} of subtotals, whose numbers add up other rows: {lines}.",
            rows=counted(len(found), "row", "rows"),
            lines=lines_text(found),
        )
    if lines := [line for line, sparse in suspects.values() if sparse]:
        warn(
            "Line {lines} looks like a subtotal, but was read as data. Delete any such rows.",
            lines=lines[0],
        )
