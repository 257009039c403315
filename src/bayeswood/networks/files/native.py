"""Our own network file: strict, versioned JSON."""

from typing import TypeAlias

from msgspec.structs import replace

from bayeswood.models.saving.digest import Digest
from bayeswood.models.saving.spellings import with_aliases
from bayeswood.models.saving.versioned import Format
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.gaussian import Gaussian
from bayeswood.schema.columns import Saved

Pairs: TypeAlias = tuple[tuple[str, str], ...]


class Stored(Saved, frozen=True, eq=False):
    """A network. If PC learnt it, `undirected` holds the arcs whose direction it left open.

    `conflicts` are those among them on which its tests disagreed. If it is the average of a
    bootstrap, `strengths` has (parent, child, share of the repeats that joined the two) for arcs.
    If a search by score learnt it, `reversible` holds the arcs whose direction neither the data
    nor the user's constraints settled. If EM made its tables, `n_missing` cells were missing.
    `tiers` are those that it was learnt with, the earliest first.
    """

    network: Discrete | Gaussian
    undirected: Pairs | None = None
    conflicts: Pairs = ()
    strengths: tuple[tuple[str, str, float], ...] = ()
    reversible: Pairs = ()
    n_missing: int = 0
    digests: tuple[Digest, ...] = ()  # of the table that it learnt from
    tiers: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        if not {*self.conflicts} <= {*(self.undirected or ())} <= {*self.arcs}:
            raise ValueError("an undirected edge is not among the arcs")
        arcs = {*self.arcs}
        if not {*self.reversible} <= arcs:
            raise ValueError("a reversible arc is not among the arcs")
        if not all((a, b) in arcs and 0 <= share <= 1 for a, b, share in self.strengths):
            raise ValueError("a strength is not a share from 0 to 1 for one of the arcs")
        tiered = [node for tier in self.tiers for node in tier]
        if len({*tiered} & {*self.network.names}) < len(tiered):
            raise ValueError("a name in the tiers is repeated, or is not a node")

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return [(parent, node) for *parents, node in self.network.families for parent in parents]

    @property
    def of_unknown_direction(self) -> Pairs:
        """The arcs that a search had to point some way. Those that a person drew are trusted."""
        return tuple(dict.fromkeys((*(self.undirected or ()), *self.reversible)))


def _from_second_version(stored: Stored) -> Stored:
    network = stored.network
    return replace(stored, network=replace(network, schema=with_aliases(network.schema)))


_FORMAT = Format("bayeswood-network", Stored, (lambda stored: stored, _from_second_version))
dumps, loads = _FORMAT.dumps, _FORMAT.loads
