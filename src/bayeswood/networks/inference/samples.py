"""Drawing rows from a network, and likelihood weighting."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import progress
from bayeswood.networks.dag import set_of, with_ancestors
from bayeswood.networks.discrete import Discrete, Evidence

_CELLS_PER_BLOCK = 4_000_000
_FEWEST_EFFECTIVE = 100


def draw(weights: Floats, lines: Indices, rng: np.random.RandomState) -> Ints:
    """For each of `lines`, a state drawn in proportion to that line of `weights`."""
    return states_at(weights, lines, rng.random_sample(len(lines)))


def states_at(weights: Floats, lines: Indices, chances: Floats) -> Ints:
    """`draw`, given its numbers from 0 to 1."""
    n_states = weights.shape[1]
    bounds = weights.cumsum(axis=1)
    bounds = (bounds / bounds[:, -1:]).ravel()
    found, span = lines * n_states, n_states
    while span > 1:
        found += span // 2 * (bounds[found + (span // 2 - 1)] <= chances)
        span -= span // 2
    return (found - lines * n_states).astype(np.int32)


def forward(
    network: Discrete,
    n_rows: int,
    rng: np.random.RandomState,
    evidence: Evidence,
    nodes: int = -1,
) -> tuple[dict[str, Ints], Floats]:
    """Codes for the set `nodes`, with the evidence held fixed, and each row's log weight."""
    codes: dict[str, Ints] = {}
    log_weights = np.zeros(n_rows)
    for factor in (network.factors[node] for node in network.order if nodes >> node & 1):
        *parents, name = factor.scope
        lines = np.zeros(n_rows, np.intp)
        for parent in parents:
            lines = lines * network.sizes[parent] + codes[parent]
        table = factor.log_table.reshape(-1, network.sizes[name])
        if isinstance(found := evidence.get(name), np.ndarray):  # log likelihoods
            top = found.max()
            weights = np.exp(table + (found - top))
            sums = weights.sum(axis=1)
            codes[name] = draw(np.where(sums[:, None] > 0, weights, 1.0), lines, rng)
            with np.errstate(divide="ignore"):
                log_weights += np.log(sums)[lines] + top
        elif found is not None:
            codes[name] = np.full(n_rows, found, np.int32)
            log_weights += table[lines, found]
        else:
            codes[name] = draw(np.exp(table), lines, rng)
    return codes, log_weights


class Estimate(NamedTuple):
    """The posterior over each scope that was asked for, and the log probability of the evidence."""

    tables: list[Floats]
    log_evidence: float


def likelihood_weighting(
    network: Discrete, scopes: list[Names], evidence: Evidence, samples: int, seed: int
) -> Estimate:
    """Draw the unobserved nodes, and weigh each draw by the probability of the evidence in it."""
    tables = [np.zeros([network.sizes[name] for name in scope]) for scope in scopes]
    top, total, squares = -math.inf, 0.0, 0.0  # the sums are multiples of exp(top)
    names = [*evidence, *(name for scope in scopes for name in scope)]
    for codes, log_weights in _blocks(network, names, evidence, samples, seed):
        new_top = max(top, float(log_weights.max()))
        if new_top == -math.inf:
            continue
        shrink, weights, top = math.exp(top - new_top), np.exp(log_weights - new_top), new_top
        total = total * shrink + float(weights.sum())
        squares = squares * shrink**2 + float(np.square(weights).sum())
        for scope, table in zip(scopes, tables, strict=True):
            table *= shrink
            np.add.at(table, tuple(codes[name] for name in scope), weights)
    if not total:
        raise BayeswoodError(
            "None of {samples:,} samples agrees with the evidence, which is impossible or very "
            "rare. Check its states, or try {remedy}.",
            samples=samples,
            remedy=Remedy("samples", 10 * samples),
        )
    if total**2 / squares < _FEWEST_EFFECTIVE:
        warn(
            "The {samples:,} samples are worth only {total:.0f} under this evidence, so the "
            "answer is rough. Try {remedy}.",
            samples=samples,
            total=total**2 / squares,
            remedy=Remedy("samples", 10 * samples),
        )
    return Estimate([table / total for table in tables], top + math.log(total / samples))


def _blocks(
    network: Discrete, names: list[str], evidence: Evidence, samples: int, seed: int
) -> Iterator[tuple[dict[str, Ints], Floats]]:
    nodes = with_ancestors(network.graph, set_of(network.places[name] for name in names))
    step = max(_CELLS_PER_BLOCK // (nodes.bit_count() + 16), 256)
    rng = np.random.RandomState(seed)
    with progress(Message("Sampling"), samples) as advance:
        for start in range(0, samples, step):
            yield forward(network, min(step, samples - start), rng, evidence, nodes)
            advance(step)
