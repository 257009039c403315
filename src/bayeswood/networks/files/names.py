"""Names that a format cannot hold, and what it has no place for, such as cuts.

The file gets a plain spelling, which any program opens, and a remark from which we restore the
node. A remark is believed only while the node is still spelled as it was written.
"""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, listed, note
from bayeswood.base.options import Names
from bayeswood.models.factor import Factor
from bayeswood.networks.discrete import Discrete
from bayeswood.schema.columns import Column, Saved, Schema

MARK = "bayeswood = "


class _Remark(Saved, frozen=True):
    written: Names  # the node's name, then its states
    column: Column


class Spelled(NamedTuple):
    """A node as it is written. `remark` is one line of ASCII, or empty if none is needed."""

    name: str
    states: list[str]
    remark: str


def spell(network: Discrete, plain: Callable[[str, bool], str]) -> dict[str, Spelled]:
    """Each node in the spelling of `plain`, which takes a text and whether it is a state."""
    spelled, changed = {}, []
    names = _distinct(network.names, lambda text: plain(text, False))
    for column, name in zip(network.schema.columns, names, strict=True):
        states = _distinct(column.labels, lambda text: plain(text, True))
        remark = ""
        if column != Column(name, tuple(states)):
            remark = MARK + json.dumps(msgspec.to_builtins(_Remark((name, *states), column)))
        if (name, *states) != (column.name, *column.labels):
            changed.append(column.name)
        spelled[column.name] = Spelled(name, states, remark)
    if changed:
        note(
            f"Other programs will see plainer names or states for {listed(changed)}, as the "
            "format needs. bayeswood reads back the originals."
        )
    return spelled


def _distinct(texts: Iterable[str], plain: Callable[[str], str]) -> list[str]:
    pairs = [(text, plain(text)) for text in texts]
    reserved = {text for text, spelling in pairs if text == spelling}
    chosen: dict[str, None] = {}
    tries: dict[str, int] = {}
    for text, spelling in pairs:
        candidate = spelling
        while candidate in chosen or (candidate != text and candidate in reserved):
            tries[spelling] = tries.get(spelling, 1) + 1
            candidate = plain(f"{spelling}_{tries[spelling]}")
        chosen[candidate] = None
    return list(chosen)


def restore(network: Discrete, remarks: Iterable[str]) -> Discrete:
    """The network that was spelled, given the comments or properties in its file."""
    columns = {column.name: column for column in network.schema.columns}
    for text in (each.removeprefix(MARK) for each in remarks if each.startswith(MARK)):
        try:
            remark = msgspec.json.decode(text, type=_Remark)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise BayeswoodError(
                f"A remark that begins {MARK!r} is damaged ({error}). Delete it."
            ) from None
        name, *states = remark.written or ("",)
        as_written = name in columns and columns[name].levels == tuple(states)
        if as_written and remark.column.is_coded and remark.column.size == len(states):
            columns[name] = remark.column
    if len({column.name for column in columns.values()}) < len(columns):
        raise BayeswoodError(f"A remark that begins {MARK!r} repeats a node's name. Delete it.")

    def renamed(factor: Factor) -> Factor:
        scope = tuple(columns[name].name for name in factor.scope)
        return Factor(scope, factor.log_table, scope[:-1])

    return Discrete(Schema(tuple(columns.values())), tuple(map(renamed, network.factors)))


def probability_lines(log_table: Floats) -> list[list[str]]:
    """The table's lines as text. Fifteen digits drop the trace that a logarithm leaves."""
    lines = np.exp(log_table).reshape(-1, log_table.shape[-1]).tolist()
    return [[f"{probability:.15g}" for probability in line] for line in lines]
