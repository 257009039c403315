"""One node's posterior for each row of a table, given whichever other nodes the row has."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeswood.base.arrays import Floats, Ints
from bayeswood.base.messages import BayeswoodError, quiet
from bayeswood.base.work import check_cancelled, parallel_map
from bayeswood.models.factors.junction import ROWS_PER_BLOCK, JunctionTrees, end_to_end
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.gaussian import Gaussian
from bayeswood.networks.inference import elimination
from bayeswood.networks.inference.answers import QueryOptions
from bayeswood.networks.inference.samples import likelihood_weighting
from bayeswood.networks.parameters.flat_tables import FlatTables
from bayeswood.networks.parameters.normal_em import conditioned
from bayeswood.schema.columns import Schema
from bayeswood.schema.table import Table


@dataclass(frozen=True, eq=False)
class NodeClassifier:
    """A network as a classifier. The attributes of `schema` are the nodes that the rows have.

    The nodes that an intervention set have their `fixed` codes in every row.
    """

    network: Discrete
    schema: Schema
    fixed: Mapping[str, int]
    options: QueryOptions

    @cached_property
    def _layout(self) -> FlatTables:
        places = self.network.places
        scopes = [[places[name] for name in family] for family in self.network.families]
        return FlatTables(list(self.network.sizes.values()), scopes)

    def scored(self, table: Table) -> tuple[Floats, int]:
        """Shape (rows, states); and how many rows are impossible, and so were given the prior."""
        network, layout, table = self.network, self._layout, table.under(self._evidence)
        logs = end_to_end([factor.log_table for factor in network.factors])
        target = network.places[self.schema.class_column.name]
        blank = [self.fixed.get(name, size) for name, size in network.sizes.items()]
        columns = {network.places[name]: table.codes(name) for name in table.schema.names}
        result = np.zeros((len(table), len(self.schema.classes)))

        def score_block(start: int) -> None:
            rows = slice(start, start + ROWS_PER_BLOCK)
            codes = np.repeat(np.array(blank, np.int32)[:, None], len(result[rows]), axis=1)
            for node, column in columns.items():
                codes[node] = column[rows]
            trees = JunctionTrees(layout, codes, self.options.max_cells, target)
            result[rows] = trees.posteriors(logs)
            wide = np.flatnonzero(trees.too_wide)
            different, places = np.unique(codes[:, wide].T, axis=0, return_inverse=True)
            if len(wide):
                result[start + wide] = np.array(list(map(self._asked, different)))[places.ravel()]

        parallel_map(score_block, range(0, len(table), ROWS_PER_BLOCK), len(table) * len(blank))
        impossible = ~result.any(axis=1)
        if impossible.any():
            result[impossible] = self._asked(np.array(blank, np.int32))
        return result, int(impossible.sum())

    @cached_property
    def _evidence(self) -> Schema:
        return Schema(self.schema.attributes)

    def _asked(self, codes: Ints) -> Floats:
        """One row as a query, which tries harder for a small tree, and then samples or refuses."""
        check_cancelled()
        network, options, target = self.network, self.options, self.schema.class_column.name
        cells = zip(network.sizes.items(), codes.tolist(), strict=True)
        known = {name: code for (name, size), code in cells if code < size and name != target}
        try:
            return elimination.joint(network, (target,), known, options.max_cells)
        except elimination.TooWide:
            if not options.samples:
                raise
        except BayeswoodError:  # the row is impossible
            return np.zeros(network.sizes[target])
        with quiet():
            estimate = likelihood_weighting(
                network, [(target,)], known, options.samples, options.seed
            )
        return estimate.tables[0]


def normal_posteriors(network: Gaussian, target: str, table: Table) -> Floats:
    """The target's mean and standard deviation, shape (rows, 2), given the table's columns."""
    lines, places, n_nodes = network.regressions, network.places, len(network.names)
    if not (own := lines[places[target]]).sd:
        return np.tile([own.intercept, 0.0], (len(table), 1))
    means, noises = np.zeros(n_nodes), np.eye(n_nodes)  # each node's noise, in terms of the nodes
    for node in network.order:
        parents = [places[name] for name in lines[node].scope[:-1]]
        means[node] = lines[node].intercept + np.dot(lines[node].coefficients, means[parents])
        noises[node, parents] = np.negative(lines[node].coefficients)
        noises[node] /= lines[node].sd or 1
    precision = np.einsum("ki,kj->ij", noises, noises)
    units = precision.diagonal() ** -0.5
    deviations = np.full((len(table), n_nodes), np.nan)
    for name in table.schema.names:
        deviations[:, places[name]] = table.numbers(name)
        if np.isinf(table.numbers(name)).any():
            raise BayeswoodError(
                "Column {name!r} has an infinite value. Correct it, or empty it.", name=name
            )
    deviations = (deviations - means) / units
    deviations[:, [not line.sd for line in lines]] = 0  # set by an intervention
    result, node = np.empty((len(table), 2)), places[target]
    for rows, columns, found, spread in conditioned(deviations, precision * np.outer(units, units)):
        result[rows, 0] = means[node] + units[node] * found[columns == node]
        result[rows, 1] = units[node] * spread.diagonal(axis1=1, axis2=2)[columns == node] ** 0.5
    return result
