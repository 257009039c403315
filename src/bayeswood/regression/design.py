"""Each attribute as centred columns of a regression, and their weights back as a model's term."""

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.phrases import Message
from bayeswood.bayes.words import WordWeights
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.linear import FARTHEST, Linear
from bayeswood.schema.columns import MISSING, Column
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import outwards
from bayeswood.stats.ridge import GAP_SIZE, LEVEL_SIZE, Vector

_CONSTANT = 1e-13  # a deviation, as a share of the largest value, that is only rounding
_MOST_MIXED = 10  # logits; the weights for a text are their square


class NumberColumns:
    """The standardised value, which is 0 in a gap; and an indicator of the gaps, if there are any.

    An infinite value among the rows counts as a round number just past the finite ones.
    """

    def __init__(self, table: Table, column: Column) -> None:
        self.column, self._table = column, table
        values, shares = table.numbers(column.name), table.weights / table.weights.sum()
        finite = values[np.abs(values) < FARTHEST]
        low, high = outwards(finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        margin = float(low == high) * max(abs(low), 1)
        self._low = float(low - margin) if (values <= -FARTHEST).any() else -FARTHEST
        self._high = float(high + margin) if (values >= FARTHEST).any() else FARTHEST
        is_gap = np.isnan(values)
        known, weights = values[~is_gap].clip(self._low, self._high), shares[~is_gap]
        self._mean = self._deviation = 0.0
        if len(known):
            self._mean = float(np.average(known, weights=weights))
            deviation = float(np.average((known - self._mean) ** 2, weights=weights)) ** 0.5
            is_varied = deviation > max(_CONSTANT * np.abs(known).max(), 1e-90)
            self._deviation = deviation if is_varied else 0.0
        self._gaps = float(shares[is_gap].sum()) if len(known) else 0.0
        self.names: list[str] = [column.name] if self._deviation else []
        if self._gaps:
            self.names.append(_named(column, MISSING))

    def vectors(self) -> list[Vector]:
        values = self._table.numbers(self.column.name).clip(self._low, self._high)
        found = []
        if self._deviation:
            found.append(np.nan_to_num((values - self._mean) / self._deviation))
        if self._gaps:
            found.append(GAP_SIZE * (np.isnan(values) - self._gaps))
        return [each.astype(np.float32) for each in found]

    def contrasts(self) -> Floats:
        """From the columns' weights to the slope and to the effect of a gap: shape (2, columns)."""
        sizes = np.diag([1 / (self._deviation or 1), GAP_SIZE])
        return sizes[:, np.array([self._deviation, self._gaps]) > 0]

    def at_origin(self) -> Floats:
        """The columns' values where the number is 0."""
        return np.einsum("e,ec->c", np.array([-self._mean, -self._gaps]), self.contrasts())

    def term(self, weights: Floats, target: str) -> tuple[Linear, Floats]:
        """From `weights` of shape (columns, classes): the term, and what it adds to the base."""
        slopes, if_missing = np.einsum("ec,ck->ek", self.contrasts(), weights)
        described = self._mean, self._deviation, self._gaps, self._low, self._high
        term = Linear((self.column.name, target), slopes, if_missing, *described)
        return term, -self._gaps * if_missing


class LevelColumns:
    """An indicator for each level that has rows, and for the gaps.

    The first has none if it is one of two, or if the fit `is_exact`. Only the `most` commonest get
    one. A value that no row had scores as the average row does.
    """

    def __init__(self, table: Table, column: Column, is_exact: bool, most: int) -> None:
        self.column, self._table = column, table
        shares = np.bincount(table.codes(column.name), table.weights, column.size + 1)
        shares, seen = shares / shares.sum(), np.flatnonzero(shares)
        self._first = int(seen[0])
        codes = seen[1:] if is_exact or len(seen) <= 2 else seen
        codes = np.sort(codes[np.argsort(-shares[codes].round(12), kind="stable")[:most]])
        self._codes, self._shares, self._is_seen = codes, shares[codes], shares > 0
        self._size = GAP_SIZE if len(seen) == 2 else LEVEL_SIZE
        labels = (*column.labels, MISSING)
        self.names = [_named(column, labels[code]) for code in codes]

    def _table_of_values(self) -> Floats:
        """Shape (codes, columns)."""
        is_own = np.arange(self.column.size + 1)[:, None] == self._codes
        return self._size * (is_own - self._shares) * self._is_seen[:, None]

    def vectors(self) -> list[Vector]:
        codes = self._table.codes(self.column.name)
        return [each.take(codes) for each in self._table_of_values().T.astype(np.float32)]

    def contrasts(self) -> Floats:
        """From the columns' weights to each code's effect against the first level."""
        return self._table_of_values() - self.at_origin()

    def at_origin(self) -> Floats:
        """The columns' values at the first level."""
        return self._table_of_values()[self._first]

    def term(self, weights: Floats, target: str) -> tuple[Factor, Floats]:
        """From `weights` of shape (columns, classes): the term, and what it adds to the base."""
        scores = np.einsum("ec,ck->ek", self._table_of_values(), weights) + 0.0
        return Factor((self.column.name, target), scores), np.zeros(weights.shape[1])


class TextColumns:
    """A text's held-out logits count in full, and these columns correct that for the others.

    The first marks the gaps, if there are any. With many classes it is the only one.
    """

    def __init__(self, words: WordWeights) -> None:
        self.words, self._n_gaps = words, int(words.is_missing.any())
        logits = words.held_out[: None if len(words.held_out) <= _MOST_MIXED else 0]
        self._size = 1 / (float(np.abs(words.held_out).max()) / 3 or 1)
        gaps = [GAP_SIZE * words.is_missing] if self._n_gaps else []
        self.vectors = [each.astype(np.float32) for each in (*gaps, *logits * self._size)]

    def mixing(self, weights: Floats) -> tuple[Floats, Floats]:
        """From `weights` of shape (columns, logits): the logits' matrix, and those of a gap."""
        gaps, corrections = np.split(weights, [self._n_gaps])
        mixing = np.eye(weights.shape[1])
        mixing[: len(corrections)] += corrections * self._size
        return mixing, GAP_SIZE * gaps.sum(axis=0)


def _named(column: Column, label: str) -> str:
    return Message("{name} is {what}", name=column.name, what=label)


Columns = NumberColumns | LevelColumns
