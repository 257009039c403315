"""Our own network file: strict, versioned JSON."""

from typing import TypeAlias

from bayeswood.models.versioned import Format
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.gaussian import Gaussian
from bayeswood.schema.columns import Saved

Pairs: TypeAlias = tuple[tuple[str, str], ...]


class Stored(Saved, frozen=True, eq=False):
    """A network. If PC learnt it, `undirected` holds the arcs whose direction it left open.

    `conflicts` are those among them on which its tests disagreed.
    """

    network: Discrete | Gaussian
    undirected: Pairs | None = None
    conflicts: Pairs = ()

    def __post_init__(self) -> None:
        if not {*self.conflicts} <= {*(self.undirected or ())} <= {*self.arcs}:
            raise ValueError("an undirected edge is not among the arcs")

    @property
    def arcs(self) -> list[tuple[str, str]]:
        return [(parent, node) for *parents, node in self.network.families for parent in parents]


_FORMAT = Format("bayeswood-network", 2, Stored)
dumps, loads = _FORMAT.dumps, _FORMAT.loads
