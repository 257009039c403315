"""The English templates of the library's messages, found in its source."""

import ast
import re
from itertools import product

# What these are given is never shown as a message.
_SILENT = ("ValueError", "TypeError", "Trouble", "option", "re.", "compute.")


def templates_in(path):
    """Each text of a module that reads as prose, with `{}` in place of each value."""
    found = (text for node in _texts(ast.parse(path.read_bytes())) for text in _spellings(node))
    return {text for text in found if re.search(r"[A-Za-z]{2,}[,.:]? [a-z{]|} [a-z]{2,}", text)}


def _texts(node):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return
    if isinstance(node, ast.Call):
        if (called := ast.unparse(node.func)).startswith(_SILENT):
            return
        if called == "counted" and isinstance(noun := node.args[1], ast.Constant):
            for ending in ("", "es" if noun.value.endswith("s") else "s"):
                yield ast.Constant(f"{{}} {noun.value}{ending}")
            return
        if called == "unknown" and isinstance(kind := node.args[0], ast.Constant):
            yield ast.Constant(f"There is no {kind.value} {{}}.{{}}")
            return
    if _is_text(node):
        yield node
        for value in _values(node):
            yield from _texts(value)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _texts(child)


def _is_text(node):
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Add) and any(map(_is_text, _parts(node)))
    if isinstance(node, ast.IfExp):
        return all(map(_is_text, _parts(node)))
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _parts(node):
    match node:
        case ast.BinOp():
            return [node.left, node.right]
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.JoinedStr():
            return [p.value if isinstance(p, ast.FormattedValue) else p for p in node.values]
    return []


def _values(node):
    return [v for part in _parts(node) for v in (_values(part) if _is_text(part) else [part])]


def _spellings(node):
    if not _is_text(node):
        return ["{}"]
    if isinstance(node, ast.Constant):
        return [re.sub(r"\{\w+(?:[!:][^}]*)?\}", "{}", node.value)]
    each = list(map(_spellings, _parts(node)))
    if isinstance(node, ast.IfExp):
        return [*each[0], *each[1]]
    return ["".join(parts) for parts in product(*each)]
