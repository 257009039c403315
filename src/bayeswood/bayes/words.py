"""A text column's table of word weights: naive Bayes and a ridge regression, blended.

The regression is Wang and Manning's (2012): of each class against the rest, on words that are
scaled by their naive Bayes log ratios. The blend is fitted on rows that the tables did not see.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.options import Names
from bayeswood.base.work import check_cancelled, parallel_map
from bayeswood.cells.words import Vocabulary, WordSets
from bayeswood.datasets.source import Source, draws
from bayeswood.datasets.words import corpus_in
from bayeswood.kernels.word_tables import dual_sweep
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.word_table import WordTable
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.copies import row_hashes
from bayeswood.stats.words import log_shares

# The constants were tuned on the sets sms, questions and movies.
ADDED = 0.5  # to each count
COST = 0.5  # of a row's log loss, against half the squared weights
LEAST_VARIANCE = 1.0  # added to a squared log ratio, so that any word may count with others
CONSTANT_VARIANCE = 4.0
SWEEPS = 6
FOLDS = 3
LEAST_GAIN = 3.0  # in the log likelihood of held-out rows; noise seldom gains as much
_MOST_BLENDED = 2_000_000  # rows times classes
_MOST_STEPS = 30
_DECIMALS = 6


class WordWeights(NamedTuple):
    """A text's logits are `constants` plus its words' lines of `table`, shape (words, logits).

    They add to those of the classes' shares. `held_out`, of shape (logits, rows), is what each row
    gets from a table that did not learn from it; 0 if its text is missing.
    """

    attribute: str
    words: Names
    shares: Floats
    table: Floats
    constants: Floats
    held_out: Floats
    is_missing: Mask

    def added_to(
        self,
        model: FactorModel,
        offered: Schema,
        logits: Indices,
        mixing: Floats,
        if_missing: Floats,
    ) -> FactorModel:
        """The sum with a term for the text, whose logits are multiplied by the matrix `mixing`.

        `logits` are the places of their classes, and the model's first term is its base score.
        """

        def by_class(lines: Floats) -> Floats:
            scores = np.zeros((*lines.shape[:-1], len(model.prior)))
            scores[..., logits] = lines
            return (scores - scores.mean(axis=-1, keepdims=True)).round(_DECIMALS) + 0.0

        ((base, *others),), constants = model.members, self.constants @ mixing
        assert isinstance(base, Factor)
        table, missing = by_class(self.table @ mixing), by_class(if_missing - constants)
        term = WordTable(
            (self.attribute, *base.scope), self.words, table, self.shares, None, missing
        )
        base = replace(base, log_table=base.log_table + by_class(constants))
        schema = offered.select([*model.schema.places, self.attribute])
        schema = schema.replacing({column.name: column for column in model.schema.columns})
        return replace(model, schema=schema, members=((base, *others, term),))


def telling_texts(source: Source, rows: Table, present: Indices) -> list[WordWeights]:
    """Of each text column that tells something. The `rows` are the source's, or stand for them.

    Two `present` classes share one logit, which belongs to the second; more have one each.
    """
    found = (_word_weights(source, rows, column.name, present) for column in rows.schema.texts)
    return [each for each in found if each is not None]


def without_texts(table: Table) -> Table:
    if not table.schema.texts:
        return table
    return table.under(
        table.schema.select(c.name for c in table.schema.columns if not c.kind.is_text)
    )


def _word_weights(source: Source, rows: Table, name: str, present: Indices) -> WordWeights | None:
    (_, words, _), sets = corpus_in(source, name)
    texts, has_text = rows.texts(name), rows.texts(name).astype(bool)
    if not words or len(present) < 2:
        return None
    if texts is not source.rows().texts(name):
        sets = Vocabulary(words).sets(texts)
    labels = np.searchsorted(present, rows.labels).astype(np.int32)
    # Drawn from what a row holds, so that copies stay together and order does not matter.
    luck = draws(source.seed, 1, row_hashes(rows, list(rows.schema.places)))
    order, folds = np.lexsort((labels, luck)), (luck * FOLDS * 1024).astype(np.intp) % FOLDS
    order, weights = order[has_text[order]], rows.weights * has_text
    shape = (len(words), len(present))

    def fitted(fold: int) -> list[Floats]:
        tables = _tables(sets, shape, labels, weights * (folds != fold), order)
        if fold == FOLDS:
            return tables
        return [(sets.sums(each[:-1]) + each[-1])[folds == fold] for each in tables]

    *parts, tables = parallel_map(fitted, range(FOLDS + 1), len(sets.words) * len(present) * SWEEPS)
    scores = np.empty((len(tables), len(rows), len(present)))
    for fold, part in enumerate(parts):
        scores[:, folds == fold] = part
    some = order[: max(_MOST_BLENDED // len(present), 10 * len(present))]
    blend, constants, gain = blended(
        scores[:, some], np.eye(len(present))[labels[some]], weights[some]
    )
    if gain < LEAST_GAIN:
        return None
    constants -= np.log(np.bincount(labels, weights, len(present)) + ADDED)
    table = _as_logits(np.einsum("t,twk->wk", blend, tables))
    held_out = _as_logits(np.einsum("t,trk->rk", blend, scores) + constants) * has_text[:, None]
    shares = (sets.totals(len(words), weights) / rows.weights.sum()).clip(0, 1).round(8)
    return WordWeights(
        name, words, shares, table[:-1], table[-1] + _as_logits(constants), held_out.T, ~has_text
    )


def _as_logits(scores: Floats) -> Floats:
    return np.diff(scores) if scores.shape[-1] == 2 else scores - scores.mean(-1, keepdims=True)


def _tables(
    sets: WordSets, shape: tuple[int, int], labels: Ints, weights: Floats, order: Indices
) -> list[Floats]:
    """That of naive Bayes and that of the regression, each with a last line for its constants."""
    counts = sets.counts(shape[0], labels, shape[1], weights)
    bayes = log_shares(counts, ADDED)
    ratios = bayes - log_shares(counts.sum(axis=1, keepdims=True) - counts, ADDED)
    n_skipped = int(shape[1] == 2)  # the first of two classes needs no regression of its own
    variances = ratios[:, n_skipped:] ** 2 + LEAST_VARIANCE
    variances = np.vstack([variances, np.full(variances.shape[1], CONSTANT_VARIANCE)])
    ridge, errors = np.zeros_like(variances), np.zeros((len(labels), variances.shape[1]))
    order, random = order[weights[order] > 0], np.random.RandomState(0)
    for _ in range(SWEEPS):
        check_cancelled()
        turns = random.permutation(order)
        dual_sweep(*sets, turns, labels - n_skipped, COST * weights, variances, errors, ridge)
    return [np.pad(bayes, ((0, 1), (0, 0))), np.pad(ridge, ((0, 0), (n_skipped, 0)))]


def blended(scores: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """A weight of 0 or more for each table, constants, and their gain in log likelihood.

    `scores` has shape (tables, rows, classes), and `targets` (rows, classes). By Newton's method.
    """
    n_tables, observed = len(scores), targets * weights[:, None]
    scores = scores - scores.mean(axis=2, keepdims=True)
    start = np.append(np.zeros(n_tables), np.log(observed.sum(axis=0) + ADDED))

    def loss_at(values: Floats) -> tuple[float, Floats]:
        logs = np.einsum("t,trk->rk", values[:n_tables], scores) + values[n_tables:]
        logs -= logs.max(axis=1, keepdims=True)
        odds = np.exp(logs)
        losses = np.log(totals := odds.sum(axis=1)) - (logs * targets).sum(axis=1)
        return float((weights * losses).sum() + ((values - start) ** 2).sum() / 20), odds / totals[
            :, None
        ]

    values, (first, chances) = start, loss_at(start)
    loss = first
    for _ in range(_MOST_STEPS):
        apart = scores - np.einsum("trk,rk->tr", scores, chances)[..., None]
        expected = chances * weights[:, None]
        residuals = (expected - observed).sum(axis=0)
        gradient = np.append(-np.einsum("trk,rk->t", apart, observed), residuals)
        gradient += (values - start) / 10
        weighted = apart * expected
        across = weighted.sum(axis=1)
        hessian = np.eye(len(start)) / 10 + np.block(
            [
                [np.einsum("trk,urk->tu", weighted, apart), across],
                [across.T, np.diag(expected.sum(axis=0)) - expected.T @ chances],
            ]
        )
        is_free = (np.arange(len(start)) >= n_tables) | (values > 0) | (gradient < 0)
        step = np.zeros(len(start))
        step[is_free] = -np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient[is_free])
        if -step @ gradient < 1e-5 * weights.sum():
            break
        for share in 0.5 ** np.arange(20):
            tried = values + share * step
            tried[:n_tables] = tried[:n_tables].clip(0)
            if (found := loss_at(tried))[0] < loss:
                values, (loss, chances) = tried, found
                break
        else:
            break
    return values[:n_tables], values[n_tables:], first - loss
