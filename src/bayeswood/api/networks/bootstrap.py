"""`network.bootstrap`: how sure the data is of each arc."""

from typing import Any, Unpack

from msgspec.structs import replace

from bayeswood.api.keywords import LearnKeywords
from bayeswood.api.networks.fit import learning
from bayeswood.api.networks.network import Network
from bayeswood.api.tables import Tabled
from bayeswood.base.files import PathLike
from bayeswood.base.messages import note, warn
from bayeswood.base.options import parse
from bayeswood.base.phrases import listed
from bayeswood.base.work import using_threads
from bayeswood.documents.blocks import Document
from bayeswood.evaluation.grouping import grouping_by_ids
from bayeswood.networks.dag import arcs_of
from bayeswood.networks.learner import Fitter
from bayeswood.networks.structure.bootstrap import BootstrapOptions, Votes, averaged, votes_of
from bayeswood.networks.structure.constraints import Constraints, place_of
from bayeswood.networks.structure.search import GraphSearch, families_of


class _Shares(dict[tuple[str, str], float]):
    """A pair of nodes that no repeat joined has the share 0."""

    places: dict[str, int]

    def __missing__(self, pair: tuple[str, str]) -> float:
        for name in pair:
            place_of(name, self.places)
        return 0.0


class Bootstrap(Tabled):
    """The arcs of graphs that were learnt from resampled rows. Get one from `bootstrap`."""

    def __init__(
        self,
        votes: Votes,
        threshold: float | None,
        fitter: Fitter,
        constraints: Constraints,
        threads: int | None,
    ) -> None:
        self._votes, self._given, self._threads = votes, threshold, threads
        self._fitter, self._constraints, self._names = fitter, constraints, constraints.names

    @property
    def repeats(self) -> int:
        """How many graphs were learnt."""
        return self._votes.repeats

    @property
    def strengths(self) -> dict[tuple[str, str], float]:
        """`{(a, b): share of the repeats with an arc between them}`, in both orders."""
        return self._shares(self._votes.strength)

    @property
    def directions(self) -> dict[tuple[str, str], float]:
        """`{(a, b): share of those repeats in which it is a -> b}`, in both orders.

        A repeat that could not tell the direction counts as a half each way.
        """
        return self._shares(self._votes.direction)

    @property
    def threshold(self) -> float:
        """The least strength that `average` keeps: the one given, or else an estimate."""
        return self._votes.threshold() if self._given is None else self._given

    def average(self, threshold: float | None = None) -> Network:
        """The network of the arcs with at least this strength, with tables from all the rows."""
        given = parse({"threshold": threshold}, BootstrapOptions)[0].threshold
        votes, names = self._votes, self._names
        least = self.threshold if given is None else given
        graph, left_out = averaged(votes, self._constraints, least)
        if left_out:
            arcs = listed(f"{names[a]} -> {names[b]}" for a, b in left_out)
            warn(
                "The averaged network leaves out {arcs}, which would close a cycle or pass a "
                "limit on parents or cells. A higher threshold avoids that.",
                arcs=arcs,
            )
        with using_threads(self._threads):
            stored = self._fitter.fit(families_of(graph, names))
        strengths = tuple((names[a], names[b], votes.strength(a, b)) for a, b in arcs_of(graph))
        loose = tuple((names[a], names[b]) for a, b in arcs_of(graph) if votes.is_open(a, b))
        tiers = self._constraints.named_tiers
        return Network(replace(stored, strengths=strengths, reversible=loose, tiers=tiers))

    def to_dict(self) -> dict[str, Any]:
        """Each pair that was ever joined, in its commoner direction, as `--json` prints it."""
        votes, names = self._votes, self._names
        arcs = [
            {"from": names[a], "to": names[b]}
            | {"strength": votes.strength(a, b), "direction": votes.direction(a, b)}
            for a, b in votes.ranked()
        ]
        return {"repeats": self.repeats, "threshold": self.threshold, "arcs": arcs}

    def _shares(self, share: Any) -> _Shares:
        both = (each for a, b in self._votes.ranked() for each in ((a, b), (b, a)))
        found = _Shares({(self._names[a], self._names[b]): share(a, b) for a, b in both})
        found.places = self._constraints.places
        return found

    def _document(self) -> Document:
        from bayeswood.report.network.bootstrap import bootstrap_document

        return bootstrap_document(
            self.to_dict(), self._fitter.schema, is_estimated=self._given is None
        )


def bootstrap(
    data: Any,
    repeats: int = BootstrapOptions.repeats,
    *,
    threshold: float | None = None,
    target: str | None = None,
    expert: Network | PathLike | None = None,
    strict: bool = False,
    **options: Unpack[LearnKeywords],
) -> Bootstrap:
    """Learn the graph again on `repeats` resamples of the rows, to see how sure each arc is.

    Rows that share an `id` are drawn together. It takes the options of `learn`.
    `threshold` is the default of `Bootstrap.average`.
    """
    (wanted,) = parse({"repeats": repeats, "threshold": threshold}, BootstrapOptions)
    with learning(data, target, expert, strict, options, marks_ids=True) as (
        fitter,
        chosen,
        threads,
    ):
        search = GraphSearch(fitter.schema, chosen, target)
        if fitter.rows.source.is_sampled and not chosen.gaussian:
            fitter.rows.source.warn_of_sample()
        grouping, keys = grouping_by_ids(fitter.rows.source), None
        if grouping.is_grouped:
            note(
                "Rows that share {columns} are resampled together.",
                columns=listed(grouping.columns),
            )
            keys = grouping.source.held.keys
        votes = votes_of(fitter, search, chosen, wanted.repeats, keys)
    return Bootstrap(votes, wanted.threshold, fitter, search.constraints, threads)
