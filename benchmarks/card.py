"""Accuracy, size and speed of the card. The peers' figures on the same folds are in peers.json.

python card.py [suite|peers|shuffled|others|speed|speed_100k]...

With no part named, it runs the first five.
"""

import sys

import numpy as np
import suite
from refined_accuracy import (
    OTHERS,
    PEERS,
    check,
    load,
    load_other,
    loss_and_accuracy,
    run_parts,
    shuffled_results,
)
from refined_speed import CASES, fit_apart

import bayeswood as bw

CLASSIC = {"max_conditions": 1, "slopes": False}
VARIANTS = {
    "30 lines": {"lines": 30},
    "20 lines": {"lines": 20},
    "10 lines": {"lines": 10},
    "no slopes": {"slopes": False},
    "no rules": {"max_conditions": 1},
    "classic": CLASSIC,
}
MOST_LOSS = {"30 lines": 0.393, "20 lines": 0.398}


def n_lines(card):
    """The lines that give points, besides the start."""
    return len(card._predictor.lines) - 1


def validate(name, **options):
    """A set's figures in the form of peers.json: the folds pooled, and their mean lines."""
    from sklearn.metrics import roc_auc_score

    table, labels = load(name)
    labels, folds = labels.to_numpy(str), suite.folds(labels)
    classes, lines = np.unique(labels), []
    probabilities = np.empty((len(table), len(classes)))
    for fold in range(suite.N_FOLDS):
        test = folds == fold
        card = bw.fit(table.assign(label=labels)[~test], "label", "card", **options)
        probabilities[test] = card.predict_proba(table[test])[:, np.argsort(card.classes)]
        lines.append(n_lines(card))
    loss, _ = loss_and_accuracy(probabilities, classes, labels)
    figures = {"log_loss": loss, "lines": np.mean(lines)}
    if len(classes) == 2:
        figures["gini"] = 2 * roc_auc_score(labels == classes[1], probabilities[:, 1]) - 1
    return figures


def tabulate(figure, names, figures_of):
    """Print a row for each set, from its {model: figures}. Returns each model's means."""

    def show(name, row):
        cells = (f"{each[figure]:14.4f} {each['lines']:5.1f}" for each in row.values())
        print(f"{name:16}", *cells, flush=True)

    rows = []
    for name in names:
        rows.append(figures_of(name))
        if len(rows) == 1:
            print(f"{figure + ', lines':16}", *(f"{model:>20}" for model in rows[0]))
        show(name, rows[-1])
    means = {
        model: {key: np.mean([row[model][key] for row in rows]) for key in (figure, "lines")}
        for model in rows[0]
    }
    show("mean", means)
    return means


def on_suite():
    """Five-fold log loss on the twelve sets, and what each limit on the card costs."""
    means = tabulate(
        "log_loss",
        suite.names(),
        lambda name: {variant: validate(name, **options) for variant, options in VARIANTS.items()},
    )
    for variant, most in MOST_LOSS.items():
        loss = means[variant]["log_loss"]
        check(f"With {variant}: log loss {loss:.4f}, at most {most}", loss <= most)


def on_peers():
    """Other scorecards, on the two-class sets. card_peers.py measures them."""

    def compare(figure, peers, **options):
        return tabulate(
            figure,
            [name for name in suite.names() if "optbinning" in PEERS[name]],
            lambda name: {"card": validate(name, **options)} | {p: PEERS[name][p] for p in peers},
        ).values()

    card, binned, sparse = compare("log_loss", ["optbinning", "fastsparsegams"])
    check("Log loss below optbinning's", card["log_loss"] < binned["log_loss"])
    check("Log loss below fastsparsegams's", card["log_loss"] < sparse["log_loss"])
    check("Fewer lines than optbinning", card["lines"] < binned["lines"])
    card, binned = compare("gini", ["optbinning_monotone"], monotone="auto", **CLASSIC)
    check("Classic and monotone: Gini no lower than optbinning's", card["gini"] >= binned["gini"])


def on_shuffled(shuffles=4):
    """With the labels shuffled there is nothing to learn, and the prior is the best model."""
    results = [each for name in suite.names() for each in shuffled_results(name, "card", shuffles)]
    excesses, kept = map(np.array, zip(*results, strict=True))
    check(
        f"Shuffled labels: log loss at worst {excesses.max():.4f} above the prior's",
        excesses.max() < 0.01,
    )
    check(
        f"Attributes: {kept.mean():.2f} on average, {kept.max()} at worst, "
        f"more than two on {(kept > 2).sum()} of {kept.size} cards",
        kept.max() <= 2,
    )


def early_stopped_lightgbm(table, labels):
    """LightGBM with the settings of "lightgbm_tuned" in peers.json. Its classes are sorted."""
    from lightgbm import LGBMClassifier, early_stopping

    model = LGBMClassifier(
        n_estimators=1000,
        learning_rate=0.05,
        num_leaves=15,
        colsample_bytree=0.5,
        subsample=0.8,
        subsample_freq=1,
        reg_lambda=1,
        random_state=0,
        n_jobs=1,
        verbose=-1,
    )
    held = suite.folds(labels) == 0
    # Given labels as text in eval_y, LightGBM 4.7 stops far too soon.
    _, labels = np.unique(labels, return_inverse=True)
    model.fit(
        table[~held],
        labels[~held],
        eval_X=table[held],
        eval_y=labels[held],
        callbacks=[early_stopping(30, verbose=False)],
    )
    return model.set_params(n_estimators=model.best_iteration_).fit(table, labels)


def on_others():
    """Sets that had no part in choosing the constants; a fifth of each is held out."""
    row = "{:10} {:9.4f} {:10.4f} {:9.4f} {:12.1f}".format
    print(f"{'log loss':10} {'card':>9} refined-nb  LightGBM card's lines")
    figures = []
    for name in OTHERS:
        table, labels, test = load_other(name)
        rows = table.assign(label=labels)[~test]
        card, teacher = (bw.fit(rows, "label", method) for method in ("card", "refined-nb"))
        peer = early_stopped_lightgbm(table[~test], labels[~test])
        models = ((card, card.classes), (teacher, teacher.classes), (peer, np.unique(labels)))
        losses = [
            loss_and_accuracy(model.predict_proba(table[test]), classes, labels[test])[0]
            for model, classes in models
        ]
        figures.append([*losses, n_lines(card)])
        print(row(name, *figures[-1]), flush=True)
    print(row("mean", *np.mean(figures, axis=0)))


def on_speed(cases=("100k", "1m")):
    """A card's whole fit, teacher included, against the teacher's alone, each in a new process."""
    for case in cases:
        work, path, _ = CASES[case]
        seconds, loss, megabytes = fit_apart("card", path())
        teacher = fit_apart("refined-nb", path())
        print(f"card, {work}: {seconds:.3g} s, log loss {loss:.4f}")
        print("    refined-nb: {:.3g} s, log loss {:.4f}, {:.0f} MB".format(*teacher))
        ratio = seconds / teacher[0]
        check(f"    {ratio:.2f} times as long, at most 1.5", ratio <= 1.5)
        check(f"    {megabytes:.0f} MB, under 1 GB", megabytes < 1000)


def on_speed_100k():
    """The smaller table alone."""
    on_speed(["100k"])


if __name__ == "__main__":
    parts = (on_suite, on_peers, on_shuffled, on_others, on_speed, on_speed_100k)
    run_parts(parts, sys.argv[1:] or ["suite", "peers", "shuffled", "others", "speed"], __doc__)
