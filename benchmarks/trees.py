"""c45 beside J48, C5.0 and scikit-learn, on rows already in memory. `--large` adds 1M rows."""

import re
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.tree import DecisionTreeClassifier
from timing import BAYESWOOD, DATA, report, rscript, survey, timed, weka, whole_process

import bayeswood as bw

J48 = "weka.classifiers.trees.J48"
C50 = """
library(C50); rows <- read.csv("{}", stringsAsFactors = TRUE, na.strings = "")
cat(C5.0(rows[-ncol(rows)], rows$welfare)$output)
"""


def j48(path, *flags):
    """The seconds that J48 says it took to build, and the size of its tree."""
    printed = whole_process([*weka(), J48, "-t", path, "-no-cv", "-v", *flags], runs=1)[2]
    seconds = re.search(r"build model: ([\d.]+)", printed)[1]
    return float(seconds), int(re.search(r"Size of the tree :\s+(\d+)", printed)[1])


def c50(path):
    """The seconds that C5.0 says it took. R spends longer than that on handing it the rows."""
    if not (command := rscript("C50")):
        return None
    printed = whole_process([*command, C50.format(path)], runs=1)[2]
    return float(re.search(r"Time: ([\d.]+) secs", printed)[1])


def scikit_learn(table):
    """Its entropy tree, on levels that are already coded as numbers."""
    frame = table.to_pandas(strings_to_categorical=True)
    coded = frame.apply(lambda c: c.cat.codes if c.dtype == "category" else c).to_numpy(np.float32)
    peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
    return timed(lambda: peer.fit(coded[:, :-1], coded[:, -1]), runs=1)[0]


def fit(n_rows, missing, targets):
    table = pq.read_table(survey(n_rows, ".parquet", missing))
    ours, model = timed(lambda: bw.fit(table, "welfare", "c45"), runs=5 if n_rows < 1e6 else 3)
    size, csv = len(model._predictor.column), survey(n_rows, ".csv", missing)
    peers = {
        "C5.0": (c50(csv), targets.get("C5.0")),
        "scikit-learn": (scikit_learn(table), targets.get("scikit-learn")),
    }
    for flags in ([], ["-doNotMakeSplitPointActualValue"]) if "J48" in targets else ():
        name = " ".join(["J48", *flags])
        seconds, theirs = j48(survey(n_rows, ".arff", missing), *flags) if weka() else (None, size)
        assert theirs == size, f"{name} has {theirs} nodes and c45 has {size}"
        peers[name] = (seconds, targets.get(name))
    command = [*BAYESWOOD, "fit", csv, "--target", "welfare", "--method", "c45"]
    peak = whole_process(command, runs=1)[1]
    report(f"c45, {n_rows:,} rows, {missing:.0%} missing, {size:,} nodes", ours, peers, peak)
    for method in ("id3", "cart", "chaid"):
        report(f"    {method}", timed(lambda m=method: bw.fit(table, "welfare", m), runs=1)[0], {})


def iris():
    header, *rows = (Path(__file__).parent.parent / "examples" / "iris.csv").read_text().split()
    classes = ",".join(sorted({row.split(",")[-1] for row in rows}))
    attributes = [f"@attribute {name} numeric" for name in header.split(",")[:-1]]
    lines = ["@relation iris", *attributes, f"@attribute class {{{classes}}}", "@data", *rows]
    DATA.mkdir(exist_ok=True)
    (path := DATA / "iris.arff").write_text("\n".join(lines) + "\n")
    command = [*BAYESWOOD, "evaluate", path, "--target", "class", "--method", "c45"]
    ours, _, printed = whole_process(command, runs=7)
    theirs = None
    if weka():
        theirs, _, said = whole_process([*weka(), J48, "-t", path, "-v"], runs=7)
        accuracy = float(re.search(r"Correctly Classified Instances +\d+ +([\d.]+)", said)[1])
        assert f"{accuracy:.2f}%" in printed, "the accuracies differ"
    report("iris, c45, 10 folds, whole process", ours, {"Weka": (theirs, 1)})


if __name__ == "__main__":
    iris()
    fit(100_000, 0.0, {"J48": 60, "C5.0": 6, "scikit-learn": 10})
    fit(100_000, 0.05, {"J48": 25})
    if "--large" in sys.argv:
        fit(1_000_000, 0.0, {"C5.0": 5, "scikit-learn": 10})
