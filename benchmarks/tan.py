"""TAN against bnlearn's, from a table in memory to a fitted model.

python benchmarks/tan.py [ROWS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import timing

import bayeswood as bw

BNLEARN = """
suppressMessages(library(bnlearn))
rows <- read.csv(commandArgs(TRUE)[1], colClasses = "factor")
learn <- function() bn.fit(tree.bayes(rows, "welfare"), rows, method = "bayes")
seconds <- numeric(3)
for (run in 1:3) seconds[run] <- system.time(model <- learn())[["elapsed"]]
cat(median(seconds), paste(arcs(model)[, 1], arcs(model)[, 2], sep = ">"), "\\n")
"""


def binned_survey(n_rows):
    """Categories throughout, as bnlearn needs."""
    frame = pd.read_csv(timing.survey(n_rows))
    for name, cuts in bw.fit(frame, "welfare", "nb").cuts.items():
        frame[name] = np.searchsorted(cuts, frame[name])
    return frame.astype("category")


def bnlearn(frame):
    """Its seconds and its arcs between attributes."""
    if not (rscript := timing.rscript("bnlearn")):
        return None, None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "survey.csv"
        frame.to_csv(path, index=False)
        seconds, *arcs = timing.whole_process([*rscript, BNLEARN, path], runs=1)[2].split()
    return float(seconds), {tuple(arc.split(">")) for arc in arcs if not arc.startswith("welfare>")}


def main(n_rows):
    frame = binned_survey(n_rows)
    ours, model = timing.timed(lambda: bw.fit(frame, "welfare", "tan"))
    theirs, their_arcs = bnlearn(frame)
    arcs = {term.attributes for term in model._predictor.members[0] if len(term.attributes) == 2}
    if their_arcs not in (None, arcs):
        sys.exit(f"The trees differ in {sorted(arcs ^ their_arcs)}")
    timing.report(f"tan, {n_rows:,} rows of 20 attributes", ours, {"bnlearn": (theirs, 3)})


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or [50_000, 1_000_000]):
        main(size)
