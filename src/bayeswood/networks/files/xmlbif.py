"""XMLBIF 0.3, as Weka, pgmpy and pyAgrum write it."""

from html import escape

from bayeswood.base.messages import BayeswoodError
from bayeswood.networks.declaration import Declaration, at_line
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.names import probability_lines, restore, spell
from bayeswood.networks.files.native import Pairs, Stored
from bayeswood.networks.files.xml_tree import parse, tidy


def loads(text: str, max_cells: int) -> Stored:
    network = parse(text, "XMLBIF 0.3").one("BIF").one("NETWORK")
    declaration, remarks = Declaration(max_cells), []
    for variable in network.all("VARIABLE"):
        with at_line(variable.line):
            if (kind := variable.attributes.get("TYPE", "")).lower() in ("decision", "utility"):
                raise BayeswoodError("A {kind} node has no place in a Bayesian network.", kind=kind)
            declaration.add_node(variable.one("NAME").text, variable.texts("OUTCOME"))
            remarks += variable.texts("PROPERTY")
    for definition in network.all("DEFINITION"):
        with at_line(definition.line):
            lines = declaration.blank_table(definition.one("FOR").text, definition.texts("GIVEN"))
            table = definition.one("TABLE")
        with at_line(table.line):
            lines.set_all(table.text.split())
            declaration.add_table(lines)
    return restore(declaration.network(), remarks)


def dumps(network: Discrete, reversible: Pairs) -> str:
    def element(tag: str, content: str) -> str:
        return f"  <{tag}>{escape(content, quote=False)}</{tag}>"

    spelled = spell(network, reversible, lambda text, _: tidy(text))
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
