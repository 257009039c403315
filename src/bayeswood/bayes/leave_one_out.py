"""Greedy searches over a classifier's families, scored by leave-one-out accuracy."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.shared_options import CellLimit
from bayeswood.base.work import parallel_map, progress
from bayeswood.bayes.naive import CountOptions
from bayeswood.bayes.parameters import Family, count_model, family, prior_family, smoothing_of
from bayeswood.datasets.source import Source
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.left_out import SAME_WEIGHT, Scorer, packed, prior_line, rows_of
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning import binned_schema
from bayeswood.stats.counts import MOST_CELLS, shape_of

MOST_ATTRIBUTES = 1000  # for a search whose steps try each attribute
MOST_PAIRED = 200  # for one whose steps try each pair
_MOST_TERMS = 30_000_000  # rows x classes x attributes, which are kept in memory
_MOST_WORK = 1_000_000_000  # rows x classes x attributes squared
_LEAST_ROWS = 5000
_TASKS = 16


@dataclass(frozen=True)
class SearchOptions(CellLimit, CountOptions):
    """The options of the methods that search for attributes to keep, join or link."""


def check_width(schema: Schema, most_attributes: int) -> None:
    """Refuse a table on which the search would take too long."""
    if len(schema.attributes) > most_attributes:
        raise BayeswoodError(
            "This method takes at most {most:,} attributes, and the table has {n:,}. Leave some "
            "out with {ignore}, or use {method}, which selects among any number.",
            most=most_attributes,
            n=len(schema.attributes),
            ignore=Remedy("ignore", "COLUMN"),
            method=Remedy("method", "nb-c45"),
        )


def fits(schema: Schema, scope: Names, options: CellLimit) -> bool:
    """Whether a table over `scope` is within the limit."""
    return math.prod(shape_of(schema, scope)) <= min(options.max_cells, MOST_CELLS)


def searched_rows(source: Source, options: SearchOptions, most_attributes: int) -> Table:
    """The binned rows that a search looks at: all of them, unless the table is very large."""
    check_width(source.schema, most_attributes)
    schema = binned_schema(source.rows(), options)
    for name in schema.places:
        if not fits(schema, family(schema, (name,)).scope, options):
            raise BayeswoodError(
                "Column {name!r} has {size:,} values, too many for a table of {max_cells:,} cells "
                "with {n:,} classes. Leave it out with {ignore}, or raise max_cells.",
                name=name,
                size=schema[name].size,
                max_cells=min(options.max_cells, MOST_CELLS),
                n=len(schema.classes),
                ignore=Remedy("ignore", name),
            )
    width = max(len(schema.attributes), 1)
    terms = width * len(schema.classes)
    in_time = max(_MOST_WORK // (terms * width), _LEAST_ROWS)
    rows, most = source.rows(), max(min(_MOST_TERMS // terms, in_time), 1)
    if len(rows) > most:
        rows = rows.take(np.sort(np.random.RandomState(source.seed).permutation(len(rows))[:most]))
    if len(rows) < source.n_rows:
        note("The search looks at {n:,} of the rows. The tables count them all.", n=len(rows))
    return rows.under(schema)


class Move(NamedTuple):
    """A change to the model's families.

    A large move that returns little changed at each step has a `name`. Its effect on the scores
    is then kept, and only the difference is worked out.
    """

    added: Sequence[Family]
    removed: Sequence[Family] = ()
    name: str | None = None


class Search:
    """A model, at first the prior alone, and its leave-one-out scores for the searched rows."""

    def __init__(self, source: Source, options: SearchOptions, most_attributes: int) -> None:
        table = searched_rows(source, options, most_attributes)
        self.schema = schema = table.schema
        self._source, self._options = source, options
        smoothing = smoothing_of(schema, options)
        sizes = np.array([column.size for column in schema.attributes], np.int32)
        prior = prior_line(smoothing, len(schema.classes))
        self._scorer = Scorer(rows_of(table), sizes, smoothing, prior)
        self._tie = SAME_WEIGHT * table.weights.sum()
        self._terms: dict[Family, Floats] = {}
        self._effects: dict[str, tuple[Move, Floats]] = {}
        self._fits = cache(lambda scope: fits(schema, scope, options))
        self.make(Move(()))

    @property
    def families(self) -> list[Family]:
        """The model's families, in the table order of the attributes that they predict."""
        places = self.schema.places
        return sorted(self._terms, key=lambda each: places[each.scope[len(each.given) - 1]])

    @property
    def unused(self) -> list[str]:
        """The attributes in no family, in table order."""
        used = {name for each in self._terms for name in each.scope}
        return [name for name in self.schema.places if name not in used]

    def group(self, *names: str) -> Family:
        """The family of these attributes, joined into one."""
        return family(self.schema, tuple(sorted(names, key=self.schema.places.__getitem__)))

    def fits(self, candidate: Family) -> bool:
        """Whether the family's table is within `max_cells`."""
        return self._fits(candidate.scope)

    def make(self, move: Move) -> None:
        """Change the model."""
        for each in move.removed:
            del self._terms[each]
        for each in move.added:
            self._terms[each] = self._scorer.add_terms(self._packed([each]))
        # Summing afresh keeps rounding errors from building up over the steps.
        self._scores = self._scorer.add_terms(self._packed([]))
        for terms in self._terms.values():
            self._scores += terms
        self.right = self._scorer.judge(self._scores)[0]

    def right_after(self, move: Move) -> float:
        """The weight of the rows that would be classified rightly after the move."""
        if move.name is not None:
            return self._scorer.judge(self._scores + self._effect(move.name, move))[0]
        scores = self._scores.copy()
        for each in move.removed:
            scores -= self._terms[each]
        return self._scorer.judge(self._scorer.add_terms(self._packed(move.added), scores))[0]

    def best(self, moves: Iterable[Move]) -> tuple[Move, float] | None:
        """The first of the most accurate moves that fit, and the weight that it gains."""
        allowed = [move for move in moves if all(map(self.fits, move.added))]
        if not allowed:
            return None
        cells = self._scores.size * sum(len(move.added) or 1 for move in allowed)
        step = -(-len(allowed) // _TASKS)
        # On few rows the threads would spend their time waiting for the interpreter.
        shares = parallel_map(
            lambda start: list(map(self.right_after, allowed[start : start + step])),
            range(0, len(allowed), step),
            cells if self._scores.size > _LEAST_ROWS else 0,
        )
        gains = np.concatenate(shares) - self.right
        first = int((gains >= gains.max() - self._tie).argmax())
        return allowed[first], gains[first] if abs(gains[first]) > self._tie else 0.0

    def climb(self, moves: Callable[[], Iterable[Move]], *, on_level: bool = False) -> FactorModel:
        """Make the best move while it gains, or with `on_level` does not lose. Count every row."""
        with progress(Message("Searching"), len(self.schema.attributes)) as advance:
            while (found := self.best(moves())) and (found[1] > 0 or (on_level and found[1] == 0)):
                self.make(found[0])
                advance(1)
        members = [[prior_family(self.schema), *self.families]]
        return count_model(self._source, self.schema, members, self._options)

    def _effect(self, name: str, move: Move) -> Floats:
        last, effect = self._effects.get(name) or (Move(()), np.zeros_like(self._scores))
        gained = _without(move.added, last.added) + _without(last.removed, move.removed)
        self._scorer.add_terms(self._packed(gained), effect)
        effect -= self._scorer.add_terms(self._packed(_without(last.added, move.added)))
        for each in _without(move.removed, last.removed):
            effect -= self._terms[each]
        self._effects[name] = move, effect
        return effect

    def _packed(self, families: Iterable[Family]) -> Ints:
        places = self.schema.places
        return packed(
            ([places[n] for n in each.scope[:-1]], len(each.given) - 1) for each in families
        )


def _without(families: Sequence[Family], others: Sequence[Family]) -> list[Family]:
    unwanted = set(others)
    return [each for each in families if each not in unwanted]
