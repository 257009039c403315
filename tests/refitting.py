"""Leave-one-out the slow and obvious way, for the tests of the searches."""

from math import prod

import numpy as np
import pandas as pd

from bayeswood.api.job import job_of


def random_rows(seed, n_rows, missing=0.05):
    """Dependent attributes a to d, three classes y, and weights w both below and above 1."""
    rng = np.random.default_rng(seed)
    a, b, c = (rng.integers(0, size, n_rows) for size in (2, 3, 2))
    d = np.where(rng.random(n_rows) < 0.7, b, rng.integers(0, 3, n_rows))
    y = np.where(rng.random(n_rows) < 0.8, (a != c) + (b == 0), rng.integers(0, 3, n_rows))
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": d}).map("pqr".__getitem__)
    frame = frame.mask(rng.random(frame.shape) < missing)
    return frame.assign(y=y, w=rng.choice([0.25, 0.7, 1, 1, 2, 3.5], n_rows))


def table_of(frame):
    return job_of({"weight": "w"})[0].source(frame, "y").rows()


class Refitter:
    """Fits add-one tables afresh for each question. A family is (parents, outcome)."""

    def __init__(self, frame):
        self.values = {name: frame[name].fillna("").to_numpy(str) for name in "abcd"}
        self.sizes = {name: frame[name].nunique() for name in "abcd"}
        self.labels = frame["y"].to_numpy()

    def probabilities(self, families, weights, row):
        def by_class(same=(), known=()):
            kept = weights.copy()
            for name in same:
                kept *= self.values[name] == row[name]
            for name in known:
                kept *= self.values[name] != ""
            return np.bincount(self.labels, kept, 3)

        scores = by_class() + 1
        for each in families:
            parents, outcome = ([name for name in names if row[name]] for names in each)
            if outcome:
                k = prod(self.sizes[name] for name in outcome)
                scores *= (by_class(parents + outcome) + 1) / (by_class(parents, outcome) + k)
        return scores / scores.sum()

    def right(self, families, weights):
        """Whether each row that has weight is classified rightly by a model fitted without it."""
        right = np.zeros(len(weights), bool)
        for number in np.flatnonzero(weights):
            rest = weights.copy()
            rest[number] -= min(rest[number], 1)
            row = {name: values[number] for name, values in self.values.items()}
            answer = self.probabilities(families, rest, row)
            right[number] = answer.round(10).argmax() == self.labels[number]
        return right


def weight_right(frame, families):
    weights = frame["w"].to_numpy()
    return weights[Refitter(frame).right(families, weights)].sum()
