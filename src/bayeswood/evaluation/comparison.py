"""Several methods' results on one plan, set against one another."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

from bayeswood.base.messages import unknown
from bayeswood.base.phrases import Message
from bayeswood.evaluation.differences import Difference, difference
from bayeswood.evaluation.results import Result
from bayeswood.metrics.choice import Metric, merit

E = TypeVar("E", bound=Result)


class Results(Mapping[str, E], Generic[E]):
    """Evaluations of one plan, by label. The public class prints them, and adds the report."""

    def __init__(self, evaluations: Mapping[str, E]) -> None:
        self._evaluations = dict(evaluations)

    def __getitem__(self, label: str) -> E:
        return self._evaluations[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    @property
    def metric(self) -> Metric:
        """What `best` and `difference` go by."""
        return next(iter(self.values())).metric

    @property
    def best(self) -> str:
        """The label of the method with the best `metric`. The first wins a tie."""
        return self._standing.best

    def difference(self, label: str, other: str) -> Difference:
        """The `gap` in `metric` of `label` over `other`, and whether it is more than noise."""
        for name in (label, other):
            if name not in self:
                raise unknown(Message("compared method"), name, self)
        return _difference(self[label], self[other], self.metric)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {
            "results": [{"label": label} | each.to_dict() for label, each in self.items()],
            "metric": self.metric,
            "best": self.best,
            "differences": [
                {"label": label, **gap._asdict(), "significant": gap.significant}
                | ({} if self.metric == "accuracy" else {"gap": gap.gap})
                for label, gap in self._standing.gaps.items()
            ],
        }

    @cached_property
    def _standing(self) -> "Standing":
        return Standing(self, self.metric)


class Standing:
    """Methods by one metric: `ranked` from the `best`, and the others that are `level` with it."""

    def __init__(self, results: Mapping[str, Result], metric: Metric) -> None:
        self.results, self.metric = results, metric
        merits = {label: merit(metric, each._figure(metric)) for label, each in results.items()}
        self.ranked = sorted(merits, key=lambda label: -merits[label])
        self.best = self.ranked[0]
        self.level = [label for label in self.ranked[1:] if merits[label] == merits[self.best]]

    @cached_property
    def gaps(self) -> dict[str, Difference]:
        """Each other method against the best, in the order in which they were given."""
        others = ((label, each) for label, each in self.results.items() if label != self.best)
        return {k: _difference(each, self.results[self.best], self.metric) for k, each in others}


def standings_of(results: Results[Any]) -> list[Standing]:
    """By `metric`; and before that by ranking, if even the best accuracy tells nothing."""
    leading = results[results.best]._leading
    return [*([Standing(results, leading)] if leading != results.metric else []), results._standing]


def _difference(one: Result, other: Result, metric: Metric) -> Difference:
    gap = one._figure(metric) - other._figure(metric)
    return difference(one._plan, one._outcome, other._outcome, metric, gap)
