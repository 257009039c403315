"""A Bayesian network, as users hold it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Unpack

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.api.figures import Drawn
from bayeswood.api.job import JobOptions, job_of
from bayeswood.api.keywords import NodeKeywords, QueryKeywords, ScoreKeywords
from bayeswood.api.networks.predictions import NodePredictor
from bayeswood.api.reports import Report, report_of
from bayeswood.base.arrays import Floats
from bayeswood.base.files import PathLike
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import AtLeastZero, Names, option, parse
from bayeswood.base.phrases import listed
from bayeswood.base.work import Seed, using_threads
from bayeswood.cells.values import Level
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import Shown
from bayeswood.networks import dag, files
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.effects.adjustment import Adjustment, back_door
from bayeswood.networks.files import dot, native
from bayeswood.networks.gaussian import Gaussian
from bayeswood.networks.inference.answers import DiscreteAnswers, GaussianAnswers, QueryOptions
from bayeswood.networks.inference.interventions import Answer, Intervention
from bayeswood.networks.node_rows import NodeRows, rows_under, settled_part
from bayeswood.networks.structure.constraints import place_of
from bayeswood.networks.structure.equivalence import pattern_of
from bayeswood.report import Drawings
from bayeswood.schema.columns import Schema
from bayeswood.stats.counts import MOST_CELLS
from bayeswood.stats.scores import Score

if TYPE_CHECKING:
    from bayeswood.report.network.view import NetworkView

Arcs: TypeAlias = list[tuple[str, str]]
Evidence: TypeAlias = Mapping[str, Any] | None

_EXACT = QueryOptions()


class EquivalenceClass(NamedTuple):
    """The `arcs` whose direction the data can tell, and the `undirected` edges where it cannot.

    `conflicts` are the undirected edges on which the tests of the PC algorithm disagreed.
    """

    arcs: Arcs
    undirected: Arcs
    conflicts: Arcs


@dataclass(frozen=True)
class _SampleOptions(Seed):
    n_rows: AtLeastZero = option(1000, "How many rows to draw.")


class Network(Drawn, Shown):
    """A Bayesian network. Get one from `learn`, `fit`, `build` or `read`; it never changes.

    Evidence is `{node: value}`. A value is a state or, for a binned or Gaussian node, a number;
    None means unobserved. It may also be a set or list of states, one of which holds, or
    `{state: likelihood}` for every state. The methods that take evidence are exact, within
    `max_cells`, unless given `samples` (and a `seed`) for an estimate by likelihood weighting.
    """

    def __init__(self, stored: native.Stored, intervention: Intervention | None = None) -> None:
        self._stored, self._intervention = stored, intervention
        self._network = network = stored.network
        self._answers = (
            DiscreteAnswers(network) if isinstance(network, Discrete) else GaussianAnswers(network)
        )

    @property
    def nodes(self) -> list[str]:
        """The names of the nodes, in the order of the table or file."""
        return list(self._network.names)

    @property
    def arcs(self) -> Arcs:
        """Every (parent, child). After PC, this is one graph of its `equivalence_class`."""
        return self._stored.arcs

    @property
    def states(self) -> dict[str, list[Level]]:
        """Each node's states. A binned node's are the labels of its bins; a Gaussian has none."""
        return {name: list(states) for name, states in self._answers.states.items()}

    @property
    def cuts(self) -> dict[str, list[float]]:
        """The cuts of each binned node."""
        return {c.name: list(c.cuts) for c in self._network.schema.columns if c.cuts is not None}

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        return self._network.n_parameters

    @property
    def equivalence_class(self) -> EquivalenceClass:
        """The graph with every arc that could as well point the other way left undirected."""
        arcs = [arc for arc in self.arcs if arc not in self._undirected]
        undirected = [arc for arc in self.arcs if arc in self._undirected]
        return EquivalenceClass(arcs, undirected, list(self._stored.conflicts))

    def parents(self, node: str) -> list[str]:
        """The node's parents, in the order that its table has them."""
        return list(self._network.families[self._place(node)][:-1])

    def children(self, node: str) -> list[str]:
        """The nodes that have this one as a parent."""
        return self._network.named(dag.children_of(self._network.graph)[self._place(node)])

    def markov_blanket(self, node: str) -> list[str]:
        """The nodes that, once known, leave the rest nothing to tell about this one."""
        return self._network.named(dag.markov_blanket(self._network.graph, self._place(node)))

    def d_separated(
        self,
        these: str | Iterable[str],
        those: str | Iterable[str],
        given: str | Iterable[str] = (),
    ) -> bool:
        """Whether the graph makes `these` independent of `those`, once `given` are known."""
        sets = (dag.set_of(map(self._place, self._names(each))) for each in (these, those, given))
        return dag.d_separated(self._network.graph, *sets)

    def distance(self, other: "Network") -> int:
        """The structural Hamming distance: pairs of nodes on which the two classes differ."""
        if not isinstance(other, Network):
            raise BayeswoodError("A distance is between two networks. Open the other with read.")
        if unshared := sorted({*self.nodes} ^ {*other.nodes}):
            raise BayeswoodError(
                "Only one of the two networks has {unshared}.", unshared=listed(unshared)
            )
        return len({frozenset(arc) for arc in self._marks() ^ other._marks()})

    def table(self, node: str) -> dict[Any, Any]:
        """The node's table, as `build` takes it; or its regression, if it is Gaussian."""
        return self._answers.table(self._place(node))

    def query(
        self,
        target: str | Iterable[str],
        evidence: Evidence = None,
        **options: Unpack[QueryKeywords],
    ) -> dict[Any, Any]:
        """`{state: probability}` for a node; for a list of nodes, their joint, keyed by tuples."""
        names, is_joint = self._names(target), not isinstance(target, str)
        answer = answer_of(self, names, evidence, is_joint, options)
        for statement in answer.statements:
            warn(statement)
        return answer.found if is_joint else answer.found[names[0]]

    def posteriors(
        self,
        evidence: Evidence = None,
        nodes: Iterable[str] | None = None,
        **options: Unpack[QueryKeywords],
    ) -> dict[str, dict[Any, float]]:
        """`query` for each of `nodes`, by default all, at far less than the cost of asking each."""
        names = self._network.names if nodes is None else self._names(nodes)
        answer = answer_of(self, names, evidence, False, options)
        if nodes is not None:
            for statement in answer.statements:
                warn(statement)
        return answer.found

    def do(self, values: Mapping[str, Any]) -> "Network":
        """The network after an intervention: each node loses its parents and is set to its value.

        Its answers are effects if each arc points from cause to effect and no common cause is
        left out. They warn when they rest on a direction that the data could not tell, and when
        no path leads to the node that is asked about.
        """
        before, earlier = self._intervention or (self._stored, {})
        intervention = Intervention(before, {**earlier, **self._answers.settings(values)})
        return Network(intervention.after(), intervention)

    def most_informative(
        self, target: str, evidence: Evidence = None, **options: Unpack[QueryKeywords]
    ) -> dict[str, float]:
        """What each unobserved node would tell about `target`, the most first.

        That is their mutual information given the evidence, in bits.
        """
        self._place(target)
        bits = self._answers.information(target, evidence, _query_options(options))
        self._warn_of_doubts(self.nodes, evidence)
        # Rounding leaves a trace where there is independence, which must not decide the order.
        rounded = {name: max(0.0, round(each, 12)) for name, each in bits.items()}
        return dict(sorted(rounded.items(), key=lambda item: -item[1]))

    def probability(self, evidence: Evidence, **options: Unpack[QueryKeywords]) -> float:
        """The probability of the evidence; in a Gaussian network, its density."""
        return from_log(self.log_probability(evidence, **options))

    def log_probability(self, evidence: Evidence, **options: Unpack[QueryKeywords]) -> float:
        """The logarithm of `probability`, which stays finite however much is observed."""
        return self._answers.log_probability(evidence, _query_options(options))

    def most_probable(
        self, evidence: Evidence = None, *, max_cells: int = MOST_CELLS
    ) -> dict[str, Level]:
        """The most probable explanation: the likeliest states of all other nodes, together."""
        limit = _query_options({"max_cells": max_cells}).max_cells
        self._warn_of_doubts(self.nodes, evidence)
        return self._answers.most_probable(evidence, limit)

    def predict_proba(
        self, data: Any, target: str, *, strict: bool = False, **options: Unpack[NodeKeywords]
    ) -> Floats:
        """`query` of `target` for each row, given its other cells; shape (rows, `states`).

        An empty cell or an absent column is unobserved. It takes roles and reading options.
        """
        return self._predictor(target).probabilities(data, strict, options)

    def predict(
        self, data: Any, target: str, *, strict: bool = False, **options: Unpack[NodeKeywords]
    ) -> npt.NDArray[Any]:
        """The likeliest state of `target` in each row; for a Gaussian node, its expected value."""
        return self._predictor(target).predictions(data, strict, options)

    def predict_table(
        self, data: Any, target: str, *, strict: bool = False, **options: Unpack[NodeKeywords]
    ) -> pa.Table:
        """What `network predict` writes: any `id` columns, `prediction` and each `p_<state>`."""
        batches: list[pa.Table] = []
        self._predictor(target).write(data, strict, options, batches.append)
        return pa.concat_tables(batches)

    def sample(self, n_rows: int, seed: int = 1) -> pa.Table:
        """Rows drawn at random, as an Arrow table whose columns declare their states."""
        (chosen,) = parse({"n_rows": n_rows, "seed": seed}, _SampleOptions)
        self._warn_of_doubts(self.nodes, None)
        columns = self._answers.sample(chosen.n_rows, np.random.RandomState(chosen.seed))
        return pa.Table.from_arrays(columns, names=self.nodes)

    def score(self, data: Any, score: str = "bic", **options: Unpack[ScoreKeywords]) -> float:
        """The graph's score on the complete rows of `data`, in natural logs; larger is better."""
        return math.fsum(self.node_scores(data, score, **options).values())

    def node_scores(
        self,
        data: Any,
        score: str = "bic",
        *,
        strict: bool = False,
        **options: Unpack[ScoreKeywords],
    ) -> dict[str, float]:
        """Each node's part of `score`. It takes roles, reading options and the score's own."""
        job, (chosen,) = job_of({**options, "score": score}, Score)
        with using_threads(job.run.threads):
            rows = node_rows(job, data, self._network.schema, strict)
            return dict(zip(self.nodes, self._answers.scores(rows, chosen), strict=True))

    def save(self, path: PathLike) -> None:
        """Write `.json`, `.bif`, `.bifxml`, `.xdsl`, `.net` or `.dot`, by the name's ending."""
        files.write(self._stored, path)

    def report(
        self, path: PathLike | None = None, *, lang: str = "en", evidence: Evidence = None
    ) -> Report:
        """One HTML page, on which a click sets evidence; written to `path` if given.

        It is in English or, with `lang="es"`, in Spanish, and opens with any `evidence` set.
        """
        return report_of(self._document(evidence), path, lang)

    def to_dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return dot.dumps(self._stored)

    def to_dict(self) -> dict[str, Any]:
        """What the network is, as `--json` prints it. Its tables are in its file."""
        names = ("nodes", "arcs", "states", "cuts", "n_parameters")
        described = {name: getattr(self, name) for name in names}
        return described | {"equivalence_class": self.equivalence_class._asdict()}

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_text, (native.dumps(self._stored),)

    def _warn_of_doubts(self, targets: Iterable[str], evidence: Evidence) -> None:
        if self._intervention is not None:
            found = self._answers.found(evidence)
            vague = [name for name, each in found.items() if isinstance(each, np.ndarray)]
            self._intervention.warn_of_doubts([*targets, *vague], found.keys() - vague)

    def _predictor(self, target: str) -> NodePredictor:
        self._warn_of_doubts(self._names([target]), None)
        fixed = {} if self._intervention is None else self._intervention.values
        return NodePredictor(self._network, target, fixed)

    def _place(self, node: str) -> int:
        return place_of(node, self._network.places)

    def _names(self, nodes: Any) -> Names:
        names = (nodes,) if isinstance(nodes, str) or not isinstance(nodes, Iterable) else (*nodes,)
        for name in names:
            self._place(name)
        return names

    @cached_property
    def _undirected(self) -> set[tuple[str, str]]:
        if self._stored.undirected is not None:
            return set(self._stored.undirected)
        places, pattern = self._network.places, pattern_of(self._network.graph)
        return {(a, b) for a, b in self.arcs if pattern.undirected[places[a]] >> places[b] & 1}

    def _marks(self) -> set[tuple[str, str]]:
        """The arcs, with each undirected edge both ways."""
        return {*self.arcs, *((b, a) for a, b in self._undirected)}

    def _view(self, language: Language, evidence: Evidence = None) -> "NetworkView":
        from bayeswood.report.network.view import NetworkView

        done = self._intervention.values if self._intervention else {}
        return NetworkView(self._stored, language, self._answers.found(evidence), done)

    def _drawings(self, language: Language) -> Drawings:
        return self._view(language).drawings()

    def _document(self, evidence: Evidence = None) -> Document:
        from bayeswood.report.network.document import network_document

        def doubts() -> Sequence[tuple[str, str]]:
            return self._intervention.doubts(self.nodes, ()) if self._intervention else ()

        return network_document(self._stored, partial(self._view, evidence=evidence), doubts)

    def __repr__(self) -> str:
        from bayeswood.report.network.document import summary

        return f"<{summary(self._stored)}>"


def answers_of(net: Network) -> DiscreteAnswers | GaussianAnswers:
    """What reads a network's evidence, and answers its questions."""
    return net._answers


def answer_of(
    net: Network, nodes: Names, evidence: Evidence, is_joint: bool, options: Mapping[str, Any]
) -> Answer:
    """The nodes' joint distribution, or else each one's by name."""
    names, chosen = net._names(nodes), _query_options(options)
    if not is_joint:
        found = dict(zip(names, net._answers.marginals(names, evidence, chosen), strict=True))
    elif names and len({*names}) == len(names):
        found = net._answers.joint(names, evidence, chosen)
    else:
        raise BayeswoodError(
            "Ask about one or more nodes, once each, not [{names}].", names=listed(names)
        )
    net._warn_of_doubts(names, evidence)
    return Answer(found, unreached_in(net, names, evidence))


def unreached_in(net: Network, targets: Names, evidence: Evidence) -> dict[str, list[str]]:
    """For each node that `do` has set, those of the targets that it cannot change."""
    done = net._intervention
    return done.unreached(targets, net._answers.found(evidence)) if done and targets else {}


def adjustment_in(net: Network, exposure: str, outcome: str, columns: Iterable[str]) -> Adjustment:
    """Which of a table's columns to adjust for."""
    places, ends = net._network.places, map(net._place, (exposure, outcome))
    unsettled = [(places[a], places[b]) for a, b in net._stored.of_unknown_direction]
    measured = [name for name in columns if name in places]
    return back_door(net._network.graph, net.nodes, next(ends), next(ends), measured, unsettled)


def predictor_of(net: Network, target: str) -> NodePredictor:
    """What predicts one node for the rows of a table."""
    return net._predictor(target)


def content_of(net: Network) -> Discrete | Gaussian:
    """A network's nodes and tables."""
    return net._network


def node_rows(
    job: JobOptions, data: Any, nodes: Schema, strict: bool, marks_ids: bool = False
) -> NodeRows:
    """The rows of `data`, under nodes that are known."""
    dataset = job.dataset(data, None, settled_part(nodes), nodes.names)
    job.roles.check(dataset.synopsis.column_names)
    return rows_under(dataset, nodes, strict, job.run.seed, marks_ids)


def from_log(log_probability: float) -> float:
    """The probability. A density can be too large for a float, and is then held just below that."""
    return math.exp(min(log_probability, 709))


def _query_options(given: Mapping[str, Any]) -> QueryOptions:
    return parse(given, QueryOptions)[0] if given else _EXACT


def _from_text(text: bytes) -> Network:
    return Network(native.loads(text))
