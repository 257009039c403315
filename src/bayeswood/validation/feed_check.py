"""The check that prediction makes by itself: for a broken feed, on a few thousand of the rows."""

from dataclasses import dataclass

import pyarrow as pa

from bayeswood.base.phrases import Message, sentences
from bayeswood.models.saving.profile import Profile
from bayeswood.schema.coder import Unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.validation.problems import Problem, problems_in
from bayeswood.validation.stability import (
    CellCounts,
    Shift,
    attribute_counts,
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


def drift_text(problems: list[Problem]) -> str:
    """The first few problems, as one message."""
    texts = [problem.text for problem in problems[:_MOST_NAMED]]
    if rest := problems[_MOST_NAMED:]:
        texts.append(Message("And {n:,} more.", n=len(rest)))
    return sentences(Message("These rows are unlike the training rows."), *texts)
