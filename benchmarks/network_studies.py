"""EM against pyAgrum, graphs from rows with missing cells, and the bootstrap against bnlearn.

Usage: python benchmarks/network_studies.py [em] [graphs] [bootstrap] [threads] [--folder FOLDER],
where FOLDER holds alarm.bif, child.bif and insurance.bif from the bnlearn network repository. By
default it is ../shared/networks. Each peer takes several minutes, and runs once.
"""

import argparse
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from timing import report, rscript, timed, whole_process

import bayeswood as bw
from bayeswood import network

MISSING = 0.2
REPEATS = 200
SEEDS = range(201, 209)  # none of those on which the search's constants were chosen
BNLEARN = """
suppressMessages(library(bnlearn))
rows <- read.csv("{path}", colClasses = "factor")
seconds <- system.time(arcs <- boot.strength(rows, R = {repeats}, algorithm = "hc"))[["elapsed"]]
write.csv(arcs, "{path}.arcs", row.names = FALSE)
cat(seconds, "\\n")
"""


def with_gaps(truth, n_rows, seed):
    frame = truth.sample(n_rows, seed).to_pandas()
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < MISSING)


def em(folder, scratch):
    """Both start from the known cells' counts, add 1 to each count, and read a CSV file."""
    truth, path = network.read(folder / "alarm.bif"), scratch / "gaps.csv"
    with_gaps(truth, 5000, 1).to_csv(path, index=False, na_rep="?")
    ours, net = timed(lambda: network.fit(path, truth))
    theirs = None
    if find_spec("pyagrum"):
        import pyagrum

        template = pyagrum.loadBN(str(folder / "alarm.bif"))
        learner = pyagrum.BNLearner(str(path), template, ["?"])
        learner.useSmoothingPrior(1).useEMWithDiffCriterion(1e-3, 0.0)
        theirs, fitted = timed(lambda: learner.learnParameters(template.dag()), runs=1)
    report("EM, alarm, 5,000 rows, 20% missing", ours, {"pyAgrum": (theirs, 50)})
    if theirs is not None:
        apart = max(largest_difference(net, fitted, node) for node in net.nodes)
        print(f"    after its {learner.EMnbrIterations()} steps the tables differ by {apart:.2g}")
        assert apart < 0.001


def largest_difference(net, fitted, node):
    parents, theirs = net.parents(node), fitted.cpt(node)
    lines = net.table(node) if parents else {(): net.table(node)}
    return max(
        abs(theirs[dict(zip(parents, map(str, key), strict=True))] - [*line.values()]).max()
        for key, line in lines.items()
    )


def graphs(folder, scratch):
    print("Structural Hamming distance from the truth, 5,000 rows, 20% missing, for each sample:")
    for name in ("alarm", "child", "insurance"):
        truth = network.read(folder / f"{name}.bif")
        samples = [with_gaps(truth, 5000, seed) for seed in SEEDS]
        for use_em in (True, False):
            found = [network.learn(rows, em=use_em).distance(truth) for rows in samples]
            print(f"    {name}, em={use_em}: mean {np.mean(found):.1f} of {found}", flush=True)


def bootstrap(folder, scratch):
    """Each is timed on rows that it has already read. bnlearn has one thread, and so have we."""
    truth, path = network.read(folder / "alarm.bif"), scratch / "alarm.csv"
    truth.sample(20_000).to_pandas().to_csv(path, index=False)
    rows, options = bw.read(path), {"repeats": REPEATS, "search": "hill-climbing"}
    ours, arcs = timed(lambda: network.bootstrap(rows, threads=1, **options), runs=1)
    theirs = None
    if command := rscript("bnlearn"):
        script = BNLEARN.format(path=path, repeats=REPEATS)
        theirs = float(whole_process([*command, script], runs=1)[2])
    report(f"{REPEATS} bootstrap repeats, alarm, 20,000 rows", ours, {"bnlearn": (theirs, 20)})
    if theirs is not None:
        import pandas as pd

        strengths, table = arcs.strengths, pd.read_csv(f"{path}.arcs").to_numpy()
        pairs = np.array([(strengths[a, b], strength) for a, b, strength, _ in table])
        apart = abs(pairs[:, 0] - pairs[:, 1])[pairs.any(axis=1)]
        print(f"    strengths differ by {apart.mean():.3f} on average, at most {apart.max():.3f}")


def threads(folder, scratch):
    """The bootstrap on two threads, against one. Nothing else should be running."""
    for name, n_rows in [("alarm", 20_000), ("alarm", 5000), ("insurance", 5000)]:
        rows = bw.read(network.read(folder / f"{name}.bif").sample(n_rows).to_pandas())
        for search, repeats in {"hill-climbing": REPEATS, "tabu": 50, "orders": 20}.items():
            run = partial(network.bootstrap, rows, repeats, search=search)
            (one, alone), (two, shared) = (timed(partial(run, threads=n), runs=3) for n in (1, 2))
            assert (alone.strengths, alone.directions) == (shared.strengths, shared.directions)
            work = f"{repeats} repeats of {search}, {name}, {n_rows:,} rows, two threads"
            report(work, two, {"one thread": (one, 1.6)})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (em, graphs, bootstrap, threads)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument(
        "--folder", type=Path, default=Path(__file__).parents[2] / "shared/networks"
    )
    given = parser.parse_args()
    if not (given.folder / "alarm.bif").exists():
        sys.exit(f"{given.folder} has no alarm.bif.\n{__doc__}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.parts:
            parts[name](given.folder, Path(scratch))
