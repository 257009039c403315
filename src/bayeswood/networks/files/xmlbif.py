"""XMLBIF 0.3, as Weka, pgmpy and pyAgrum write it."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any
from xml.parsers import expat

from bayeswood.base.messages import BayeswoodError
from bayeswood.networks.declared import Draft, at_line
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.names import probability_lines, restore, spell

_MOST_DEPTH = 20


@dataclass
class _Element:
    tag: str
    line: int
    kind: str = ""
    pieces: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, tag: str) -> list["_Element"]:
        return [child for child in self.children if child.tag == tag]

    def texts(self, tag: str) -> list[str]:
        return [child.text for child in self.all(tag)]

    def one(self, tag: str) -> "_Element":
        found = self.all(tag)
        if len(found) != 1:
            raise BayeswoodError(
                f"line {self.line}: XMLBIF 0.3 needs one <{tag}> here, and there are {len(found)}."
            )
        return found[0]


def _parse(text: str) -> _Element:
    parser = expat.ParserCreate()
    path = [_Element("", 1)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > _MOST_DEPTH:
            refuse(f"The elements are nested over {_MOST_DEPTH} deep, and XMLBIF needs 4.")
        element = _Element(tag.upper(), parser.CurrentLineNumber, attributes.get("TYPE", ""))
        path[-1].children.append(element)
        path.append(element)

    def refuse(reason: str) -> None:
        raise BayeswoodError(f"line {parser.CurrentLineNumber}: {reason}")

    def refuse_entity(*_: Any) -> None:
        refuse("XML entities of the file's own are not read. Write out their text instead.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = lambda piece: path[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.specified_attributes = True  # a long default would be copied into every element
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise BayeswoodError(
            f"line {error.lineno}: The XML is broken ({expat.ErrorString(error.code)})."
        ) from None
    return path[0]


def loads(text: str, max_cells: int) -> Discrete:
    network = _parse(text).one("BIF").one("NETWORK")
    draft, remarks = Draft(max_cells), []
    for variable in network.all("VARIABLE"):
        with at_line(variable.line):
            if variable.kind.lower() in ("decision", "utility"):
                raise BayeswoodError(f"A {variable.kind} node has no place in a Bayesian network.")
            draft.add_node(variable.one("NAME").text, variable.texts("OUTCOME"))
            remarks += variable.texts("PROPERTY")
    for definition in network.all("DEFINITION"):
        with at_line(definition.line):
            lines = draft.blank_table(definition.one("FOR").text, definition.texts("GIVEN"))
            table = definition.one("TABLE")
        with at_line(table.line):
            lines.set_all(table.text.split())
            draft.add_table(lines)
    return restore(draft.network(), remarks)


def dumps(network: Discrete) -> str:
    def element(tag: str, content: str) -> str:
        return f"  <{tag}>{escape(content, quote=False)}</{tag}>"

    spelled = spell(network, _plain)
    text = ['<?xml version="1.0" encoding="UTF-8"?>', '<BIF VERSION="0.3">', "<NETWORK>"]
    text.append("<NAME>unknown</NAME>")
    for name, states, remark in spelled.values():
        text += ['<VARIABLE TYPE="nature">', element("NAME", name)]
        text += [element("OUTCOME", state) for state in states]
        text += [element("PROPERTY", remark)] if remark else []
        text.append("</VARIABLE>")
    for factor in network.factors:
        *parents, node = (spelled[name].name for name in factor.scope)
        text += ["<DEFINITION>", element("FOR", node)]
        text += [element("GIVEN", parent) for parent in parents]
        lines = "".join(f"\n    {' '.join(line)}" for line in probability_lines(factor.log_table))
        text += [element("TABLE", lines + "\n  "), "</DEFINITION>"]
    return "\n".join([*text, "</NETWORK>", "</BIF>", ""])


def _plain(text: str, is_state: bool) -> str:
    """XML cannot hold control characters, and its readers tidy white space."""
    return " ".join(re.sub("[\0-\x1f\ufffe\uffff]", " ", text).split()) or "_"
