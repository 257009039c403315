"""A network's tables, and its answers. Nodes and states are shown with their labels."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from bayeswood.base.numerals import number
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, joined
from bayeswood.documents.blocks import ResultTable
from bayeswood.networks.discrete import Discrete, states_of
from bayeswood.networks.gaussian import Gaussian
from bayeswood.report.model.tables import MOST_LINES
from bayeswood.schema.columns import Column, Schema

_MOMENTS = {"mean": Message("mean"), "sd": Message("sd")}


def node_table(network: Discrete | Gaussian, place: int) -> ResultTable:
    """A node's table, or its regression."""
    *parents, node = network.families[place]
    if isinstance(network, Gaussian):
        line = network.regressions[place]
        names = [
            Message("(intercept)"),
            *(network.schema[name].shown for name in parents),
            Message("(sd of the noise)"),
        ]
        values = [line.intercept, *line.coefficients, line.sd]
        rows = [[name, _quantity(value)] for name, value in zip(names, values, strict=True)]
        return ResultTable(
            [Message("term"), Message("value")],
            rows,
            Message("Regression of {node}", node=network.schema[node].shown),
        )
    schema = network.schema
    lines = network.factors[place].log_table.reshape(-1, schema[node].size)
    keys = product(*(schema[name].labels for name in parents))
    rows = [
        [*key, *map(number, line)]
        for key, line in zip(keys, np.exp(lines[:MOST_LINES]), strict=False)
    ]
    title = (
        f"P({schema[node].shown} | {schema.shown(parents)})"
        if parents
        else f"P({schema[node].shown})"
    )
    if len(rows) < len(lines):
        title = Message(
            "{title}, the first {n} lines of {total:,}", title=title, n=len(rows), total=len(lines)
        )
    return ResultTable(
        [*(schema[name].shown for name in parents), *schema[node].labels], rows, title, len(parents)
    )


def posterior_table(column: Column, found: Mapping[Any, float]) -> ResultTable:
    """What `Network.query` found for one node."""
    if not column.is_coded:
        return ResultTable(
            [column.shown, ""], [[_MOMENTS[name], _quantity(x)] for name, x in found.items()]
        )
    rows = [[label, number(p)] for label, p in zip(column.labels, found.values(), strict=True)]
    return ResultTable([column.shown, Message("probability")], rows)


def beside(done: ResultTable, seen: ResultTable | None, setting: str) -> ResultTable:
    """An answer under `do`, and the same one under plain conditioning if that has an answer."""
    labels = min(done.labels, len(done.header) - 1)
    names = done.header[labels:]
    kinds = [f"do({setting})", Message("given {setting}", setting=setting)]
    header = [
        joined([name, ", ", kind]) if len(names) > 1 else kind for kind in kinds for name in names
    ]
    # Rows are matched by label, since a ranking has its own order. Labels may repeat.
    others: defaultdict[Names, deque[Sequence[str]]] = defaultdict(deque)
    for row in seen.rows if seen else ():
        others[(*row[:labels],)].append(row[labels:])
    absent = [number(None)] * len(names)
    rows = [[*row, *(others[(*row[:labels],)].popleft() if seen else absent)] for row in done.rows]
    return ResultTable([*done.header[:labels], *header], rows, done.title, labels)


def information_table(schema: Schema, target: str, bits: Mapping[str, float]) -> ResultTable:
    """What `Network.most_informative` found."""
    rows = [[schema[node].shown, number(each)] for node, each in bits.items()]
    return ResultTable(
        [Message("node"), Message("bits")],
        rows,
        Message("What each node would tell about {target}", target=schema[target].shown),
    )


def joint_table(schema: Schema, nodes: Names, found: Mapping[Any, Any]) -> ResultTable:
    """What `Network.query` found for several nodes together."""
    if not schema[nodes[0]].is_coded:
        lines = zip(nodes, found["mean"], found["covariance"], strict=True)
        rows = [[schema[node].shown, *map(_quantity, (mean, *row))] for node, mean, row in lines]
        return ResultTable(
            [Message("node"), _MOMENTS["mean"], *(f"cov({node})" for node in nodes)], rows
        )
    keys = product(*(schema[name].labels for name in nodes))
    rows = [[*key, number(p)] for key, p in zip(keys, found.values(), strict=True)]
    return ResultTable(
        [*(schema[name].shown for name in nodes), Message("probability")], rows, labels=len(nodes)
    )


def most_probable_table(schema: Schema, found: Mapping[str, Any]) -> ResultTable:
    """What `Network.most_probable` found."""

    def shown(column: Column, state: Any) -> str:
        if not column.is_coded:
            return _quantity(state)
        return column.labels[states_of(column).index(state)]

    rows = [[schema[node].shown, shown(schema[node], state)] for node, state in found.items()]
    return ResultTable([Message("node"), Message("state")], rows, labels=2)


def _quantity(value: float) -> str:
    return f"{value:.6g}"
