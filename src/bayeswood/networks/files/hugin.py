"""Hugin's NET language, as Hugin, SamIam, bnlearn and pyAgrum write it: discrete chance nodes."""

import re
from itertools import pairwise
from typing import TypeAlias

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, alternatives
from bayeswood.networks.declaration import Declaration, at_line
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.names import (
    identifier,
    positions,
    probability_lines,
    restore,
    spell,
    unaccented,
    warn_of_constants,
)
from bayeswood.networks.files.native import Pairs, Stored
from bayeswood.networks.files.tokens import Tokens

# For each attribute of a block: its line, and its words without their brackets.
_Attributes: TypeAlias = dict[str, tuple[int, list[str]]]

_TOKEN = re.compile(
    r"""(?P<space>\s+) | %(?P<remark>[^\n]*) | "(?P<quoted>(?:[^"\\]++|\\.)*+)" | (?P<open>")
    | (?P<word>[\[\]][-+.\w]++;[-+.\w]++[\[\]]  # pyAgrum's intervals, such as [0;1.5[
    | [<>]=[^\s{}();|%"]*+ | [^\s{}();|=%"]++) | (?P<mark>[{}();|=])""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = {
    *("net", "class", "node", "discrete", "continuous", "decision", "utility", "function"),
    *("instance", "potential", "data", "states", "label", "temporal"),
}


def _attributes(tokens: Tokens) -> _Attributes:
    """The `name = value;` statements of a block, whose opening brace has been read."""
    found: _Attributes = {}
    for token in tokens:
        if token.is_mark and token.text == "}":
            return found
        if token.is_mark:
            raise tokens.error(Message("an attribute or {end!r}", end="}"), token)
        tokens.expect("=")
        # Only a formula may hold an equals sign: elsewhere it means that a semicolon is missing.
        words = tokens.words(";", skipped="()|=" if token.text == "model_data" else "()")
        if token.text in ("states", "data") and token.text in found:
            raise BayeswoodError(
                "line {line}: {text} is given twice. Remove one.", line=token.line, text=token.text
            )
        found[token.text] = token.line, words
    raise tokens.error("'}'", None)


def _states(attributes: _Attributes) -> list[str]:
    """The labels. A numbered or interval node may have only values."""
    states, values = (attributes.get(name, (0, []))[1] for name in ("states", "state_values"))
    if any(states) or not values:
        return [re.sub(r'\\(["\\])', r"\1", state) for state in states]
    is_interval = attributes.get("subtype", (0, []))[1] == ["interval"]
    return [f"{low} - {high}" for low, high in pairwise(values)] if is_interval else values


def loads(text: str, max_cells: int) -> Stored:
    tokens, declaration = Tokens(text, _TOKEN), Declaration(max_cells)
    potentials, is_in_class = [], False
    for token in tokens:
        with at_line(token.line):
            kind = (
                tokens.expect("node", "decision", "function") if token.text == "discrete" else token
            )
            if kind.text == "net":
                tokens.expect("{")
                _attributes(tokens)
            elif kind.text == "node":
                name = " ".join(tokens.words("{"))
                declaration.add_node(name, _states(_attributes(tokens)))
            elif kind.text == "potential":
                tokens.expect("(")
                family = tokens.words(")", skipped="|")
                tokens.expect("{")
                potentials.append((token.line, family, _attributes(tokens)))
            elif kind.text in ("continuous", "decision", "utility", "function", "instance"):
                raise BayeswoodError(
                    "Only discrete chance nodes are read, and this one is marked {text!r}. Change "
                    "it or remove it.",
                    text=kind.text,
                )
            elif kind.text == "class" and not declaration.columns and not is_in_class:
                tokens.words("{")
                is_in_class = True
            elif is_in_class and kind.text == "}":
                is_in_class = False
            elif is_in_class:  # an attribute of the class
                tokens.expect("=")
                tokens.words(";", skipped="()")
            else:
                raise tokens.error(alternatives(map(repr, ("net", "node", "potential"))), token)
    for line, family, attributes in potentials:
        with at_line(line):
            if not family:
                raise BayeswoodError("The potential names no node.")
            if "data" not in attributes:
                raise BayeswoodError(
                    "The potential of {family!r} has no data, and formulas are not read. In "
                    "Hugin, turn it into a table of numbers.",
                    family=family[0],
                )
            lines = declaration.blank_table(family[0], family[1:])
        with at_line(attributes["data"][0]):
            lines.set_all(attributes["data"][1])
            declaration.add_table(lines)
    return restore(declaration.network(), tokens.remarks)


def dumps(network: Discrete, reversible: Pairs) -> str:
    warn_of_constants(network, "NET")
    spelled, places = spell(network, reversible, _plain), positions(network)
    bottom = max(y for _, y in places)  # Hugin measures upwards
    text = ["net", "{", "  node_size = (100 40);", "}"]
    for (name, states, remark), (x, y) in zip(spelled.values(), places, strict=True):
        text += [f"% {remark}"] if remark else []
        quoted = " ".join(f'"{state}"' for state in states)
        text += [f"node {name}", "{", f"  states = ({quoted});", f'  label = "{name}";']
        text += [f"  position = ({x} {bottom - y});", "}"]
    for factor in network.factors:
        *parents, node = (spelled[name].name for name in factor.scope)
        nested = [f"({' '.join(line)})" for line in probability_lines(factor.log_table)]
        for size in reversed(factor.log_table.shape[:-1]):
            starts = range(0, len(nested), size)
            nested = ["(" + "\n    ".join(nested[at : at + size]) + ")" for at in starts]
        given = f" | {' '.join(parents)}" if parents else ""
        text += [f"potential ({node}{given})", "{", f"  data = {nested[0]};", "}"]
    return "\n".join(text) + "\n"


def _plain(text: str, is_state: bool) -> str:
    """A node's name is an identifier. A state is quoted, but pyAgrum takes only ASCII in it."""
    if is_state:
        return re.sub(r'[^ -~]|["\\]', "_", unaccented(text)).strip() or "_"
    name = identifier(text, "n")
    return f"{name}_" if name in _KEYWORDS else name
