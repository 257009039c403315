"""Every method: its speed on adult beside J48, and a table of results on the other data sets.

python benchmarks/all_methods.py [DATA_FOLDER] [--only speed|table] [--method M]...
"""

import argparse
import gzip
import re
import statistics
import sys
import tempfile
import warnings
from pathlib import Path

from timing import report, timed, weka, whole_process

import bayeswood as bw
from bayeswood.methods import NAMES

MOST_MEGABYTES = 1000
# A process of its own for each method, so that the peak memory is that method's.
FIT = """
import sys, time, bayeswood as bw
rows = bw.read(sys.argv[1])
start = time.perf_counter()
model = bw.fit(rows, rows.column_names[-1], sys.argv[2])
print(time.perf_counter() - start, model.to_dict()["n_rows"])
"""


def j48(path, folder):
    """J48's own figure for building its tree, which leaves out reading, and the rows it saw."""
    if not (command := weka()):
        return None, None
    plain = folder / "adult.arff"
    plain.write_bytes(gzip.decompress(path.read_bytes()))
    command = [*command, "weka.classifiers.trees.J48", "-t", plain, "-no-cv"]
    texts = [whole_process(command, runs=1)[2] for _ in range(3)]
    seconds = [float(re.search(r"build model: ([\d.]+)", text)[1]) for text in texts]
    return statistics.median(seconds), int(re.search(r"Number of Instances\s+(\d+)", texts[0])[1])


def speed(path, methods, folder):
    peer_seconds, peer_rows = j48(path, folder)
    for method in methods:
        _, megabytes, printed = whole_process([sys.executable, "-c", FIT, path, method], runs=1)
        seconds, n_rows = printed.split()
        assert peer_rows in (None, int(n_rows)), "J48 saw other rows"
        work = f"{method} on adult, {int(n_rows):,} rows"
        report(work, float(seconds), {"J48": (peer_seconds, 1)}, megabytes)
        if megabytes >= MOST_MEGABYTES:
            print(f"    memory: target {MOST_MEGABYTES} MB, MISSED")
    if "lbr" in methods:
        lazy_predictions(bw.read(path))


def lazy_predictions(rows):
    """Each figure starts from a fresh model, which remembers no search."""
    n_train = 2 * len(rows) // 3
    train, test = rows.slice(0, n_train), rows.slice(n_train)

    def milliseconds(predict, n_rows):
        model = bw.fit(train, rows.column_names[-1], "lbr")
        return 1000 * timed(lambda: predict(model), runs=1)[0] / n_rows

    singles = test.slice(0, 500).to_pylist()
    together = milliseconds(lambda model: model.predict(test), len(test))
    in_turn = milliseconds(lambda model: list(map(model.predict_one, singles)), len(singles))
    first = [milliseconds(lambda m, row=row: m.predict_one(row), 1) for row in singles[:9]]
    print(f"lbr, fitted on {n_train:,} rows of adult, per prediction:")
    print(f"    {len(test):,} rows in one call: {together:.3g} ms")
    print(f"    {len(singles)} rows, one call each: {in_turn:.3g} ms")
    print(f"    a model's first row: {statistics.median(first):.3g} ms")


def measures(rows, method, folder):
    """Ten-fold accuracy and log loss; the file's size and the seconds of a fit on all the rows."""
    target = rows.column_names[-1]
    result = bw.evaluate(rows, target, method, folds=10)
    seconds, model = timed(lambda: bw.fit(rows, target, method), runs=1)
    model.save(folder / "model.json")
    return result.accuracy, result.log_loss, (folder / "model.json").stat().st_size, seconds


def table(paths, methods, folder):
    sets = [bw.read(path) for path in paths]
    print(
        f"Means over {len(sets)} data sets: {', '.join(p.name.split('.arff')[0] for p in paths)}."
    )
    print("Accuracy and log loss are from 10 folds; size and time from one fit on all rows.\n")
    print("| method | accuracy | log loss | model file, kB | fit, ms |\n|---|--:|--:|--:|--:|")
    for method in (each for each in methods if each != "risk-score"):  # it takes only two classes
        by_set = [measures(rows, method, folder) for rows in sets]
        accuracy, loss, size, seconds = map(statistics.mean, zip(*by_set, strict=True))
        cells = f"{accuracy:.2%} | {loss:.3f} | {size / 1000:,.0f} | {1000 * seconds:,.0f}"
        print(f"| `{method}` | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    parser.add_argument("data", nargs="?", type=Path, default=beside, help="folder of ARFF files")
    parser.add_argument("--only", choices=["speed", "table"])
    parser.add_argument("--method", action="append", choices=NAMES)
    given = parser.parse_args()
    adult, methods = given.data / "adult.arff.gz", given.method or NAMES
    if not adult.exists():
        parser.error(f"{adult} is not there. Name the folder of the reference data sets.")
    warnings.simplefilter("ignore", bw.BayeswoodWarning)
    with tempfile.TemporaryDirectory() as folder:
        if given.only != "table":
            speed(adult, methods, Path(folder))
        if given.only != "speed":
            table(sorted(set(given.data.glob("*.arff*")) - {adult}), methods, Path(folder))


if __name__ == "__main__":
    main()
