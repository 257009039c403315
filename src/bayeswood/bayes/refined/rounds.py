"""The rounds in which a refined naive Bayes model grows."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import warn
from bayeswood.base.options import AtLeastOne, AtLeastZero, declared, option
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import parallel_map, progress
from bayeswood.bayes.refined.grid import Sample, Scope, balanced_rows, with_bins
from bayeswood.bayes.refined.interactions import promising_scopes, shortlist
from bayeswood.bayes.refined.linear import MOST_COLUMNS, has_linear_part, with_linear_part
from bayeswood.bayes.refined.pieces import Piece, corrections, naive_piece, pooled, trend
from bayeswood.bayes.refined.residuals import Residuals, error_sums, log_loss
from bayeswood.bayes.refined.rules import BRIEF, THOROUGH, BoostedTable, Pace, boosted_rules
from bayeswood.bayes.refined.tables import as_model, collapse, readable_model, summed_model
from bayeswood.bayes.refined.twins import near_copies
from bayeswood.bayes.refined.weights import fit_weights
from bayeswood.bayes.words import WordWeights, telling_texts, without_texts
from bayeswood.datasets.source import Source, draws
from bayeswood.kernels.newton import Features
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, Special, binned_schema, with_special
from bayeswood.stats.copies import Independent, independent_rows, row_hashes
from bayeswood.stats.identifiers import is_identifier

ROUNDS = 3
MOST_BRIEF_SCORES = 20_000  # rows times logits, past which a brief fit leaves out the last round
MOST_ROWS = 50_000  # in the sample that weights are fitted on
FEWER_ROWS = 30_000
LEAST_ROWS_PER_CLASS = 5
MOST_FEATURE_CELLS = 100_000_000
LEAST_BUDGET = 100_000_000  # bytes that the features may take, however small the option memory
MOST_ADMITTED = 150  # attributes; once there are this many, a round admits only a few more
MOST_ADMITTED_IN_ALL_CLASSES = 3000
DEEP_GAIN, DEEP_GAIN_PER_ROW = 11.0, 0.002  # in log loss, by the rounds after the first
LEAST_POOLED = 20  # attributes that did not enter alone
POOL_THRESHOLD = 5.0  # for a sum of leave-one-out features, luck is about 1.4


@dataclass(frozen=True)
class RefinedOptions:
    """The options of refined naive Bayes."""

    max_interactions: AtLeastZero | None = option(
        None, "Most tables over a pair or triple of attributes; 0 gives a plain scorecard."
    )
    max_attributes: AtLeastOne | None = option(None, "Most attributes that the model may use.")
    bins: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = option(
        32, declared(BinningOptions)["bins"].help
    )
    cuts: dict[str, list[float | str]] | None = option(None, declared(BinningOptions)["cuts"].help)
    special: Special | None = option(None, declared(BinningOptions)["special"].help)


def learnable_rows(source: Source, trusted: Iterable[str] = ()) -> Independent:
    """The rows with their copies merged, and no identifier that the user did not name."""
    trusted = {*trusted, *source.roles.nominal, *source.roles.numeric}
    table, rows = source.rows(), independent_rows(source.rows())
    # Among very few columns, one that counts the rows is likelier to be what is studied.
    n_rows, n_numbered = rows.n_rows, source.n_input * (len(table.schema.attributes) > 3)
    kept = [
        column.name
        for column in table.schema.attributes
        if column.name in trusted or not is_identifier(rows.table, column, n_rows, n_numbered)
    ]
    if len(kept) == len(table.schema.attributes):
        return rows
    return independent_rows(table.under(table.schema.select(kept)))


def refined_naive_bayes(
    source: Source, options: RefinedOptions, rows: Independent | None = None, brief: bool = False
) -> FactorModel:
    """Tables from every row, with weights and interactions chosen on a sample of them.

    A `brief` fit is for a card, which needs only its answers, and could not hold their last detail.
    """
    rows = rows or learnable_rows(source, [*(options.cuts or ()), *(options.special or ())])
    totals = source.class_weights() / rows.units
    n_classes = int(np.count_nonzero(totals))
    n_rows, rounds = _affordable(source, n_classes)
    if brief and totals.sum() * (n_classes if n_classes > 2 else 1) > MOST_BRIEF_SCORES:
        rounds = min(rounds, ROUNDS - 1)
    with progress(Message("Refining"), rounds + 3) as advance:
        chosen = balanced_rows(rows.table, n_rows, source.seed)
        texts = telling_texts(source, rows.table, np.flatnonzero(totals))[: options.max_attributes]
        others = without_texts(rows.table)
        if texts and options.max_attributes == len(texts):
            others = others.under(others.schema.select(options.cuts or ()))
        elif texts and options.max_attributes:
            options = replace(options, max_attributes=options.max_attributes - len(texts))
        table = _binned(others.take(chosen), source.schema, options)
        sample = Sample(table, totals, rows.own[chosen], rows.units)
        is_whole = not source.is_sampled and len(table) == len(rows.table)
        if texts:
            hashes = row_hashes(rows.table.take(chosen), list(rows.table.schema.places))
            sample.draws = draws(0, 0, hashes)
        # Outside the sample, the words would be scored on the very rows that they were learnt from.
        growth = _Growth(source, sample, options, is_whole or bool(texts))
        of_texts = [growth.add_text(text, chosen) for text in texts]
        advance(1)
        if len(sample.present) > 1:
            for stage in (growth.start, *[growth.correct] * rounds):
                stage()
                advance(1)
        rules = growth.rules(BRIEF if brief else THOROUGH)
        tables = collapse(sample, growth.pieces, growth.biases)
        if not rules and is_whole and has_linear_part(sample):
            said = sum((p.weights[:, None] * p.feature for own in of_texts for p in own), 0.0)
            tables = with_linear_part(sample, tables, growth.scores, growth.left_out(tables), said)
        if len(sample.present) > 1 and rows.table.schema.attributes and not any([*tables, *texts]):
            warn(
                "No attribute tells the classes apart better than chance would, so the model "
                "gives every row the same answer. With few rows, try {method}, which uses "
                "every attribute.",
                method=Remedy("method", "nb"),
            )
        advance(1)
        model = (
            summed_model(sample, tables, rules)
            if brief
            else readable_model(source, sample, tables, rules)
        )
    for text, (words, gaps) in zip(texts, of_texts, strict=True):
        if words.weights.any():
            mixing = np.diag(words.weights)
            model = text.added_to(model, source.schema, sample.logits, mixing, gaps.weights)
    return model


def _most_admitted(n_classes: int) -> int:
    return min(MOST_ADMITTED, max(MOST_ADMITTED_IN_ALL_CLASSES // n_classes, 8))


def _affordable(source: Source, n_classes: int) -> tuple[int, int]:
    """As many rows and rounds as there is room for the features of."""
    budget, n_attributes = max(source.budget, LEAST_BUDGET), len(source.schema.attributes)
    n_admitted, least = (
        min(n_attributes, _most_admitted(n_classes)),
        LEAST_ROWS_PER_CLASS * n_classes,
    )
    per_row = (100 + 5 * n_admitted) * (n_classes if n_classes > 2 else 1) + 3 * n_attributes
    if (needed := 4 * per_row * min(least, source.n_rows)) <= budget:
        # Each class costs as much again. That is worth saving unless reading takes longer still.
        most = MOST_ROWS if n_classes <= 2 else min(MOST_ROWS, max(FEWER_ROWS, source.n_rows // 8))
        return min(most, max(min(MOST_FEATURE_CELLS, budget // 10) // per_row, least)), ROUNDS
    warn(
        "With {n_classes:,} classes the corrections do not fit in memory, so the model is "
        "weighted naive Bayes. For them, allow {memory}.",
        n_classes=n_classes,
        memory=Remedy("memory", f"{needed // 10**6 + 1}MB"),
    )
    # A row takes a feature for each attribute, and its scores and residuals, in every class.
    return max(min(least, budget // (n_classes * (4 * n_admitted + 150))), n_classes), 0


def _binned(table: Table, whole: Schema, options: RefinedOptions) -> Table:
    table = table.under(with_special(whole, options.special).select(table.schema.places))
    own = table.schema.select(options.cuts or ())
    given = binned_schema(table, BinningOptions(cuts=options.cuts), own)
    schema = table.schema.replacing({column.name: column for column in given.columns})
    return table.under(with_bins(table, schema, options.bins))


class _Growth:
    """A model as it grows: its pieces, its biases and the sample's leave-one-out scores."""

    def __init__(
        self, source: Source, sample: Sample, options: RefinedOptions, is_whole: bool
    ) -> None:
        self.source, self.sample, self.options, self.is_whole = source, sample, options, is_whole
        self.places = sample.distinct
        self.most_admitted = _most_admitted(len(sample.present))
        self.pieces: list[Piece] = []
        self.biases = sample.log_prior.copy()
        self.scores = np.repeat(self.biases[:, None], len(sample.table), axis=1)
        self.loss_of_prior = log_loss(sample, self.scores)
        self.losses: list[float] = []  # after each round of corrections
        self.promise = dict.fromkeys(self.places, 0.0)  # each attribute's latest evidence
        # The largest of this many scores of pure noise is seldom higher.
        self.threshold = math.sqrt(2 * math.log(max(len(self.places), 2)))

    def add_text(self, text: WordWeights, rows: Indices | slice) -> tuple[Piece, Piece]:
        """The pieces of a text's words and of its gaps. They have no scope and no table."""
        held_out = np.ascontiguousarray(text.held_out[:, rows], np.float32)
        gaps = np.broadcast_to(text.is_missing[rows].astype(np.float32), held_out.shape)
        pieces = Piece((), np.zeros(1), held_out), Piece((), np.zeros(1), gaps, signed=True)
        pieces[0].weights += 1
        self._weigh([*self.pieces, *pieces])
        return pieces

    def start(self) -> None:
        """Weigh the naive Bayes tables."""
        residuals = Residuals(self.sample, self.scores)
        singles = self._singles(residuals, set())
        self._add(self._naive_pieces(singles), singles, residuals, set(), self.threshold)
        if self.options.max_attributes is None:
            self._pool(residuals)

    def _pool(self, at_prior: Residuals) -> None:
        """Let the attributes that say too little alone enter together, under one weight."""
        sample, used = self.sample, {piece.scope for piece in self.pieces}
        weak = [(place,) for place in self.places if (place,) not in used]
        if len(weak) < LEAST_POOLED:
            return
        pool = pooled(sample, self._naive_pieces(weak), weak)
        if pool.evidence(Residuals(sample, self.scores)) < POOL_THRESHOLD:
            return
        # Those that only just passed are then the lucky ones among many alike, and join them.
        lucky = [
            p for p in self.pieces if p.scope and self.promise[p.scope[0]] < self.threshold + 2
        ]
        for piece in lucky:
            pool.feature += piece.feature
            pool.members[piece.scope] = piece.table
        numeric = [scope for scope in pool.members if sample.axes[scope[0]].is_quantity]
        lines = pooled(sample, lambda s: corrections(sample, at_prior, s, None)[-1:], numeric)
        self._weigh(
            [*(p for p in self.pieces if p not in lucky), pool, *([lines] if numeric else [])]
        )

    def _naive_pieces(self, scopes: Sequence[Scope]) -> Callable[[Scope], list[Piece]]:
        sample, schema = self.sample, self.sample.table.schema
        names = [(*sample.names(scope), schema.class_column.name) for scope in scopes]
        counts = dict(zip(scopes, self.source.counts(schema, names), strict=True))
        present, units = sample.present, sample.units[sample.present]
        return lambda scope: [
            naive_piece(sample, scope[0], counts[scope].weights[:, present] / units)
        ]

    def correct(self) -> None:
        """Add tables of what the model still gets wrong. The earlier ones stay as they are."""
        sample, residuals = self.sample, Residuals(self.sample, self.scores)
        # One lucky attribute must not open the door to others. Until the model has gained twice
        # what luck could give, being in it counts for nothing, and the test is stricter.
        proven = self.loss_of_prior - log_loss(sample, self.scores) > self.threshold**2 + 2
        current = dict.fromkeys(piece.scope for piece in self.pieces if proven)
        used = {place for scope in current for place in scope}
        scopes = [*self._singles(residuals, used), *(s for s in current if len(s) > 1)]
        if self.options.max_interactions != 0:
            strength = self._strengths(lambda scope: scope)
            ranked = sorted(self.places, key=lambda p: (-strength.get(p, 0), -self.promise[p]))
            scopes += promising_scopes(sample, residuals, ranked[: self.most_admitted], current)
        elsewhere = self._errors_elsewhere(scopes)
        unshifted = (
            Residuals(sample, self.scores - sample.shift[:, None]) if elsewhere else residuals
        )
        trending = {piece.scope for piece in self.pieces if piece.signed}

        def pieces_of(scope: Scope) -> list[Piece]:
            pieces = corrections(sample, unshifted, scope, elsewhere.pop(scope, None))
            is_number = len(scope) == 1 and sample.axes[scope[0]].is_quantity
            if is_number and scope[0] in used and scope not in trending:
                pieces.append(trend(sample, scope[0]))
            return pieces

        self._add(pieces_of, scopes, residuals, used, self.threshold + (not proven))
        self.losses.append(log_loss(sample, self.scores))

    def rules(self, pace: Pace) -> list[BoostedTable]:
        """Tables of rules, if the later rounds show that effects run deep. The pieces make way."""
        gain = self.losses[0] - self.losses[-1] if self.losses else 0
        least = max(DEEP_GAIN, DEEP_GAIN_PER_ROW * self.sample.weights.sum())
        if self.options.max_interactions is not None or round(gain, 6) < least:
            return []
        strength = self._strengths(lambda scope: scope)
        ranked = sorted({p for piece in self.pieces for p in piece.scope}, key=strength.__getitem__)
        rules, share = boosted_rules(self.sample, self.scores, ranked[::-1], self.source.seed, pace)
        self.biases += share * (self.sample.log_prior - self.biases)
        for piece in self.pieces:
            piece.weights *= 1 - share
        return rules

    def left_out(self, scopes: Iterable[Scope]) -> list[int]:
        """The attributes in none of the `scopes` that copy no other, if there is room for all."""
        used = sorted({place for scope in scopes for place in scope})
        if len(self.places) > min(self.options.max_attributes or MOST_COLUMNS, MOST_COLUMNS):
            return []
        others = [place for place in self.places if place not in used]
        copies = near_copies(self.sample, [*used, *others])
        return [place for place in others if place not in copies]

    def _singles(self, residuals: Residuals, used: set[int]) -> list[Scope]:
        """The attributes that get tables of their own in this round."""
        others = [place for place in self.places if place not in used]
        tried = shortlist(self.sample, residuals, others, 3 * self.most_admitted)
        return [(place,) for place in sorted({*used, *tried})]

    def _errors_elsewhere(self, scopes: Sequence[Scope]) -> dict[Scope, Floats]:
        """The errors on the rows outside the sample, summed over the cells of each scope."""
        sample = self.sample
        if self.is_whole:
            return {}
        model = as_model(sample, collapse(sample, self.pieces, self.biases))
        names = [sample.names(scope) for scope in scopes]
        measure = partial(error_sums, model, sample.logits, sample.table.schema, names)
        everywhere = self.source.total(partial(measure, units=sample.units))
        sums = zip(scopes, everywhere, measure(sample.table), strict=True)
        return {scope: of_all - here for scope, of_all, here in sums}

    def _add(
        self,
        make: Callable[[Scope], list[Piece]],
        scopes: Sequence[Scope],
        residuals: Residuals,
        used: set[int],
        threshold: float,
    ) -> None:
        """Add the pieces of these scopes and fit all weights. Those not `used` must pass a test."""
        most = self.most_admitted
        room = max(most - len(used), most // 8)

        def admitted(scope: Scope) -> list[Piece]:
            pieces = make(scope)
            if len(scope) > 1 or scope[0] in used:
                return pieces
            evidence = [piece.evidence(residuals) for piece in pieces]
            self.promise[scope[0]] = round(max(evidence), 8)
            return [p for p, z in zip(pieces, evidence, strict=True) if z > threshold]

        new: list[Piece] = []
        for start in range(0, len(scopes), most):  # in batches, to bound the memory
            batch = scopes[start : start + most]
            made = parallel_map(admitted, batch, len(batch) * self.scores.size / 10)
            new += [piece for pieces in made for piece in pieces]
            late = sorted(_strangers(new, used), key=lambda place: -self.promise[place])[room:]
            new = [p for p in new if len(p.scope) > 1 or p.scope[0] not in late]
        copies = near_copies(self.sample, _strangers(new, used))
        new = [p for p in new if len(p.scope) > 1 or p.scope[0] not in copies]
        self._weigh([*self.pieces, *new])
        self._limit(self.options.max_attributes, lambda scope: scope)
        self._limit(self.options.max_interactions, lambda scope: [scope] if len(scope) > 1 else [])

    def _weigh(self, pieces: list[Piece]) -> None:
        self.scores = fit_weights(self.sample, pieces, self.biases)
        self.pieces = [piece for piece in pieces if piece.weights.any()]

    def _limit(self, most: int | None, parts: Callable[[Scope], Iterable[Hashable]]) -> None:
        """Drop the weakest `parts` of the model until at most `most` remain.

        A few go at a time, so that of two that say the same, one can take over from the other.
        """
        if most is None:
            return

        def in_use() -> set[Hashable]:
            return {part for piece in self.pieces for part in parts(piece.scope)}

        offered, dropped = self.pieces, []
        while len(in_use()) > most:
            strength = self._strengths(parts)
            dropped += sorted(strength, key=strength.__getitem__)[: (len(strength) - most + 3) // 4]
            self._weigh([p for p in self.pieces if {*dropped}.isdisjoint(parts(p.scope))])
        # An attribute can take its partner in a pair with it, which leaves room for another.
        for part in reversed(dropped):
            kept = in_use()
            back = [p for p in offered if {*parts(p.scope)} - kept == {part}]
            if back and len(kept) < most:
                self._weigh([*self.pieces, *back])

    def _strengths(self, parts: Callable[[Scope], Iterable[Hashable]]) -> dict[Hashable, float]:
        """How much the pieces that involve each part move the scores of the rows."""
        groups = defaultdict(list)
        for piece in self.pieces:
            for part in parts(piece.scope):
                groups[part].append(piece)
        shares = self.sample.weights / self.sample.weights.sum()

        def variance(pieces: list[Piece]) -> float:
            weights = np.array([piece.weights for piece in pieces]).T.copy()
            matrices = (Features(p.feature[k] for p in pieces) for k in range(len(weights)))
            both = zip(matrices, weights, strict=True)
            scores = np.vstack([each.combination(own[None], 0, len(shares)) for each, own in both])
            means = np.einsum("kn,n->k", scores, shares)
            return round(np.einsum("kn,kn,n->", scores, scores, shares) - (means**2).sum(), 10)

        work = len(self.pieces) * self.scores.size / 20
        return dict(zip(groups, parallel_map(variance, groups.values(), work), strict=True))


def _strangers(pieces: Iterable[Piece], used: set[int]) -> list[int]:
    """The attributes that have a piece to themselves and are not `used`, in table order."""
    return sorted({piece.scope[0] for piece in pieces if len(piece.scope) == 1} - used)
