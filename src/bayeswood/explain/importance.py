"""The attributes and interactions of a model, ranked by how much they matter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block, Grid, Shown, percent
from bayeswood.base.options import Names
from bayeswood.explain.evidence import bounded, subject_of
from bayeswood.models.density import Density
from bayeswood.models.factor_model import FactorModel, Term
from bayeswood.models.file import Fitted
from bayeswood.models.lazy_rules import LazyRules
from bayeswood.models.tree import Tree

_BAR = 30


class Importance(Shown):
    """`shares` gives each attribute's or interaction's part of the whole, largest first.

    Its keys are tuples of names. `dropped` lists the attributes that the model does not use.
    """

    def __init__(self, shares: dict[Names, float], dropped: Sequence[str]) -> None:
        self.shares, self.dropped = shares, list(dropped)

    def to_dict(self) -> dict[str, Any]:
        """The ranking, as `--json` prints it."""
        ranking = [{"attributes": list(k), "share": share} for k, share in self.shares.items()]
        return {"importance": ranking, "dropped": self.dropped}

    def _blocks(self) -> list[Block]:
        most = max(self.shares.values(), default=0) or 1
        lines = [
            [" x ".join(names), "#" * round(_BAR * share / most), percent(share)]
            for names, share in self.shares.items()
        ]
        dropped = f"Dropped: {', '.join(self.dropped) or 'none'}"
        return [Grid(["attribute or interaction", "importance", "share"], lines, "", 2), dropped]


def importance(fitted: Fitted) -> Importance:
    """For factors, how far each moves the scores of the training rows; for a tree, its gains."""
    predictor = fitted.predictor
    if isinstance(predictor, LazyRules):  # its rules differ by row; this is the model under none
        nothing_known = predictor.sizes.astype(np.float64).reshape(-1, 1)
        predictor = predictor.rules(nothing_known)[0].model
    totals: dict[Names, float] = defaultdict(float)
    parts = _gains(predictor) if isinstance(predictor, Tree) else _spreads(predictor)
    for subject, size in parts:
        totals[subject] += size
    whole = sum(totals.values()) or 1
    ranked = sorted(totals, key=lambda subject: -round(totals[subject] / whole, 12))
    dropped = [name for name in fitted.offered if name not in predictor.schema]
    return Importance({subject: totals[subject] / whole for subject in ranked}, dropped)


def _spreads(model: FactorModel) -> Iterator[tuple[Names, float]]:
    for term in (term for member in model.members for term in member if term.attributes):
        scores, weights = _scores_and_weights(model, term)
        weights = weights / (weights.sum() or 1)
        scores = bounded(scores)
        scores = scores - (scores @ model.prior)[:, None]
        yield subject_of(term), float(weights @ np.abs(scores - weights @ scores) @ model.prior)


def _scores_and_weights(model: FactorModel, term: Term) -> tuple[Floats, Floats]:
    """The term's scores, shape (cells, classes), and the training weight of each cell."""
    if isinstance(term, Density):
        values, shares = term.typical()
        return term.log_values(values), shares @ model.prior
    scores = term.log_table.reshape(-1, len(model.prior))
    counts = model.counts_by_scope.get(term.scope)
    return scores, counts.weights.sum(axis=-1).ravel() if counts else np.ones(len(scores))


def _gains(tree: Tree) -> Iterator[tuple[Names, float]]:
    disorder = -(tree.class_weights * np.log(np.maximum(tree.answers, 1e-300))).sum(axis=1)
    below = np.bincount(tree.parent[1:], disorder[1:], len(disorder))
    tests = tree.n_children > 0
    gains = np.bincount(tree.column[tests], (disorder - below)[tests].clip(0))
    for column, gain in zip(tree.schema.attributes, gains, strict=False):
        yield (column.name,), float(gain)
