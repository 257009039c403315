"""Fail if modules import each other in a circle, even inside a function or for types alone."""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("bayeswood", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    TopologicalSorter(imports).prepare()
except CycleError as error:
    sys.exit("Import cycle: " + " -> ".join(reversed(error.args[1])))
