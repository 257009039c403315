"""What a source's text columns give a learner: counts of words, or yes-or-no attributes."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.cells.words import FoundWords
from bayeswood.datasets.source import Source
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import LEAST_ROWS, are_counts
from bayeswood.stats.words import (
    Corpus,
    WordCounts,
    commonest,
    corpus_of,
    count_words,
    most_words,
    telling_words,
)

MOST_WORD_ATTRIBUTES = 100  # of one column
_BYTES_PER_CANDIDATE, _LEAST_CANDIDATES = 2000, 100_000
_ROW_WIDTH = 400  # numbers' worth of memory for a text whose every word is spelt out


def _are_counts(source: Source) -> bool:
    return are_counts(source.rows(), source.roles.survey_weight is not None)


def _n_rows(table: Table, by_weight: bool) -> Floats:
    return table.weights if by_weight else np.ones(len(table))


def corpus_in(source: Source, name: str) -> Corpus:
    """Of the rows in memory. The methods of a fold share it."""
    rows, by_weight = source.rows(), _are_counts(source)
    return rows.remembered(
        ("corpus", name, by_weight), lambda: corpus_of(rows, name, _n_rows(rows, by_weight))
    )


def word_counts(source: Source, name: str, kept: Names = ()) -> WordCounts:
    """Over all the rows, for the words that enough of them have, and for those `kept`."""
    if source.is_sampled:
        most = max(source.budget // _BYTES_PER_CANDIDATE, _LEAST_CANDIDATES)
        find = partial(_candidates, name, _are_counts(source), most)
        n_rows = source.total(find, _ROW_WIDTH)[0].n_rows
        common = sorted(word for word, n in n_rows.items() if n >= LEAST_ROWS)
        sizes = np.array([n_rows[word] for word in common])
        words = tuple(common[n] for n in commonest(sizes, most_words(len(source.schema.classes))))
    else:
        counts = corpus_in(source, name).counts
        if not kept:
            return counts
        words = counts.words
    counting = partial(count_words, name, tuple(sorted({*words, *kept})))
    return source.total(counting, _ROW_WIDTH // 8)[0]


class _Candidates(NamedTuple):
    """The rows of each word so far. When there are twice the `most`, the rarer half are dropped."""

    n_rows: Counter[str]
    most: int

    def __add__(self, other: "_Candidates") -> "_Candidates":  # type: ignore[override]
        n_rows = self.n_rows.copy()
        n_rows.update(other.n_rows)
        if len(n_rows) > 2 * self.most:
            n_rows = Counter(dict(n_rows.most_common(self.most)))
        return _Candidates(n_rows, self.most)


def _candidates(name: str, by_weight: bool, most: int, table: Table) -> list[_Candidates]:
    found = FoundWords(table.texts(name))
    n_rows = np.minimum(found.sets.totals(len(found), _n_rows(table, by_weight)), 2**40)
    kept = commonest(n_rows, 2 * most)
    pairs = zip(found.spelt(kept), n_rows[kept].astype(np.int64).tolist(), strict=True)
    return [_Candidates(Counter(dict(pairs)), most)]


def most_telling(source: Source, name: str, most: int) -> list[str]:
    """The words of a text column that say most of the class, in the rows in memory."""
    rows = source.rows()
    weights = rows.weights * rows.texts(name).astype(bool)
    totals = np.bincount(rows.labels, weights, len(rows.schema.classes)).astype(np.float64)
    return telling_words(corpus_in(source, name).counts, totals, most)


def with_word_attributes(source: Source) -> Source:
    """In place of each text column, whether it has each of its most telling words."""
    texts = source.schema.texts
    words = {c.name: most_telling(source, c.name, MOST_WORD_ATTRIBUTES) for c in texts}
    return in_place_of_texts(source, (c.having((word,)) for c in texts for word in words[c.name]))


def in_place_of_texts(source: Source, attributes: Iterable[Column]) -> Source:
    """The rows with these attributes, made by `Column.having`, where their text columns stood."""
    schema, offered = source.schema, [each for each in attributes if each.name not in source.schema]
    if not schema.texts:
        return source
    columns = [
        each
        for column in schema.columns
        for each in (
            [a for a in offered if a.source == column] if column.kind.is_text else [column]
        )
    ]
    return source.under(Schema(tuple(columns), schema.target))
