"""The lists of words that a card's lines may ask for, as in `subject has any of: free, prize`.

They are found one at a time, each for the class that those before it leave least explained.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.options import Names
from bayeswood.base.work import check_cancelled
from bayeswood.bayes.words import blended, telling_texts
from bayeswood.cards.learning.calibration import calibrated
from bayeswood.cards.learning.learner import learn_card
from bayeswood.cards.learning.lesson import counted_lines
from bayeswood.cards.learning.options import CardOptions
from bayeswood.cards.model.conditions import Condition
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.cells.words import Vocabulary
from bayeswood.datasets.source import Source
from bayeswood.datasets.words import in_place_of_texts, most_telling
from bayeswood.explain.evidence import softmax
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table

MOST_LISTED = 8  # words on a line
MOST_LETTERS = 56  # in those words, with their commas
# These three were tuned on the sets sms and movies.
LEAST_GAIN = 1.5  # in log likelihood, of a list
LEAST_GAIN_OF_WORD = 0.2
DAMPING = 20.0  # much, so that a list is not fitted to a few rows
_NO, _YES, _MISSING = range(3)
_MOST_CANDIDATES = 1000
_MOST_ROWS, _MOST_SCORES = 50_000, 1_000_000


def learn_with_word_lists(source: Source, options: CardOptions) -> FactorModel:
    """The card to which each text column offers some lists.

    A missing text has no words. Only its first list knows it apart, or each would need a line.
    """
    lists = {
        column.having(words): column.name
        for column in source.schema.texts
        for words in _lists(source, column.name, options.lines)
    }
    firsts = {text: column.name for column, text in reversed(lists.items())}
    with_gaps = {name for text, name in firsts.items() if not source.rows().texts(text).all()}
    texts, source = source, in_place_of_texts(source, lists)
    rows = source.rows()
    filled = {c.name: rows.codes(c.name) % _MISSING for c in lists if c.name not in with_gaps}
    held = source.held._replace(table=Table(rows.schema, rows.arrays | filled, rows.weights))
    keep = tuple(firsts.get(name, name) for name in options.keep)
    options = dataclasses.replace(options, lines=max(options.lines - len(with_gaps), 1), keep=keep)
    card = learn_card(dataclasses.replace(source, held=held), options)
    lines = card.lines
    for column in (each for each in card.schema.attributes if each.source):
        lines = _for_having(lines, column, column.name in with_gaps)
    assert card.scale is not None
    lines = _without_optimism(texts, card.schema, lines, card.scale)
    schema = card.schema.select(name for line in lines for name in line.attributes)
    lines = calibrated(source, schema, lines, card.scale)
    return replace(card, schema=schema, members=(tuple(counted_lines(source, schema, lines)),))


def _for_having(lines: Sequence[Line], column: Column, has_gaps: bool) -> list[Line]:
    """The lines, with a list's own points given for having its words, and not for lacking them."""
    name, (start, *others) = column.name, lines

    def filled(clause: Condition) -> Condition:
        is_own = clause.attribute == name and not has_gaps
        return replace(clause, missing=_NO in clause.codes) if is_own else clause

    own = [line for line in others if line.attributes == (name,)]
    points = np.zeros((3, len(start.points)), np.int64)
    for line in own:
        times = [filled(line.clauses[0]).times(column, code) for code in (_NO, _YES, _MISSING)]
        points += np.outer(times, line.points)
    clauses = {_YES: Condition(name, (_YES,)), _MISSING: Condition(name, missing=True)}
    made = [
        Line(tuple(more.tolist()), start.counts, (clause,))
        for code, clause in clauses.items()
        if (more := points[code] - points[_NO]).any()
    ]
    rest = [replace(x, clauses=tuple(map(filled, x.clauses))) for x in others if x not in own]
    place = others.index(own[0]) if own else 0
    start = replace(start, points=tuple((start.points + points[_NO]).tolist()))
    return [start, *rest[:place], *made, *rest[place:]]


def _without_optimism(
    source: Source, schema: Schema, lines: list[Line], scale: Scale
) -> list[Line]:
    """The lists were chosen to fit these rows' classes, so their points are too large for others.

    They shrink by as much as they explain less of the text's held-out probabilities, which do not
    know a row's own class.
    """
    rows, totals = source.rows(), source.class_weights()
    present = np.flatnonzero(totals)
    for text in telling_texts(source, rows, present):
        its = [n for n, line in enumerate(lines) if _text_of(schema, line) == text.attribute]
        own = [n for n in its if lines[n].clauses[0].codes]
        gaps = [n for n in its if n not in own]
        if not own:
            continue
        some = np.flatnonzero(~text.is_missing)
        some = some[:: len(some) * len(present) // _MOST_SCORES + 1]
        table, points = rows.take(some).under(schema), np.array([lines[n].points for n in own])
        times = line_kernel(schema, [lines[n] for n in own]).times(table.cells())
        scores = np.einsum("lr,lk->rk", times, points[:, present] * scale.unit)[None]
        logits = np.pad(text.held_out.T[some], ((0, 0), (int(len(present) == 2), 0)))
        seen = (table.labels[:, None] == present).astype(np.float64)
        unseen = softmax(logits + np.log(table.weights @ seen + 0.5))
        (fitted,), before, _ = blended(scores, seen, table.weights)
        (lasting,), after, _ = blended(scores, unseen, table.weights)
        if not lasting < fitted:
            continue
        start = np.array(lines[0].points, np.float64)
        start[present] += (after - before) / scale.unit
        start -= 0 if scale.good is None else start[1 - scale.good]
        changed = dict(zip([0, *own], [start.round(), *points * lasting / fitted], strict=True))
        for n in gaps:  # a missing text keeps its total
            changed[n] = np.add(lines[n].points, lines[0].points) - changed[0]
        for n, new in changed.items():
            lines[n] = replace(lines[n], points=tuple(map(round, new.tolist())))
    return [line for line in lines if any(line.points) or not line.attributes]


def _text_of(schema: Schema, line: Line) -> str | None:
    """The text column of a line that is about that column alone."""
    source = schema[line.attributes[0]].source if len(line.attributes) == 1 else None
    return source.name if source else None


def _lists(source: Source, name: str, most: int) -> Iterator[Names]:
    from scipy.sparse import csr_array

    if not (words := most_telling(source, name, _MOST_CANDIDATES)):
        return
    rows = source.rows() if len(source.rows()) <= _MOST_ROWS else source.sample(_MOST_ROWS)
    rows = rows.take(rows.texts(name).astype(bool))
    starts, found = Vocabulary(words).sets(rows.texts(name))
    by_word = csr_array((np.ones(len(found)), found, starts), (len(rows), len(words))).T.tocsr()
    targets, weights = np.eye(len(rows.schema.classes))[rows.labels], rows.weights[:, None]
    scores = np.tile(np.log((targets * weights).sum(axis=0) + 0.5), (len(rows), 1))

    def moments(met: Indices | slice) -> tuple[Floats, Floats]:
        odds = np.exp(scores[met] - scores[met].max(axis=1, keepdims=True))
        chances = odds / odds.sum(axis=1, keepdims=True)
        return weights[met] * (targets[met] - chances), weights[met] * chances * (1 - chances)

    lines = [(np.arange(len(rows)), np.zeros(targets.shape[1]))]
    for _ in range(most):
        check_cancelled()
        errors, variances = moments(slice(None))
        gains = _gains(by_word @ errors, by_word @ variances)
        firsts = np.argsort(-gains.max(axis=0).round(8), kind="stable")[:3]
        grown = (_grown(by_word, words, errors[:, k], variances[:, k]) for k in firsts)
        gain, chosen, met = max(grown, key=lambda each: round(each[0], 8))
        if gain < LEAST_GAIN:
            return
        yield tuple(words[number] for number in chosen)
        lines.append((met, np.zeros(targets.shape[1])))
        for met, points in [*lines[-1:] * 3, *lines]:  # damped Newton steps, the new line's first
            error, variance = (each.sum(axis=0) for each in moments(met))
            step = ((error - DAMPING * points) / (2 * variance + DAMPING)).clip(-1, 1)
            points += step
            scores[met] += step


def _gains(errors: Floats, variances: Floats) -> Floats:
    """What a line for rows with these sums would add to the log likelihood, if it gives points."""
    return errors.clip(0) ** 2 / (variances + DAMPING) / 2


def _grown(
    by_word: Any, words: list[str], errors: Floats, variances: Floats
) -> tuple[float, list[int], Indices]:
    """The gain of the best list for one class, its words, and the rows that have any of them."""
    chosen, gain, is_met = list[int](), 0.0, np.zeros(len(errors), bool)
    lengths = np.array([len(word) + 2 for word in words])
    while len(chosen) < MOST_LISTED:
        sums = (by_word @ (each * ~is_met) + each[is_met].sum() for each in (errors, variances))
        gains = _gains(*sums) * (lengths + lengths[chosen].sum() <= MOST_LETTERS)
        best = int(gains.round(8).argmax())
        if gains[best] < gain + LEAST_GAIN_OF_WORD:
            break
        chosen.append(best)
        gain = float(gains[best])
        is_met[by_word.indices[by_word.indptr[best] : by_word.indptr[best + 1]]] = True
    return gain, chosen, np.flatnonzero(is_met)
