"""Lazy Bayesian Rules: the training rows, and the search that each row to classify starts."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.phrases import Message
from bayeswood.base.work import progress, run_tasks
from bayeswood.kernels.counts import add_counts
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.left_out import SAME_WEIGHT, LabelledRows, Scorer, packed, prior_line
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.models.predictor import Predictor
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table
from bayeswood.stats.counts import MOST_CELLS, Counts
from bayeswood.stats.independence import sign_test

MOST_ATTRIBUTES = 200
_CACHED_CELLS = 20_000_000
_CACHED_GAINS = 200_000
_THREADED_CELLS = 100_000  # on fewer training cells, threads mostly wait for the interpreter

Condition: TypeAlias = tuple[int, int]  # an attribute's place, and a code
Conditions: TypeAlias = frozenset[Condition]


class LazyRule(NamedTuple):
    """How one row was classified.

    `conditions` has the label of each value that the rule asks for, by attribute, and `weight` is
    that of the training rows which meet them. `model` is naive Bayes on those rows: the prior,
    then a factor for each other attribute. It has the whole schema, so it scores the same cells.
    """

    conditions: dict[str, str]
    weight: float
    model: FactorModel


class LazyRules(Predictor, frozen=True, eq=False, tag="lazy-rules"):
    """`codes`, of shape (attributes, rows), `labels` and `weights` are the training rows."""

    codes: Ints
    labels: Ints
    weights: Floats
    smoothing: Smoothing
    significance: float

    def __post_init__(self) -> None:
        columns, n_rows = self.schema.attributes, self.weights.size
        if self.schema.target is None or not all(column.is_coded for column in columns):
            raise ValueError("the rows have no target, or a column that is not coded")
        n_classes = len(self.schema.classes)
        if len(columns) > MOST_ATTRIBUTES or any(
            (column.size + 1) * (n_classes + 1) > MOST_CELLS for column in columns
        ):
            raise ValueError("the rows have too many columns or levels")
        shapes = (self.codes.shape, self.labels.shape, self.weights.shape)
        if not n_rows or shapes != ((len(columns), n_rows), (n_rows,), (n_rows,)):
            raise ValueError("the rows' arrays do not match")
        if (
            not ((self.codes >= 0) & (self.codes <= self.sizes[:, None])).all()
            or not ((self.labels >= 0) & (self.labels < n_classes)).all()
            or not ((self.weights > 0) & (self.weights < 1e200)).all()
        ):
            raise ValueError("a row has a code, class or weight out of range")
        prior = self.smoothing.prior
        if isinstance(prior, tuple) and not sum(prior):
            raise ValueError("the given prior does not match the classes")
        self.smoothing.check(n_classes)
        if not 0 < self.significance < 1:
            raise ValueError("the significance is not between 0 and 1")

    @cached_property
    def sizes(self) -> Ints:
        return np.array([column.size for column in self.schema.attributes], np.int32)

    @cached_property
    def _finder(self) -> "_RuleFinder":
        return _RuleFinder(self)

    def rules(self, cells: Floats) -> list[LazyRule]:
        """The rule that `score` answers with, for each row of `Table.cells`."""
        found: dict[int, LazyRule] = {}
        self._finder.find(
            cells, lambda rule, rows: found.update(dict.fromkeys(rows.tolist(), rule))
        )
        return [found[row] for row in range(cells.shape[1])]

    def score(self, cells: Floats, out: Floats) -> int:
        impossible: list[int] = []

        def answer(rule: LazyRule, rows: Indices) -> None:
            probabilities = np.zeros((len(rows), out.shape[1]))
            impossible.append(rule.model.score(cells.take(rows, axis=1), probabilities))
            out[rows] = probabilities
            advance(len(rows))

        with progress(Message("Predicting"), len(out)) as advance:
            self._finder.find(cells, answer)
        return sum(impossible)

    def scored(self, table: Table) -> tuple[Floats, int]:
        # Rows share most of their search, so the threads divide the rules, not the rows.
        result = np.zeros((len(table), len(self.schema.classes)))
        return result, self.score(table.under(Schema(self.schema.attributes)).cells(), result)

    @property
    def without_rules(self) -> FactorModel:
        """The naive Bayes that it uses where no rule does better."""
        return self._finder.rule(frozenset()).model


class _Covered(NamedTuple):
    """The training rows that meet some conditions, and those that their naive Bayes gets right."""

    rows: LabelledRows
    right: Mask


class _RuleFinder:
    """The search. What it learns about a set of conditions serves every row that meets them."""

    def __init__(self, model: LazyRules) -> None:
        self._schema, self._sizes = model.schema, model.sizes
        self._smoothing, self._significance = model.smoothing, model.significance
        self._rows = LabelledRows(model.codes, model.labels, model.weights)
        self._prior = self._local_prior()
        self._tie = SAME_WEIGHT * model.weights.sum()
        self._naive = packed(((place,), 0) for place in range(len(self._sizes))).reshape(-1, 3)
        row_cells = model.codes.size + 4 * len(model.labels)
        table_cells = 4 * int((self._sizes + 100).sum() + 1) * len(model.schema.classes)
        self._covered = lru_cache(min(_CACHED_CELLS // row_cells + 2, 1000))(self._cover)
        self._gain = lru_cache(_CACHED_GAINS)(self._test)
        self.rule = lru_cache(min(_CACHED_CELLS // table_cells + 1, 1000))(self._rule)

    def _local_prior(self) -> Floats:
        """`prior_line`, except that a given prior reweighs the classes: it cannot be the prior
        under every rule, or the rule's own conditions would count for nothing.
        """
        n_classes, alpha = len(self._schema.classes), self._smoothing.alpha
        if len(np.unique(self._rows.labels)) == 1:  # as in `Smoothing`, the model is constant
            return prior_line(Smoothing(alpha, prior="empirical"), n_classes)
        line = prior_line(self._smoothing, n_classes)
        if not isinstance(self._smoothing.prior, tuple):
            return line
        given = line[0] / line[0].sum()
        seen = np.bincount(self._rows.labels, self._rows.weights, n_classes) + alpha
        rate = np.divide(given, seen, np.zeros(n_classes), where=seen > 1e-200)
        return np.array([np.where(seen > 1e-200, rate * alpha, given), rate])

    def find(self, cells: Floats, answer: Callable[[LazyRule, Indices], None]) -> None:
        """Call `answer`, from any thread, with each rule and the rows of `cells` that end at it."""
        codes = cells.astype(np.int32)
        Task = tuple[Conditions, Indices]

        def narrow(task: Task) -> list[Task]:
            conditions, rows = task
            best = self._best_places(conditions, codes[:, rows])
            if (best < 0).any():
                answer(self.rule(conditions), rows[best < 0])
            further: dict[Condition, list[int]] = {}
            for row, place in zip(rows[best >= 0].tolist(), best[best >= 0].tolist(), strict=True):
                further.setdefault((place, int(codes[place, row])), []).append(row)
            return [(conditions | {new}, np.array(some)) for new, some in further.items()]

        threaded = codes.shape[1] > 1 and self._rows.codes.size > _THREADED_CELLS
        first: Task = (frozenset(), np.arange(codes.shape[1]))
        run_tasks(narrow, [first], self._rows.codes.size if threaded else 0)

    def _best_places(self, conditions: Conditions, codes: Ints) -> Indices:
        """For each row, the first attribute whose value gains most as a condition, or -1."""
        best, most = np.full(codes.shape[1], -1), np.zeros(codes.shape[1])
        for place in self._free(conditions):
            values = codes[place].tolist()
            gain_of = {code: self._gain(conditions, (place, code)) for code in set(values)}
            if any(gain_of.values()):
                gains = np.array([gain_of[code] for code in values])
                better = gains > most + self._tie
                best[better], most[better] = place, gains[better]
        return best

    def _free(self, conditions: Conditions) -> list[int]:
        fixed = dict(conditions)
        return [place for place in range(len(self._sizes)) if place not in fixed]

    def _meeting(self, conditions: Conditions) -> LabelledRows:
        if not conditions:
            return self._rows
        meets = [self._rows.codes[place] == code for place, code in conditions]
        return self._rows.take(np.flatnonzero(np.logical_and.reduce(meets)))

    def _right(self, rows: LabelledRows, conditions: Conditions) -> Mask:
        scorer = Scorer(rows, self._sizes, self._smoothing, self._prior)
        return scorer.judge(scorer.add_terms(self._naive[self._free(conditions)].ravel()))[1]

    def _cover(self, conditions: Conditions) -> _Covered:
        rows = self._meeting(conditions)
        return _Covered(rows, self._right(rows, conditions))

    def _test(self, conditions: Conditions, new: Condition) -> float:
        """The weight of the errors that one more condition saves, or 0 if that could be chance."""
        place, code = new
        if code == self._sizes[place]:
            return 0.0
        rows, right = self._covered(conditions)
        inside = np.flatnonzero(rows.codes[place] == code)
        weights, was_right = rows.weights[inside], right[inside]
        if 0.5 ** weights[~was_right].sum() >= self._significance:  # even if it mended them all
            return 0.0
        is_right = self._right(rows.take(inside), conditions | {new})
        wins, losses = weights[is_right > was_right].sum(), weights[is_right < was_right].sum()
        passes = wins > losses and sign_test(wins, losses) < self._significance
        return float(wins - losses) if passes else 0.0

    def _rule(self, conditions: Conditions) -> LazyRule:
        rows, columns = self._meeting(conditions), self._schema.attributes
        target, n_classes = (self._schema.class_column.name,), len(self._schema.classes)
        by_class = np.bincount(rows.labels, rows.weights, n_classes + 1).astype(np.float64)
        counts = [Counts(target, by_class)]
        for place in self._free(conditions):
            weights = np.zeros((columns[place].size + 1, n_classes + 1))
            add_counts(rows.codes[place], rows.labels, rows.weights, weights)
            counts.append(Counts((columns[place].name, *target), weights))

        prior = self._prior[0] + self._prior[1] * counts[0].known
        if scales := self._smoothing.class_scales:  # the rule was sought among the rows as drawn
            counts = [Counts(each.scope, each.weights * (*scales, 1)) for each in counts]
            prior = prior if isinstance(self._smoothing.prior, tuple) else prior * scales
        prior = prior / prior.sum() if prior.any() else counts[0].known / rows.weights.sum()
        with np.errstate(divide="ignore"):
            factors = [Factor(target, np.log(prior), ())]
        factors += [self._smoothing.factor(each, target) for each in counts[1:]]
        # With a given prior, only the model without conditions is what `smoothing` would make.
        smoothing = None if conditions else self._smoothing
        model = FactorModel(self._schema, (tuple(factors),), prior, tuple(counts), smoothing)
        labels = {columns[p].name: columns[p].labels[code] for p, code in sorted(conditions)}
        return LazyRule(labels, float(counts[0].weights.sum()), model)
