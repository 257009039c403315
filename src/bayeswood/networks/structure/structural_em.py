"""A graph from rows with missing cells, by structural EM (Friedman, 1997).

Each round fits the present graph's tables by EM, and searches on the rows as those tables complete
them. The expected counts of every family that a search may try cannot be had exactly, so each row
is completed several times, by draws from its posterior that share its weight.

Completed rows favour the graph that completed them. They hide an arc that it lacks, so the opening
rounds ask a low price for parameters. They also confirm an arc that it has by chance, so the
closing rounds weigh weak arcs on the cells that are known. And they hold on to a wrong direction,
so the result is compared, part by part, with a graph from rows that were filled in afresh.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import note
from bayeswood.base.phrases import Message
from bayeswood.base.work import BatchOptions, progress
from bayeswood.models.factors.junction import end_to_end
from bayeswood.networks.dag import Graph, children_of, cycle_in, members, set_of, with_ancestors
from bayeswood.networks.parameters import em
from bayeswood.networks.parameters.flat_tables import FlatTables
from bayeswood.networks.rows import CodedRows
from bayeswood.networks.structure.completion import completed
from bayeswood.networks.structure.constraints import Constraints
from bayeswood.networks.structure.equivalence import pattern_of
from bayeswood.networks.structure.family_scores import count_scores
from bayeswood.networks.structure.greedy import hill_climb
from bayeswood.networks.structure.orders import order_search
from bayeswood.networks.structure.posterior_draws import completions
from bayeswood.stats.scores import Score

# The draws for each row in the opening rounds and in the closing ones, and a parameter's opening
# price. They were chosen on samples of alarm, child and insurance with 20% of cells missing.
_OPENING, _CLOSING = (1, 2, 4, 4), (8, 8)
_OPENING_PRICE = 2.0
_FEW_MISSING = 0.05  # of every column; then one round of each kind is enough
_MOST_CELLS = 50_000  # of a tree; past this, Gibbs sampling is quicker, and good enough to search
_TOLERANCE = 0.01
_FEWEST_TESTS, _MOST_TESTED_CELLS = 10, 50_000_000


def structural_em(
    rows: CodedRows,
    constraints: Constraints,
    start: Graph,
    search: Callable[[CodedRows, Graph, bool], Graph],
    score: Score,
    max_cells: int,
    seed: int,
) -> Graph:
    """`search` is given completed rows, the graph so far, and whether to search in full."""
    total = float(rows.weights.sum())
    is_mild = max(rows.weights[gaps].sum() for gaps in rows.missing) < _FEW_MISSING * total
    opening, closing = (_OPENING[:1], _CLOSING[:1]) if is_mild else (_OPENING, _CLOSING)
    price = (Score() if score.is_bayesian else score).price(total)
    lenient = _AtPrice(each=min(max(price, 1.0), _OPENING_PRICE))
    rng, limit = np.random.RandomState(seed), min(max_cells, _MOST_CELLS)
    with progress(Message("Searching"), len(opening) + len(closing)) as advance:
        fit = _Fit(rows, start, limit)
        for turn, draws in enumerate(opening):
            scores = count_scores(completions(fit.gaps, fit.logs, draws, rng), lenient)
            if turn:
                graph = order_search(scores, constraints, fit.graph, 2 * (turn > 1), seed + turn)
            else:
                graph = hill_climb(scores, constraints, start)
            fit = _Fit(rows, graph, limit)
            advance(1)
        if fit.too_wide:
            note(
                "Some rows lack too many linked cells for exact inference, so the search filled "
                "them in by Gibbs sampling."
            )
        for turn, draws in enumerate(closing):
            graph = search(completions(fit.gaps, fit.logs, draws, rng), fit.graph, not turn)
            fit = _Fit(rows, graph, limit)
            fit.drop_unfounded(constraints.required, price)
            advance(1)
        if not is_mild:
            rival = search(completed(rows, constraints, seed), start, True)
            fit = _best_of_both(fit, rival, price, limit)
    return fit.graph


def _best_of_both(fit: "_Fit", rival: Graph, price: float, max_cells: int) -> "_Fit":
    """Take the rival's parents in each part of the graph where they score higher."""
    changes = [ours ^ theirs for ours, theirs in zip(fit.graph, rival, strict=True)]
    left = set_of(node for node, change in enumerate(changes) if change)
    links = [(up | down) & left for up, down in zip(changes, children_of(changes), strict=True)]
    while left:
        part = with_ancestors(links, left & -left)
        left &= ~part
        graph = [rival[node] if part >> node & 1 else own for node, own in enumerate(fit.graph)]
        if cycle_in(graph) or pattern_of(graph) == pattern_of(fit.graph):
            continue
        trial = _Fit(fit.gaps.rows, graph, max_cells)
        # A gap that is too wide is not in the likelihood, which then cannot be compared.
        if not (fit.too_wide or trial.too_wide) and trial.score(price) > fit.score(price):
            fit = trial
    return fit


@dataclass(frozen=True)
class _AtPrice(Score):
    """The log-likelihood, less so much for `each` parameter."""

    each: float = 1.0

    def price(self, total_weight: float) -> float:
        return self.each


class _Fit:
    """A graph, with the tables `logs` that EM gives it."""

    def __init__(self, rows: CodedRows, graph: Graph, max_cells: int) -> None:
        scopes = [[*members(parents), node] for node, parents in enumerate(graph)]
        self.graph, self._layout = list(graph), FlatTables(rows.sizes.tolist(), scopes)
        self.gaps = em.Gaps(self._layout, rows, max_cells, BatchOptions().budget // 8)
        self._known = end_to_end([rows.counts(scope) for scope in scopes])
        # Half a row for each line, so that nothing is ruled out.
        counts = self._known + self._layout.conditionals(np.zeros(len(self._known))) / 2
        steps = em.iterates(self._layout, counts, self.gaps, self._layout.conditionals(counts))
        found = em.converged(steps, _TOLERANCE)
        self._counts, self.logs = counts + found.expected.counts, np.log(found.better)
        self.too_wide = found.expected.too_wide

    def _log_likelihood(self, logs: Floats) -> float:
        return float((self._known * logs).sum()) + self.gaps(logs).log_likelihood

    def score(self, price: float) -> float:
        """The log-likelihood of the known cells, less the price of the parameters."""
        free = sum(math.prod(shape[:-1]) * (shape[-1] - 1) for shape in self._layout.shapes)
        return self._log_likelihood(self.logs) - price * free

    def drop_unfounded(self, required: Graph, price: float) -> None:
        """Drop each arc that does not earn the `price` of its parameters on the known cells.

        Its child's table is made the same for all states of the parent, so the trees still serve.
        """
        layout, present = self._layout, self._log_likelihood(self.logs)
        for child, axis in self._doubtful(required, price):
            parent = layout.scopes[child][axis]
            counts = self._counts.copy()
            own = layout.tables(counts)[child]
            own[...] = own.mean(axis=axis, keepdims=True)
            logs = np.log(layout.conditionals(counts))
            without = self._log_likelihood(logs)
            if without > present - price * self._n_parameters(parent, child):
                self.graph[child] ^= 1 << parent
                self._counts, self.logs, present = counts, logs, without

    def _doubtful(self, required: Graph, price: float) -> list[tuple[int, int]]:
        """(child, axis) of the weak arcs; only the weakest, if a pass for each is dear."""
        weak = []
        for child, known in enumerate(self._layout.tables(self._known)):
            for axis, parent in enumerate(self._layout.scopes[child][:-1]):
                gain, cost = _plain_gain(known, axis), price * self._n_parameters(parent, child)
                if gain <= 2 * cost and cost and not required[child] >> parent & 1:
                    weak.append((gain / cost, child, axis))
        work = self.gaps.trees(0).n_cells * len(self.gaps.blocks) + 1
        most = max(_FEWEST_TESTS, _MOST_TESTED_CELLS // work)
        return sorted((child, axis) for _, child, axis in sorted(weak)[:most])

    def _n_parameters(self, parent: int, child: int) -> int:
        """How many the arc adds."""
        sizes = self._layout.sizes
        lines: int = math.prod(sizes[members(self.graph[child] ^ 1 << parent)].tolist())
        return lines * int(sizes[parent] - 1) * int(sizes[child] - 1)


def _plain_gain(counts: Floats, axis: int) -> float:
    """What a parent adds to the log-likelihood of the rows in which the whole family is known."""
    likelihood = Score(score="loglik")
    return likelihood.of(counts, 0) - likelihood.of(counts.sum(axis=axis), 0)
