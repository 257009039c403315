"""GeNIe's XDSL: chance nodes with a table, and deterministic ones.

In GeNIe's tables the last parent runs fastest. pyAgrum, up to 3.3.1 at least, reads and writes them
with the first parent fastest, so it needs the parents listed the other way round.
"""

import re
from html import escape

import numpy as np

from bayeswood.base.messages import BayeswoodError, unknown, warn
from bayeswood.base.phrases import Message, listed
from bayeswood.networks.declaration import Declaration, Lines, at_line
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.names import (
    distinct,
    identifier,
    positions,
    probability_lines,
    restore,
    spell,
)
from bayeswood.networks.files.native import Pairs, Stored
from bayeswood.networks.files.xml_tree import Element, parse, tidy
from bayeswood.networks.structure.constraints import place_of

_LAST_PYAGRUM_TRIED = (3, 3, 1)
# To XML this is one processing instruction, which GeNIe skips. pyAgrum's parser ends it at the
# first ">", and takes the first list of parents that it finds. So both get the right tables.
_FOR_PYAGRUM = "<?pyagrum ><parents>{}</parents><?end ?>"
# pyAgrum writes a state such as <5 without escaping it.
_RAW_STATE = re.compile(r'(?<=<state id=")[^"\n]*(?=" />)')


def loads(text: str, max_cells: int) -> Stored:
    text = _RAW_STATE.sub(lambda state: state[0].replace("<", "&lt;"), text)
    smile = parse(text, "XDSL").one("smile")
    nodes: dict[str, Element] = {}
    for node in smile.one("nodes").children:
        with at_line(node.line):
            _check_kind(node)
            if nodes.setdefault(node.attribute("id"), node) is not node:
                raise BayeswoodError(
                    "Node {attribute!r} is declared twice. Remove one.",
                    attribute=node.attribute("id"),
                )
    names, way = _names(smile, nodes), -1 if _is_pyagrums(smile) else 1
    declaration, remarks = Declaration(max_cells), []
    for key, name in names.items():
        with at_line(nodes[key].line):
            declaration.add_node(name, [state.attribute("id") for state in nodes[key].all("state")])
        remarks += nodes[key].texts("property")
    for key, node in nodes.items():
        with at_line(node.line):
            parents = [place_of(each, names) for each in " ".join(node.texts("parents")).split()]
            lines = declaration.blank_table(names[key], parents[::way])
            table = node.one("probabilities" if node.tag == "cpt" else "resultingstates")
        with at_line(table.line):
            words = table.text.split()
            lines.set_all(words if node.tag == "cpt" else _certain(lines, words))
            declaration.add_table(lines)
    return restore(declaration.network(), remarks)


def _is_pyagrums(smile: Element) -> bool:
    app = "".join(genie.attributes.get("app", "") for genie in smile.within("genie"))
    if not app.startswith("aGrUM"):
        return False
    if tuple(map(int, re.findall(r"[0-9]{1,9}", app)[:3])) > _LAST_PYAGRUM_TRIED:
        warn(
            "pyAgrum has so far ordered the tables of XDSL files otherwise than GeNIe, and this "
            "file, from a newer version, is read that way. Check the table of a node with two "
            "parents, or have pyAgrum save it as .bifxml."
        )
    return True


def _check_kind(node: Element) -> None:
    name = node.attribute("id")
    if node.tag in ("noisymax", "noisyadder"):
        raise BayeswoodError(
            "Node {name!r} is a {tag} node, and only whole tables are read. In GeNIe, change its "
            "type to a general chance node.",
            name=name,
            tag=node.tag,
        )
    if node.tag not in ("cpt", "deterministic") or "dynamic" in node.attributes:
        kind = "temporal" if "dynamic" in node.attributes else node.tag
        raise BayeswoodError(
            "Node {name!r} is of the kind {kind!r}. Only chance and deterministic nodes with "
            "states are read: change it or remove it.",
            name=name,
            kind=kind,
        )


def _names(smile: Element, nodes: dict[str, Element]) -> dict[str, str]:
    """For each id, the name that GeNIe shows, in the order drawn; the ids if two names agree."""
    shown = {
        key: "".join(each.texts("name")) or key
        for extensions in smile.all("extensions")
        for each in extensions.within("node")
        if (key := each.attributes.get("id", "")) in nodes
    }
    names = shown if len(shown) == len(nodes) else {key: shown.get(key, key) for key in nodes}
    return names if len({*names.values()}) == len(names) else {key: key for key in names}


def _certain(lines: Lines, results: list[str]) -> np.ndarray:
    """The table of a deterministic node, from its state on each line."""
    codes = {state: code for code, state in enumerate(lines.node.labels)}
    if len(results) != lines.n_lines:
        raise BayeswoodError(
            "Node {node!r} needs {n_lines:,} resulting states, not {n:,} ({results}).",
            node=lines.node.name,
            n_lines=lines.n_lines,
            n=len(results),
            results=listed(results),
        )
    for state in (state for state in results if state not in codes):
        raise unknown(Message("state"), state, codes)
    return np.array([codes[state] for state in results])[:, None] == np.arange(len(codes))


def dumps(network: Discrete, reversible: Pairs) -> str:
    spelled = spell(network, reversible, _plain)
    keys = distinct(network.names, lambda name: identifier(name, "n"))
    ids = dict(zip(network.names, keys, strict=True))
    text = ['<?xml version="1.0" encoding="UTF-8"?>', '<smile version="1.0" id="Network">']
    text.append("<nodes>")
    for factor in (network.factors[node] for node in network.order):  # parents must come first
        *parents, node = factor.scope
        _, states, remark = spelled[node]
        text += [f'  <cpt id="{ids[node]}">', *(f'    <state id="{each}" />' for each in states)]
        if len(parents) > 1:
            text.append("    " + _FOR_PYAGRUM.format(" ".join(ids[name] for name in parents[::-1])))
        if parents:
            text.append(f"    <parents>{' '.join(ids[name] for name in parents)}</parents>")
        numbers = " ".join(map(" ".join, probability_lines(factor.log_table)))
        text.append(f"    <probabilities>{numbers}</probabilities>")
        if remark:
            text.append(f'    <property id="bayeswood">{escape(remark, quote=False)}</property>')
        text.append("  </cpt>")
    text += ["</nodes>", "<extensions>", '<genie version="1.0" app="bayeswood" name="Network">']
    for node, (x, y) in zip(network.names, positions(network), strict=True):
        text += [
            f'  <node id="{ids[node]}">',
            f"    <name>{escape(spelled[node].name, quote=False)}</name>",
            '    <interior color="e5f6f7" />',
            '    <outline color="000080" />',
            '    <font color="000000" name="Arial" size="8" />',
            f"    <position>{x} {y} {x + 100} {y + 40}</position>",
            "  </node>",
        ]
    return "\n".join([*text, "</genie>", "</extensions>", "</smile>", ""])


def _plain(text: str, is_state: bool) -> str:
    """A node has a free name beside its id, but a state has only the id."""
    return identifier(text, "s") if is_state else tidy(text)
