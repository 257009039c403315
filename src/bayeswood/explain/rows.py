"""The working behind each row's prediction, as data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, overload

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.phrases import Message, counted, joined
from bayeswood.cards.model.lines import Line, line_kernel
from bayeswood.cards.model.scale import Scale
from bayeswood.cells.values import Level
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import Shown, document_of
from bayeswood.explain.evidence import TermScores, leaves_reached, softmax, value_of
from bayeswood.explain.working import CardPoints, Contribution, Member, Path, Working
from bayeswood.models.factors.factor_model import AnyTerm, FactorModel
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.factors.missing_parents import parents_of
from bayeswood.models.factors.rule_table import RuleTable
from bayeswood.models.factors.smoothing import Smoothing
from bayeswood.models.factors.word_table import WordTable
from bayeswood.models.predictor import most_probable
from bayeswood.models.saving.file import AnyPredictor
from bayeswood.models.trees.text import branch_texts
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.table import Table

_ROWS_PRINTED = 5


class Explanation(Shown, Sequence[Working]):
    """One `Working` per row of the data. Each is worked out when it is asked for."""

    def __init__(self, predictor: AnyPredictor, table: Table, start: int = 0) -> None:
        self._predictor, self._table, self._start = predictor, table, start
        self._term_scores = lru_cache(1)(TermScores)
        self._fractions = lru_cache(4096)(Smoothing.fractions)
        self._conditions = cache(lambda table: table.labels(predictor.schema))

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
            row=self._start + chosen + 1,
            prediction=predictor.schema.classes[most_probable(probabilities)[0]],
            probabilities=self._by_class(probabilities[0]),
            class_labels=list(predictor.schema.class_column.labels),
            values={c.name: value_of(table, c, 0) for c in predictor.schema.attributes},
            members=[] if isinstance(predictor, Tree) else self._members(predictor, table),
            paths=self._paths(predictor, table) if isinstance(predictor, Tree) else [],
            rule=tuple(joined([name, " = ", label]) for name, label in conditions.items()),
            score=self._total(predictor, table) if isinstance(predictor, FactorModel) else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """Every row's working, as `--json` prints it."""
        return {"rows": [working.to_dict() for working in self]}

    def _document(self) -> Document:
        blocks = [
            block for working in self[:_ROWS_PRINTED] for block in document_of(working).blocks
        ]
        if (more := len(self) - _ROWS_PRINTED) > 0:
            blocks.append(Message("... and {rows} more.", rows=counted(more, "row", "rows")))
        if labelled := [c.shown for c in self._predictor.schema.attributes if c.shown != c.name]:
            blocks.append(Message("Columns: {names}.", names="; ".join(labelled)))
        return Document(blocks)

    def _by_class(self, values: Any) -> dict[Level, Any]:
        plain = values.tolist() if isinstance(values, np.ndarray) else values
        return dict(zip(self._predictor.schema.classes, plain, strict=True))

    def _members(self, model: FactorModel, row: Table) -> list[Member]:
        scores, weights = self._term_scores(model).of(cells := row.cells())
        return [
            Member(
                float(weight[0]),
                [
                    self._contribution(model, term, of_terms[n, 0], cells)
                    for n, term in enumerate(terms)
                    if n < len(own) or of_terms[n, 0].any()
                ],
                self._by_class(of_terms[:, 0].sum(axis=0)),
                self._by_class(softmax(of_terms[:, 0].sum(axis=0))),
            )
            for own, terms, of_terms, weight in zip(
                model.members, model.whole_members, scores, weights, strict=True
            )
        ]

    def _total(self, model: FactorModel, row: Table) -> CardPoints | None:
        if model.scale is None:
            return None
        times = line_kernel(model.schema, model.lines).times(row.cells())[:, 0]
        return self._points(model.scale, times @ np.array([line.points for line in model.lines]))

    def _points(self, scale: Scale, points: Floats) -> CardPoints:
        whole = points.astype(np.int64)
        return self._by_class(whole) if scale.good is None else int(whole[scale.good])

    def _contribution(
        self, model: FactorModel, term: AnyTerm, scores: Floats, cells: Floats
    ) -> Contribution:
        schema, entry = model.schema, term.explain(model.schema, cells)
        plain = Contribution(
            term.describe(schema), list(term.attributes), {}, self._by_class(scores)
        )
        if isinstance(term, WordTable):
            strongest = sorted(entry, key=lambda word: -np.ptp(term.effects[word]))
            words = {term.words[n]: self._by_class(term.log_table[n]) for n in strongest}
            return replace(plain, words=words)
        if isinstance(term, Line):
            assert model.scale
            points = self._points(model.scale, entry[0] * np.array(term.points))
            return replace(plain, points=points, times=entry[0])
        for column, code in zip(map(schema.__getitem__, term.attributes), entry, strict=False):
            if column.kind.is_quantity and code < column.size:
                plain.bins[column.name] = column.labels[code]
        if isinstance(term, RuleTable):
            met = zip(self._conditions(term), term.groups, entry, strict=True)
            return replace(plain, rule=[labels[groups[code]] for labels, groups, code in met])
        codes = zip(term.attributes, entry, strict=False)
        missing = {name for name, code in codes if code == schema[name].size}
        summed_out = [name for name in parents_of(schema, term) if name in missing]
        if summed_out and missing <= {*(term.given or ())}:
            return replace(plain, summed_out=summed_out)
        counts = model.counts_by_scope.get(term.scope)
        if term.given is None or not (counts and model.smoothing):
            return plain
        tops, totals = (
            t[entry].tolist() for t in self._fractions(model.smoothing, counts, term.given)
        )
        fractions = self._by_class(zip(tops, totals, strict=True))
        return replace(
            plain, counts=self._by_class(counts.weights[entry][:-1]), fractions=fractions
        )

    def _paths(self, tree: Tree, row: Table) -> list[Path]:
        paths = []
        for leaf, share in leaves_reached(tree, row.cells())[0]:
            tests, node = [], leaf
            while node:
                parent = int(tree.parent[node])
                tests.append(branch_texts(tree, parent)[node - tree.first_child[parent]])
                node = parent
            counts, answer = tree.class_weights[leaf], tree.answers[leaf]
            paths.append(Path(share, tests[::-1], self._by_class(counts), self._by_class(answer)))
        return sorted(paths, key=lambda path: -path.weight)
