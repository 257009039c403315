"""The rounds in which a refined naive Bayes model grows."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import as_typed, warn
from bayeswood.base.options import AtLeastOne, AtLeastZero, declared, option
from bayeswood.base.work import parallel_map, progress
from bayeswood.bayes.refined.grid import Sample, Scope, balanced_rows, with_bins
from bayeswood.bayes.refined.interactions import promising_scopes, shortlist
from bayeswood.bayes.refined.pieces import Piece, corrections, naive_piece, trend
from bayeswood.bayes.refined.residuals import Residuals, error_sums, log_loss
from bayeswood.bayes.refined.tables import as_model, collapse, readable_model
from bayeswood.bayes.refined.twins import near_copies
from bayeswood.bayes.refined.weights import fit_weights
from bayeswood.datasets.source import Source
from bayeswood.models.factor_model import FactorModel
from bayeswood.schema.table import Table
from bayeswood.stats.binning import BinningOptions, Special, binned_schema, with_special

ROUNDS = 3
MOST_ROWS = 50_000  # in the sample that weights are fitted on
LEAST_ROWS_PER_CLASS = 5
MOST_FEATURE_CELLS = 100_000_000
LEAST_BUDGET = 100_000_000  # bytes that the features may take, however small the option memory
MOST_ADMITTED = 150  # attributes; once there are this many, a round admits only a few more
MOST_ADMITTED_IN_ALL_CLASSES = 3000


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


def refined_naive_bayes(source: Source, options: RefinedOptions) -> FactorModel:
    """Tables from every row, with weights and interactions chosen on a sample of them."""
    totals = source.counts(source.schema, [(source.schema.class_column.name,)])[0].known
    n_rows, rounds = _affordable(source, int(np.count_nonzero(totals)))
    with progress("Refining", rounds + 2) as advance:
        sample = Sample(_binned_rows(source, options, n_rows), totals)
        growth = _Growth(source, sample, options)
        advance(1)
        if len(sample.present) > 1:
            for stage in (growth.start, *[growth.correct] * rounds):
                stage()
                advance(1)
            if not growth.pieces and sample.axes:
                warn(
                    "No attribute tells the classes apart better than chance would, so the model "
                    "gives every row the same answer. With few rows, try "
                    f"{as_typed('method', 'nb')}, which uses every attribute."
                )
        return readable_model(source, sample, collapse(sample, growth.pieces, growth.biases))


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
        return min(MOST_ROWS, max(min(MOST_FEATURE_CELLS, budget // 10) // per_row, least)), ROUNDS
    warn(
        f"With {n_classes:,} classes the corrections do not fit in memory, so the model is "
        "weighted naive Bayes. For them, "
        f"allow {as_typed('memory', f'{needed // 10**6 + 1}MB')}."
    )
    # A row takes a feature for each attribute, and its scores and residuals, in every class.
    return max(min(least, budget // (n_classes * (4 * n_admitted + 150))), n_classes), 0


def _binned_rows(source: Source, options: RefinedOptions, most: int) -> Table:
    table = balanced_rows(source.rows(), most, source.seed)
    table = table.under(with_special(source.schema, options.special))
    own = table.schema.select(options.cuts or ())
    given = binned_schema(table, BinningOptions(cuts=options.cuts), own)
    schema = table.schema.replacing({column.name: column for column in given.columns})
    return table.under(with_bins(table, schema, options.bins))


class _Growth:
    """A model as it grows: its pieces, its biases and the sample's leave-one-out scores."""

    def __init__(self, source: Source, sample: Sample, options: RefinedOptions) -> None:
        self.source, self.sample, self.options = source, sample, options
        self.places = sample.distinct()
        self.most_admitted = _most_admitted(len(sample.present))
        self.pieces: list[Piece] = []
        self.biases = sample.log_prior.copy()
        self.scores = np.repeat(self.biases[:, None], len(sample.table), axis=1)
        self.loss_of_prior = log_loss(sample, self.scores)
        self.promise = dict.fromkeys(self.places, 0.0)  # each attribute's latest evidence
        # The largest of this many scores of pure noise is seldom higher.
        self.threshold = math.sqrt(2 * math.log(max(len(self.places), 2)))

    def start(self) -> None:
        """Weigh the naive Bayes tables."""
        sample, schema = self.sample, self.sample.table.schema
        residuals = Residuals(sample, self.scores)
        singles = self._singles(residuals, set())
        scopes = [(*sample.names(scope), schema.class_column.name) for scope in singles]
        counts = dict(zip(singles, self.source.counts(schema, scopes), strict=True))

        def pieces_of(scope: Scope) -> list[Piece]:
            return [naive_piece(sample, scope[0], counts[scope].weights[:, sample.present])]

        self._add(pieces_of, singles, residuals, set(), self.threshold)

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
            is_number = len(scope) == 1 and sample.axes[scope[0]].is_numeric
            if is_number and scope[0] in used and scope not in trending:
                pieces.append(trend(sample, scope[0]))
            return pieces

        self._add(pieces_of, scopes, residuals, used, self.threshold + (not proven))

    def _singles(self, residuals: Residuals, used: set[int]) -> list[Scope]:
        """The attributes that get tables of their own in this round."""
        others = [place for place in self.places if place not in used]
        tried = shortlist(self.sample, residuals, others, 3 * self.most_admitted)
        return [(place,) for place in sorted({*used, *tried})]

    def _errors_elsewhere(self, scopes: Sequence[Scope]) -> dict[Scope, Floats]:
        """The errors on the rows outside the sample, summed over the cells of each scope."""
        sample = self.sample
        if len(sample.table) == self.source.n_rows:
            return {}
        model = as_model(sample, collapse(sample, self.pieces, self.biases))
        names = [sample.names(scope) for scope in scopes]
        measure = partial(error_sums, model, sample.logits, sample.table.schema, names)
        sums = zip(scopes, self.source.total(measure), measure(sample.table), strict=True)
        return {scope: everywhere - here for scope, everywhere, here in sums}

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
        self._limit(self.options.max_interactions, lambda scope: [scope] * (len(scope) > 1))

    def _weigh(self, pieces: list[Piece]) -> None:
        self.scores = fit_weights(self.sample, pieces, self.biases)
        self.pieces = [piece for piece in pieces if piece.weights.any()]

    def _limit(self, most: int | None, parts: Callable[[Scope], Iterable[Hashable]]) -> None:
        """Drop the weakest `parts` of the model until at most `most` remain.

        A few go at a time, so that of two that say the same, one can take over from the other.
        """
        if most is None:
            return
        offered, dropped = self.pieces, []
        while len(strength := self._strengths(parts)) > most:
            dropped += sorted(strength, key=strength.__getitem__)[: (len(strength) - most + 3) // 4]
            self._weigh([p for p in self.pieces if {*dropped}.isdisjoint(parts(p.scope))])
        # An attribute can take its partner in a pair with it, which leaves room for another.
        for part in reversed(dropped):
            kept = {each for piece in self.pieces for each in parts(piece.scope)}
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
            scores = sum(piece.weights[:, None] * piece.feature for piece in pieces)
            means = np.einsum("kn,n->k", scores, shares)
            return round(np.einsum("kn,kn,n->", scores, scores, shares) - (means**2).sum(), 10)

        return {part: variance(pieces) for part, pieces in groups.items()}


def _strangers(pieces: Iterable[Piece], used: set[int]) -> list[int]:
    """The attributes that have a piece to themselves and are not `used`, in table order."""
    return sorted({piece.scope[0] for piece in pieces if len(piece.scope) == 1} - used)
