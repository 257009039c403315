"""The questions that a network answers, for each kind of network."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import AtLeastOne, Names, declared, option
from bayeswood.base.shared_options import CellLimit
from bayeswood.base.work import Seed
from bayeswood.cells import arrow
from bayeswood.cells.values import Level
from bayeswood.networks import elimination
from bayeswood.networks.constraints import place_of
from bayeswood.networks.dag import members
from bayeswood.networks.discrete import Discrete, states_of
from bayeswood.networks.gaussian import Covariance, Gaussian, GaussianScores
from bayeswood.networks.node_rows import NodeRows, states_column
from bayeswood.networks.samples import forward, likelihood_weighting
from bayeswood.schema.finders import NumberFinder
from bayeswood.stats.counts import MOST_CELLS
from bayeswood.stats.scores import Score


@dataclass(frozen=True)
class QueryOptions(Seed):
    """How a question is answered."""

    samples: AtLeastOne | None = option(
        None, "Estimate by likelihood weighting from this many samples, instead of exactly."
    )
    max_cells: AtLeastOne = option(MOST_CELLS, declared(CellLimit)["max_cells"].help)


def _found(evidence: Any, finders: Mapping[str, Any]) -> dict[str, Any]:
    """What each node's finder makes of its value, without the missing ones."""
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise BayeswoodError(f"Give the evidence as a dict of node and value, not {evidence!r}.")
    found = {name: place_of(name, finders).find(value) for name, value in evidence.items()}
    return {name: value for name, value in found.items() if value is not None and value == value}


class DiscreteAnswers:
    """A distribution is `{state: probability}`."""

    def __init__(self, network: Discrete) -> None:
        self._network = network
        self.states = {column.name: states_of(column) for column in network.schema.columns}

    def marginals(self, targets: Names, evidence: Any, options: QueryOptions) -> list[Any]:
        network, codes = self._network, _found(evidence, self._network.finders)
        if options.samples:
            scopes: list[Names] = [(name,) for name in targets]
            tables, _ = likelihood_weighting(network, scopes, codes, options.samples, options.seed)
        elif len(targets) == 1:
            tables = [elimination.joint(network, targets, codes, options.max_cells)]
        else:
            tables = elimination.marginals(network, targets, codes, options.max_cells)
        return [self._distribution(*each) for each in zip(targets, tables, strict=True)]

    def joint(self, targets: Names, evidence: Any, options: QueryOptions) -> dict[Any, Any]:
        network, codes = self._network, _found(evidence, self._network.finders)
        elimination.check_joint(network, targets, options.max_cells)
        if options.samples:
            estimate = likelihood_weighting(
                network, [targets], codes, options.samples, options.seed
            )
            table = estimate.tables[0]
        else:
            table = elimination.joint(network, targets, codes, options.max_cells)
        combinations = product(*(self.states[name] for name in targets))
        return dict(zip(combinations, table.ravel().tolist(), strict=True))

    def log_probability(self, evidence: Any, options: QueryOptions) -> float:
        network, codes = self._network, _found(evidence, self._network.finders)
        if options.samples:
            return likelihood_weighting(network, [], codes, options.samples, options.seed)[1]
        return elimination.log_evidence(network, codes, options.max_cells)

    def most_probable(self, evidence: Any, max_cells: int) -> dict[str, Level]:
        codes = _found(evidence, self._network.finders)
        best = elimination.most_probable(self._network, codes, max_cells)
        return {name: own[best[name]] for name, own in self.states.items() if name not in codes}

    def sample(self, n_rows: int, rng: np.random.RandomState) -> list[pa.Array]:
        codes, _ = forward(self._network, n_rows, rng, {})
        return [states_column(c, codes[c.name]) for c in self._network.schema.columns]

    def scores(self, rows: NodeRows, score: Score) -> list[float]:
        scopes = [[*members(parents), node] for node, parents in enumerate(self._network.graph)]
        counts = rows.complete_counts(scopes)
        return [score.of(each, float(counts[0].sum())) for each in counts]

    def table(self, place: int) -> dict[Any, Any]:
        factor = self._network.factors[place]
        *parents, node = factor.scope
        lines = np.exp(factor.log_table).reshape(-1, len(self.states[node]))
        if not parents:
            return self._distribution(node, lines[0])
        keys = product(*(self.states[name] for name in parents))
        return {key: self._distribution(node, line) for key, line in zip(keys, lines, strict=True)}

    def _distribution(self, node: str, probabilities: Floats) -> dict[Level, float]:
        return dict(zip(self.states[node], probabilities.tolist(), strict=True))


class GaussianAnswers:
    """A distribution is `{"mean": ..., "sd": ...}`. Every answer is exact."""

    def __init__(self, network: Gaussian) -> None:
        self._network = network
        self._finders = {column.name: NumberFinder(column) for column in network.schema.columns}
        self.states: dict[str, tuple[Level, ...]] = dict.fromkeys(network.names, ())

    def _values(self, evidence: Any) -> dict[str, float]:
        values = _found(evidence, self._finders)
        for name in (name for name, value in values.items() if math.isinf(value)):
            raise BayeswoodError(f"The evidence on {name!r} is infinite. Give a finite number.")
        return values

    def marginals(self, targets: Names, evidence: Any, options: QueryOptions) -> list[Any]:
        mean, covariance, _ = self._network.conditioned(targets, self._values(evidence))
        sds = np.sqrt(covariance.diagonal()).tolist()
        return [{"mean": m, "sd": sd} for m, sd in zip(mean.tolist(), sds, strict=True)]

    def joint(self, targets: Names, evidence: Any, options: QueryOptions) -> dict[Any, Any]:
        mean, covariance, _ = self._network.conditioned(targets, self._values(evidence))
        return {"mean": mean.tolist(), "covariance": covariance.tolist()}

    def log_probability(self, evidence: Any, options: QueryOptions) -> float:
        return self._network.conditioned((), self._values(evidence)).log_density

    def most_probable(self, evidence: Any, max_cells: int) -> dict[str, Level]:
        values = self._values(evidence)
        rest = tuple(name for name in self._network.names if name not in values)
        return dict(zip(rest, self._network.conditioned(rest, values).mean.tolist(), strict=True))

    def sample(self, n_rows: int, rng: np.random.RandomState) -> list[pa.Array]:
        values = self._network.sample(n_rows, rng)
        return [arrow.from_numpy(values[name]) for name in self._network.names]

    def scores(self, rows: NodeRows, score: Score) -> list[float]:
        scores = GaussianScores(Covariance(rows.complete_numbers()), score)
        return [scores.of(*family) for family in enumerate(self._network.graph)]

    def table(self, place: int) -> dict[Any, Any]:
        line = self._network.regressions[place]
        slopes = dict(zip(line.scope, line.coefficients, strict=False))
        return {"intercept": line.intercept, "coefficients": slopes, "sd": line.sd}
