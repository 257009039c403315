"""How much less rows say when an id repeats: each figure's variance by id, over that by row.

A figure's error is about the sum of its rows' influences, and those of one id add up before they
are squared. For the ROC area that is Obuchowski's (1997) variance; for the shares of a column's
cells, Rao and Scott's (1981) correction.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Ints, Mask
from bayeswood.base.messages import quiet
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.cells.values import Level
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import Cases, Source
from bayeswood.evaluation.grouping import grouping_by_ids
from bayeswood.metrics.risks import Influences
from bayeswood.metrics.roc import placements, score_cells
from bayeswood.models.predictor import most_probable
from bayeswood.models.saving.profile import Distribution, score_column, scores_of
from bayeswood.schema.coder import weights_of
from bayeswood.schema.columns import OTHER, Column
from bayeswood.schema.table import Table, bins_of, stacked
from bayeswood.validation.totals import MOST_EXACT_ROWS, Check, CohortSums

_MOST_CELLS = 5_000_000  # of the rows that are held
_LEAST_PAIRS = 25  # that a group's sample would have if each of its ids came twice


class DesignEffects(NamedTuple):
    """Each is at least 1. `areas` are by class code, and `attributes` by name.

    `of_risks` gives that of any figure of a class's risks.
    """

    ids: Names = ()
    accuracy: float = 1.0
    areas: Mapping[int, float] = {}
    ks: float = 1.0
    attributes: Mapping[str, float] = {}
    score: float = 1.0
    of_risks: Callable[[int, Influences], float] | None = None


class _Clusters:
    """Rows with the `keys` of their ids. They are a random `share` of all the rows."""

    def __init__(self, keys: Indices, weights: Floats, share: float, is_survey: bool) -> None:
        self._places = np.unique(keys, return_inverse=True)[1]
        self.weights, self._share, self._is_survey = weights, share, is_survey
        self._sizes = np.bincount(self._places, weights)

    def take(self, rows: Mask) -> "_Clusters":
        return _Clusters(self._places[rows], self.weights[rows], self._share, self._is_survey)

    def of_mean(self, values: Floats | Ints | Mask) -> float:
        if not len(values):
            return 1.0
        return self.of_influences(values - np.average(values, weights=self.weights))

    def of_influences(self, influences: Floats) -> float:
        """Rows that do not vary cannot show how alike an id's are, so they count as copies."""
        if np.abs(influences).max() < 1e-12:
            influences = np.ones(len(influences))
        sums = np.bincount(self._places, self.weights * influences)
        return self._ratio(float(sums @ sums), influences**2)

    def of_cells(self, codes: Ints) -> float:
        """The mean over the cells, as they add to chi-squared."""
        if not np.ptp(codes):
            return self.of_mean(codes)
        shares = np.bincount(codes, self.weights) / self.weights.sum()
        pairs, places = np.unique(self._places * len(shares) + codes, return_inverse=True)
        squares = np.bincount(places, self.weights) ** 2 / shares[pairs % len(shares)]
        return self._ratio(squares.sum() - self._sizes @ self._sizes, 1 / shares[codes] - 1)

    def _ratio(self, by_id: float, squares: Floats) -> float:
        n_ids, n_rows = len(self._sizes), len(squares)
        own = float(self.weights**2 @ squares)
        by_row = own if self._is_survey else float(self.weights @ squares)
        if n_ids == 1:  # worth one case
            size = self._sizes[0] ** 2 / (self.weights ** (2 if self._is_survey else 1)).sum()
            return max(float(size) / self._share, 1.0)
        by_id *= n_ids / (n_ids - 1) * (n_rows - 1) / n_rows
        # A sample has that share of the rows, but only its square of the pairs of rows.
        return max(float(own + (by_id - own) / self._share) / by_row, 1.0)


def design_effects(
    check: Check, dataset: Dataset, groups: Mapping[Level | None, CohortSums]
) -> tuple[DesignEffects, dict[Level | None, DesignEffects]]:
    """Those of all the rows, and of each group, from a further pass."""
    width = len(check.schema.columns) + check.target.size
    share = min(min(MOST_EXACT_ROWS, _MOST_CELLS / width) / check.n_rows, 1.0)
    parts: list[tuple[Cases, dict[Level | None, Indices]]] = []
    dataset.each(Message("Matching ids"), check.schema, partial(_drawn, check, share), parts.append)
    table = stacked([cases.table for cases, _ in parts])
    numbers = np.concatenate([cases.numbers for cases, _ in parts])
    marks = tuple(map(np.concatenate, zip(*(cases.marks for cases, _ in parts), strict=True)))
    held, names = Cases(table, numbers, numbers, marks), tuple(c.name for c in check.ids)
    grouping = grouping_by_ids(replace(Source.of(table, 0), held=held, marked=names))
    if not grouping.is_grouped:
        return DesignEffects(), {}
    clusters = _Clusters(grouping.source.held.keys, table.weights, share, check.is_survey)
    with quiet():  # the first pass has said it
        probabilities = check.model.scored(table)[0]
    whole = _of_answers(check, clusters, table, probabilities)._replace(ids=grouping.columns)
    by_group = dict.fromkeys(groups, whole)
    for level, own in _members(check, groups, [found for _, found in parts]).items():
        if share == 1 or len(own) * share >= _LEAST_PAIRS:
            rows = np.isin(numbers, own)
            by_group[level] = _of_answers(
                check, clusters.take(rows), table.take(rows), probabilities[rows]
            )
    if (profile := check.profile) is None:
        return whole, by_group
    attributes = {
        c.name: _of_column(clusters, table.arrays[c.name], c, profile.attributes[c.name])
        for c in table.schema.attributes
        if c.name in profile.attributes
    }
    if profile.score is not None:
        scores, column = scores_of(probabilities), score_column(check.model.schema)
        whole = whole._replace(score=_of_column(clusters, scores, column, profile.score))
    return whole._replace(attributes=attributes), by_group


def _drawn(
    check: Check, share: float, rows: pa.Table, table: Table, start: int
) -> tuple[Cases, dict[Level | None, Indices]]:
    """A share of the rows, and the numbers of those in each group."""
    chosen, marks = check.drawn_ids(share, rows, start)
    weights = table.weights if check.weight is None else weights_of(rows, check.weight, start)
    cases = Cases(table.take(chosen), start + chosen, start + chosen, marks)
    cases = cases.weighing(weights[chosen])
    parts = check.grouping.split(rows) if check.grouping else ()
    is_kept = np.isin(np.arange(start, start + len(table)), cases.numbers)
    return cases, {key: start + own[is_kept[own]] for key, _, own in parts}


def _members(
    check: Check,
    groups: Mapping[Level | None, CohortSums],
    found: list[dict[Level | None, Indices]],
) -> dict[Level | None, Indices]:
    levels = {check.grouping.key(level): level for level in groups} if check.grouping else {}
    members: dict[Level | None, list[Indices]] = {}
    for key, numbers in (item for part in found for item in part.items() if len(item[1])):
        members.setdefault(levels.get(key, OTHER), []).append(numbers)
    return {level: np.concatenate(own) for level, own in members.items()}


def _of_answers(check: Check, clusters: _Clusters, table: Table, chances: Floats) -> DesignEffects:
    if check.schema.target is None:
        return DesignEffects()
    labels = table.labels
    is_known = labels < check.target.size
    accuracy = clusters.take(is_known).of_mean((most_probable(chances) == labels)[is_known])
    is_ranked = is_known if check.good is None else labels < 2
    ranked, labels, chances = clusters.take(is_ranked), labels[is_ranked], chances[is_ranked]
    areas, ks = {}, 1.0
    for code in range(chances.shape[1]) if check.good is None else [1 - check.good]:
        cells, n_scores = score_cells(labels == code, chances[:, code])
        counts = np.bincount(cells, ranked.weights, 2 * n_scores).astype(np.float64).reshape(2, -1)
        if not (totals := counts.sum(axis=1, keepdims=True)).all():
            continue
        scales, placed = totals.min() / totals, placements(counts)
        influences = (placed - np.average(placed[1], weights=counts[1])) * scales
        areas[code] = ranked.of_influences(influences.ravel()[cells])
        if check.good is not None:
            shares = np.cumsum(counts, axis=1) / totals
            peak = np.abs(shares[0] - shares[1]).argmax()
            influences = ((np.arange(n_scores) <= peak) - shares[:, [peak]]) * scales * [[1], [-1]]
            ks = ranked.of_influences(influences.ravel()[cells])

    def of_risks(code: int, influences: Influences) -> float:
        return (
            ranked.of_influences(influences(chances[:, code], labels == code))
            if len(labels)
            else 1.0
        )

    return DesignEffects((), accuracy, areas, ks, of_risks=of_risks)


def _of_column(
    clusters: _Clusters, values: Floats | Ints, column: Column, earlier: Distribution
) -> float:
    """Being blank, and being high or low, may go with the id more than the mean cell does."""
    binned, values = earlier.column(column), earlier.values(values)
    codes = bins_of(np.asarray(values, np.float64), binned) if column.kind.is_quantity else values
    codes = np.asarray(codes, np.int32)
    aspects = [codes == binned.size, codes] if column.kind.is_quantity else [codes == binned.size]
    varying = (aspect for aspect in aspects if aspect.min() != aspect.max())
    return max([clusters.of_cells(codes), *map(clusters.of_mean, varying)])
