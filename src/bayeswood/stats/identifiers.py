"""Columns that name a row, and so say nothing of another: identifiers, and prose as levels."""

import re

import numpy as np

from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE
from bayeswood.schema.table import Table

_ENOUGH_ROWS = 20
_FIRST_LOOK = 200
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|folio|dni|key|code|codigo|código)([\W_]|$))|[a-z]I[Dd]$")
_LEAST_TEXTS, _MANY_TEXTS, _LEAST_WORDS = 50, 1000, 3


def is_identifier(table: Table, column: Column, n_rows: float, n_numbered: int) -> bool:
    """Whether the column is one, or free text. The table stands for `n_rows` that are no copies.

    Whole numbers that all differ are one if their name says so, or if they count `n_numbered` rows.
    """
    if column.kind.is_text:
        return False
    if column.kind.has_levels:
        if column.size < min(n_rows / 2, _LEAST_TEXTS):
            return False
        uses = np.bincount(table.codes(column.name), minlength=column.size + 1)[:-1]
        distinct, rows = np.count_nonzero(uses), n_rows * uses.sum() / len(table)
        if rows >= _ENOUGH_ROWS and distinct > rows * (0.5 if rows >= 200 else 0.8):
            return True
        glance = (column.levels or ())[:: column.size // 50 + 1]
        is_prose = np.mean([len(str(level).split()) for level in glance]) >= _LEAST_WORDS
        return bool(is_prose and distinct >= min(max(rows / 4, _LEAST_TEXTS), _MANY_TEXTS))
    values, is_named = table.numbers(column.name), _ID_NAME.search(column.name)
    for some in (values[:_FIRST_LOOK], values):  # a few rows nearly always settle it
        known = some[some == some]
        if column.kind is DATE or (known != known.round()).any():
            return False
        if len(known) and not (is_named or known.max() < known.min() + 1.2 * n_numbered):
            return False
        rising = np.sort(known)  # np.unique would import numpy.ma
        if (rising[1:] == rising[:-1]).any():
            return False
    return len(known) >= _ENOUGH_ROWS
