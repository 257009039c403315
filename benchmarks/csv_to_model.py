"""From a CSV file to a naive Bayes model, as a whole process.

python csv_to_model.py [ROWS]
"""

import importlib.util
import json
import re
import sys

from timing import BAYESWOOD, report, survey, weka, whole_process

READ = {
    "pandas": """
import pandas as pd
frame = pd.read_csv(sys.argv[1])
labels = frame.pop("welfare").astype("category").cat.codes
numbers = frame.select_dtypes("number")
codes = [frame[name].astype("category").cat.codes for name in frame if name not in numbers]
""",
    "polars": """
import polars as pl
frame = pl.read_csv(sys.argv[1])
numbers = frame.select(pl.selectors.numeric())
texts = frame.select(pl.selectors.string())
*codes, labels = (c.cast(pl.Enum(c.unique())).to_physical().to_numpy() for c in texts)
""",
}
FIT = """
import numpy as np
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer
bins = KBinsDiscretizer(10, encode="ordinal", subsample=None).fit_transform(numbers.to_numpy())
model = CategoricalNB().fit(np.column_stack([bins.astype(int), *codes]), labels)
print(int(model.class_count_.sum()), model.n_features_in_)
"""
ARROW = """
import sys
from pyarrow import csv
print(csv.read_csv(sys.argv[1]).num_rows)
"""
MOST_TIMES_ARROW = 1.3


def arrow_alone(path, rows):
    seconds, _, printed = whole_process([sys.executable, "-c", ARROW, path], runs=5)
    assert int(printed) == rows, printed
    return seconds


def with_scikit_learn(library, path, work):
    if not importlib.util.find_spec(library):
        return None
    script = f"import sys{READ[library]}{FIT}"
    seconds, _, printed = whole_process([sys.executable, "-c", script, path])
    assert tuple(map(int, printed.split())) == work, printed
    return seconds


def with_weka(path, rows):
    if not weka():
        return None
    command = [*weka(), "weka.classifiers.meta.FilteredClassifier", "-t", path, "-no-cv", "-v"]
    command += ["-F", "weka.filters.unsupervised.attribute.Discretize -F -B 10"]
    command += ["-W", "weka.classifiers.bayes.NaiveBayes"]
    seconds, _, printed = whole_process(command, runs=1)
    totals = re.search(r"\[total\](.*)", printed)[1].split()  # smoothing adds 10 to each class
    assert abs(sum(map(float, totals)) - rows) <= 30, totals
    return seconds


def main(rows=1_000_000):
    path = survey(rows)
    command = [*BAYESWOOD, "fit", path, "--target", "welfare", "--method", "nb", "--json"]
    seconds, megabytes, printed = whole_process(command, runs=5)
    model = json.loads(printed)
    work = (model["n_rows"], len(model["attributes"]))
    assert work == (rows, 20)
    peers = {
        "pandas + scikit-learn": (with_scikit_learn("pandas", path, work), 7),
        "polars + scikit-learn": (with_scikit_learn("polars", path, work), 3),
        "Weka": (with_weka(path, rows), 18),
    }
    report(f"{rows:,} CSV rows to nb", seconds, peers, megabytes)
    reading = arrow_alone(path, rows)
    print(
        f"    Arrow's reading alone: {reading:.3g} s, so we take {seconds / reading:.2f}x as long "
        f"(target {MOST_TIMES_ARROW}x{', MISSED' if seconds > MOST_TIMES_ARROW * reading else ''})"
    )
    print(f"    memory: target under 500 MB{', MISSED' if megabytes >= 500 else ''}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
