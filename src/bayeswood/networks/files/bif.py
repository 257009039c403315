"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import alternatives
from bayeswood.networks.declaration import Declaration, at_line
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.names import (
    in_letters,
    probability_lines,
    restore,
    spell,
    warn_of_constants,
)
from bayeswood.networks.files.native import Pairs, Stored
from bayeswood.networks.files.tokens import Token, Tokens

_TOKEN = re.compile(
    r"""(?P<space>[\s,]+) | //(?P<remark>[^\n]*) | (?P<comment>/\*.*?\*/) | "(?P<quoted>[^"]*)"
    | (?P<open>/\*|") | (?P<mark>[{}()\[\];|])
    | (?P<word>(?:[^\s,{}()\[\];|/"]|/(?![/*]))(?:[^\s,{}()\[\];|/]++|/(?![/*]))*+)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "default",
    "table",
}


class _Entry(NamedTuple):
    """A statement of a probability block: `table`, `default`, or `(` with the parents' states."""

    opening: Token
    states: list[str]
    numbers: list[str]


class _Parser(Tokens):
    def statements(self, *openings: str) -> Iterator[Token]:
        """The first token of each statement up to the block's end, but for properties."""
        while (token := self.expect(*openings, "property", "}")).text != "}":
            if token.text == "property":
                self.words(";", skipped="{}()[]|")
            else:
                yield token

    def variable(self) -> tuple[str, list[str]]:
        name, states = " ".join(self.words("{")), []
        for _ in self.statements("type"):
            self.expect("discrete")
            self.expect("[")
            count = " ".join(self.words("]"))
            self.expect("{")
            states = self.words("}")
            if count != str(len(states)):
                raise BayeswoodError(
                    "line {line}: Node {name!r} declares {count} states, but lists {n}. Correct "
                    "the number, or quote any state that has a space.",
                    line=self.line,
                    name=name,
                    count=count,
                    n=len(states),
                )
            self.expect(";")
        return name, states

    def probability(self) -> tuple[list[str], list[_Entry]]:
        self.expect("(")
        family = self.words(")", skipped="|")
        if not family:
            raise BayeswoodError("The probability block names no node.")
        self.expect("{")
        entries = [
            _Entry(token, self.words(")") if token.text == "(" else [], self.words(";"))
            for token in self.statements("(", "table", "default")
        ]
        return family, entries


def loads(text: str, max_cells: int) -> Stored:
    parser, declaration = _Parser(text, _TOKEN), Declaration(max_cells)
    blocks = []
    for token in parser:
        with at_line(token.line):
            if token.text == "network":
                parser.words("{")
                list(parser.statements())
            elif token.text == "variable":
                declaration.add_node(*parser.variable())
            elif token.text == "probability":
                blocks.append((token.line, *parser.probability()))
            else:
                raise parser.error(
                    alternatives(map(repr, ("network", "variable", "probability"))), token
                )
    for line, (node, *parents), entries in blocks:
        with at_line(line):
            lines = declaration.blank_table(node, parents)
            for entry in sorted(entries, key=lambda entry: entry.opening.text == "default"):
                with at_line(entry.opening.line):
                    if entry.opening.text == "table":
                        lines.set_all(entry.numbers, node_first=True)
                    elif entry.opening.text == "default":
                        lines.set_rest(entry.numbers)
                    else:
                        lines.set_line(entry.states, entry.numbers)
            declaration.add_table(lines)
    return restore(declaration.network(), parser.remarks)


def dumps(network: Discrete, reversible: Pairs) -> str:
    warn_of_constants(network, "BIF")
    spelled = spell(network, reversible, _plain)
    text = ["network unknown {", "}"]
    for name, states, remark in spelled.values():
        text += [f"// {remark}"] if remark else []
        text += [f"variable {name} {{"]
        text += [f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};", "}"]
    for factor in network.factors:
        *parents, node = (spelled[name] for name in factor.scope)
        given = f" | {', '.join(parent.name for parent in parents)}" if parents else ""
        text.append(f"probability ( {node.name}{given} ) {{")
        combinations = product(*(parent.states for parent in parents))
        for states_given, line in zip(
            combinations, probability_lines(factor.log_table), strict=True
        ):
            opening = f"({', '.join(states_given)})" if parents else "table"
            text.append(f"  {opening} {', '.join(line)};")
        text.append("}")
    return "\n".join(text) + "\n"


def _plain(text: str, is_state: bool) -> str:
    """The nearest word that the strictest reader, pyAgrum's, takes."""
    if is_state and re.fullmatch(r"-?[0-9]+", text):
        return text
    if not re.fullmatch(r"[A-Za-z_][\w.-]*", text, re.ASCII):
        text = re.sub(r"[^A-Za-z0-9.-]+", "_", in_letters(text)).strip("_")
    return text if re.match(r"[A-Za-z_]", text) and text not in _KEYWORDS else f"_{text}"
