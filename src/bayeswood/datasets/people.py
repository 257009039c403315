"""One row for each person, for the methods that choose by what they predict of a row left out."""

from dataclasses import replace

import numpy as np

from bayeswood.base.arrays import Indices, Ints
from bayeswood.base.messages import note
from bayeswood.datasets.source import Source
from bayeswood.stats.copies import row_hashes

_LEAST_PEOPLE = 20
_LEAST_ROWS_EACH = 1.1
_LEAST_AGREEMENT = 0.7  # beyond chance, between the classes of two rows of one person


def one_row_each(source: Source) -> Source:
    """Where the class goes with an id that repeats, one row with the weight of all that share it.

    Otherwise a row that is left out is predicted by its person's others, and whatever tells people
    apart passes for a pattern.
    """
    cases, found = source.held, []
    for name, marks in zip(source.marked, cases.marks, strict=False):
        if name in source.roles.id:
            people = np.unique(np.where(marks < 0, marks, cases.numbers), return_inverse=True)[1]
            n_people = int(people.max()) + 1
            are_repeated = _LEAST_PEOPLE <= n_people <= len(people) / _LEAST_ROWS_EACH
            if are_repeated and _agreement(people, cases.table.labels) >= _LEAST_AGREEMENT:
                found.append((n_people, name, people))
    if not found:
        return source
    n_people, name, people = min(found, key=lambda each: each[0])
    note(
        "Rows that share {name!r} mostly share their class, so one of each is learnt from.",
        name=name,
    )
    # Chosen by a hash, so that the order of the rows does not matter.
    order = np.lexsort((row_hashes(cases.table, list(source.schema.places)), people))
    rows = np.sort(order[np.searchsorted(people[order], np.arange(n_people))])
    weights = np.bincount(people, cases.table.weights)[people[rows]]
    held = cases.take(rows).weighing(weights / weights.mean())
    return replace(source, held=held, n_rows=n_people, _rest=None)


def _agreement(people: Indices, labels: Ints) -> float:
    """Fleiss's kappa, over the pairs of rows of one person."""
    sizes = np.bincount(people)
    cells = np.unique(people * (int(labels.max()) + 1) + labels, return_counts=True)[1]
    observed = (cells * (cells - 1)).sum() / (sizes * (sizes - 1)).sum()
    pairs_by_class = np.bincount(labels, sizes[people] - 1)
    by_chance = ((pairs_by_class / pairs_by_class.sum()) ** 2).sum()
    return float((observed - by_chance) / (1 - by_chance)) if by_chance < 1 else 0.0
