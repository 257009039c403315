"""Text columns against scikit-learn's pipelines, on the sets in ../shared/data/text.

python text.py [accuracy|card|mixed|speed|memory|banking]...
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import suite
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import bayeswood as bw

TEXTS = Path(__file__).resolve().parents[2] / "shared" / "data" / "text"
# Log loss on the same folds, of banking's only the first: the target, and the two peers'.
KNOWN = {
    "sms": (0.037, 0.150, 0.059),
    "questions": (0.413, 0.649, 0.426),
    "movies": (0.466, 0.704, 0.464),
    "banking": (0.370, 0.831, 0.559),
}
FEW_CLASSES = ("sms", "questions", "movies")


def load(name):
    return pd.read_csv(TEXTS / f"{name}.csv.gz", dtype=str, keep_default_na=False)


def peer_bayes():
    return make_pipeline(CountVectorizer(ngram_range=(1, 2)), MultinomialNB())


def peer_regression():
    vectoriser = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(vectoriser, LogisticRegression(C=10, max_iter=1000))


def check(claim, holds):
    print(f"{claim}{'' if holds else ' (MISSED)'}", flush=True)


def validated(rows, method="refined-nb"):
    return bw.evaluate(rows, "label", method, folds=suite.folds(rows.label))


def timed(work, *arguments):
    """Its result, and its seconds of processor time on all threads together."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def report_loss(name, method, loss, accuracy):
    target, bayes, regression = KNOWN[name]
    check(
        f"{name}, {method}: log loss {loss:.3f}, accuracy {accuracy:.1%}; "
        f"target {target}, MultinomialNB {bayes}, tf-idf regression {regression}",
        loss <= target + 0.005,
    )


def accuracy():
    for name in FEW_CLASSES:
        for method in ("refined-nb", "logistic"):
            result = validated(load(name), method)
            report_loss(name, method, result.log_loss, result.accuracy)


def banking():
    rows = load("banking")
    is_tested = suite.folds(rows.label) == 0
    taught, tested = rows[~is_tested], rows[is_tested]
    model, ours = timed(bw.fit, taught, "label")
    loss = log_loss(tested.label, model.predict_proba(tested), labels=model.classes)
    report_loss("banking", model.method, loss, (model.predict(tested) == tested.label).mean())
    theirs = timed(peer_regression().fit, taught.text, taught.label)[1]
    check(f"banking: {ours:.1f} s; tf-idf regression {theirs:.1f} s", ours <= theirs)


def card():
    for name in FEW_CLASSES:
        rows = load(name)
        shares, loss = rows.label.value_counts(normalize=True), validated(rows, "card").log_loss
        prior = -(shares * np.log(shares)).sum()
        most = 0.06 if name == "sms" else 0.9 * prior
        check(f"{name}, card: log loss {loss:.3f}; the classes' shares {prior:.3f}", loss <= most)


def mixed():
    """A made-up number beside real texts; and other sets' texts beside real columns."""
    random = np.random.default_rng(0)
    rows = load("movies").sample(3000, random_state=0, ignore_index=True)
    rows["stars"] = (rows.label == "positive") + random.normal(size=len(rows))
    parts = (["text"], ["stars"], ["text", "stars"])
    for method in ("refined-nb", "logistic"):
        text, number, both = (validated(rows[[*p, "label"]], method).log_loss for p in parts)
        check(
            f"movies, {method}: text {text:.3f}, a number {number:.3f}, both {both:.3f}",
            both < min(text, number),
        )
    for name in ("credit_data", "pima"):
        table, labels = suite.load(name)
        rows = table.assign(label=np.asarray(labels))
        noise = load("sms").text.sample(len(rows), random_state=0).to_numpy()
        plain, noisy = validated(rows).log_loss, validated(rows.assign(text=noise)).log_loss
        check(f"{name}: {plain:.4f}; with a text of noise {noisy:.4f}", noisy <= plain + 0.001)


def sentences(n_rows):
    """Each joins halves of two real sentences of one class, so that few repeat."""
    rows, random = load("movies"), np.random.default_rng(0)
    parts = []
    for label, own in rows.groupby("label"):
        words = [text.split() for text in own.text]
        starts = np.array([" ".join(each[: len(each) // 2]) + " " for each in words], object)
        ends = np.array([" ".join(each[len(each) // 2 :]) for each in words], object)
        texts = random.choice(starts, n_rows // 2) + random.choice(ends, n_rows // 2)
        parts.append(pd.DataFrame({"text": texts, "label": label}))
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)


def speed():
    rows = sentences(200_000)
    bw.fit(rows[:100], "label")  # the imports are not timed
    ours = timed(bw.fit, rows, "label", "nb")[1]
    theirs = timed(peer_bayes().fit, rows.text, rows.label)[1]
    check(f"200,000 sentences: nb {ours:.2f} s; MultinomialNB {theirs:.2f} s", 10 * ours <= theirs)
    for name in FEW_CLASSES:
        rows = load(name)
        ours = timed(bw.fit, rows, "label")[1]
        theirs = timed(peer_regression().fit, rows.text, rows.label)[1]
        check(f"{name}: refined-nb {ours:.2f} s; tf-idf regression {theirs:.2f} s", ours <= theirs)


def memory():
    """The peak of a fit, less that of a process that fits a few rows."""
    script = (
        "import sys, bayeswood; bayeswood.fit(sys.argv[1], 'label', 'nb', memory='300MB');"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in (1000, 2_000_000):
            sentences(n_rows).to_csv(path := Path(folder, "rows.csv"), index=False)
            command = [sys.executable, "-W", "ignore", "-c", script, path]
            peaks.append(int(subprocess.check_output(command)) / 1000)
    used = peaks[1] - peaks[0]
    check(f"2,000,000 sentences: nb takes {used:.0f} MB of the 300 allowed", used <= 300)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = (accuracy, card, mixed, speed, memory, banking)
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
