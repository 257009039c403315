"""Time, memory and log loss of refined-nb against LightGBM's defaults, on large and awkward tables.

    python refined_speed.py [CASE]...

Each fit has a process of its own, which reads a Parquet file into pandas. The seconds are those of
the fit alone, the memory is that of the whole process, and the log loss is on rows set aside.
"""

import json
import sys
import time
from importlib.util import find_spec

import numpy as np
import pandas as pd
from timing import DATA, report, survey, whole_process

TEST_SHARE = 0.1


def wide(rng, rows=5_500, columns=2_000):
    """Forty of the columns matter, and come in correlated pairs."""
    values = rng.normal(size=(rows, columns)).round(3)
    values[:, 20:40] += values[:, :20]
    scores = 0.4 * values[:, :40] @ rng.normal(size=40) + values[:, 0] * values[:, 1]
    return pd.DataFrame(values).add_prefix("x").assign(y=scores + rng.logistic(size=rows) > 0)


def many_classes(rng, rows=22_000, classes=50):
    """Each class is a cloud in twenty correlated columns."""
    labels = rng.integers(0, classes, rows)
    values = rng.normal(size=(classes, 20))[labels] + 1.5 * rng.normal(size=(rows, 20))
    return pd.DataFrame(values + rng.normal(size=(rows, 1))).add_prefix("x").assign(y=labels)


def many_levels(rng, rows=110_000, levels=10_000):
    """Each village has its own effect, beside ten numbers."""
    village, values = rng.integers(0, levels, rows), rng.normal(size=(rows, 10))
    scores = rng.normal(size=levels)[village] + values[:, 0] + values[:, 1] * values[:, 2]
    frame = pd.DataFrame(values).add_prefix("x").assign(village=np.char.mod("v%d", village))
    return frame.assign(y=scores + rng.logistic(size=rows) > 0)


def rare_class(rng, rows=550_000):
    """About one row in 500 is in the rare class."""
    values = rng.normal(size=(rows, 12))
    scores = values[:, :4].sum(axis=1) / 2 + np.abs(values[:, 4]) + (values[:, 5:7] > 0).all(axis=1)
    return pd.DataFrame(values).add_prefix("x").assign(y=scores + rng.logistic(size=rows) > 8)


def made(make):
    path = DATA / f"{make.__name__}.parquet"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        make(np.random.default_rng(0)).to_parquet(path)
    return path


CASES = {  # name: (what is fitted, its file, the target ratio)
    "100k": ("survey, 100,000 rows", lambda: survey(110_000, ".parquet"), 2),
    "1m": ("survey, 1,000,000 rows", lambda: survey(1_100_000, ".parquet"), 2),
    "columns": ("2,000 columns, 5,000 rows", lambda: made(wide), None),
    "classes": ("50 classes, 20,000 rows", lambda: made(many_classes), None),
    "levels": ("10,000 levels, 100,000 rows", lambda: made(many_levels), None),
    "rare": ("a rare class, 500,000 rows", lambda: made(rare_class), None),
}


def fit_here(who, path):
    """Print the seconds of one fit, by "lightgbm" or a method of ours, and its log loss."""
    import pyarrow.parquet

    frame = pyarrow.parquet.read_table(path).to_pandas(strings_to_categorical=True)
    pyarrow.default_memory_pool().release_unused()  # what the reader freed is no part of a fit
    target, n_fitted = frame.columns[-1], round(len(frame) / (1 + TEST_SHARE))
    train, test = frame[:n_fitted], frame[n_fitted:]
    if who != "lightgbm":
        import bayeswood as bw

        start = time.perf_counter()
        model = bw.fit(train, target, who)
        seconds, classes = time.perf_counter() - start, model.classes
    else:
        from lightgbm import LGBMClassifier

        inputs, start = train.drop(columns=target), time.perf_counter()
        model = LGBMClassifier(verbose=-1).fit(inputs, train[target])
        seconds, classes = time.perf_counter() - start, model.classes_
    true = test[target].to_numpy()[:, None] == np.array(classes)
    probabilities = model.predict_proba(test.drop(columns=target))[true]
    print(json.dumps([seconds, -np.log(probabilities.clip(1e-15)).mean()]))


def fit_apart(who, path):
    """The seconds, log loss and peak megabytes of a fit in a new process."""
    _, megabytes, printed = whole_process([sys.executable, __file__, "--fit", who, path], runs=1)
    return *json.loads(printed), megabytes


def main(names):
    for name in names or CASES:
        work, path, target = CASES[name]
        seconds, loss, megabytes = fit_apart("refined-nb", path())
        theirs = fit_apart("lightgbm", path()) if find_spec("lightgbm") else None
        report(
            f"refined-nb, {work}", seconds, {"LightGBM": (theirs and theirs[0], target)}, megabytes
        )
        peer = f"; LightGBM {theirs[1]:.4f}, in {theirs[2]:.0f} MB" if theirs else ""
        missed = target and (megabytes >= 1000 or (theirs and loss > theirs[1]))
        print(f"    log loss {loss:.4f}{peer}{' (MISSED)' if missed else ''}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fit"]:
        fit_here(*sys.argv[2:])
    else:
        main(sys.argv[1:])
