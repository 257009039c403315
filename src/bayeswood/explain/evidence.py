"""What each part of a model says about rows, from the code that predicts."""

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import Names
from bayeswood.kernels.prediction import normalise
from bayeswood.models.factors.factor_model import AnyTerm, FactorModel
from bayeswood.models.factors.term import TermSum
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import MISSING, Column
from bayeswood.schema.table import Table

_RULED_OUT = -50.0  # stands for the logarithm of 0 where scores are compared


def bounded(scores: Floats) -> Floats:
    """The scores with no infinity, so that they can be subtracted."""
    return np.where(np.isfinite(scores), scores, _RULED_OUT)


def subject_of(term: AnyTerm) -> Names:
    """The attributes that a term is about: those of a probability leave out its parents."""
    given = term.given or ()
    return tuple(name for name in term.attributes if name not in given) or term.attributes


def subjects_of(model: FactorModel) -> list[list[Names]]:
    """The subject of each of the `whole_members`' terms. The same attributes have one order."""
    first: dict[frozenset[str], Names] = {}
    return [
        [first.setdefault(frozenset(names), names) for names in map(subject_of, member)]
        for member in model.whole_members
    ]


def value_of(table: Table, column: Column, row: int) -> str | float | None:
    """A row's number, its date, its text or the label of its level; None if it is missing."""
    if column.kind.is_text:
        return table.texts(column.name)[row] or None
    if column.kind.is_quantity:
        number = float(table.numbers(column.name)[row])
        if np.isnan(number):
            return None
        return column.quantity.plain(number)
    code = table.codes(column.name)[row]
    return column.labels[code] if code < column.size else None


def value_text(value: str | float | None) -> str:
    """How `value_of` is shown."""
    if value is None or isinstance(value, str):
        return MISSING if value is None else value
    return repr(value).removesuffix(".0")  # in full, or it could seem to be across a cut


class TermScores:
    """Scores each term of a factor model on its own."""

    def __init__(self, model: FactorModel) -> None:
        self._n_classes, self._networks = len(model.prior), model.networks
        self._sums = [
            [TermSum(model.schema, [t], model.scale) for t in member] for member in model.members
        ]

    def of(self, cells: Floats) -> tuple[list[Floats], Floats]:
        """For each member, scores of shape (terms, rows, classes); and weights (members, rows).

        The model's probabilities are the members' own, averaged with those weights. The terms are
        those of `whole_members`. An added one scores 0 unless a parent of it is missing.
        """
        members = []
        for sums, network in zip(self._sums, self._networks, strict=True):
            n_terms = len(sums) + len(network.added if network else ())
            members.append(np.zeros((n_terms, cells.shape[1], self._n_classes)))
            for term_sum, scores in zip(sums, members[-1], strict=False):
                term_sum.add_to(cells, scores)
            if network:
                network.correct_terms(cells, members[-1])
        fits = np.logaddexp.reduce([scores.sum(axis=0) for scores in members], axis=2)
        return members, softmax(fits.T).T


def softmax(scores: Floats) -> Floats:
    """Shares in proportion to exp(scores) along the last axis; equal ones if all are ruled out."""
    shares = np.array(scores, np.float64, order="C")
    normalise(shares.reshape(-1, shares.shape[-1]), np.full(shares.shape[-1], 1 / shares.shape[-1]))
    return shares


def leaves_reached(tree: Tree, cells: Floats) -> list[list[tuple[int, float]]]:
    """For each row, the leaves that it reaches and its share in each."""
    reached: list[list[tuple[int, float]]] = []
    tree.router.mix(cells, np.zeros((cells.shape[1], len(tree.schema.classes))), reached)
    return reached
