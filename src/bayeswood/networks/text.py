"""A network and its answers, as they are printed. States are shown by their labels."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from bayeswood.base.display import Block, Grid, number
from bayeswood.base.messages import counted
from bayeswood.base.options import Names
from bayeswood.models.factor_text import MOST_LINES
from bayeswood.networks.discrete import Discrete, states_of
from bayeswood.networks.files.native import Stored
from bayeswood.networks.gaussian import Gaussian
from bayeswood.schema.columns import Column, Schema

_MOST_STATES = 8  # of one node, in the overview


def summary(stored: Stored) -> str:
    """The network's kind and size, in one line."""
    network = stored.network
    kind = "Bayesian" if isinstance(network, Discrete) else "Gaussian"
    return (
        f"{kind} network of {counted(len(network.names), 'node')}, "
        f"{counted(len(stored.arcs), 'arc')} and {counted(network.n_parameters, 'parameter')}"
    )


def overview(stored: Stored) -> list[Block]:
    """Each node with its parents and states, then any edges that PC left undirected."""
    network, undirected = stored.network, dict.fromkeys(stored.undirected or ())
    header, rows = ["node", "parents"] + ["states"] * isinstance(network, Discrete), []
    for column, (*parents, node) in zip(network.schema.columns, network.families, strict=True):
        rows.append([node, ", ".join(p for p in parents if (p, node) not in undirected)])
        if column.is_coded:
            more = f" and {column.size - _MOST_STATES:,} more" if column.size > _MOST_STATES else ""
            rows[-1].append(" | ".join(column.labels[:_MOST_STATES]) + more)
    blocks: list[Block] = [summary(stored), Grid(header, rows, labels=len(header))]
    if undirected:
        lines = [
            f"  {a} -- {b}" + " (the tests disagree)" * ((a, b) in stored.conflicts)
            for a, b in undirected
        ]
        blocks.append("\n".join(["Undirected; the tables take each from left to right:", *lines]))
    if stored.n_missing:
        blocks.append(f"Fitted by EM, to rows with {counted(stored.n_missing, 'missing cell')}.")
    return blocks


def table_grid(network: Discrete | Gaussian, place: int) -> Grid:
    """A node's table, or its regression."""
    *parents, node = network.families[place]
    if isinstance(network, Gaussian):
        line = network.regressions[place]
        names = ["(intercept)", *parents, "(sd of the noise)"]
        values = [line.intercept, *line.coefficients, line.sd]
        rows = [[name, _quantity(value)] for name, value in zip(names, values, strict=True)]
        return Grid(["term", "value"], rows, f"Regression of {node}")
    schema = network.schema
    lines = network.factors[place].log_table.reshape(-1, schema[node].size)
    keys = product(*(schema[name].labels for name in parents))
    rows = [
        [*key, *map(number, line)]
        for key, line in zip(keys, np.exp(lines[:MOST_LINES]), strict=False)
    ]
    title = f"P({node} | {', '.join(parents)})" if parents else f"P({node})"
    if len(rows) < len(lines):
        title += f", the first {len(rows)} lines of {len(lines):,}"
    return Grid([*parents, *schema[node].labels], rows, title, len(parents))


def posterior_grid(column: Column, found: Mapping[Any, float]) -> Grid:
    """What `Network.query` found for one node."""
    if not column.is_coded:
        return Grid([column.name, ""], [[name, _quantity(x)] for name, x in found.items()])
    rows = [[label, number(p)] for label, p in zip(column.labels, found.values(), strict=True)]
    return Grid([column.name, "probability"], rows)


def beside(done: Grid, seen: Grid | None, setting: str) -> Grid:
    """An answer under `do`, and the same one under plain conditioning if that has an answer."""
    labels = min(done.labels, len(done.header) - 1)
    names = done.header[labels:]
    kinds = [f"do({setting})", f"given {setting}"]
    header = [f"{name}, {kind}" if len(names) > 1 else kind for kind in kinds for name in names]
    # Rows are matched by label, since a ranking has its own order. Labels may repeat.
    others: defaultdict[Names, deque[Sequence[str]]] = defaultdict(deque)
    for row in seen.rows if seen else ():
        others[(*row[:labels],)].append(row[labels:])
    absent = [number(None)] * len(names)
    rows = [[*row, *(others[(*row[:labels],)].popleft() if seen else absent)] for row in done.rows]
    return Grid([*done.header[:labels], *header], rows, done.title, labels)


def information_grid(target: str, bits: Mapping[str, float]) -> Grid:
    """What `Network.most_informative` found."""
    rows = [[node, number(each)] for node, each in bits.items()]
    return Grid(["node", "bits"], rows, f"What each node would tell about {target}")


def joint_grid(schema: Schema, nodes: Names, found: Mapping[Any, Any]) -> Grid:
    """What `Network.query` found for several nodes together."""
    if not schema[nodes[0]].is_coded:
        lines = zip(nodes, found["mean"], found["covariance"], strict=True)
        rows = [[node, *map(_quantity, (mean, *row))] for node, mean, row in lines]
        return Grid(["node", "mean", *(f"cov({node})" for node in nodes)], rows)
    keys = product(*(schema[name].labels for name in nodes))
    rows = [[*key, number(p)] for key, p in zip(keys, found.values(), strict=True)]
    return Grid([*nodes, "probability"], rows, labels=len(nodes))


def most_probable_grid(schema: Schema, found: Mapping[str, Any]) -> Grid:
    """What `Network.most_probable` found."""

    def shown(column: Column, state: Any) -> str:
        if not column.is_coded:
            return _quantity(state)
        return column.labels[states_of(column).index(state)]

    rows = [[node, shown(schema[node], state)] for node, state in found.items()]
    return Grid(["node", "state"], rows, labels=2)


def _quantity(value: float) -> str:
    return f"{value:.6g}"
