"""A table with a line for each word of a text column. A row adds up the lines of its words."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayeswood.base.arrays import Adder, Floats, Indices
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.cells.words import Vocabulary
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.schema.columns import Saved, Schema
from bayeswood.schema.table import texts_in
from bayeswood.stats.words import WordCounts, log_shares


class WordTable(Saved, frozen=True, eq=False, tag_field="kind", tag="words"):
    """`log_table` has shape (words, classes), and `shares` is each word's share of the rows.

    Other words score 0, as does a missing text unless there is a line `if_missing`. With `counts`,
    of the same shape, it is multinomial naive Bayes; otherwise it is just a score.
    """

    scope: Names
    words: Names
    log_table: Floats
    shares: Floats
    counts: Floats | None = None
    if_missing: Floats | None = None

    @classmethod
    def of_counts(
        cls, counts: WordCounts, target: str, smoothing: Smoothing, total: float
    ) -> "WordTable":
        """From rows that weigh `total`. Most counts are 0, so half of alpha is added."""
        added = smoothing.alpha / 2 * np.array(smoothing.class_scales or (1.0,))
        name, words, weights = counts
        shares = (weights.sum(axis=1) / (total or 1)).clip(0, 1).round(8)
        return cls((name, target), words, log_shares(weights, added), shares, weights)

    @property
    def attributes(self) -> Names:
        return self.scope[:-1]

    @property
    def given(self) -> Names | None:
        return None if self.counts is None else self.scope[-1:]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def effects(self) -> Floats:
        """Each word's line less its mean, which changes no probability. They are all finite."""
        lines = np.maximum(self.log_table, -50)
        return lines - lines.mean(axis=1, keepdims=True)

    def strongest(self, code: int, most: int) -> Indices:
        """The words that do most for a class, by their effect and by how many rows have them."""
        strength = self.effects[:, code] * np.sqrt(np.sqrt(self.shares))
        best = np.argsort(-strength.round(9), kind="stable")[:most]
        return best[strength[best] > 0]

    def check(self, schema: Schema) -> None:
        shape = (len(self.words), len(schema.classes))
        counts = np.zeros(shape) if self.counts is None else self.counts
        if_missing = np.zeros(shape[1]) if self.if_missing is None else self.if_missing
        if (
            self.scope[1:] != (schema.target,)
            or self.scope[0] not in (column.name for column in schema.texts)
            or (self.log_table.shape, counts.shape) != (shape, shape)
            or (*self.shares.shape, *if_missing.shape) != shape
            or not ((self.log_table < 1e100).all() and (np.abs(if_missing) < 1e100).all())
            or not ((counts >= 0).all() and ((self.shares >= 0) & (self.shares <= 1)).all())
        ):
            raise ValueError(f"the words over {self.scope} are not valid")
        _ = self.vocabulary

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence["WordTable"], scale: None) -> Adder:
        def add(cells: Floats, scores: Floats) -> None:
            for term in terms:
                texts = texts_in(cells, schema.places[term.scope[0]])
                scores += term.vocabulary.sets(texts).sums(term.log_table)
                if term.if_missing is not None:
                    scores[~texts.astype(bool)] += term.if_missing

        return add

    def describe(self, schema: Schema) -> str:
        return Message("Words of {name}", name=self.scope[0])

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        """The numbers of the row's words."""
        texts = texts_in(cells, schema.places[self.scope[0]])
        return tuple(self.vocabulary.sets(texts).of(0).tolist())
