"""The questions that a network answers, for each kind of network."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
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
from bayeswood.networks.dag import members
from bayeswood.networks.discrete import Discrete, Evidence, observed, states_of
from bayeswood.networks.gaussian import Covariance, Gaussian
from bayeswood.networks.inference import elimination
from bayeswood.networks.inference.samples import forward, likelihood_weighting
from bayeswood.networks.node_rows import NodeRows, states_column
from bayeswood.networks.structure.constraints import place_of
from bayeswood.networks.structure.family_scores import gaussian_scores
from bayeswood.schema.columns import Column
from bayeswood.schema.finders import NumberFinder
from bayeswood.stats.counts import MOST_CELLS
from bayeswood.stats.information import mutual_information
from bayeswood.stats.scores import Score


@dataclass(frozen=True)
class SamplingOptions:
    """When an answer is exact, and when it is estimated."""

    samples: AtLeastOne | None = option(
        None, "Estimate by likelihood weighting from this many samples, instead of exactly."
    )
    max_cells: AtLeastOne = option(MOST_CELLS, declared(CellLimit)["max_cells"].help)


@dataclass(frozen=True)
class QueryOptions(SamplingOptions, Seed):
    """How a question is answered."""


def _found(evidence: Any, finders: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """What each node's finder makes of its value, without the missing ones."""
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise BayeswoodError(
            "Give the evidence as a dict of node and value, not {evidence!r}.", evidence=evidence
        )
    found = {name: place_of(name, finders)(value) for name, value in evidence.items()}
    return {name: value for name, value in found.items() if not _is_missing(value)}


def _is_missing(found: Any) -> bool:
    return found is None or (isinstance(found, float) and math.isnan(found))


def _settings(values: Any, finders: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """Likewise for an intervention, in which no value may be missing."""
    if not hasattr(values, "items"):
        raise BayeswoodError("Give do a dict of node and value, not {values!r}.", values=values)
    found = _found(values, finders)
    for name, value in values.items():
        if name not in found:
            raise BayeswoodError(
                "do needs a value for {name!r}, not {value!r}.", name=name, value=value
            )
    return found


def _already_known(target: str) -> BayeswoodError:
    return BayeswoodError(
        "{target!r} is already known, so no node can tell more about it. Leave it out of the "
        "evidence, or ask about another node.",
        target=target,
    )


class DiscreteAnswers:
    """A distribution is `{state: probability}`."""

    def __init__(self, network: Discrete) -> None:
        self._network = network
        self.states = {column.name: states_of(column) for column in network.schema.columns}

    @cached_property
    def _finders(self) -> dict[str, Callable[[Any], Any]]:
        return {name: finder.evidence for name, finder in self._network.finders.items()}

    def found(self, evidence: Any) -> Evidence:
        return _found(evidence, self._finders)

    def settings(self, values: Any) -> dict[str, Any]:
        return _settings(values, {name: each.find for name, each in self._network.finders.items()})

    def marginals(self, targets: Names, evidence: Any, options: QueryOptions) -> list[Any]:
        tables = self._marginals(targets, self.found(evidence), options)
        return [self._distribution(*each) for each in zip(targets, tables, strict=True)]

    def _marginals(self, targets: Names, codes: Evidence, options: QueryOptions) -> list[Floats]:
        network = self._network
        if options.samples:
            scopes: list[Names] = [(name,) for name in targets]
            tables, _ = likelihood_weighting(network, scopes, codes, options.samples, options.seed)
        elif len(targets) == 1:
            tables = [elimination.joint(network, targets, codes, options.max_cells)]
        else:
            tables = elimination.marginals(network, targets, codes, options.max_cells)
        return tables

    def information(self, target: str, evidence: Any, options: QueryOptions) -> dict[str, float]:
        """Each unobserved node's mutual information with the target, in bits."""
        codes = self.found(evidence)
        if target in (known := observed(codes)):
            raise _already_known(target)
        others = tuple(name for name in self.states if name != target and name not in known)
        (shares,) = self._marginals((target,), codes, options)
        possible = np.flatnonzero(shares).tolist()
        # One pass for each of the target's states serves all the other nodes.
        passes = [self._marginals(others, {**codes, target: code}, options) for code in possible]
        return {
            name: float(mutual_information(shares[possible, None] * np.array(lines)))
            for name, lines in zip(others, zip(*passes, strict=True), strict=True)
        }

    def joint(self, targets: Names, evidence: Any, options: QueryOptions) -> dict[Any, Any]:
        network, codes = self._network, self.found(evidence)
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
        network, codes = self._network, self.found(evidence)
        if options.samples:
            return likelihood_weighting(network, [], codes, options.samples, options.seed)[1]
        return elimination.log_evidence(network, codes, options.max_cells)

    def most_probable(self, evidence: Any, max_cells: int) -> dict[str, Level]:
        codes = self.found(evidence)
        best = elimination.most_probable(self._network, codes, max_cells)
        known = observed(codes)
        return {name: own[best[name]] for name, own in self.states.items() if name not in known}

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


def _number(column: Column, value: Any) -> float:
    if not isinstance(value, str) and hasattr(value, "__len__"):
        raise BayeswoodError(
            "{column!r} is a Gaussian node, with no states. Give one number, not {value!r}.",
            column=column.name,
            value=value,
        )
    number = NumberFinder(column).find(value)
    if math.isinf(number):
        raise BayeswoodError(
            "The evidence on {column!r} is infinite. Give a finite number.", column=column.name
        )
    return number


class GaussianAnswers:
    """A distribution is `{"mean": ..., "sd": ...}`. Every answer is exact."""

    def __init__(self, network: Gaussian) -> None:
        self._network = network
        self._finders = {column.name: partial(_number, column) for column in network.schema.columns}
        self.states: dict[str, tuple[Level, ...]] = dict.fromkeys(network.names, ())

    def found(self, evidence: Any) -> dict[str, float]:
        return _found(evidence, self._finders)

    def settings(self, values: Any) -> dict[str, Any]:
        return _settings(values, self._finders)

    def information(self, target: str, evidence: Any, options: QueryOptions) -> dict[str, float]:
        values = self.found(evidence)
        if target in values:
            raise _already_known(target)
        others = tuple(name for name in self.states if name != target and name not in values)
        covariance = self._network.conditioned((target, *others), values).covariance
        sds = np.sqrt(covariance.diagonal())
        sds[sds == 0] = np.inf  # a constant tells nothing
        explained = np.minimum((covariance[0, 1:] / sds[0] / sds[1:]) ** 2, 1 - 2**-53)
        return dict(zip(others, (-np.log2(1 - explained) / 2).tolist(), strict=True))

    def marginals(self, targets: Names, evidence: Any, options: QueryOptions) -> list[Any]:
        mean, covariance, _ = self._network.conditioned(targets, self.found(evidence))
        sds = np.sqrt(covariance.diagonal()).tolist()
        return [{"mean": m, "sd": sd} for m, sd in zip(mean.tolist(), sds, strict=True)]

    def joint(self, targets: Names, evidence: Any, options: QueryOptions) -> dict[Any, Any]:
        mean, covariance, _ = self._network.conditioned(targets, self.found(evidence))
        return {"mean": mean.tolist(), "covariance": covariance.tolist()}

    def log_probability(self, evidence: Any, options: QueryOptions) -> float:
        return self._network.conditioned((), self.found(evidence)).log_density

    def most_probable(self, evidence: Any, max_cells: int) -> dict[str, Level]:
        values = self.found(evidence)
        rest = tuple(name for name in self._network.names if name not in values)
        return dict(zip(rest, self._network.conditioned(rest, values).mean.tolist(), strict=True))

    def sample(self, n_rows: int, rng: np.random.RandomState) -> list[pa.Array]:
        values = self._network.sample(n_rows, rng)
        return [arrow.from_numpy(values[name]) for name in self._network.names]

    def scores(self, rows: NodeRows, score: Score) -> list[float]:
        scores = gaussian_scores(Covariance(rows.complete_numbers()), score)
        return [scores.of(*family) for family in enumerate(self._network.graph)]

    def table(self, place: int) -> dict[Any, Any]:
        line = self._network.regressions[place]
        slopes = dict(zip(line.scope, line.coefficients, strict=False))
        return {"intercept": line.intercept, "coefficients": slopes, "sd": line.sd}
