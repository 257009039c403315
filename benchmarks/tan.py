"""TAN against bnlearn's, from a table in memory to a fitted model.

python benchmarks/tan.py [TABLE]...

A table is a number of survey rows, or a file whose last column is the class. By default they are
../shared/data/adult.arff.gz, if it is there, and 200,000 rows. Both sides get the same complete
rows, already binned.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import timing

import bayeswood as bw

ADULT = Path(__file__).parent.parent.parent / "shared" / "data" / "adult.arff.gz"
BNLEARN = """
suppressMessages(library(bnlearn))
rows <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", check.names = FALSE)
learn <- function() bn.fit(tree.bayes(rows, names(rows)[ncol(rows)]), rows, method = "bayes")
seconds <- numeric(5)
for (run in 1:5) seconds[run] <- system.time(model <- learn())[["elapsed"]]
cat(median(seconds), paste(arcs(model)[, 1], arcs(model)[, 2], sep = ">"), "\\n")
"""


def binned(path):
    """Categories throughout, and no missing values, as bnlearn needs."""
    frame = bw.read(path).to_pandas().dropna()
    for name, cuts in bw.fit(frame, frame.columns[-1], "nb").cuts.items():
        frame[name] = np.searchsorted(cuts, frame[name])
    return frame.astype(str).astype("category")


def bnlearn(frame):
    """Its seconds and its arcs between attributes."""
    if not (rscript := timing.rscript("bnlearn")):
        return None, None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "survey.csv"
        frame.to_csv(path, index=False)
        seconds, *arcs = timing.whole_process([*rscript, BNLEARN, path], runs=1)[2].split()
    arcs = {tuple(arc.split(">")) for arc in arcs}
    return float(seconds), {arc for arc in arcs if arc[0] != frame.columns[-1]}


def main(path):
    frame = binned(path)
    ours, model = timing.timed(lambda: bw.fit(frame, frame.columns[-1], "tan"))
    theirs, their_arcs = bnlearn(frame)
    arcs = {term.attributes for term in model._predictor.members[0] if len(term.attributes) == 2}
    if their_arcs not in (None, arcs):
        sys.exit(f"The trees differ in {sorted(arcs ^ their_arcs)}")
    work = f"tan, {path.name}, {len(frame):,} rows of {len(model.attributes)} attributes"
    timing.report(work, ours, {"bnlearn": (theirs, 3)})


if __name__ == "__main__":
    for table in sys.argv[1:] or [*map(str, filter(Path.exists, [ADULT])), "200000"]:
        main(timing.survey(int(table)) if table.isdigit() else Path(table))
