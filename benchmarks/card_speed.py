"""The speed of the card, the risk score and logistic regression on the survey, beside their peers.

python card_speed.py [wait|two_classes|100k|1m]...
"""

import sys
import warnings
from functools import partial

import pandas as pd
from refined_accuracy import check, run_parts
from refined_speed import CASES, fit_apart
from timing import report, survey, timed

import bayeswood as bw

TARGET = "welfare"


def rows_of(n_rows):
    rows = pd.read_csv(survey(n_rows))
    return rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))


def boosting_seconds(rows):
    from lightgbm import LGBMClassifier

    return timed(partial(LGBMClassifier(verbose=-1).fit, rows.drop(columns=TARGET), rows[TARGET]))[
        0
    ]


def on_wait():
    """What a person waits for while editing. The peer is timed beside each, as machines drift."""
    rows = rows_of(10_000)
    for work, job, runs, most in (("card", bw.fit, 5, 2.5), ("its ten folds", bw.evaluate, 3, 15)):
        ours, theirs = timed(partial(job, rows, TARGET, "card"), runs)[0], boosting_seconds(rows)
        check(
            f"{work}, 10,000 rows: {ours:.3g} s, {ours / theirs:.1f} times one fit of LightGBM's "
            f"defaults ({theirs:.3g} s); at most {most}",
            ours <= most * theirs,
        )


def on_two_classes():
    """Whether welfare is low."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    warnings.filterwarnings("ignore", category=FutureWarning, module="sklearn")
    rows = rows_of(100_000)
    rows[TARGET] = rows[TARGET] == "low"
    search = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    regression = make_pipeline(StandardScaler(), search)
    dummies = pd.get_dummies(rows.drop(columns=TARGET))
    searched = timed(partial(regression.fit, dummies, rows[TARGET]), runs=1)[0]
    peers = {"LightGBM": (boosting_seconds(rows), None), "LogisticRegressionCV": (searched, None)}
    for method in ("card", "risk-score", "logistic"):
        seconds = timed(partial(bw.fit, rows, TARGET, method), runs=3)[0]
        report(f"{method}, two classes, 100,000 rows", seconds, peers)


def beside_teacher(case):
    """A card's whole fit against that of refined-nb, each in a new process."""
    work, path, _ = CASES[case]
    seconds, loss, megabytes = fit_apart("card", path())
    teacher = fit_apart("refined-nb", path())
    print(f"card, {work}: {seconds:.3g} s, log loss {loss:.4f}")
    print("    refined-nb: {:.3g} s, log loss {:.4f}, {:.0f} MB".format(*teacher))
    ratio = seconds / teacher[0]
    check(f"    {ratio:.2f} times as long, at most 1.5", ratio <= 1.5)
    check(f"    {megabytes:.0f} MB, under 1 GB", megabytes < 1000)


def on_100k():
    beside_teacher("100k")


def on_1m():
    beside_teacher("1m")


if __name__ == "__main__":
    run_parts((on_wait, on_two_classes, on_100k, on_1m), sys.argv[1:], __doc__)
