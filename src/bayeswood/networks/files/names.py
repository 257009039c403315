"""Names that a format cannot hold, and what it has no place for, such as cuts.

The file gets a plain spelling, which any program opens, and a remark from which we restore the
node. A remark is believed only while the node is still spelled as it was written.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, note, warn
from bayeswood.base.options import Names
from bayeswood.base.phrases import listed
from bayeswood.models.factors.factor import Factor
from bayeswood.networks.dag import members
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.native import Pairs, Stored
from bayeswood.schema.columns import Column, Saved, Schema

MARK = "bayeswood = "
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "plus"}


class _Remark(Saved, frozen=True):
    written: Names  # the node's name, then its states
    column: Column
    reversible: Names = ()  # the parents whose arcs might as well point the other way


class WrittenNode(NamedTuple):
    """A node as it is written. `remark` is one line of ASCII, or empty if none is needed."""

    name: str
    states: list[str]
    remark: str


def spell(
    network: Discrete, reversible: Pairs, plain: Callable[[str, bool], str]
) -> dict[str, WrittenNode]:
    """Each node in the spelling of `plain`, which takes a text and whether it is a state."""
    spelled, changed, loose = {}, [], defaultdict[str, Names](tuple)
    for parent, child in reversible:
        loose[child] += (parent,)
    names = distinct(network.names, lambda text: plain(text, False))
    for column, name in zip(network.schema.columns, names, strict=True):
        states = distinct(column.labels, lambda text: plain(text, True))
        remark = ""
        if column != Column(name, tuple(states)) or loose[column.name]:
            kept = _Remark((name, *states), column, loose[column.name])
            remark = MARK + json.dumps(msgspec.to_builtins(kept))
        if (name, *states) != (column.name, *column.labels):
            changed.append(column.name)
        spelled[column.name] = WrittenNode(name, states, remark)
    if changed:
        note(
            "Other programs will see plainer names or states for {changed}, as the format needs. "
            "bayeswood reads back the originals.",
            changed=listed(changed),
        )
    return spelled


def distinct(texts: Iterable[str], plain: Callable[[str], str]) -> list[str]:
    """The plain spelling of each text, numbered where two would agree."""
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


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def in_letters(text: str) -> str:
    """The text without accents, and with the signs that tell bins apart spelled out."""
    return unaccented(re.sub(r"[<>]=?|\+", lambda sign: _SIGNS[sign[0]], text))


def identifier(text: str, first: str) -> str:
    """The nearest word of ASCII letters, digits and underscores. `first` goes before a digit."""
    if re.fullmatch(r"[A-Za-z]\w*", text, re.ASCII):
        return text
    word = re.sub(r"[^A-Za-z0-9]+", "_", in_letters(re.sub(r"^-(?=\d)", "minus", text))).strip("_")
    return word if word[:1].isalpha() else first + word


def warn_of_constants(network: Discrete, kind: str) -> None:
    if network.constants:
        warn(
            "pyAgrum refuses a {kind} file in which a node has one state, as {constants} has. If "
            "it is for pyAgrum, save it as .bifxml.",
            kind=kind,
            constants=listed(network.constants),
        )


def restore(network: Discrete, remarks: Iterable[str]) -> Stored:
    """The network that was spelled, given the comments or properties in its file."""
    columns = {column.name: column for column in network.schema.columns}
    reversible = set()
    for text in (each.removeprefix(MARK) for each in remarks if each.startswith(MARK)):
        try:
            remark = msgspec.json.decode(text, type=_Remark)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise BayeswoodError(
                "A remark that begins {mark!r} is damaged ({error}). Delete it.",
                mark=MARK,
                error=error,
            ) from None
        name, *states = remark.written or ("",)
        as_written = name in columns and columns[name].levels == tuple(states)
        if as_written and remark.column.is_coded and remark.column.size == len(states):
            columns[name] = remark.column
            reversible |= {(parent, remark.column.name) for parent in remark.reversible}
    if len({column.name for column in columns.values()}) < len(columns):
        raise BayeswoodError(
            "A remark that begins {mark!r} repeats a node's name. Delete it.", mark=MARK
        )

    def renamed(factor: Factor) -> Factor:
        scope = tuple(columns[name].name for name in factor.scope)
        return Factor(scope, factor.log_table, scope[:-1])

    whole = Discrete(Schema(tuple(columns.values())), tuple(map(renamed, network.factors)))
    return Stored(whole, reversible=tuple(arc for arc in Stored(whole).arcs if arc in reversible))


def positions(network: Discrete) -> list[tuple[int, int]]:
    """A place for each node below its parents, without which an editor piles them all up."""
    depths, taken = [0] * len(network.names), Counter[int]()
    places = [(0, 0)] * len(depths)
    for node in network.order:
        depth = depths[node] = max(
            (depths[up] + 1 for up in members(network.graph[node])), default=0
        )
        places[node] = (20 + 140 * taken[depth], 20 + 100 * depth)
        taken[depth] += 1
    return places


def probability_lines(log_table: Floats) -> list[list[str]]:
    """The table's lines as text. Fifteen digits drop the trace that a logarithm leaves."""
    lines = np.exp(log_table).reshape(-1, log_table.shape[-1]).tolist()
    return [[f"{probability:.15g}" for probability in line] for line in lines]
