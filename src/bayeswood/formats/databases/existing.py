"""What a database says of a table that is about to be written to."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

Name = tuple[str, ...]  # a table's, after that of its schema if one was given


class ExistingColumn(NamedTuple):
    name: str
    type: str
    fills_itself: bool  # it has a default, or is generated

    @property
    def is_whole(self) -> bool:
        """Whether it would round a fraction."""
        whole = r"(?i)u?(tiny|small|medium|big|huge)?int(eger)?\b.*|(numeric|decimal)\(\d+(, ?0)?\)"
        return bool(re.fullmatch(whole, self.type))


class Referrer(NamedTuple):
    """A foreign key of another table: its `columns` hold values of this table's `key`."""

    table: Name
    columns: Sequence[str]
    key: Sequence[str]


class Existing(NamedTuple):
    """`attached` is what DROP would lose or break, and `cascades` what makes DELETE go further.

    Each is a kind in SQL's words, and a name.
    """

    columns: Sequence[ExistingColumn]
    is_view: bool
    attached: Collection[Sequence[str]]
    referrers: Sequence[Referrer] = ()
    cascades: Collection[Sequence[str]] = ()
    undoes_rows: bool = True  # a rollback undoes DELETE and INSERT


def deletes(body: str) -> bool:
    """Whether a trigger's code deletes rows."""
    return bool(re.search(r"(?i)\bdelete\s+(\w+\s+)?from\b|\btruncate\s+[\w\"`]", body))
