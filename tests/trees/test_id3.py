"""id3 against its definition."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import bayeswood as bw


def slow_id3(rows, depth=0):
    """The lines of the tree, without the leaves' labels."""

    def remaining(name):
        return sum(len(part) * entropy(part["y"].value_counts()) for _, part in rows.groupby(name))

    before = len(rows) * entropy(rows["y"].value_counts())
    gains = {name: round(before - remaining(name), 8) for name in rows.columns[:-1]}
    best = max(gains, key=gains.get)
    for level in "abc" if gains[best] > 0 else "":
        yield "|   " * depth + f"{best} = {level}"
        if len(part := rows[rows[best] == level]):
            yield from slow_id3(part, depth + 1)


@pytest.mark.parametrize("seed", range(3))
def test_same_tree_as_the_definition(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.choice(list("abc"), (60, 4)), columns=list("pqrs"))
    rows["y"] = (rows["p"] == rows["q"]) ^ (rng.random(60) < 0.2)
    lines = [line.split(":")[0] for line in str(bw.fit(rows, "y", "id3")).splitlines()]
    assert lines == list(slow_id3(rows))
