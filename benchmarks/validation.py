"""`validate`: the coverage of its intervals, its false alarms, and its time against `predict`.

python benchmarks/validation.py [coverage] [alarms] [time] [--trials N] [--rows N]
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score
from timing import BAYESWOOD, timed, whole_process

import bayeswood as bw

POPULATION = 2_000_000  # rows, on which a model's true Gini and KS are found


def loans(n_rows, seed, bad=-3.2):
    """A made-up loan book. With the usual intercept, about 7% of the loans are bad."""
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(10, 0.5, n_rows).round(), rng.integers(18, 75, n_rows)
    ratio, late = rng.beta(2, 5, n_rows).round(3), rng.poisson(0.4, n_rows)
    home = rng.choice(3, n_rows, p=[0.5, 0.4, 0.1])
    branch = np.minimum(rng.zipf(1.5, n_rows), 200) - 1  # a long tail of rare levels
    risk = bad - (np.log(income) - 10) - 0.02 * (age - 45) + 2.5 * (ratio - 0.3)
    risk += 0.7 * late + 0.5 * (home == 1)
    is_bad = rng.random(n_rows) < 1 / (1 + np.exp(-risk))
    return pa.table(
        {
            "income": pa.array(income, mask=rng.random(n_rows) < 0.05),
            "age": age,
            "ratio": ratio,
            "late": late,
            "home": pa.array(["own", "rent", "other"]).take(home),
            "branch": pa.array([f"b{k}" for k in range(200)]).take(branch),
            "status": pa.array(["good", "bad"]).take(is_bad.astype(int)),
        }
    )


def coverage(trials):
    print(f"Share of {trials:,} samples whose 95% interval holds the truth (target 93% to 97%)")
    for method, bad in [("refined-nb", -3.2), ("card", -3.2), ("c45", -1.5), ("nb", -1.5)]:
        model = bw.fit(loans(5000, 0, bad), "status", method)
        everyone = loans(POPULATION, 1, bad)
        risks = model.predict_proba(everyone)[:, model.classes.index("bad")]
        is_bad = everyone["status"].to_numpy() == "bad"
        gini = 2 * roc_auc_score(is_bad, risks) - 1
        ks = ks_2samp(risks[is_bad], risks[~is_bad], method="asymp").statistic
        rng, everyone = np.random.default_rng(2), everyone.combine_chunks()
        for n_rows in (300, 1000, 5000):
            held = np.zeros(2)
            for _ in range(trials):
                found = bw.validate(model, everyone.take(rng.integers(POPULATION, size=n_rows)))
                ends = found.gini_interval, found.ks_interval
                held += [low <= x <= high for x, (low, high) in zip((gini, ks), ends, strict=True)]
            print(
                f"    {method}, {is_bad.mean():.0%} bad, {n_rows:,} rows: "
                f"Gini {held[0] / trials:.1%}, KS {held[1] / trials:.1%}"
            )


def alarms(trials):
    """Each trial has a batch of its own, and every fifth a model of its own."""
    print(f"Share of {trials:,} stable batches with a problem (target under 5%)")
    sizes = (200, 1000, 10_000, 100_000)
    for method in ("refined-nb", "card", "nb", "tan", "kdb", "c45"):
        for n_trained in (300, 5000):
            raised = np.zeros(len(sizes))
            for trial in range(trials):
                if trial % 5 == 0:
                    model = bw.fit(loans(n_trained, (3, trial), -2), "status", method)
                batches = (loans(n_rows, (4, trial, n_rows), -2) for n_rows in sizes)
                raised += [bool(bw.validate(model, batch).problems) for batch in batches]
            shares = (f"{n:,} rows {k / trials:.1%}" for n, k in zip(sizes, raised, strict=True))
            print(f"    {method} from {n_trained:,} rows: {', '.join(shares)}")


def speed(n_rows):
    """Validation includes working out every figure, which is done only when it is asked for."""
    print(f"Time of validating {n_rows:,} rows, over that of predicting them (target at most 2)")
    rows = loans(n_rows, 1)
    with tempfile.TemporaryDirectory() as folder:
        data, saved = Path(folder, "later.csv"), Path(folder, "model.json")
        pyarrow.csv.write_csv(rows, data)
        for method in ("refined-nb", "card", "nb", "c45"):
            (model := bw.fit(loans(20_000, 0), "status", method)).save(saved)
            ours = timed(lambda m=model: bw.validate(m, rows).to_dict())[0]
            theirs = timed(lambda m=model: m.predict(rows))[0]
            command = whole_process([*BAYESWOOD, "validate", saved, data])[0]
            scored = Path(folder, "scored.csv")
            other = whole_process([*BAYESWOOD, "predict", saved, data, "-o", scored])[0]
            print(
                f"    {method}: in memory {ours:.2f} s / {theirs:.2f} s = {ours / theirs:.2f}; "
                f"from a CSV file {command:.2f} s / {other:.2f} s = {command / other:.2f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "alarms", "time"])
    parser.add_argument("--trials", type=int, help="by default 2,000 for coverage, 100 for alarms")
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    warnings.simplefilter("ignore", bw.BayeswoodWarning)
    if "coverage" in given.parts:
        coverage(given.trials or 2000)
    if "alarms" in given.parts:
        alarms(given.trials or 100)
    if "time" in given.parts:
        speed(given.rows)
