"""The strongest reasons for each row's class, as text for a table of predictions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.base.work import check_cancelled, progress
from bayeswood.cards.model.lines import line_kernel
from bayeswood.explain.card_reasons import card_reasons, is_card_of_two
from bayeswood.explain.evidence import (
    TermScores,
    bounded,
    leaves_reached,
    subjects_of,
    value_of,
    value_text,
)
from bayeswood.explain.points import Points
from bayeswood.explain.reason_codes import ReasonCodes
from bayeswood.explain.shortfalls import Shortfall
from bayeswood.explain.words import word_reasons
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.saving.file import AnyPredictor
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.table import Table

_SCORES_PER_BLOCK = 2_000_000
_NEGLIGIBLE = 1e-9

# From a block's cells to each subject's evidence for each class: (subjects, rows, classes).
Evidence = Callable[[Floats], Floats]
# From the cells and numbers of some rows to each subject's strength as a reason: (subjects, rows).
Support = Callable[[Floats, Indices], Floats]


class Reasons(NamedTuple):
    """Each has a column for each rank, strongest first; empty where a row has no more reasons."""

    values: list[list[str]]  # such as `duration = 48`
    codes: list[list[str]]
    texts: list[list[str]]

    def columns(self) -> dict[str, list[str]]:
        """By their names in a table of predictions."""
        ranks = zip(*filter(None, self), strict=True)
        names = reason_columns(len(self.values), bool(self.codes))
        return dict(zip(names, (column for rank in ranks for column in rank), strict=True))


def reason_columns(most: int, has_codes: bool) -> list[str]:
    """The names of the columns of so many reasons."""
    kinds = ("reason", "reason_code", "reason_text") if has_codes else ("reason",)
    return [f"{kind}_{rank}" for rank in range(1, most + 1) for kind in kinds]


def reasons(
    predictor: AnyPredictor,
    table: Table,
    probabilities: Floats,
    chosen: Indices,
    most: int,
    points: Points | None = None,
    codes: ReasonCodes | None = None,
) -> Reasons:
    """Up to `most` reasons for each row's `chosen` class.

    A card of two classes has `card_reasons`, however the class was chosen. Otherwise a reason is a
    value that favours the class over the most probable of the others; but if a cut-off on `points`
    chose, a declined row's reasons are the values that cost it most of them. An accepted row
    has no `codes`, which are worded for a decline.
    """
    if isinstance(predictor, Tree):
        subjects, n_terms, evidence = _of_tree(predictor)
    elif isinstance(predictor, LazyRules):
        subjects, n_terms, evidence = _of_lazy_rules(predictor)
    elif predictor.lines:
        subjects, n_terms, evidence = _of_card(predictor)
    else:
        subjects, n_terms, evidence = _of_factors(predictor)
    language = SPOKEN.get()
    conjunction = language.say(" and ")
    others = probabilities.copy()
    others[np.arange(len(chosen)), chosen] = -1
    rivals = others.argmax(axis=1)
    sizes = (most, most, most) if codes is not None else (most, 0, 0)
    found = Reasons(*([[""] * len(table) for _ in range(size)] for size in sizes))
    step = max(1, _SCORES_PER_BLOCK // ((n_terms + 1) * probabilities.shape[1]))

    def lead(cells: Floats, rows: Indices) -> Floats:
        scores, each = evidence(cells), np.arange(len(rows))
        return scores[:, each, chosen[rows]] - scores[:, each, rivals[rows]]

    def fill(wanted: Indices, subjects: list[Names], support_of: Support, coded: bool) -> None:
        for start in range(0, len(wanted), step):
            check_cancelled()
            rows = wanted[start : start + step]
            block, each = table.take(rows), np.arange(len(rows))
            support = support_of(block.cells(), rows)
            words = word_reasons(predictor, block, chosen[rows], rivals[rows])
            strongest = np.argsort(-support, axis=0, kind="stable")[:most]
            for rank, places in enumerate(strongest):
                for row in np.flatnonzero(support[places, each] > _NEGLIGIBLE).tolist():
                    names, at = subjects[places[row]], rows[row]
                    if names in words and words[names][row]:
                        found.values[rank][at] = language.text(words[names][row])
                    else:
                        found.values[rank][at] = _text(block, names, row, language, conjunction)
                    if codes is not None and coded:
                        found.codes[rank][at] = "+".join(codes[name].code for name in names)
                        found.texts[rank][at] = " ".join(codes[name].text for name in names)
            advance(len(block))

    with progress(Message("Finding reasons"), len(table)) as advance:
        if is_card_of_two(predictor) and predictor.scale:
            card, reaches = card_reasons(predictor), chosen == predictor.scale.good
            attributes: list[Names] = [(name,) for name in predictor.schema.places]
            below, reaching = card.measure(card.below), card.measure(card.reaches)
            adverse = card.adverse_reaches
            fill(np.flatnonzero(reaches), attributes, lambda cells, _: reaching(cells), adverse)
            fill(np.flatnonzero(~reaches), attributes, lambda cells, _: below(cells), not adverse)
        elif points is None:
            fill(np.arange(len(table)), subjects, lead, coded=True)
        else:
            fill(np.flatnonzero(chosen == points.scale.good), subjects, lead, coded=False)
            fill(np.flatnonzero(chosen != points.scale.good), *_of_declined(points), coded=True)
    return found


def _of_declined(points: Points) -> tuple[list[Names], Support]:
    names = list(points.model.schema.places)
    shortfalls = [Shortfall(points, name) for name in names]

    def support(cells: Floats, rows: Indices) -> Floats:
        return np.array([each.of(cells) for each in shortfalls]).reshape(len(names), len(rows))

    return [(name,) for name in names], support


def _text(table: Table, names: Names, row: int, language: Language, conjunction: str) -> str:
    values = (value_text(value_of(table, table.schema[name], row)) for name in names)
    return conjunction.join(f"{n} = {language.text(v)}" for n, v in zip(names, values, strict=True))


def _of_factors(model: FactorModel) -> tuple[list[Names], int, Evidence]:
    """The log scores of the terms about each subject, averaged over the members."""
    members = subjects_of(model)
    subjects = dict.fromkeys(subject for member in members for subject in member if subject)
    place = {subject: number for number, subject in enumerate(subjects)}
    term_scores = TermScores(model)

    def evidence(cells: Floats) -> Floats:
        total = np.zeros((len(subjects), cells.shape[1], len(model.prior)))
        for member, scores, weights in zip(members, *term_scores.of(cells), strict=True):
            for subject, score in zip(member, bounded(scores), strict=True):
                if subject:
                    total[place[subject]] += weights[:, None] * score
        return total

    return list(subjects), sum(map(len, members)), evidence


def _of_card(card: FactorModel) -> tuple[list[Names], int, Evidence]:
    """The points of the lines about each subject, less those of the average training row.

    Which range of an attribute gets no points is only a matter of layout.
    """
    subjects = list(dict.fromkeys(line.attributes for line in card.lines[1:]))
    kernel = line_kernel(card.schema, card.lines)

    def evidence(cells: Floats) -> Floats:
        total = np.zeros((len(subjects), cells.shape[1], len(card.prior)))
        for line, times in zip(card.lines[1:], kernel.times(cells)[1:], strict=True):
            weights = line.counts.sum(axis=1)
            usual = weights @ np.arange(len(weights)) / (weights.sum() or 1)
            total[subjects.index(line.attributes)] += np.outer(times - usual, line.points)
        return total

    return subjects, len(card.lines), evidence


def _of_lazy_rules(model: LazyRules) -> tuple[list[Names], int, Evidence]:
    """The terms of each row's local model. A rule's conditions share the change in the prior."""
    places = model.schema.places
    overall = model.rules(model.sizes.astype(np.float64).reshape(-1, 1))[0].model.members[0][0]
    assert isinstance(overall, Factor)

    def evidence(cells: Floats) -> Floats:
        total = np.zeros((len(places), cells.shape[1], len(model.schema.classes)))
        for row, rule in enumerate(model.rules(cells)):
            for term in rule.model.members[0]:
                assert isinstance(term, Factor)
                for name in term.attributes:
                    total[places[name], row] = term.log_table[int(cells[places[name], row])]
                for name in () if term.attributes else rule.conditions:
                    change = bounded(term.log_table) - bounded(overall.log_table)
                    total[places[name], row] = change / len(rule.conditions)
        return bounded(total)

    return [(name,) for name in places], len(places), evidence


def _of_tree(tree: Tree) -> tuple[list[Names], int, Evidence]:
    """How much the tests on each attribute change the probabilities, on the way down."""
    subjects = [(name,) for name in tree.schema.places]

    def evidence(cells: Floats) -> Floats:
        total = np.zeros((len(subjects), cells.shape[1], len(tree.schema.classes)))
        reached = leaves_reached(tree, cells)
        rows = np.arange(len(reached)).repeat([len(leaves) for leaves in reached])
        pairs = np.array([pair for leaves in reached for pair in leaves]).reshape(-1, 2)
        nodes, shares = pairs[:, 0].astype(np.intp), pairs[:, 1]
        while nodes.any():
            rows, nodes, shares = rows[nodes > 0], nodes[nodes > 0], shares[nodes > 0]
            parents = tree.parent[nodes].astype(np.intp)
            change = shares[:, None] * (tree.answers[nodes] - tree.answers[parents])
            np.add.at(total, (tree.column[parents], rows), change)
            nodes = parents
        # A test that the row could not answer is no reason, though its branches may differ.
        for place, column in enumerate(tree.schema.attributes):
            if not (tree.first_route[tree.column == place] >= 0).any():
                total[
                    place,
                    np.isnan(cells[place]) | (column.is_coded & (cells[place] == column.size)),
                ] = 0
        return total

    return list(subjects), len(subjects), evidence
