"""The check that prediction makes by itself: for a broken feed, on a few thousand of the rows."""

from dataclasses import dataclass

import pyarrow as pa

from bayeswood.models.profile import Profile
from bayeswood.schema.coder import Unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.validation.problems import Problem, problems_in
from bayeswood.validation.stability import Found, Shift, attributes_found, new_in, spread_sample

_MOST_ROWS = 4000
_MOST_NAMED = 5


@dataclass(frozen=True)
class FeedCheck:
    """Counts the slices of `n_rows`."""

    profile: Profile
    n_rows: int
    unseen: Unseen

    def __call__(self, rows: pa.Table, table: Table, start: int) -> dict[str, Found]:
        chosen = spread_sample(_MOST_ROWS, self.n_rows, start, len(table))
        new = new_in(rows, table, self.unseen)
        return attributes_found(self.profile, table, new, chosen, chosen)

    def problems(self, schema: Schema, found: dict[str, Found]) -> list[Problem]:
        """The gross problems, given the counts of all the slices."""
        profile, n_now = self.profile, min(self.n_rows, _MOST_ROWS)
        shifts = [
            Shift(schema[name], profile.attributes[name], each, profile.n_cases, n_now)
            for name, each in found.items()
        ]
        return problems_in(shifts, None, self.unseen, only_gross=True)


def drift_text(problems: list[Problem]) -> str:
    """The first few problems, as one message."""
    more = len(problems) - _MOST_NAMED
    texts = [*map(str, problems[:_MOST_NAMED]), *[f"And {more:,} more."] * (more > 0)]
    return f"These rows are unlike the training rows. {' '.join(texts)}"
