"""A Bayesian network, as a picture and as what a page needs to answer questions of it."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import joined
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.native import Stored
from bayeswood.networks.inference import elimination
from bayeswood.report import Drawings
from bayeswood.report.drawings.canvas import Canvas
from bayeswood.report.drawings.graph import graph_drawing
from bayeswood.report.drawings.monitors import BAR, KNOWN, MonitorRow, monitor
from bayeswood.report.labels import value_labels

MOST_NODES = 150
MOST_CELLS = 1_000_000  # in all cliques: a click walks over each a few times
_MOST_DRAWN = 5_000  # nodes, and arcs
_MOST_STATES = 30  # that get a bar


class NetworkView:
    """`evidence` is in the network's own codes. The nodes of `done` were set by an intervention."""

    def __init__(
        self,
        stored: Stored,
        language: Language,
        evidence: Mapping[str, Any],
        done: Mapping[str, Any],
    ) -> None:
        self.stored, self.network, self._language = stored, stored.network, language
        self._evidence, self._done = evidence, done
        self.is_discrete = isinstance(self.network, Discrete)
        self.strengths = {(a, b): share for a, b, share in stored.strengths}
        self.unsettled = set(stored.of_unknown_direction)

    @property
    def settings(self) -> str:
        """What the intervention did."""
        columns = [(self.network.schema[name], value) for name, value in self._done.items()]
        said = (
            joined([c.shown, " = ", c.labels[v] if c.is_coded else _quantity(v)])
            for c, v in columns
        )
        return joined(said, "; ")

    @property
    def has_many_nodes(self) -> bool:
        return len(self.network.names) > MOST_NODES

    @cached_property
    def _cliques(self) -> list[tuple[str, ...]] | None:
        network = self.network
        return elimination.cliques(network, MOST_CELLS) if isinstance(network, Discrete) else []

    @property
    def is_too_large(self) -> bool:
        return self.has_many_nodes or self._cliques is None

    def drawings(self) -> Drawings:
        """The graph with each node's answer, if that can be had, and the graph alone."""
        yield "graph", lambda: self._drawn(not self.is_too_large)
        yield "structure", partial(self._drawn, False)

    def _drawn(self, with_answers: bool) -> Canvas:
        say = self._language.say
        if max(len(self.network.names), len(self.stored.arcs)) > _MOST_DRAWN:
            raise BayeswoodError(
                "A picture holds up to {most:,} nodes and as many arcs. Save this network as "
                ".dot, and draw it with Graphviz.",
                most=_MOST_DRAWN,
            )
        shown = {column.name: column.shown for column in self.network.schema.columns}
        canvas = graph_drawing(
            say("Graph"),
            {shown[node]: [shown[p] for p in parents] for *parents, node in self.network.families},
            boxes=self._monitors() if with_answers else None,
            marked=[shown[name] for name in self._done],
            dashed={(shown[a], shown[b]) for a, b in self.unsettled},
            strengths={(shown[a], shown[b]): s for (a, b), s in self.strengths.items()} or None,
            tiers={
                say("Tier {n}", n=number): [shown[node] for node in tier]
                for number, tier in enumerate(self.stored.tiers, 1)
            },
        )
        if self.settings:
            canvas.note(say("Set from outside: {values}.", values=self.settings))
        if self.strengths:
            canvas.note(say("The thicker an arc, the more of the resampled tables gave it."))
        if self.unsettled:
            canvas.note(say("The data could not tell which way a dashed arc points."))
        if self.is_too_large:
            canvas.note(say("The network is too large to show each node's probabilities."))
        return canvas

    def _monitors(self) -> dict[str, Canvas]:
        network, known = self.network, {*self._evidence, *self._done}
        if isinstance(network, Discrete):
            # Evidence changes the order of elimination, so it may need more room than the cliques.
            found = elimination.marginals(network, network.names, self._evidence, 50 * MOST_CELLS)
            parts = [self._bars(place, shares) for place, shares in enumerate(found)]
        else:
            means, covariance, _ = network.conditioned(network.names, self._evidence)
            moments = zip(means.tolist(), np.sqrt(covariance.diagonal()).tolist(), strict=True)
            parts = [(self._moments(place, *each), "") for place, each in enumerate(moments)]
        pairs = zip(network.schema.columns, parts, strict=True)
        return {
            c.shown: monitor(c.shown, rows, c.name in known, footer) for c, (rows, footer) in pairs
        }

    def _bars(self, place: int, shares: Floats) -> tuple[list[MonitorRow], str]:
        """The likeliest states, in their own order, and how many are left out."""
        language = self._language
        labels = value_labels(self.network.schema.columns[place], language)
        shown = np.sort(np.argsort(-shares, kind="stable")[:_MOST_STATES]).tolist()
        rows = [
            MonitorRow(
                labels[code], language.percent(shares[code]), f"{place} {code}", shares[code]
            )
            for code in shown
        ]
        n_more = len(labels) - len(rows)
        return rows, language.say("{n} more", n=language.amount(n_more)) if n_more else ""

    def _moments(self, place: int, mean: float, sd: float) -> list[MonitorRow]:
        return [
            MonitorRow(self._language.say("mean"), _quantity(mean), f"{place} 0"),
            MonitorRow(self._language.say("s.d."), _quantity(sd), f"{place} 1"),
        ]

    @property
    def for_script(self) -> dict[str, Any]:
        """The network and the evidence, with nodes and states by number."""
        network, places = self.network, self.network.places
        plain: dict[str, Any] = {
            "names": [column.shown for column in network.schema.columns],
            "done": [places[name] for name in self._done],
            "colours": {"bar": BAR, "known": KNOWN},
            "families": [[places[name] for name in family] for family in network.families],
        }
        evidence = [self._evidence.get(name) for name in network.names]
        if not isinstance(network, Discrete):
            means, covariance, _ = network.conditioned(network.names, {})
            return plain | {
                "evidence": evidence,
                "means": means.tolist(),
                "covariance": covariance.tolist(),
            }
        return plain | {
            "evidence": list(map(_likelihoods, evidence, network.sizes.values())),
            "states": [value_labels(column, self._language) for column in network.schema.columns],
            "tables": [np.exp(factor.log_table).ravel().tolist() for factor in network.factors],
            "cliques": [[places[name] for name in clique] for clique in self._cliques or ()],
        }


def _likelihoods(found: int | Floats | None, size: int) -> list[float] | None:
    if found is None:
        return None
    weights = np.exp(found) if isinstance(found, np.ndarray) else np.eye(1, size, found)[0]
    return list(weights.tolist())


def _quantity(value: float) -> str:
    return f"{value:z.4g}"
