"""Our own network file: strict, versioned JSON."""

from typing import Literal, TypeAlias

import msgspec

from bayeswood.base.messages import BayeswoodError
from bayeswood.data.schema import Saved
from bayeswood.graphs.discrete import Discrete
from bayeswood.graphs.gaussian import Gaussian
from bayeswood.models.file import from_array, to_array

FORMAT: Literal["bayeswood-network"] = "bayeswood-network"
VERSION = 1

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


class _Heading(msgspec.Struct):
    format: str
    version: int


class _File(_Heading, forbid_unknown_fields=True):
    model: Stored


def dumps(stored: Stored) -> bytes:
    return msgspec.json.encode(_File(FORMAT, VERSION, stored), enc_hook=from_array) + b"\n"


def loads(text: bytes, name: str = "The network") -> Stored:
    """The network in `text`, which is checked in full: the kernels trust it from here on."""
    try:
        heading = msgspec.json.decode(text, type=_Heading)
        if (heading.format, heading.version) == (FORMAT, VERSION):
            return msgspec.json.decode(text, type=_File, dec_hook=to_array).model
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise BayeswoodError(
            f"{name} is damaged, or is not a bayeswood network file ({error}). "
            "Restore it from a copy, or learn the network again."
        ) from None
    if heading.format != FORMAT:
        raise BayeswoodError(
            f"{name} has the format {heading.format!r}, not {FORMAT!r}. A classifier opens with "
            "bayeswood.load, or `bayeswood show`."
        )
    raise BayeswoodError(
        f"{name} has format version {heading.version}, and this release reads version {VERSION}. "
        "Upgrade bayeswood to open it."
    )
