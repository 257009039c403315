"""Adjustment sets on random graphs, judged by pyAgrum's d-separation."""

from itertools import chain, combinations, permutations

import numpy as np
import pytest

import bayeswood as bw
from bayeswood.networks.dag import graph_of
from bayeswood.networks.effects.adjustment import back_door

gum = pytest.importorskip("pyagrum")
NAMES = list("abcdefg")


def dag_of(arcs):
    dag = gum.DAG()
    dag.addNodes(len(NAMES))
    for arc in arcs:
        dag.addArc(*arc)
    return dag


def is_valid(arcs, exposure, outcome, nodes):
    cut = dag_of(arc for arc in arcs if arc[0] != exposure)
    is_earlier = {*nodes}.isdisjoint(dag_of(arcs).descendants(exposure))
    return is_earlier and cut.dSeparation({exposure}, {outcome}, {*nodes})


@pytest.mark.parametrize("seed", range(25))
def test_a_set_is_valid_and_is_found_whenever_there_is_one(seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(NAMES)).tolist()
    arcs = [arc for arc in combinations(order, 2) if rng.random() < 0.4]
    measured = order[seed % 3 :]
    for exposure, outcome in permutations(measured, 2):
        others = [node for node in measured if node not in (exposure, outcome)]
        sets = chain.from_iterable(combinations(others, n) for n in range(len(others) + 1))
        asked = graph_of(len(NAMES), arcs), NAMES, exposure, outcome, [NAMES[n] for n in measured]
        is_cause = exposure in dag_of(arcs).descendants(outcome)
        if is_cause or not any(is_valid(arcs, exposure, outcome, each) for each in sets):
            with pytest.raises(bw.BayeswoodError, match="allows no adjustment"):
                back_door(*asked)
            continue
        nodes = {NAMES.index(name) for name in back_door(*asked).nodes}
        assert is_valid(arcs, exposure, outcome, nodes)
        assert dag_of(arcs).parents(exposure) & {*measured} <= nodes


@pytest.mark.parametrize(
    ("arcs", "unsettled", "doubts"),
    [
        ("ab ca cb", "ca", "ca"),  # a confounder, or a mediator
        ("ab ac cb", "ac", "ac"),
        ("ab", "ab", "ab"),
        ("ab ca cb dc", "dc", ""),
        ("ab ac", "ac", ""),
        ("ab ca", "ca", ""),
    ],
)
def test_a_direction_is_doubted_only_if_it_matters(arcs, unsettled, doubts):
    arcs, unsettled = (
        [tuple(map(NAMES.index, arc)) for arc in t.split()] for t in (arcs, unsettled)
    )
    found = back_door(graph_of(len(NAMES), arcs), NAMES, 0, 1, NAMES, unsettled)
    assert found.doubts == [tuple(arc) for arc in doubts.split()]
