"""What a study finds: each method on each table, and the methods over all the tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.options import to_text
from bayeswood.evaluation.comparison import Results
from bayeswood.evaluation.differences import by_fold
from bayeswood.metrics.choice import merit
from bayeswood.stats.rank_tests import RankTest, mean_ranks, rank_test

Verdict = Literal["win", "tie", "loss"]
C = TypeVar("C", bound=Results[Any])


class Contender(NamedTuple):
    """A method, under the name that the user gave it, with one choice of the varied settings."""

    method: str
    settings: dict[str, Any]

    def agrees(self, settings: Mapping[str, Any]) -> bool:
        """Whether it has the same value for each of the settings that it takes."""
        shared = self.settings.keys() & settings.keys()
        return all(to_text(self.settings[name]) == to_text(settings[name]) for name in shared)


class Cell(NamedTuple):
    """One contender on one table. If it failed, it has an `error` and no figures."""

    mean: float | None = None
    deviation: float | None = None
    p_value: float | None = None
    verdict: Verdict | None = None
    error: str | None = None


class WinRecord(NamedTuple):
    """The tables on which a contender is better than `against`, level with it, and worse."""

    against: str
    wins: int
    ties: int
    losses: int
    p_value: float | None  # Wilcoxon's, over those tables


class StudyResults(Mapping[str, C], Generic[C]):
    """Comparisons by table. The public class prints them, and adds files and figures.

    `errors` is by table and label, and has every table. `rivals` gives a contender the label of the
    one that it is tested against.
    """

    def __init__(
        self,
        comparisons: Mapping[str, C],
        errors: Mapping[str, Mapping[str, str]],
        contenders: Mapping[str, Contender],
        rivals: Mapping[str, str],
    ) -> None:
        self._comparisons, self._errors = dict(comparisons), errors
        self._contenders, self._rivals = contenders, rivals
        self.labels = list(contenders)
        self.metric = next(iter(comparisons.values())).metric

    def __getitem__(self, table: str) -> C:
        return self._comparisons[table]

    def __iter__(self) -> Iterator[str]:
        return iter(self._comparisons)

    def __len__(self) -> int:
        return len(self._comparisons)

    @cached_property
    def cells(self) -> dict[str, dict[str, Cell]]:
        """By table and label: `mean`, `deviation`, `p_value`, `verdict` and `error`."""
        return {
            table: {
                k: Cell(error=failed[k]) if k in failed else self._cell(table, k)
                for k in self.labels
            }
            for table, failed in self._errors.items()
        }

    @cached_property
    def records(self) -> dict[str, WinRecord]:
        """By label: `against`, `wins`, `ties`, `losses`, and Wilcoxon's `p_value`."""

        def record(label: str, rival: str) -> WinRecord:
            verdicts = [row[label].verdict for row in self.cells.values()]
            merits = self._merits([label, rival])
            p_value = rank_test(merits).p_value if len(merits) > 1 else None
            wins, ties, losses = (verdicts.count(each) for each in ("win", "tie", "loss"))
            return WinRecord(rival, wins, ties, losses, p_value)

        return {label: record(label, rival) for label, rival in self._rivals.items()}

    @cached_property
    def mean_ranks(self) -> dict[str, float]:
        """By label, with 1 for the best, over the tables on which all of them ran."""
        merits = self._merits(self._ranked)
        return (
            dict(zip(self._ranked, mean_ranks(merits).tolist(), strict=True)) if len(merits) else {}
        )

    @cached_property
    def test(self) -> RankTest | None:
        """`name`, `statistic` and `p_value`: Wilcoxon's for two labels, Friedman's for more."""
        merits = self._merits(self._ranked)
        return rank_test(merits) if min(merits.shape) > 1 else None

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {
            "metric": self.metric,
            "tables": list(self.cells),
            "labels": self.labels,
            "cells": [
                {"table": table, "label": label, **self._contenders[label]._asdict()}
                | {"against": self._rivals.get(label), **cell._asdict()}
                for table, row in self.cells.items()
                for label, cell in row.items()
            ],
            "records": {label: record._asdict() for label, record in self.records.items()},
            "mean_ranks": self.mean_ranks,
            "test": self.test and self.test._asdict(),
        }

    def _cell(self, table: str, label: str) -> Cell:
        results, rival = self[table], self._rivals.get(label)
        result = results[label]
        figures = by_fold(result._plan, result._outcome, self.metric)
        figures = figures[~np.isnan(figures)]
        deviation = float(figures.std(ddof=1)) if len(figures) > 1 else None
        cell = Cell(result._figure(self.metric), deviation)
        if rival is None or rival not in results:
            return cell
        gap = results.difference(label, rival)
        verdict: Verdict = "win" if merit(self.metric, gap.gap) > 0 else "loss"
        return cell._replace(p_value=gap.p_value, verdict=verdict if gap.significant else "tie")

    @property
    def _ranked(self) -> list[str]:
        """A contender that ran nowhere would leave no table to rank the others on."""
        return [label for label in self.labels if any(label in each for each in self.values())]

    def _merits(self, labels: Sequence[str]) -> Floats:
        """A line for each table on which all of these ran."""
        whole = (each for each in self.values() if all(label in each for label in labels))
        lines = [
            [merit(self.metric, each[k]._figure(self.metric)) for k in labels] for each in whole
        ]
        return np.array(lines, np.float64).reshape(-1, len(labels))


class StudyFacts(NamedTuple):
    """What a document needs besides the public figures. Ranks are over `n_ranked` tables."""

    contenders: Mapping[str, Contender]
    rivals: Mapping[str, str]
    errors: Mapping[str, Mapping[str, str]]
    n_ranked: int


def study_facts(of: StudyResults[Any]) -> StudyFacts:
    return StudyFacts(of._contenders, of._rivals, of._errors, len(of._merits(of._ranked)))
