"""Graphviz's DOT language, for drawing."""

from bayeswood.networks.files.native import Stored


def dumps(stored: Stored) -> str:
    """The graph. An edge that PC left undirected has no arrowhead, and is dashed if disputed."""
    styles = dict.fromkeys(stored.undirected or (), " [dir=none]")
    styles |= dict.fromkeys(stored.conflicts, " [dir=none, style=dashed]")
    lines = [
        *(f"{_quoted(name)};" for name in stored.network.names),
        *(f"{_quoted(a)} -> {_quoted(b)}{styles.get((a, b), '')};" for a, b in stored.arcs),
    ]
    return "digraph network {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quoted(name: str) -> str:
    # Graphviz reads backslash sequences and HTML entities in the name that it draws.
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\0": "\\\\0", "&": "&amp;"}
    return '"' + name.translate(str.maketrans(escapes)) + '"'
