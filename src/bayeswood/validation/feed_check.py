"""The check that prediction makes by itself: for a broken feed, on a few thousand of the rows."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, joined, sentences
from bayeswood.models.factors.merge import places_in
from bayeswood.models.saving.profile import Profile
from bayeswood.schema.coder import Unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.validation.problems import Problem, problems_in
from bayeswood.validation.stability import (
    CellCounts,
    Shift,
    attribute_counts,
    cell_counts,
    new_in,
    spread_sample,
)

_MOST_ROWS = 4000
_MOST_NAMED = 5


@dataclass(frozen=True)
class FeedCheck:
    """Counts the slices of `n_rows`."""

    profile: Profile
    n_rows: int
    unseen: Unseen

    def __call__(self, rows: pa.Table, table: Table, start: int) -> dict[str, CellCounts]:
        chosen = spread_sample(_MOST_ROWS, self.n_rows, start, len(table))
        new = new_in(rows, table, self.unseen)
        return attribute_counts(self.profile, table, new, chosen, chosen)

    def problems(self, schema: Schema, found: dict[str, CellCounts]) -> list[Problem]:
        """The gross problems, given the counts of all the slices."""
        profile, n_now = self.profile, min(self.n_rows, _MOST_ROWS)
        shifts = [
            Shift(schema[name], profile.attributes[name], each, profile.n_cases, n_now)
            for name, each in found.items()
        ]
        return problems_in(shifts, None, self.unseen, only_gross=True)


def negatives_in(table: Table, profile: Profile) -> dict[str, float]:
    """The lowest value of each column that has gone negative, as a bureau's codes are."""
    found: dict[str, float] = {}
    for name in table.schema.places:
        if (span := profile.span(name)) and span[0] >= 0:
            lowest = float(np.fmin.reduce(table.real_numbers(name), initial=0))
            found |= {name: lowest} if lowest < 0 else {}
    return found


def warn_of_negatives(found: dict[str, float]) -> None:
    if found:
        warn(
            "Negative values, which training never saw, are scored as real numbers: {values}. If "
            "they are codes, declare them with the option special, and fit again.",
            values=joined(
                (Message("{x:g} in {name!r}", x=x, name=name) for name, x in found.items()), "; "
            ),
        )


def drift_in(rows: Table, known: Schema, profile: Profile) -> list[Problem]:
    """How rows, which may have more levels, differ from a model's profile."""
    n_now = float(rows.weights.sum() ** 2 / (rows.weights**2).sum())  # Kish's formula
    shifts, unseen = [], Unseen()
    for column in (c for c in known.attributes if c.name in profile.attributes):
        values, is_new = rows.arrays[column.name], None
        if column.kind.has_levels:
            wider = rows.schema[column.name]
            codes = np.full(wider.size + 1, column.size - column.pooled, np.int32)
            codes[[*places_in(column, wider)[: column.size], -1]] = range(column.size + 1)
            is_new, values = (codes[values] == column.size) & (values < wider.size), codes[values]
            new = [wider.labels[code] for code in np.flatnonzero(codes[:-1] == column.size)]
            unseen[column.name] = new, int(is_new.sum())
        earlier = profile.attributes[column.name]
        found = cell_counts(values, column, earlier, rows.weights, is_new)
        shifts.append(Shift(column, earlier, found, profile.n_cases, n_now))
    return problems_in(shifts, None, unseen)


def drift_text(problems: list[Problem]) -> str:
    """The first few problems, as one message."""
    texts = [problem.text for problem in problems[:_MOST_NAMED]]
    if rest := problems[_MOST_NAMED:]:
        texts.append(Message("And {n:,} more.", n=len(rest)))
    return sentences(Message("These rows are unlike the training rows."), *texts)
