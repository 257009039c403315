"""A linear-Gaussian network: each node is a linear function of its parents, plus normal noise."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names
from bayeswood.base.phrases import Remedy, listed
from bayeswood.kernels.gaussian_scores import LEAST_RESIDUAL, RIDGE, partial_correlations
from bayeswood.networks.dag import set_of, with_ancestors
from bayeswood.networks.nodes import Nodes
from bayeswood.schema.columns import Saved
from bayeswood.schema.table import Table
from bayeswood.stats.independence import correlation_tests


class Regression(Saved, frozen=True):
    """The last node of `scope`, on the others."""

    scope: Names
    intercept: float
    coefficients: tuple[float, ...]
    sd: float


class Conditioned(NamedTuple):
    """The targets' normal distribution given some evidence, and the log density of the evidence."""

    mean: Floats
    covariance: Floats
    log_density: float


class Gaussian(Nodes, frozen=True, eq=False, tag="gaussian"):
    """One regression for each node."""

    regressions: tuple[Regression, ...]

    def __post_init__(self) -> None:
        self.check_graph()
        for column, line in zip(self.schema.columns, self.regressions, strict=True):
            # Only a node that `do` has set is without noise.
            is_sound = line.sd > 0 or (line.sd == 0 and not line.coefficients)
            if column.is_coded or len(line.coefficients) != len(line.scope) - 1 or not is_sound:
                raise ValueError(f"the regression of {column.name!r} is not valid")

    @cached_property
    def families(self) -> list[Names]:
        return [line.scope for line in self.regressions]

    @property
    def n_parameters(self) -> int:
        return sum(len(line.scope) + 1 for line in self.regressions)

    def fixing(self, values: Mapping[str, float]) -> "Gaussian":
        """The network in which these nodes have no parents, and always have these values."""
        lines = (
            Regression((name,), float(values[name]), (), 0.0) if name in values else line
            for name, line in zip(self.names, self.regressions, strict=True)
        )
        return Gaussian(self.schema, tuple(lines))

    def sample(self, n_rows: int, rng: np.random.RandomState) -> dict[str, Floats]:
        values: dict[str, Floats] = {}
        for line in (self.regressions[node] for node in self.order):
            terms = (b * values[x] for b, x in zip(line.coefficients, line.scope, strict=False))
            values[line.scope[-1]] = sum(terms, rng.normal(line.intercept, line.sd, n_rows))
        return values

    def conditioned(self, targets: Names, evidence: Mapping[str, float]) -> Conditioned:
        """Every node is a sum of independent noises, which the evidence pins down in part."""
        evidence = {name: x for name, x in evidence.items() if self._is_news(name, x)}
        wanted = set_of(self.places[name] for name in (*targets, *evidence))
        needed = with_ancestors(self.graph, wanted)
        lines = [self.regressions[node] for node in self.order if needed >> node & 1]
        places = {line.scope[-1]: place for place, line in enumerate(lines)}
        means, loadings = np.zeros(len(lines)), np.zeros((len(lines), len(lines)))
        for place, line in enumerate(lines):
            parents, slopes = [places[x] for x in line.scope[:-1]], np.array(line.coefficients)
            means[place] = line.intercept + slopes @ means[parents]
            loadings[place] = slopes @ loadings[parents]
            loadings[place, place] = line.sd
        seen, asked = [places[name] for name in evidence], [places[name] for name in targets]
        # Factoring the loadings keeps the digits that forming a covariance would lose.
        basis, triangle = np.linalg.qr(loadings[seen].T)
        noise = np.linalg.solve(triangle.T, np.array([*evidence.values()]) - means[seen])
        along = loadings[asked] @ basis
        free = loadings[asked] - along @ basis.T
        mean = means[asked] + along @ noise
        for place, name in enumerate(targets):
            if name in evidence:
                mean[place], free[place] = evidence[name], 0
        moments = np.log(abs(triangle.diagonal()) * math.sqrt(2 * math.pi)).sum()
        return Conditioned(mean, free @ free.T, float(-noise @ noise / 2 - moments))

    def _is_news(self, name: str, value: float) -> bool:
        line = self.regressions[self.places[name]]
        if not line.sd and value != line.intercept:
            raise BayeswoodError(
                "The evidence is impossible: {name!r} was set to {intercept:g}. Leave it out.",
                name=name,
                intercept=line.intercept,
            )
        return line.sd > 0


class Covariance:
    """The means, deviations and correlations of complete numeric rows, by maximum likelihood."""

    def __init__(self, table: Table) -> None:
        self.schema, self.total_weight = table.schema, float(table.weights.sum())
        names = list(table.schema.places)
        values = np.array([table.numbers(name) for name in names])
        if flat := [n for n, row in zip(names, values, strict=True) if row.min() == row.max()]:
            raise BayeswoodError(
                "A Gaussian node must vary, and {flat} has one value in the complete rows. Leave "
                "it out with {ignore}.",
                flat=listed(flat),
                ignore=Remedy("ignore", flat[0]),
            )
        shares = table.weights / self.total_weight
        units = abs(values).max(axis=1)  # so that no square overflows
        values /= units[:, None]
        means = np.einsum("ij,j->i", values, shares)
        values -= means[:, None]
        # einsum adds in one order on any number of threads, which a matrix product does not.
        covariance = np.einsum("ik,jk->ij", values * shares, values)
        sds = np.sqrt(covariance.diagonal())
        self.means, self.sds = means * units, sds * units
        self.correlations = covariance / np.outer(sds, sds)

    def _block(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        return self.correlations[list(rows)][:, list(columns)]

    def _slopes(self, given: Sequence[int], nodes: Sequence[int]) -> Floats:
        inner = self._block(given, given) + RIDGE * np.eye(len(given))
        return np.asarray(np.linalg.solve(inner, self._block(given, nodes)), np.float64)

    def p_values(self, scopes: Indices) -> Floats:
        """Test the last two nodes of each line, given the others."""
        partial = partial_correlations(self.correlations, scopes)
        return correlation_tests(partial, self.total_weight, scopes.shape[1] - 2)

    def fit(self, families: Sequence[Names]) -> Gaussian:
        """Least squares for each family."""

        def regression(family: Names) -> Regression:
            *parents, node = (self.schema.places[name] for name in family)
            slopes = self._slopes(parents, [node])[:, 0]
            left = 1 - (slopes * self.correlations[parents, node]).sum()
            sd = self.sds[node] * math.sqrt(max(left, LEAST_RESIDUAL))
            slopes = slopes * self.sds[node] / self.sds[parents]
            intercept = self.means[node] - slopes @ self.means[parents]
            return Regression(family, float(intercept), tuple(slopes.tolist()), float(sd))

        return Gaussian(self.schema, tuple(map(regression, families)))
