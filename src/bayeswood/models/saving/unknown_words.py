"""How much of each text is made of words that the training rows did not have."""

import numpy as np

from bayeswood.base.arrays import Floats, Ints, Mask
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.cells.words import FoundWords, Texts
from bayeswood.schema.columns import Column
from bayeswood.stats.disclosure import LEAST_ROWS

UNKNOWN_SHARES = (0.0, 0.1, 0.25, 0.5, 0.75)  # the top of each bin but the last


def unknown_column(text: Column) -> Column:
    """The bins, as the levels of a column."""
    tops = (*UNKNOWN_SHARES[1:], 1)
    labels = (Message("up to {share:.0%} of the words unknown", share=top) for top in tops)
    return Column(text.name, levels=(Message("no word unknown"), *labels))


def known_tokens(texts: Texts, n_rows: Floats) -> tuple[Names, Ints]:
    """The tokens that enough rows have, and each text's bin. A text stands for `n_rows`.

    A text is judged by the other rows, as a later one will be.
    """
    found = FoundWords(texts)
    totals = found.sets.totals(len(found), n_rows) * ~found.are_pairs
    words = found.spelt(found.in_order(np.flatnonzero(totals >= LEAST_ROWS)))
    return words, _bins(texts, found, totals >= LEAST_ROWS + 1)


def unknown_codes(texts: Texts, words: Names) -> Ints:
    """Each text's bin, by its different tokens that are not among the `words`."""
    found, known = FoundWords(texts), set(words)
    tokens, is_known = np.flatnonzero(~found.are_pairs), np.zeros(len(found), bool)
    is_known[tokens] = [token in known for token in found.spelt(tokens)]
    return _bins(texts, found, is_known)


def _bins(texts: Texts, found: FoundWords, is_known: Mask) -> Ints:
    n_tokens, n_known = found.sets.sums(np.column_stack([~found.are_pairs, is_known]) * 1.0).T
    bins = np.searchsorted(UNKNOWN_SHARES, (n_tokens - n_known) / np.maximum(n_tokens, 1))
    return np.where(texts.astype(bool), bins, len(UNKNOWN_SHARES) + 1).astype(np.int32)
