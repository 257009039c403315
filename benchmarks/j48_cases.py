"""Cases for J48's options, made from examples/. Run this with WEKA_JAR set to record its trees."""

import csv
import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import weka

ROOT = Path(__file__).parent.parent
RECORDED = ROOT / "tests" / "fixtures" / "j48-options.json"


class Case(NamedTuple):
    example: str
    options: dict
    weighted: bool = False
    scale: int = 1  # of the weights


CASES = {
    "raising": Case("iris", {"min_leaf": 3, "pruning_confidence": 0.25}, weighted=True),
    "no-raising": Case(
        "iris", {"min_leaf": 3, "pruning_confidence": 0.25, "subtree_raising": False}, weighted=True
    ),
    "light-pruning": Case("breast-cancer", {"pruning_confidence": 0.5, "min_leaf": 1}),
    "heavy-pruning": Case("breast-cancer", {"pruning_confidence": 0.001}),
    "large-leaves": Case("breast-cancer", {"min_leaf": 27, "prune": False}),
    "weighted": Case("wine", {}, weighted=True),
    "weighted-unpruned": Case("iris", {"prune": False, "min_leaf": 3}, weighted=True),
    "heavy-rows": Case("iris", {}, weighted=True, scale=7),
}


def arff_text(case, weight_column=False, in_pieces=False):
    """The example's last columns, with some cells blanked and some classes changed.

    `in_pieces` writes each row as equal copies that weigh at most 1.
    """
    with (ROOT / "examples" / f"{case.example}.csv").open(encoding="utf-8") as file:
        _, *rows = (row[-14:] for row in csv.reader(file))
    classes = sorted({row[-1] for row in rows})
    lines = [
        "@relation example",
        *(f"@attribute x{place} numeric" for place in range(len(rows[0]) - 1)),
    ]
    lines.append(f"@attribute class {{{','.join(classes)}}}")
    lines += ["@attribute w numeric", "@data"] if weight_column else ["@data"]
    for number, (*values, label) in enumerate(rows):
        cells = ["?" if (4 * number + at) % 41 == 0 else v for at, v in enumerate(values)]
        cells.append(classes[0] if number % 11 == 0 else label)
        weight = round((0.3 + number % 7 * 0.4) * case.scale, 1) if case.weighted else 1
        copies = math.ceil(weight) if in_pieces else 1
        cells.append(f"{weight / copies}" if weight_column else f"{{{weight / copies}}}")
        lines += [",".join(cells)] * copies
    return "\n".join(lines) + "\n"


def j48(path, options):
    """The lines of the tree that J48 prints, given c45's options."""
    flags = ["-M", str(options.get("min_leaf", 2))]
    if not options.get("prune", True):
        flags.append("-U")
    else:
        flags += ["-C", str(options.get("pruning_confidence", 0.25))]
        flags += [] if options.get("subtree_raising", True) else ["-S"]
    command = [*weka(), "weka.classifiers.trees.J48", "-t", path, "-no-cv", "-v", *flags]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return printed.split("------------------\n")[1].split("Number of Leaves")[0].strip().split("\n")


if __name__ == "__main__":
    trees = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.arff"
        for name, case in CASES.items():
            path.write_text(arff_text(case))
            trees[name] = j48(path, case.options)
            if case.scale > 1:
                path.write_text(arff_text(case, in_pieces=True))
                trees[f"{name}-in-pieces"] = j48(path, case.options)
    RECORDED.write_text(json.dumps(trees, indent=1) + "\n")
