"""Risk scores and their rivals on twelve two-class sets of the size that clinics and surveys have.

    python small_tables.py                  # our methods, and with shuffled labels
    python small_tables.py --peers          # also scikit-learn and FasterRisk: some minutes

FasterRisk needs a NumPy older than 2.3. The folds are those of suite.py.
Times are one fit's seconds of processor.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import suite
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import bayeswood as bw

# As in suite.py: package, item, target, columns left out, nominal columns, and step.
SETS = {
    "birthwt": ("MASS", "birthwt", "low", ("bwt",), ("race",)),
    "gbsg": ("survival", "gbsg", "status", ("pid", "rfstime")),
    "indo_rct": (
        "medicaldata",
        "indo_rct",
        "outcome",
        ("id", "bleed", "status", "asa81", "asa325"),
    ),
    "melanoma": ("boot", "melanoma", "ulcer", ("time", "status")),
    "medpar": ("COUNT", "medpar", "died", ("type1", "type2", "type3", "provnum")),
    "smoking_trial": (
        "asaur",
        "pharmacoSmoking",
        "relapse",
        ("id", "ttr", "ageGroup2", "ageGroup4"),
    ),
    "reinfection": ("KMsurv", "std", "rinfct", ("obs", "time"), ("iinfct",)),
    "flchain": ("survival", "flchain", "death", ("futime", "chapter"), (), 4),
    "mroz": ("carData", "Mroz", "lfp", ("lwg",)),
    "smokers": ("openintro", "smoking", "smoke", ("amt_weekends", "amt_weekdays", "type")),
    "heart": ("keel", "heart"),
    "mammographic": ("keel", "mammographic", "class", (), ("x2", "x3")),
}
QUANTILES = [0.05, *np.arange(1, 10) / 10, 0.95]


def ours(method, train, labels, test, **options):
    model = bw.fit(train.assign(label=labels), "label", method, threads=1, **options)
    return model.predict_proba(test)[:, 1]


def ridge_regression(train, labels, test):
    fitted, tested = suite.coded(train, test, lambda known, x: [np.nan_to_num(x, nan=known.mean())])
    model = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    return make_pipeline(StandardScaler(), model).fit(fitted, labels).predict_proba(tested)[:, 1]


def faster_risk(train, labels, test, lines):
    """With its own defaults, on "over" at the deciles, where five rows lie on each side."""
    from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

    def steps(known, values):
        return [values > cut for cut in np.unique(np.quantile(known, QUANTILES, method="lower"))]

    fitted, tested = suite.coded(train, test, steps)
    kept = np.minimum(fitted.sum(axis=0), (1 - fitted).sum(axis=0)) >= 5
    search = RiskScoreOptimizer(fitted[:, kept], np.where(labels, 1, -1), lines)
    search.optimize()
    best = (each[0] for each in search.get_models())
    return RiskScoreClassifier(*best).predict_prob(tested[:, kept])


OURS = {
    "refined-nb": partial(ours, "refined-nb"),
    "card": partial(ours, "card"),
    "logistic": partial(ours, "logistic"),
    "risk-score, 8 items": partial(ours, "risk-score"),
    "risk-score, 5 items": partial(ours, "risk-score", lines=5),
}
PEERS = {
    "LogisticRegressionCV": ridge_regression,
    "FasterRisk, 8 items": partial(faster_risk, lines=8),
    "FasterRisk, 5 items": partial(faster_risk, lines=5),
}


def tables():
    for source in SETS.values():
        rows, labels = suite.read(suite.Source(*source))
        yield rows, (labels == labels.max()).to_numpy(), suite.folds(labels)


def measured(learn, sets):
    """The mean log loss, ROC area and time."""
    found = []
    for rows, labels, folds in sets:
        for is_tested in (folds == fold for fold in range(suite.N_FOLDS)):
            start = time.process_time()
            risks = learn(rows[~is_tested], labels[~is_tested], rows[is_tested])
            seconds, truth = time.process_time() - start, labels[is_tested]
            found.append([log_loss(truth, risks), roc_auc_score(truth, risks), seconds])
    return np.mean(found, axis=0)


def items_by_luck(sets, n_shuffles=10):
    """How many scores have 0, 1, 2... items when the labels are shuffled."""
    random = np.random.default_rng(0)
    shuffled = (
        x.assign(label=random.permutation(y)) for x, y, _ in sets for _ in range(n_shuffles)
    )
    scores = (bw.fit(rows, "label", "risk-score").scorecard().to_dict() for rows in shuffled)
    return np.bincount([len(score["lines"]) - 1 for score in scores]).tolist()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true")
    rivals = OURS | PEERS if parser.parse_args().peers else OURS
    warnings.simplefilter("ignore")
    sets = list(tables())
    print(f"{'':24}log loss  ROC area  seconds")
    with threadpool_limits(1):
        for name, learn in rivals.items():
            print("{:24}{:8.4f}{:10.4f}{:9.3f}".format(name, *measured(learn, sets)), flush=True)
    print("Scores of 0, 1, 2... items from shuffled labels:", items_by_luck(sets))
