"""What `evaluate` and `compare` return."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.display import Block, Grid, Shown, amount, number, percent
from bayeswood.base.messages import counted
from bayeswood.data.schema import Level
from bayeswood.data.table import Table
from bayeswood.models.predictor import most_probable

_LEAST_PROBABILITY = 1e-15  # keeps the log loss finite


class Evaluation(Shown):
    """A method's results on held-out rows. Every figure honours the rows' weights."""

    def __init__(
        self,
        method: str,
        table: Table,
        folds: Indices,
        probabilities: Floats,
        attributes_by_fold: list[list[str]],
    ) -> None:
        labels, weights, predicted = table.labels, table.weights, most_probable(probabilities)
        self.method = method
        self.classes: list[Level] = list(table.schema.classes)
        self.folds = folds
        self.probabilities = probabilities
        self.attributes_by_fold = attributes_by_fold
        self.n_attributes = float(np.mean([len(used) for used in attributes_by_fold]))
        self.correct_by_fold: list[float] = np.bincount(
            folds, weights * (predicted == labels)
        ).tolist()
        self.accuracy = float(np.average(predicted == labels, weights=weights))
        of_truth = np.maximum(probabilities[np.arange(len(labels)), labels], _LEAST_PROBABILITY)
        self.log_loss = float(np.average(-np.log(of_truth), weights=weights))
        self.confusion = np.zeros((len(self.classes),) * 2)
        np.add.at(self.confusion, (labels, predicted), weights)
        self.precision = self._share_correct(self.confusion.sum(axis=0))
        self.recall = self._share_correct(self.confusion.sum(axis=1))

    def _share_correct(self, totals: Floats) -> dict[Level, float | None]:
        return {
            label: float(self.confusion[k, k] / totals[k]) if totals[k] else None
            for k, label in enumerate(self.classes)
        }

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {
            "method": self.method,
            "accuracy": self.accuracy,
            "log_loss": self.log_loss,
            "n_attributes": self.n_attributes,
            "classes": self.classes,
            "confusion": self.confusion.tolist(),
            "precision": list(self.precision.values()),
            "recall": list(self.recall.values()),
            "correct_by_fold": self.correct_by_fold,
        }

    def _protocol(self) -> str:
        rows = counted(len(self.folds), "row")
        return f"{len(self.correct_by_fold)}-fold cross-validation on {rows}"

    def _blocks(self) -> list[Block]:
        lines = [
            [
                str(label),
                *map(amount, row),
                number(self.precision[label]),
                number(self.recall[label]),
            ]
            for label, row in zip(self.classes, self.confusion, strict=True)
        ]
        return [
            *Comparison({self.method: self})._blocks(),
            Grid(["true \\ predicted", *map(str, self.classes), "precision", "recall"], lines),
        ]


class Comparison(Shown, Mapping[str, Evaluation]):
    """The evaluation of each method on the same folds, by its label."""

    def __init__(self, evaluations: Mapping[str, Evaluation]) -> None:
        self._evaluations = dict(evaluations)

    def __getitem__(self, label: str) -> Evaluation:
        return self._evaluations[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {"results": [{"label": label} | each.to_dict() for label, each in self.items()]}

    def _blocks(self) -> list[Block]:
        lines = [
            [label, percent(each.accuracy), number(each.log_loss), number(each.n_attributes, 1)]
            for label, each in self.items()
        ]
        title = next(iter(self.values()))._protocol()
        return [Grid(["method", "accuracy", "log loss", "attributes"], lines, title)]
