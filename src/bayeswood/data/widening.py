"""Giving a model's column the levels that later rows, or another model, bring."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from bayeswood.data.schema import Column, Level
from bayeswood.data.values import LevelFinder, as_code, as_level, in_order


def widened(column: Column, values: Iterable[Any], labels: Mapping[Level, str] = {}) -> Column:
    """The nominal column, with a level for each of `values` that it would take as unseen.

    Sorted levels stay sorted, as one fit on all the rows would have them; otherwise the new
    ones come last. An ordered column stays so only if its levels are rising numbers, since nothing
    else says where a new one belongs.
    """
    levels, finder = list(column.levels or ()), LevelFinder(column)
    are_numbers = bool(levels) and not any(isinstance(level, str) for level in levels)
    new: dict[Level, Level] = {}
    for level in map(as_level, values):
        if level is not None and finder.find(level) is None:
            new.setdefault(finder.key(level), as_code(level) if are_numbers else level)
    if not new:
        return column
    united = [*levels, *new.values()]
    if is_sorted := levels == in_order(levels):
        united = in_order(united)
    label_of = {**labels, **dict(zip(levels, column.level_labels, strict=False))}
    shown = tuple(label_of.get(level, "") for level in united)
    ordered = column.ordered and is_sorted and not any(isinstance(level, str) for level in united)
    return replace(
        column, levels=tuple(united), level_labels=shown if any(shown) else (), ordered=ordered
    )
