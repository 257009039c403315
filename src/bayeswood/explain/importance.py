"""The attributes and interactions of a model, ranked by how much they matter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.numerals import percent
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.cards.model.lines import Line
from bayeswood.documents.blocks import Document, ResultTable
from bayeswood.documents.shown import Shown
from bayeswood.explain.evidence import bounded, subject_of
from bayeswood.models.factors.factor_model import FactorModel, Unbinned
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Schema

_BAR = 30

# A subject, its scores of shape (cells, classes), and the training weight of each cell.
Part = tuple[Names, Floats, Floats]


class Importance(Shown):
    """`shares` gives each attribute's or interaction's part of the whole, largest first.

    Its keys are tuples of names. `dropped` lists the attributes that the model does not use.
    """

    def __init__(self, shares: dict[Names, float], dropped: Sequence[str], schema: Schema) -> None:
        self.shares, self.dropped, self._schema = shares, list(dropped), schema

    def to_dict(self) -> dict[str, Any]:
        """The ranking, as `--json` prints it."""
        ranking = [{"attributes": list(k), "share": share} for k, share in self.shares.items()]
        return {"importance": ranking, "dropped": self.dropped}

    def _document(self) -> Document:
        most = max(self.shares.values(), default=0) or 1
        lines = [
            [self._schema.shown(names, " x "), "#" * round(_BAR * share / most), percent(share)]
            for names, share in self.shares.items()
        ]
        dropped = Message("Dropped: {names}", names=", ".join(self.dropped) or Message("none"))
        header = [Message("attribute or interaction"), Message("importance"), Message("share")]
        return Document([ResultTable(header, lines, labels=2), dropped])


def importance(fitted: Fitted) -> Importance:
    """For factors, how far each moves the scores of the training rows; for a tree, its gains."""
    predictor = fitted.predictor
    if isinstance(predictor, LazyRules):  # its rules differ by row; this is the model under none
        predictor = predictor.without_rules
    totals: dict[Names, float] = defaultdict(float)
    parts = _gains(predictor) if isinstance(predictor, Tree) else _spreads(predictor)
    for subject, size in parts:
        totals[subject] += size
    whole = sum(totals.values()) or 1
    ranked = sorted(totals, key=lambda subject: -round(totals[subject] / whole, 12))
    dropped = [name for name in fitted.offered if name not in predictor.schema]
    return Importance(
        {subject: totals[subject] / whole for subject in ranked}, dropped, predictor.schema
    )


def _spreads(model: FactorModel) -> Iterator[tuple[Names, float]]:
    def spread(scores: Floats, weights: Floats) -> float:
        weights = weights / (weights.sum() or 1)
        scores = bounded(scores)
        scores = scores - (scores @ model.prior)[:, None]
        return float(weights @ np.abs(scores - weights @ scores) @ model.prior)

    for subject, scores, weights in _line_parts(model.lines) if model.lines else _parts(model):
        yield subject, spread(scores, weights)
    for words in model.word_tables:  # as if each word came or not by itself
        effects = words.effects - (words.effects @ model.prior)[:, None]
        deviations = np.sqrt((words.shares * (1 - words.shares)) @ effects**2)
        yield words.attributes, float(np.sqrt(2 / np.pi) * deviations @ model.prior)
    # Rules are many, small and nearly independent, so an attribute's add up as deviations do.
    squares: dict[str, float] = defaultdict(float)
    for table in model.rule_tables:
        size = spread(table.log_table.reshape(table.shares.size, -1), table.shares.ravel())
        for name in table.attributes:
            squares[name] += size**2 / len(table.attributes)
    total = sum(squares.values()) ** 0.5 or 1
    yield from (((name,), square / total) for name, square in squares.items())


def _parts(model: FactorModel) -> Iterator[Part]:
    for term in (term for member in model.scoped for term in member if term.attributes):
        if isinstance(term, Unbinned):
            values, shares = term.typical()
            yield subject_of(term), term.log_values(values), shares @ model.prior
            continue
        scores = term.log_table.reshape(-1, len(model.prior))
        counts = model.counts_by_scope.get(term.scope)
        weights = counts.weights.sum(axis=-1).ravel() if counts else np.ones(len(scores))
        yield subject_of(term), scores, weights


def _line_parts(lines: Sequence[Line]) -> Iterator[Part]:
    """An attribute's ranges are one part, and so are its slopes. Each rule is one."""
    groups: dict[object, list[Line]] = defaultdict(list)
    for number, line in enumerate(lines[1:]):
        is_rule = len(line.attributes) > 1
        groups[number if is_rule else (line.attributes, line.slope is None)].append(line)
    for group in groups.values():
        points = np.array([line.points for line in group], np.float64)
        weights = [line.counts.sum(axis=1) for line in group]
        if group[0].slope is None:  # they are apart, or else steps of which one holds another
            met = np.array([each[1] for each in weights])
            holds = np.array([[a is not b and _holds(a, b) for b in group] for a in group])
            points += np.einsum("ab,ak->bk", holds, points)
            for step in np.argsort(holds.sum(axis=1), kind="stable"):
                met[step] = max(met[step] - met[holds[step]].sum(), 0)
            rest = max(weights[0].sum() - met.sum(), 0)
            yield group[0].attributes, np.vstack([points, 0 * points[0]]), np.append(met, rest)
        else:  # they all count up with the value, so a row has the same rank in each
            ranks = [each.cumsum() for each in weights]
            ends = np.unique(np.concatenate([[0], *ranks]))
            times = np.array([np.searchsorted(own, (ends[:-1] + ends[1:]) / 2) for own in ranks])
            yield group[0].attributes, times.T @ points, np.diff(ends)


def _holds(outer: Line, inner: Line) -> bool:
    """Whether every row that meets the `inner` line meets the other, of the same attribute."""
    wide, narrow = outer.clauses[0], inner.clauses[0]
    if narrow.span and not (
        wide.span and wide.span[0] <= narrow.span[0] and narrow.span[1] <= wide.span[1]
    ):
        return False
    is_alike = (wide.special is None) == (narrow.special is None)
    return is_alike and {*narrow.codes} <= {*wide.codes} and narrow.missing <= wide.missing


def _gains(tree: Tree) -> Iterator[tuple[Names, float]]:
    entropies = -(tree.class_weights * np.log(np.maximum(tree.answers, 1e-300))).sum(axis=1)
    below = np.bincount(tree.parent[1:], entropies[1:], len(entropies))
    tests = tree.n_children > 0
    gains = np.bincount(tree.column[tests], (entropies - below)[tests].clip(0))
    for column, gain in zip(tree.schema.attributes, gains, strict=False):
        yield (column.name,), float(gain)
