"""The working behind each row's prediction, as data."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, overload

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.display import Block, Shown
from bayeswood.base.messages import counted
from bayeswood.data.schema import Level
from bayeswood.data.table import Table
from bayeswood.explain.evidence import TermScores, leaves_reached, softmax, value_of
from bayeswood.explain.working import CardPoints, Contribution, Member, Path, Working
from bayeswood.models.card import Scale, line_kernel
from bayeswood.models.card_text import CardText
from bayeswood.models.factor import Factor
from bayeswood.models.factor_model import FactorModel, Scoped
from bayeswood.models.factor_text import factor_title
from bayeswood.models.file import AnyPredictor
from bayeswood.models.lazy_rules import LazyRules
from bayeswood.models.predictor import most_probable
from bayeswood.models.smoothing import Smoothing
from bayeswood.models.tree import Tree
from bayeswood.models.tree_text import branch_tests

_ROWS_PRINTED = 5


class Explanation(Shown, Sequence[Working]):
    """One `Working` per row of the data. Each is worked out when it is asked for."""

    def __init__(self, predictor: AnyPredictor, table: Table) -> None:
        self._predictor = predictor
        self._table = table.take(np.arange(len(table)))  # a copy: the user may change their frame
        self._term_scores = lru_cache(1)(TermScores)
        self._fractions = lru_cache(4096)(Smoothing.fractions)

    def __len__(self) -> int:
        return len(self._table)

    @overload
    def __getitem__(self, row: int) -> Working: ...
    @overload
    def __getitem__(self, row: slice) -> list[Working]: ...
    def __getitem__(self, row: int | slice) -> Working | list[Working]:
        chosen = range(len(self))[row]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        predictor, table = self._predictor, self._table.take(slice(chosen, chosen + 1))
        probabilities = predictor.probabilities(table)
        conditions: dict[str, str] = {}
        if isinstance(predictor, LazyRules):
            conditions, _, predictor = predictor.rules(table.cells())[0]
        return Working(
            row=chosen + 1,
            prediction=predictor.schema.classes[most_probable(probabilities)[0]],
            probabilities=self._by_class(probabilities[0]),
            class_labels=list(predictor.schema.class_column.labels),
            values={c.name: value_of(table, c, 0) for c in predictor.schema.attributes},
            members=[] if isinstance(predictor, Tree) else self._members(predictor, table),
            paths=self._paths(predictor, table) if isinstance(predictor, Tree) else [],
            rule=tuple(f"{name} = {label}" for name, label in conditions.items()),
            score=self._total(predictor, table) if isinstance(predictor, FactorModel) else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """Every row's working, as `--json` prints it."""
        return {"rows": [working.to_dict() for working in self]}

    def _blocks(self) -> list[Block]:
        blocks = [block for working in self[:_ROWS_PRINTED] for block in working._blocks()]
        more = len(self) - _ROWS_PRINTED
        return [*blocks, f"... and {counted(more, 'row')} more."] if more > 0 else blocks

    def _by_class(self, values: Any) -> dict[Level, Any]:
        plain = values.tolist() if isinstance(values, np.ndarray) else values
        return dict(zip(self._predictor.schema.classes, plain, strict=True))

    def _members(self, model: FactorModel, row: Table) -> list[Member]:
        scores, weights = self._term_scores(model).of(row.cells())
        return [
            Member(
                float(weight[0]),
                self._lines(model, model.scale, of_terms[:, 0], row)
                if model.scale
                else [
                    self._contribution(model, *pair, row)
                    for pair in zip(terms, of_terms[:, 0], strict=True)
                ],
                self._by_class(of_terms[:, 0].sum(axis=0)),
                self._by_class(softmax(of_terms[:, 0].sum(axis=0))),
            )
            for terms, of_terms, weight in zip(model.scoped, scores, weights, strict=True)
        ]

    def _lines(
        self, card: FactorModel, scale: Scale, scores: Floats, row: Table
    ) -> list[Contribution]:
        text = CardText(card.schema, card.lines, scale)
        counted_times = line_kernel(card.schema, card.lines).times(row.cells())[:, 0]
        return [
            Contribution(
                text.line(line),
                list(line.attributes),
                {},
                self._by_class(own),
                points=self._points(scale, times * np.array(line.points)),
                times=int(times),
            )
            for line, own, times in zip(card.lines, scores, counted_times, strict=True)
        ]

    def _total(self, model: FactorModel, row: Table) -> CardPoints | None:
        if model.scale is None:
            return None
        totals = line_kernel(model.schema, model.lines).totals(row.cells())
        return self._points(model.scale, totals[0])

    def _points(self, scale: Scale, points: Floats) -> CardPoints:
        whole = points.astype(np.int64)
        return self._by_class(whole) if scale.good is None else int(whole[scale.good])

    def _contribution(
        self, model: FactorModel, term: Scoped, scores: Floats, row: Table
    ) -> Contribution:
        columns = [model.schema[name] for name in term.attributes]
        cell = tuple(row.codes(column.name)[0] for column in columns if column.is_coded)
        bins = {
            column.name: column.labels[code]
            for column, code in zip(columns, cell, strict=False)
            if column.is_numeric and code < column.size
        }
        counts, fractions = model.counts_by_scope.get(term.scope), None
        if isinstance(term, Factor) and term.given is not None and counts and model.smoothing:
            tables = self._fractions(model.smoothing, counts, term.given)
            tops, totals = (table[cell].tolist() for table in tables)
            fractions = self._by_class(zip(tops, totals, strict=True))
        return Contribution(
            factor_title(term),
            list(term.attributes),
            bins,
            self._by_class(scores),
            self._by_class(counts.weights[cell][:-1]) if counts and fractions else None,
            fractions,
        )

    def _paths(self, tree: Tree, row: Table) -> list[Path]:
        paths = []
        for leaf, share in leaves_reached(tree, row.cells())[0]:
            tests, node = [], leaf
            while node:
                parent = int(tree.parent[node])
                tests.append(branch_tests(tree, parent)[node - tree.first_child[parent]])
                node = parent
            counts, answer = tree.class_weights[leaf], tree.answers[leaf]
            paths.append(Path(share, tests[::-1], self._by_class(counts), self._by_class(answer)))
        return sorted(paths, key=lambda path: -path.weight)
