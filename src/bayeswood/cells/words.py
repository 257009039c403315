"""The words of a text. docs/text.md states the rule, which a model's file knows by its number.

A text is cut at `MOST_CHARACTERS`, composed (NFC) and put in lower case a character at a time. A
token is a letter or digit with all the letters, digits and marks after it, or one punctuation mark
or symbol. A *word* is a token, or two adjacent ones with a space between. A row has a set of them.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.work import parallel_map, thread_count
from bayeswood.cells.arrow import recoded
from bayeswood.cells.values import MISSING_TEXTS, MissingCodes, as_level
from bayeswood.kernels.tokens import KeyNumbers, TokenNumbers
from bayeswood.kernels.word_tables import add_lines, count_words, renumbered

Texts: TypeAlias = npt.NDArray[Any]  # of `as_texts`' strings

TOKEN_RULE: Final = 1
MOST_CHARACTERS = 30_000
_MISSING = frozenset(MISSING_TEXTS)
_LEAST_PART = 5000  # texts that are worth a thread


def as_texts(values: Iterable[Any], missing: MissingCodes) -> Texts:
    """The values as the tokeniser takes them. One that is missing is the empty text."""
    texts = [
        v if type(v) is str else "" if (own := as_level(v)) is None else str(own) for v in values
    ]
    if missing.texts or missing.ranges:
        texts = ["" if text in missing else text for text in texts]
    compose = unicodedata.normalize
    result = np.empty(len(texts), object)
    result[:] = [
        "" if t.strip() in _MISSING else compose("NFC", t[:MOST_CHARACTERS]) for t in texts
    ]
    return result


class WordSets(NamedTuple):
    """Row `r` has the words numbered `words[starts[r] : starts[r + 1]]`, each once."""

    starts: Indices
    words: Ints

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    def of(self, row: int) -> Ints:
        """One row's words, in the order in which its text has them."""
        return self.words[self.starts[row] : self.starts[row + 1]]

    def counts(self, n_words: int, labels: Ints, n_classes: int, weights: Floats) -> Floats:
        """The weight of the rows that have each word, shape (words, classes)."""
        counts = np.zeros((n_words, n_classes))
        count_words(*self, labels, weights, counts)
        return counts

    def totals(self, n_words: int, weights: Floats) -> Floats:
        """The weight of the rows that have each word."""
        return self.counts(n_words, np.zeros(self.n_rows, np.int32), 1, weights)[:, 0]

    def sums(self, table: Floats) -> Floats:
        """For each row, the sum of its words' lines in a table of shape (words, any)."""
        sums = np.zeros((self.n_rows, table.shape[1]))
        add_lines(*self, np.ascontiguousarray(table), sums)
        return sums

    def keeping(self, kept: Indices, n_words: int) -> "WordSets":
        """The sets with only the words `kept`, numbered in that order."""
        numbers = np.full(n_words, -1, np.int32)
        numbers[kept] = np.arange(len(kept))
        return WordSets(*renumbered(*self, numbers))

    def have(self, wanted: Mask) -> Mask:
        """Which rows have any of the words that are marked."""
        return self.sums(wanted[:, None].astype(np.float64))[:, 0] > 0


class Vocabulary:
    """Finds some words in texts. A ValueError if one is no word under the rule, or comes twice."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words, self._tokens = words, TokenNumbers()
        starts, tokens = self._tokens.tokens(list(words), True)
        sizes = np.diff(starts)
        if not ((sizes == 1) | (sizes == 2)).all():
            raise ValueError("a word is not one token or two")
        seconds = np.where(sizes == 2, tokens[starts[1:] - 1] + 1, 0)
        keys = tokens[starts[:-1]].astype(np.int64) << 32 | seconds
        self._numbers = KeyNumbers(keys.view(np.uint64))
        if len(self._numbers.keys()) < len(words):
            raise ValueError("a word comes twice")

    def sets(self, texts: Texts) -> WordSets:
        """The words of each text that are among these."""
        starts, tokens = self._tokens.tokens(texts.tolist(), False)
        return WordSets(*self._numbers.word_sets(starts, tokens, False))


class FoundWords:
    """Every word of some texts. Most come once, so they are spelt out only on request."""

    def __init__(self, texts: Texts) -> None:
        n_parts = max(min(thread_count(), len(texts) // _LEAST_PART), 1)
        parts = parallel_map(_tokenised, np.array_split(texts, n_parts), 50 * len(texts))
        self.tokens = sorted({token for spellings, _, _ in parts for token in spellings})
        rank = {token: number for number, token in enumerate(self.tokens)}
        tokens = [recoded(found, [rank[t] for t in own]) for own, _, found in parts]
        starts = np.concatenate([[0], *(np.diff(own) for _, own, _ in parts)]).cumsum()
        numbers = KeyNumbers()
        self.sets = WordSets(*numbers.word_sets(starts, np.concatenate(tokens), True))
        self._keys = numbers.keys().view(np.int64)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def are_pairs(self) -> Mask:
        return self._keys % 2**32 > 0

    def in_order(self, numbers: Indices) -> Indices:
        """Some of the words' numbers, sorted by their spelling."""
        return numbers[self._keys[numbers].argsort()]

    def spelt(self, numbers: Indices) -> tuple[str, ...]:
        tokens, (firsts, seconds) = self.tokens, np.divmod(self._keys[numbers], 2**32)
        endings = np.array(["", *(f" {token}" for token in tokens)], object)
        return tuple((np.array(tokens, object)[firsts] + endings[seconds]).tolist())


def _tokenised(texts: Texts) -> tuple[list[str], Indices, Ints]:
    numbers = TokenNumbers()
    starts, tokens = numbers.tokens(texts.tolist(), True)
    return numbers.spellings(), starts, tokens


def tokens_of(text: str) -> list[str]:
    """The tokens of one of `as_texts`' strings, in order."""
    spellings, _, tokens = _tokenised(np.array([text], object))
    return [spellings[number] for number in tokens]
