"""Naive Bayes probabilities from raw rows, against CategoricalNB on rows that are already coded.

python benchmarks/predict.py [ROWS]
"""

import sys
from functools import partial

import numpy as np
import polars as pl
from sklearn.naive_bayes import CategoricalNB
from timing import report, survey, timed

import bayeswood as bw

CALLS = 1000


def coded(frame, model):
    """The attributes as the model bins them, and the class, as integers."""
    columns = [
        np.searchsorted(model.cuts[column.name], column.to_numpy())
        if column.name in model.cuts
        else column.rank("dense").to_numpy().astype(np.int64) - 1
        for column in frame
    ]
    return np.column_stack(columns[:-1]), columns[-1]


def per_call(function, row):
    seconds, results = timed(lambda: [function(row) for _ in range(CALLS)], runs=3)
    return seconds / CALLS, results[0]


def main(n_rows=1_000_000):
    path = survey(n_rows)
    frame = pl.read_csv(path).rechunk()
    model = bw.fit(frame, "welfare", "nb", prior="empirical")
    codes, labels = coded(frame, model)
    peer = CategoricalNB().fit(codes, labels)
    theirs, expected = timed(lambda: peer.predict_proba(codes), runs=3)

    tables = {
        "an Arrow table of numbers and text": frame.to_arrow(),
        "a pandas frame": frame.to_pandas(),
        "a polars frame": frame,
        "the table that bayeswood.read gives": bw.read(path),
    }
    for name, table in tables.items():
        ours, found = timed(partial(model.predict_proba, table))
        np.testing.assert_allclose(found, expected, atol=1e-12)
        report(f"nb, {n_rows:,} rows from {name}", ours, {"CategoricalNB": (theirs, 5)})

    ours, found = per_call(model.predict_one, frame.row(0, named=True))
    theirs, expected = per_call(peer.predict_proba, codes[:1])
    np.testing.assert_allclose([list(found.values())], expected, atol=1e-12)
    report("nb, one row from a dict", ours, {"CategoricalNB": (theirs, 5)})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
