"""Writes cohort.csv, an invented study of 4,000 smokers, some of whom quit.

Older and sicker smokers quit more often and also die more often, so quitters die more although
quitting lowers the risk. Run it from the project's folder: python examples/make_cohort.py
"""

import csv
from itertools import product
from pathlib import Path

import numpy as np

from bayeswood import network

STATES = {
    "age": ["25-44", "45-59", "60-74"],
    "sex": ["female", "male"],
    "illness": ["no", "yes"],
    "breathless": ["no", "yes"],
    "exercise": ["no", "yes"],
    "quit": ["no", "yes"],
    "weight_gain": ["no", "yes"],
    "death": ["no", "yes"],
}
# For each node of two states: the log odds of its second, and what each step of a parent adds.
LOG_ODDS = {
    "sex": (0.0, {}),
    "illness": (-2.0, {"age": 1.0}),
    "breathless": (-1.8, {"illness": 2.8}),
    "exercise": (0.5, {"age": -0.5, "sex": 0.5}),
    "quit": (-2.0, {"age": 0.7, "illness": 1.8}),
    "weight_gain": (-1.2, {"quit": 1.3}),
    "death": (-2.9, {"age": 1.0, "illness": 2.0, "quit": -0.9}),
}


def truth() -> network.Network:
    """The network that the people are drawn from."""
    tables: dict[str, object] = {"age": [0.4, 0.35, 0.25]}
    for node, (start, slopes) in LOG_ODDS.items():
        steps = np.array(list(product(*(range(len(STATES[parent])) for parent in slopes))))
        chances = 1 / (1 + np.exp(-start - steps @ np.array([*slopes.values()])))
        tables[node] = np.column_stack([1 - chances, chances])
    arcs = [(parent, node) for node, (_, slopes) in LOG_ODDS.items() for parent in slopes]
    return network.build(STATES, arcs, tables)


def people() -> list[dict[str, str]]:
    """The rows. Those who were not breathless were often not examined for illness."""
    rows, rng = truth().sample(4000, seed=1).to_pylist(), np.random.RandomState(1)
    for row in rows:
        unexamined = 0.05 if row["breathless"] == "yes" else 0.45
        for name, chance in {"illness": unexamined, "exercise": 0.1, "weight_gain": 0.1}.items():
            if rng.random_sample() < chance:
                row[name] = ""
    return rows


if __name__ == "__main__":
    with Path(__file__).with_name("cohort.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, STATES, lineterminator="\n")
        writer.writeheader()
        writer.writerows(people())
