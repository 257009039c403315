"""Which rows are one observation, and so must be held out together.

Rows are tied by a `group`, or else by an id that repeats and by being copies. The other way about,
a row of a table of counts is many observations, which are held out apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.options import Names
from bayeswood.cells.id_hashes import SIGN
from bayeswood.datasets.distinct_rows import DistinctRows, distinct_rows, labelled_hashes
from bayeswood.datasets.source import Cases, Source
from bayeswood.evaluation.folds import cases_in
from bayeswood.evaluation.protocol import ProtocolOptions
from bayeswood.schema.table import Table
from bayeswood.stats.copies import (
    Copies,
    are_measured,
    are_rare,
    copies_among,
    may_have_copies,
    row_hashes,
)

_COMMON = 10  # observations that chance made alike; a row's own copies say little among them
_LEAST_CELLS = 20  # different rows, for the way that they repeat to be judged
_MOST_IDS = 500_000  # of rows that go in batches, in which a repeat is looked for
_LARGEST_GROUP = 0.5  # of the rows; a tie that joins more leaves nothing to learn from
_CLEAR = 4.0  # standard deviations

# What a row shares with those it is tied to, as a negative number; 0 if it is tied to none.
Tie = Callable[[Cases], Indices]


class RowGroups(NamedTuple):
    """The rows of `source` have one key if they share a value of `columns`, or `are_copies`.

    If it `has_counts`, a row in no group is as many cases as its weight. `flattering` are copies
    that the user's own choice leaves apart.
    """

    source: Source
    columns: Names = ()
    are_copies: bool = False
    has_counts: bool = False
    flattering: Copies | None = None

    @property
    def is_grouped(self) -> bool:
        return bool(self.columns) or self.are_copies


def grouping_of(source: Source, options: ProtocolOptions) -> RowGroups:
    """The source has marks for the `group`, or else for each id."""
    if options.group is not None:
        source = source.keyed(_Keys([partial(_mark, 0)]), reads_marks=True)
        return RowGroups(source, (options.group,), flattering=copies_in(source, source.held.keys))
    ties: dict[str | None, Tie] = _repeating_ids(source)
    apart = _Keys(list(ties.values()))(source.held) if ties else None
    has_counts, flattering = False, None
    if options.group_copies:
        ties[None] = _CopyTie(np.empty(0, np.intp), False)
    elif (distinct := _if_repeated(source, apart)) is not None:
        uses = uses_of(source, distinct)
        copies = copies_among(distinct.table, uses, distinct.share)
        has_counts = not ties and _is_of_counts(distinct, uses)
        if options.group_copies is False:
            flattering = copies
        elif tie := _copy_tie(distinct, uses, copies, has_counts):
            ties[None] = tie
    names, keys = _joined(source, ties)
    columns = tuple(name for name in names if name is not None)
    source = source.keyed(keys, reads_marks=bool(columns))
    has_counts = has_counts and bool((source.held.keys >= 0).any())
    return RowGroups(source, columns, None in names, has_counts, flattering)


def grouping_by_ids(source: Source) -> RowGroups:
    """By the marked ids that repeat, whether or not rows are copies."""
    names, keys = _joined(source, _repeating_ids(source))
    columns = tuple(name for name in names if name is not None)
    return RowGroups(source.keyed(keys, reads_marks=bool(columns)), columns)


def copies_in(source: Source, apart: Indices | None = None) -> Copies | None:
    """The rows that repeat more than chance explains, whatever their weights.

    With `apart`, such as the fold of each row in memory, copies that share its value do not count.
    """
    if apart is None:
        if (distinct := _if_repeated(source, None)) is None:
            return None
        return copies_among(distinct.table, distinct.n_rows, distinct.share)
    table = source.rows()
    hashes = labelled_hashes(table)
    if not may_have_copies(hashes, np.ones(len(table))):
        return None
    hashes = hashes[_one_of_each(hashes, apart)]
    _, first = np.unique(labelled_hashes(table), return_index=True)
    uses = np.unique(hashes, return_counts=True)[1].astype(np.float64)
    found = copies_among(table.take(first), uses)
    return found and found._replace(rows=len(table))


def uses_of(source: Source, distinct: DistinctRows) -> Floats:
    """How often each of the different rows comes. A whole frequency weight is so many rows.

    So is about a fractional one in a cross-tabulation, which has a row for each cell and class.
    """
    is_crossed = (distinct.n_rows == 1).all() and 3 * distinct.n_cells <= 2 * len(distinct.hashes)
    if source.roles.weight is not None and (distinct.are_whole or is_crossed):
        return cases_in(distinct.table.weights)
    return distinct.n_rows


def _if_repeated(source: Source, apart: Indices | None) -> DistinctRows | None:
    """The different rows, unless it is plain that few repeat, other than within their `apart`."""
    table = source.rows()
    if not source.is_sampled and (source.roles.weight is None or apart is not None):
        hashes = labelled_hashes(table)
        hashes = hashes if apart is None else hashes[_one_of_each(hashes, apart)]
        if not may_have_copies(hashes, np.ones(len(hashes))):
            return None
    return distinct_rows(source)


def _one_of_each(one: Indices | Ints, other: Indices | Ints) -> Indices:
    """A row for each different pair."""
    order = np.lexsort((other, one))
    one, other = one[order], other[order]
    return order[np.append(True, (one[1:] != one[:-1]) | (other[1:] != other[:-1]))]


def _is_of_counts(distinct: DistinctRows, uses: Floats) -> bool:
    """Whether weights count the cases of cells, rather than weigh people who may be alike.

    A cell comes once, or once for each value of a column that was left out. People come as chance
    has it, though where each row has many like it the difference does not matter.
    """
    n_rows = distinct.n_rows
    if (uses == n_rows).all():
        return False
    is_plain = len(uses) < _LEAST_CELLS or n_rows.mean() >= _COMMON
    return bool(is_plain or 2 * uses[n_rows == n_rows.max()].sum() >= uses.sum())


@dataclass(frozen=True, eq=False)
class _CopyTie:
    """Ties the rows that agree in every attribute: `only` the `listed` ones, or all but those."""

    listed: Indices
    only: bool

    def __call__(self, cases: Cases) -> Indices:
        keys = _attribute_keys(cases.table)
        return np.where(np.isin(keys, self.listed) == self.only, keys, 0)


def _attribute_keys(table: Table) -> Indices:
    return row_hashes(table, list(table.schema.places)) | SIGN


def _copy_tie(
    distinct: DistinctRows, uses: Floats, copies: Copies | None, has_counts: bool
) -> Tie | None:
    """Rows that chance makes common are left free, or a model would never see their cell."""
    table = distinct.table
    rare = None if copies is None else copies.rare
    if has_counts:
        own = are_measured(table) | are_rare(table, uses, distinct.share)
        if rare is None and 2 * own.sum() < len(own):
            own &= uses > 1
            return _CopyTie(_attribute_keys(table)[own], True) if own.any() else None
        rare = own if rare is None else rare | own
    if rare is None:
        return None
    keys, places = np.unique(_attribute_keys(table), return_inverse=True)
    is_common = np.bincount(places, uses * ~rare) >= _COMMON * uses[rare].mean()
    return _CopyTie(keys[is_common], False)


def _mark(place: int, cases: Cases) -> Indices:
    return cases.marks[place]


@dataclass(frozen=True, eq=False)
class _Ids:
    """The lowest hashes of an id, and whether any has come twice."""

    hashes: Indices
    repeats: bool = False

    def __add__(self, other: "_Ids") -> "_Ids":
        return _ids(np.append(self.hashes, other.hashes), self.repeats or other.repeats)


def _ids(hashes: Indices, repeats: bool = False) -> _Ids:
    ordered = np.sort(hashes[hashes < 0], kind="stable")
    is_new = np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]
    repeats = repeats or not is_new.all()
    return _Ids(ordered[is_new][: 2 if repeats else _MOST_IDS], repeats)


def _ids_in(cases: Cases) -> list[_Ids]:
    return list(map(_ids, cases.marks))


def _repeating_ids(source: Source) -> dict[str | None, Tie]:
    """A column of one value identifies nobody."""
    found = source.total_of_cases(_ids_in) if source.held.marks else []
    return {
        source.marked[place]: partial(_mark, place)
        for place, ids in enumerate(found)
        if ids.repeats and len(ids.hashes) > 1
    }


@dataclass(frozen=True, eq=False)
class _Keys:
    """A row's key is its first tie, or else its number. The rising `old` keys become the `new`."""

    ties: Sequence[Tie]
    old: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    new: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    def __call__(self, cases: Cases) -> Indices:
        keys = cases.numbers
        for place, tie in reversed(list(enumerate(self.ties))):
            keys = np.where((own := _own(tie(cases), place)) < 0, own, keys)
        if not len(self.old):
            return keys
        places = np.minimum(np.searchsorted(self.old, keys), len(self.old) - 1)
        return np.where(self.old[places] == keys, self.new[places], keys)


def _own(keys: Indices, place: int) -> Indices:
    """Patient 7 is not household 7."""
    return np.where(keys < 0, keys ^ place, 0)


def _joined(source: Source, ties: dict[str | None, Tie]) -> tuple[list[str | None], _Keys]:
    """The ties that are used, and keys by which rows that any chain of them joins are one group.

    A tie that would join most rows is left out: it is a visit's number, which every patient has.
    """
    if len(ties) < 2:
        return list(ties), _Keys(list(ties.values()))
    labels, *found = map(np.concatenate, source.total_of_cases(partial(_tied, [*ties.values()])))
    tied = dict(zip(ties, found, strict=True))
    ids = sorted((n for n in ties if n is not None), key=lambda n: _rank(tied[n], labels))
    ranked: list[str | None] = [*ids, None] if None in ties else [*ids]
    first, *others = ranked
    used, groups = [first], _components(np.arange(len(labels)), tied[first])
    for name in others:
        joined = _components(groups, tied[name])
        largest = max(_LARGEST_GROUP * len(labels), np.bincount(groups).max())
        if joined.max() < groups.max() and np.bincount(joined).max() <= largest:
            used, groups = [*used, name], joined
    keys = np.zeros(len(labels), np.intp)
    for place, name in reversed(list(enumerate(used))):
        keys = np.where(tied[name] < 0, _own(tied[name], place), keys)
    lowest = np.zeros(len(labels), np.intp)
    np.minimum.at(lowest, groups, keys)
    is_changed = keys != lowest[groups]
    old, rows = np.unique(keys[is_changed], return_index=True)
    return used, _Keys([ties[name] for name in used], old, lowest[groups][is_changed][rows])


def _tied(ties: Sequence[Tie], cases: Cases) -> list[list[Indices]]:
    table = cases.table
    labels = np.zeros(len(table), np.intp) if table.schema.target is None else table.labels
    return [[labels.astype(np.intp)], *([tie(cases)] for tie in ties)]


def _rank(keys: Indices, labels: Indices) -> tuple[bool, int]:
    """First come the ids that the class goes with, by a chi-square test; then the finest."""
    is_tied: Mask = keys < 0
    groups, labels = np.unique(keys[is_tied], return_inverse=True)[1], labels[is_tied]
    sizes, totals = np.bincount(groups), np.bincount(labels)
    cells, counts = np.unique(groups * len(totals) + labels, return_counts=True)
    expected = sizes[cells // len(totals)] * totals[cells % len(totals)] / len(labels)
    freedom = (len(sizes) - 1) * (np.count_nonzero(totals) - 1)
    excess = (counts**2 / expected).sum() - len(labels) - freedom
    return bool(not freedom or excess <= _CLEAR * np.sqrt(2 * freedom)), -len(sizes)


def _components(groups: Indices, keys: Indices) -> Indices:
    """Each row's group, numbered from 0, once the groups that share a key are joined."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    is_tied, n_groups = keys < 0, int(groups.max()) + 1
    shared = n_groups + np.unique(keys[is_tied], return_inverse=True)[1]
    size = int(shared.max(initial=n_groups - 1)) + 1
    edges = coo_array((np.ones(len(shared), bool), (groups[is_tied], shared)), (size, size))
    return np.asarray(connected_components(edges, directed=False)[1], np.intp)[groups]
