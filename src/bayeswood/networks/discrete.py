"""A network of nodes with states: one `Factor` for each."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, listed
from bayeswood.cells.values import Level
from bayeswood.models.factors.factor import Factor
from bayeswood.networks.nodes import Nodes
from bayeswood.networks.structure.constraints import check_table
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder, NumberFinder
from bayeswood.schema.table import bins_of

# What is known of some nodes: a state's code, or a log likelihood for each state.
Evidence: TypeAlias = Mapping[str, int | Floats]


class Discrete(Nodes, frozen=True, eq=False, tag="discrete"):
    """The scope of each node's factor is its parents, and then itself."""

    factors: tuple[Factor, ...]

    def __post_init__(self) -> None:
        self.check_graph()
        for column, factor in zip(self.schema.columns, self.factors, strict=True):
            shape = tuple(self.schema[name].size for name in factor.scope)
            if not column.is_coded or not column.size or factor.log_table.shape != shape:
                raise ValueError(f"the table of {column.name!r} has the wrong shape")
            sums = np.exp(np.minimum(factor.log_table, 1)).sum(axis=-1)
            if factor.given != factor.scope[:-1] or not (abs(sums - 1) < 1e-6).all():
                raise ValueError(f"the table of {column.name!r} does not sum to 1")

    @cached_property
    def families(self) -> list[Names]:
        return [factor.scope for factor in self.factors]

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {column.name: column.size for column in self.schema.columns}

    @cached_property
    def constants(self) -> dict[str, int]:
        """The code of each node that has only one state."""
        return {name: 0 for name, size in self.sizes.items() if size == 1}

    @property
    def n_parameters(self) -> int:
        tables = [factor.log_table for factor in self.factors]
        return sum(table.size - table.size // table.shape[-1] for table in tables)

    @cached_property
    def has_zero(self) -> dict[str, bool]:
        """For each node, whether its table rules anything out."""
        return {f.scope[-1]: bool(np.isneginf(f.log_table).any()) for f in self.factors}

    @cached_property
    def finders(self) -> dict[str, "StateFinder"]:
        return {column.name: StateFinder(column) for column in self.schema.columns}

    def fixing(self, codes: Mapping[str, int]) -> "Discrete":
        """The network in which these nodes have no parents, and are sure to have these states."""
        factors = (
            conditional((name,), np.eye(1, self.sizes[name], codes[name])[0])
            if name in codes
            else factor
            for name, factor in zip(self.names, self.factors, strict=True)
        )
        return Discrete(self.schema, tuple(factors))


def states_of(column: Column) -> tuple[Level, ...]:
    """A node's states: its levels, or the labels of its bins."""
    return column.labels if column.levels is None else column.levels


class StateFinder:
    """Finds the state that a value stands for. A binned node takes a number, or a bin's label."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._levels = LevelFinder(states_of(column) if column.kind.is_quantity else column)
        self._labels = {label: code for code, label in enumerate(column.labels)}

    def find(self, value: Any) -> int | None:
        """The state's code, or None for a missing value."""
        column = self._column
        if not isinstance(value, str) and hasattr(value, "__len__"):
            raise BayeswoodError(
                "Give one state of {column!r}, not {value!r}.", column=column.name, value=value
            )
        code = self._levels.find(value)
        if code is None:
            code = self._labels.get(value, self._levels.code(value))
        if code is None and column.kind.is_quantity:
            try:
                number = NumberFinder(column).find(value)
            except BayeswoodError:
                pass
            else:
                return None if np.isnan(number) else int(bins_of(np.array([number]), column)[0])
        if code is None:
            offered = column.labels if column.level_labels else states_of(column)
            raise BayeswoodError(
                "Node {column!r}: {cause}",
                column=column.name,
                cause=unknown(Message("state"), value, offered),
            )
        return None if code == column.size else code

    def evidence(self, value: Any) -> int | Floats | None:
        """What `find` gives; or, for some states or {state: likelihood}, log likelihoods."""
        if isinstance(value, str | bytes) or not hasattr(value, "__len__"):
            return self.find(value)
        if hasattr(value, "items"):
            weights = self._likelihoods(value)
        else:
            codes = [*{self._state(state) for state in value}]
            if len(codes) == 1:
                return codes[0]
            weights = np.zeros(self._column.size)
            weights[codes] = 1
        if not weights.any():
            raise BayeswoodError(
                "The evidence rules out every state of {column!r}. Allow at least one.",
                column=self._column.name,
            )
        with np.errstate(divide="ignore"):
            return np.log(weights)

    def _state(self, value: Any) -> int:
        code = self.find(value)
        if code is None:
            raise BayeswoodError(
                "{value!r} is not a state of {column!r}. Leave it out.",
                value=value,
                column=self._column.name,
            )
        return code

    def _likelihoods(self, given: Any) -> Floats:
        name, weights = self._column.name, np.full(self._column.size, np.nan)
        for state, likelihood in given.items():
            code = self._state(state)
            if not np.isnan(weights[code]):
                raise BayeswoodError(
                    "State {state!r} of {name!r} has two likelihoods. Keep one.",
                    state=state,
                    name=name,
                )
            with suppress(TypeError, ValueError, OverflowError):
                weights[code] = float(likelihood)
            if not 0 <= weights[code] < np.inf:
                raise BayeswoodError(
                    "The likelihood of {name}={state} must be a number, 0 or more, not "
                    "{likelihood!r}.",
                    name=name,
                    state=state,
                    likelihood=likelihood,
                )
        if absent := [self._column.labels[code] for code in np.flatnonzero(np.isnan(weights))]:
            raise BayeswoodError(
                "The evidence on {name!r} has no likelihood for {absent}. Give one for each "
                "state; 0 rules a state out.",
                name=name,
                absent=listed(absent),
            )
        return weights


def observed(evidence: Evidence) -> dict[str, int]:
    """The part of the evidence that names one state."""
    return {name: code for name, code in evidence.items() if not isinstance(code, np.ndarray)}


def conditional(scope: Names, weights: Floats) -> Factor:
    """The last column given the rest, in proportion to `weights`; uniform where there are none."""
    weights = np.where(weights.sum(axis=-1, keepdims=True) > 0, weights, 1.0)
    with np.errstate(divide="ignore"):
        return Factor(scope, np.log(weights / weights.sum(axis=-1, keepdims=True)), scope[:-1])


def fit_discrete(
    schema: Schema,
    families: Sequence[Names],
    counts_of: Callable[[list[list[int]]], list[Floats]],
    prior: Callable[[Names, int], Floats | float],
    max_cells: int,
) -> Discrete:
    """Each table from the rows in which its family is known, plus `prior(family, cells)`."""
    for *parents, node in families:
        check_table(node, parents, [schema[name].size for name in (*parents, node)], max_cells)

    counts = counts_of([[schema.places[name] for name in family] for family in families])
    pairs = zip(families, counts, strict=True)
    return Discrete(schema, tuple(conditional(f, own + prior(f, own.size)) for f, own in pairs))
