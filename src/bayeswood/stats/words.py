"""Counts of the rows that have each word of a text column, and what they say of the class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.options import Names
from bayeswood.cells.words import FoundWords, Vocabulary, WordSets
from bayeswood.schema.table import Table
from bayeswood.stats.disclosure import LEAST_ROWS

MOST_WORDS = 200_000
MOST_WORD_CELLS = 4_000_000  # words times classes


class WordCounts(NamedTuple):
    """The `weights`, of shape (words, classes), of the rows with each of some sorted words."""

    attribute: str
    words: Names
    weights: Floats

    def __add__(self, other: "WordCounts") -> "WordCounts":  # type: ignore[override]
        if self.words == other.words:
            return self._replace(weights=self.weights + other.weights)
        words = sorted({*self.words, *other.words})
        place = {word: number for number, word in enumerate(words)}
        weights = np.zeros((len(words), self.weights.shape[1]))
        for part in (self, other):
            weights[[place[word] for word in part.words]] += part.weights
        kept = commonest(weights.sum(axis=1), most_words(weights.shape[1]))
        return WordCounts(self.attribute, tuple(words[n] for n in kept), weights[kept])


class Corpus(NamedTuple):
    """The vocabulary of a table's text column, each row's words in it, and their counts."""

    counts: WordCounts
    sets: WordSets


def most_words(n_classes: int) -> int:
    return min(MOST_WORDS, MOST_WORD_CELLS // max(n_classes, 1))


def commonest(n_rows: Floats, most: int) -> Indices:
    """The rising places of the `most` largest. Of equals, the first are taken."""
    return (
        np.sort(np.argsort(-n_rows, kind="stable")[:most])
        if len(n_rows) > most
        else np.arange(len(n_rows))
    )


def corpus_of(table: Table, name: str, n_rows: Floats) -> Corpus:
    """The words that enough rows have for a model to keep. Each row stands for its `n_rows`."""
    found = FoundWords(table.texts(name))
    totals = found.sets.totals(len(found), n_rows)
    kept = found.in_order(np.flatnonzero(totals >= LEAST_ROWS))
    kept = kept[commonest(totals[kept], most_words(len(table.schema.classes)))]
    sets = found.sets.keeping(kept, len(found))
    return Corpus(_counted(table, name, found.spelt(kept), sets), sets)


def count_words(name: str, words: Names, table: Table) -> list[WordCounts]:
    """A measure for `Source.total`."""
    return [_counted(table, name, words, Vocabulary(words).sets(table.texts(name)))]


def _counted(table: Table, name: str, words: Names, sets: WordSets) -> WordCounts:
    n_classes = len(table.schema.classes)
    return WordCounts(name, words, sets.counts(len(words), table.labels, n_classes, table.weights))


def log_shares(weights: Floats, added: Floats | float) -> Floats:
    """Multinomial naive Bayes: each word's share of its class's words, in logarithms."""
    tops = weights + added
    tops[:, ~tops.any(axis=0)] = 1  # with no rows and no smoothing, no word is preferred
    with np.errstate(divide="ignore"):
        return np.log(tops / tops.sum(axis=0))


def telling_words(counts: WordCounts, totals: Floats, most: int) -> list[str]:
    """The words that say more of some class than luck would, the classes taking turns.

    `totals` weighs each class's rows that have a text. A pair that says no more than one of its
    tokens is left out.
    """
    gains = _likelihood_ratios(counts.weights, totals)
    place = {word: number for number, word in enumerate(counts.words)}
    least = 2 * np.log(max(len(place), 2))  # the largest of so many by chance is seldom higher
    by_class: list[Sequence[int]] = []
    for own in gains.T[np.argsort(-totals, kind="stable")]:
        best = np.flatnonzero(own > least)
        best = best[np.argsort(-own[best].round(8), kind="stable")[: 5 * most]]
        by_class.append(
            [n for n in best.tolist() if not _says_no_more(counts.words[n], place, own)]
        )
    turns = (own[turn] for turn in range(most) for own in by_class if turn < len(own))
    return [counts.words[number] for number in dict.fromkeys(turns)][:most]


def _says_no_more(word: str, place: dict[str, int], gains: Floats) -> bool:
    tokens = [place[token] for token in word.split(" ") if token != word and token in place]
    return any(gains[token] >= gains[place[word]] for token in tokens)


def _likelihood_ratios(weights: Floats, totals: Floats) -> Floats:
    """The G statistic of each word for each class against the rest; 0 if it speaks against it."""

    def part(weight: Floats) -> Floats:
        return weight * np.log(np.maximum(weight, 1e-300))

    whole, having = totals.sum(keepdims=True), weights.sum(axis=1, keepdims=True)
    cells = (weights, having - weights, totals - weights, whole - totals - having + weights)
    margins = (having, whole - having, totals, whole - totals)
    ratios = sum(part(cell.clip(0)) for cell in cells) + part(whole)
    ratios -= sum(part(margin.clip(0)) for margin in margins)
    return np.where(weights * whole > having * totals, 2 * ratios, 0)
