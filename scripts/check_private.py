"""Fail if a package imports or reads an underscored name that only other packages define."""

import ast
import re
import sys
from collections import defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "src" / "bayeswood"
OF_NAMED_TUPLES = {"_asdict", "_fields", "_make", "_replace"}


def is_private(name):
    return name.startswith("_") and not name.endswith("_") and name not in OF_NAMED_TUPLES


def defined_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.id if isinstance(node, ast.Name) else node.attr


def reached_in(tree):
    """Each name with its line. An object's own members are its own affair."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from ((each.name, node.lineno) for each in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "super()"):
            yield node.attr, node.lineno
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "getattr":
            yield str(getattr(node.args[1], "value", "")), node.lineno


def faults():
    trees = {path: ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
    owners = defaultdict(set)
    for path, tree in trees.items():
        for name in defined_in(tree):
            owners[name].add(path.relative_to(PACKAGE).parts[0])
    for path, tree in trees.items():
        own = path.relative_to(PACKAGE).parts[0]
        for name, line in reached_in(tree):
            if is_private(name) and owners[name] and own not in owners[name]:
                yield f"{path}:{line}: {name} is private to {', '.join(sorted(owners[name]))}"
    for path in sorted(PACKAGE.rglob("*.html")):
        for line, text in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            for name in filter(is_private, re.findall(r"[\w)\]]\.(_\w+)", text)):
                yield f"{path}:{line}: a template reads {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
