"""Hill climbing and exact queries, against pyAgrum and bnlearn.

Usage: python benchmarks/networks.py [FOLDER], where FOLDER holds alarm.bif and insurance.bif
from the bnlearn network repository. By default it is ../shared/networks.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from timing import BAYESWOOD, DATA, report, rscript, timed, whole_process

import bayeswood as bw
from bayeswood import network
from bayeswood.formats.writers import write_table

ROWS = 200_000
QUERIES = 300
BNLEARN = """
suppressMessages(library(bnlearn))
rows <- read.csv("{path}", colClasses = "factor")
seconds <- system.time(found <- hc(rows, score = "bic"))[["elapsed"]]
cat(seconds, sprintf("%.3f", score(found, rows, type = "bic")), "\\n")
"""


def climb_with_pyagrum(path, rows):
    import pyagrum

    learner = pyagrum.BNLearner(str(path))
    learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
    seconds, graph = timed(learner.learnDAG, runs=1)
    arcs = [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in graph.arcs()]
    return seconds, network.fit(rows, arcs).score(rows)


def climb_with_bnlearn(path):
    _, _, printed = whole_process([*rscript("bnlearn"), BNLEARN.format(path=path)], runs=1)
    return tuple(map(float, printed.split()))


def learning(folder):
    """Each program is timed on rows that it has already read. Ours also fits the tables."""
    truth, path = network.read(folder / "alarm.bif"), DATA / f"alarm-{ROWS}.csv"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        write_table(truth.sample(ROWS), path)
    rows = bw.read(path)
    ours, net = timed(lambda: network.learn(rows, search="hill-climbing", score="bic"))
    command = [*BAYESWOOD, "network", "learn", path, "--search", "hill-climbing"]
    whole, megabytes, _ = whole_process(command)
    peers = {
        "pyAgrum": climb_with_pyagrum(path, rows) if find_spec("pyagrum") else (None, None),
        "bnlearn": climb_with_bnlearn(path) if rscript("bnlearn") else (None, None),
    }
    report(f"hill climbing, alarm, {ROWS:,} rows", ours, {k: (v[0], 20) for k, v in peers.items()})
    scores = {"ours": net.score(rows)} | {k: v[1] for k, v in peers.items() if v[1]}
    print("    BIC reached: " + ", ".join(f"{k} {v:,.0f}" for k, v in scores.items()))
    assert scores["ours"] > 1.005 * max(scores.values()), "a peer found a much better graph"
    report("the same from the CSV file, whole process (target 500 MB)", whole, {}, megabytes)
    seconds, net = timed(lambda: network.learn(rows), runs=1)
    report("the default search", seconds, {})
    print(f"    BIC {net.score(rows):,.0f}, the true graph's {truth.score(rows):,.0f}")
    print(f"    structural Hamming distance {net.distance(truth)}")


def querying(path):
    """Each query has its own target and up to eight observed nodes, so no answer can be reused."""
    net, rng = network.read(path), np.random.default_rng(0)
    cases = []
    for row in net.sample(QUERIES).to_pylist():
        target, *seen = rng.permutation(net.nodes)[: rng.integers(1, 10)].tolist()
        cases.append((target, {node: row[node] for node in seen}))
    ours, answers = timed(lambda: [[*net.query(*case).values()] for case in cases])
    peers = {"pyAgrum": (None, 1)}
    if find_spec("pyagrum"):
        import pyagrum

        loaded, peers = pyagrum.loadBN(str(path)), {}
        for kind in (pyagrum.LazyPropagation, pyagrum.VariableElimination):
            engine = kind(loaded)
            engine.setNumberOfThreads(1)  # its quickest, on tables this small
            seconds, theirs = timed(lambda engine=engine: [ask(engine, *case) for case in cases])
            np.testing.assert_allclose(np.concatenate(answers), np.concatenate(theirs), atol=1e-5)
            peers[f"pyAgrum {kind.__name__}"] = (seconds, 1)
    report(f"{QUERIES} exact queries, {path.stem}", ours, peers)


def ask(engine, target, evidence):
    engine.setEvidence(evidence)
    engine.setTargets({target})
    return engine.posterior(target).tolist()


if __name__ == "__main__":
    beside = Path(__file__).parent.parent.parent / "shared" / "networks"
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else beside
    if not (folder / "alarm.bif").exists():
        sys.exit(f"{folder} has no alarm.bif.\n{__doc__}")
    for name in ("alarm", "insurance"):
        querying(folder / f"{name}.bif")
    learning(folder)
