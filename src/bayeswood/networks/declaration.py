"""A network that someone wrote down, in a file or in Python. Every entry is checked here."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, counted, listed
from bayeswood.cells.values import as_level
from bayeswood.models.factors.factor import Factor
from bayeswood.networks.discrete import Discrete, StateFinder, conditional, states_of
from bayeswood.networks.structure.constraints import check_table, families_from, place_of
from bayeswood.schema.columns import Column, Schema
from bayeswood.stats.counts import MOST_CELLS

# Three thirds may be written 0.333 each. What is accepted is rescaled to sum to 1.
_SUM_TOLERANCE = 1.001e-3


@contextmanager
def at_line(line: int) -> Iterator[None]:
    """Give an error inside the block its line, unless it has one."""
    try:
        yield
    except BayeswoodError as error:
        if has_line(error):
            raise
        raise BayeswoodError("line {line}: {error}", line=line, error=error) from None


def has_line(error: BayeswoodError) -> bool:
    """Whether its message says in which line of a file the fault is."""
    return "line" in getattr(error.message, "values", ())


class Declaration:
    """Takes the nodes, then each one's table."""

    def __init__(self, max_cells: int) -> None:
        self.columns: dict[str, Column] = {}
        self._factors: dict[str, Factor] = {}
        self._max_cells, self._room = max_cells, max(max_cells, MOST_CELLS)

    def add_node(self, name: Any, states: Sequence[Any]) -> None:
        if not isinstance(name, str):
            raise BayeswoodError("The name of a node must be text, not {name!r}.", name=name)
        if name in self.columns:
            raise BayeswoodError(
                "Node {name!r} is declared twice. Remove or rename one.", name=name
            )
        levels = tuple(level for level in map(as_level, states) if level is not None)
        if not levels or len(set(levels)) < len(states):
            raise BayeswoodError(
                "Node {name!r} needs one or more states, all different; it has {states}.",
                name=name,
                states=listed(states) or Message("none"),
            )
        self.columns[name] = Column(name, levels)

    def blank_table(self, node: str, parents: Sequence[str]) -> "Lines":
        """The node's table, to be filled in and given to `add_table`."""
        for name in (node, *parents):
            place_of(name, self.columns)
        if node in self._factors:
            raise BayeswoodError("Node {node!r} has two tables. Remove one.", node=node)
        if len({node, *parents}) <= len(parents):
            raise BayeswoodError(
                "The parents of {node!r} must be other nodes, once each, not {parents}.",
                node=node,
                parents=listed(parents),
            )
        columns = [self.columns[name] for name in (*parents, node)]
        check_table(node, parents, [column.size for column in columns], self._max_cells)
        self._room -= math.prod(column.size for column in columns)
        if self._room < 0:
            raise BayeswoodError(
                "The tables have over {max_cells:,} cells in all. Raise max_cells to that total "
                "to open the network.",
                max_cells=max(self._max_cells, MOST_CELLS),
            )
        return Lines(columns)

    def add_table(self, lines: "Lines") -> None:
        self._factors[lines.node.name] = lines.factor()

    def network(self) -> Discrete:
        if not self.columns:
            raise BayeswoodError("The network has no nodes. Declare at least one.")
        if absent := [name for name in self.columns if name not in self._factors]:
            raise BayeswoodError(
                "There is no table for {absent}. Each node needs one.", absent=listed(absent)
            )
        factors = tuple(self._factors[name] for name in self.columns)
        return Discrete(Schema(tuple(self.columns.values())), factors)


class Lines:
    """A table that is being filled in: one line for each combination of the parents' states."""

    def __init__(self, columns: list[Column]) -> None:
        *self._parents, self.node = columns
        self._finders = [StateFinder(column) for column in columns]
        self._table = np.full([column.size for column in columns], np.nan)

    @property
    def n_lines(self) -> int:
        return self._table.size // self.node.size

    def set_line(self, states: Sequence[Any], probabilities: Any) -> None:
        """Give the line for these states of the parents, as a list or as {state: probability}."""
        if len(states) != len(self._parents):
            raise BayeswoodError(
                "A line of the table of {node!r} must name one state of each parent ({parents}), "
                "not ({states}).",
                node=self.node.name,
                parents=listed(c.name for c in self._parents) or Message("none"),
                states=listed(states),
            )
        index = tuple(self._code(place, state) for place, state in enumerate(states))
        if not np.isnan(self._table[index][0]):
            raise BayeswoodError("{title} is given twice. Remove one.", title=self._title(index))
        if isinstance(probabilities, Mapping):
            by_code = {self._code(-1, state): p for state, p in probabilities.items()}
            probabilities = [by_code.get(code, 0) for code in range(self.node.size)]
        self._table[index] = self._numbers(probabilities, self.node.size)
        self._check_sums(self._table[index], index)

    def set_all(self, probabilities: Any, node_first: bool = False) -> None:
        """Give the whole table, in counting order over the parents with the node last, or first."""
        if not np.isnan(self._table).all():
            raise BayeswoodError(
                "The table of {node!r} is given twice. Remove one.", node=self.node.name
            )
        numbers = self._numbers(probabilities, self._table.size)
        if node_first:
            numbers = numbers.reshape(self.node.size, -1).T
        self._table[...] = numbers.reshape(self._table.shape)
        self._check_sums(self._table, ())

    def set_rest(self, probabilities: Any) -> None:
        """Give every line that has not been given."""
        self._table[np.isnan(self._table[..., 0])] = self._numbers(probabilities, self.node.size)
        self._check_sums(self._table, ())

    def factor(self) -> Factor:
        absent = np.isnan(self._table[..., 0])
        if absent.any():
            index = np.unravel_index(absent.argmax(), absent.shape)
            raise BayeswoodError(
                "{title} is not given. Add its probabilities.", title=self._title(index)
            )
        return conditional(tuple(c.name for c in (*self._parents, self.node)), self._table)

    def _code(self, place: int, state: Any) -> int:
        code = self._finders[place].find(state)
        if code is None:
            raise BayeswoodError(
                "{state!r} is not a state, in the table of {node!r}.",
                state=state,
                node=self.node.name,
            )
        return code

    def _numbers(self, given: Any, count: int) -> Floats:
        what = Message("The table of {node!r}", node=self.node.name)
        try:
            numbers = np.array(given, np.float64).ravel()
        except (ValueError, TypeError, OverflowError) as error:
            raise BayeswoodError(
                "{what} must hold only numbers ({error}).", what=what, error=error
            ) from None
        if len(numbers) != count:
            raise BayeswoodError(
                "{what} has {numbers} where it needs {count:,}.",
                what=what,
                numbers=counted(len(numbers), "number", "numbers"),
                count=count,
            )
        wrong = numbers[~((numbers >= 0) & (numbers <= _SUM_TOLERANCE + 1))]
        if len(wrong):
            raise BayeswoodError(
                "{what} holds {wrong:g}, which is not between 0 and 1.", what=what, wrong=wrong[0]
            )
        return numbers

    def _check_sums(self, lines: Floats, index: tuple[int, ...]) -> None:
        sums = lines.sum(axis=-1)
        wrong = abs(sums - 1) > _SUM_TOLERANCE
        if wrong.any():
            first = np.unravel_index(wrong.argmax(), wrong.shape)
            raise BayeswoodError(
                "{title} sums to {total:.6g}, not to 1. Correct its probabilities.",
                title=self._title((*index, *first)),
                total=sums[first],
            )

    def _title(self, index: Sequence[Any]) -> str:
        pairs = zip(self._parents, index, strict=True)
        given = ", ".join(f"{column.name}={states_of(column)[code]}" for column, code in pairs)
        return f"P({self.node.name}{' | ' if given else ''}{given})"


def by_hand(states: Any, arcs: Any, tables: Any, max_cells: int) -> Discrete:
    """The network that `network.build` describes."""
    if not isinstance(states, Mapping) or not isinstance(tables, Mapping):
        raise BayeswoodError("Give the states and the tables as dicts, with a key for each node.")
    declaration = Declaration(max_cells)
    for name, own in states.items():
        if isinstance(own, str | set | frozenset) or not hasattr(own, "__len__"):
            raise BayeswoodError(
                "Give the states of {name!r} as a list, not as {own!r}.", name=name, own=own
            )
        declaration.add_node(name, list(own))
    families = families_from(arcs, tuple(states))
    parents = {family[-1]: family[:-1] for family in families}
    for name, table in tables.items():
        lines = declaration.blank_table(name, parents.get(name, ()))
        if not isinstance(table, Mapping):
            lines.set_all(table)
        elif not parents[name] and () not in table:
            lines.set_line((), table)
        else:
            for key, line in table.items():
                lines.set_line(key if isinstance(key, tuple) else (key,), line)
        declaration.add_table(lines)
    return declaration.network()
