import itertools

import numpy as np
import pytest

from bayeswood import network


@pytest.fixture
def random_network():
    """Makes a small network, and its joint distribution by multiplying out every combination."""

    def make(seed, n_nodes=7, zeros=0.0, fewest_states=1):
        rng = np.random.default_rng(seed)
        names = [f"n{i}" for i in range(n_nodes)]
        states = {n: list("abc"[: rng.integers(fewest_states, 4)]) for n in names}
        pairs = itertools.combinations(rng.permutation(names).tolist(), 2)
        arcs = [pair for pair in pairs if rng.random() < 0.35]
        parents = {n: [a for a, b in arcs if b == n] for n in names}

        def line(size):
            weights = (rng.random(size) + 0.05) * (rng.random(size) >= zeros)
            weights[rng.integers(size)] += 0.3
            return weights / weights.sum()

        tables = {
            n: {k: line(len(states[n])) for k in itertools.product(*map(states.get, parents[n]))}
            for n in names
        }
        joint = []
        for values in itertools.product(*states.values()):
            row = dict(zip(names, values, strict=True))
            lines = {n: tables[n][tuple(map(row.get, parents[n]))] for n in names}
            joint.append((row, np.prod([lines[n][states[n].index(row[n])] for n in names])))
        return network.build(states, arcs, tables), joint

    return make
