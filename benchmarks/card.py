"""Accuracy and size of the card. The peers' figures on the same folds are in peers.json.

python card.py [suite|peers|shuffled|loans]...
"""

import sys

import numpy as np
import suite
from refined_accuracy import (
    HERE,
    PEERS,
    boosted,
    check,
    load,
    loss_and_accuracy,
    run_parts,
    shuffled_results,
)

import bayeswood as bw

CLASSIC = {"max_conditions": 1, "slopes": False}
VARIANTS = {
    "30 lines": {"lines": 30},
    "20 lines": {"lines": 20},
    "10 lines": {"lines": 10},
    "classic": CLASSIC,
}
MOST_LOSS = {"30 lines": 0.393, "20 lines": 0.398}


def n_lines(card):
    """The lines that give points, besides the start and the average points."""
    return sum(not line.is_average for line in card._predictor.lines) - 1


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


def on_loans():
    """The README's card beside boosting, by five folds."""
    table = bw.read(HERE.parent / "examples" / "loans.csv").to_pandas().drop(columns="loan")
    labels = table.pop("status").to_numpy(str)
    folds = suite.folds(labels)
    card = bw.evaluate(table.assign(status=labels), "status", "card", folds=folds, lines=10)
    theirs = np.mean([boosted(table, labels, folds == k) for k in range(suite.N_FOLDS)], axis=0)
    print(f"card of 10 lines: log loss {card.log_loss:.4f}, accuracy {card.accuracy:.4f}")
    print("LightGBM: log loss {:.4f}, accuracy {:.4f}".format(*theirs))


if __name__ == "__main__":
    run_parts((on_suite, on_peers, on_shuffled, on_loans), sys.argv[1:], __doc__)
