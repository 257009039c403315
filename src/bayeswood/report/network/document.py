"""The document of a network."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from bayeswood.base.language import Language
from bayeswood.base.numerals import amount, percent
from bayeswood.base.phrases import Message, counted, joined, listing
from bayeswood.base.version import VERSION
from bayeswood.documents.blocks import (
    Block,
    Detail,
    Document,
    Field,
    Panel,
    Paragraph,
    ResultTable,
    Section,
    as_it_is,
    figure_of,
    table_of,
)
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files.native import Stored
from bayeswood.report.network.tables import node_table

if TYPE_CHECKING:
    from bayeswood.report.network.view import NetworkView

_MOST_STATES = 8  # of one node, in the overview


def network_document(
    stored: Stored,
    view_in: Callable[[Language], "NetworkView"],
    doubts: Callable[[], Sequence[tuple[str, str]]],
) -> Document:
    """An intervention may rest on the direction of the arcs that `doubts` gives."""
    view = cache(view_in)
    blocks: list[Block] = [
        summary(stored),
        Detail(lambda language: _cautions(view(language), doubts()), whole_page=True),
        Section("graph", Message("Graph"), [Detail(lambda language: _graph(view(language)))]),
        Section("nodes", Message("Nodes"), _overview(stored)),
        Section(
            "arcs",
            Message("How sure the arcs are"),
            [Detail(lambda language: _arcs(view(language)), whole_page=True)],
        ),
        Section(
            "tables",
            Message("Each node, given its parents"),
            [Detail(lambda language: _tables(view(language)), whole_page=True)],
        ),
    ]
    return Document(blocks, _kind(stored), [f"bayeswood {VERSION}"])


def _kind(stored: Stored) -> str:
    return (
        Message("Bayesian network")
        if isinstance(stored.network, Discrete)
        else Message("Gaussian network")
    )


def summary(stored: Stored) -> str:
    """The network's kind and size, in one line."""
    sizes = [
        counted(len(stored.network.names), "node", "nodes"),
        counted(len(stored.arcs), "arc", "arcs"),
        counted(stored.network.n_parameters, "parameter", "parameters"),
    ]
    return Message("{kind} of {sizes}", kind=_kind(stored), sizes=listing(sizes))


def _overview(stored: Stored) -> list[Block]:
    """Each node with its parents and states, then any edges that PC left undirected."""
    network, undirected = stored.network, dict.fromkeys(stored.undirected or ())
    header, rows = [Message("node"), Message("parents")], []
    header += [Message("states")] if isinstance(network, Discrete) else []
    for column, (*parents, node) in zip(network.schema.columns, network.families, strict=True):
        rows.append([column.shown, ", ".join(p for p in parents if (p, node) not in undirected)])
        if column.is_coded:
            states, n_more = joined(column.labels[:_MOST_STATES], " | "), column.size - _MOST_STATES
            rows[-1].append(
                Message("{some} and {n:,} more", some=states, n=n_more) if n_more > 0 else states
            )
    blocks: list[Block] = [ResultTable(header, rows, labels=len(header))]
    if undirected:
        edges = ((f"  {a} -- {b}", (a, b) in stored.conflicts) for a, b in undirected)
        lines = (
            Message("{edge} (the tests disagree)", edge=e) if is_open else e for e, is_open in edges
        )
        blocks.append(
            Paragraph(
                [Message("Undirected; the tables take each from left to right:"), *lines], "lines"
            )
        )
    if stored.n_missing:
        cells = counted(stored.n_missing, "missing cell", "missing cells")
        blocks.append(Message("Fitted by EM, to rows with {cells}.", cells=cells))
    return blocks


def _cautions(view: "NetworkView", doubts: Sequence[tuple[str, str]]) -> list[Block]:
    from bayeswood.report.network.view import MOST_CELLS, MOST_NODES

    told = [
        Message("An arc is a dependence. It is a cause only if you have other grounds to think so.")
    ]
    if view.settings:
        told = [
            Message("Set from outside: {values}.", values=view.settings),
            Message(
                "The figures are effects only if each arc points from cause to effect, and no "
                "cause of two or more nodes is missing from the network."
            ),
        ]
    blocks: list[Block] = [Paragraph(told)]
    if doubts:
        arcs = listing((view.network.schema.shown(arc, " → ") for arc in doubts), 6)
        text = Message(
            "Some of these effects rest on the direction of {arcs}, which the data could not tell.",
            arcs=arcs,
        )
        blocks.append(Paragraph([text], "notice"))
    if view.is_too_large:
        text = Message(
            "This network is too large to answer questions in a page, so here is the picture "
            "alone. The limits are {nodes} nodes and {cells} cells in the tables of exact "
            "inference. Ask it with bayeswood network query.",
            nodes=MOST_NODES,
            cells=amount(MOST_CELLS),
        )
        blocks.append(Paragraph([text], "notice", "too-large"))
    return blocks


def _graph(view: "NetworkView") -> list[Block]:
    """A notebook's cell has the picture alone, and only while it is small."""
    from bayeswood.report.widgets import widget

    picture = Detail(
        lambda _: figure_of(dict(view.drawings()), "graph"), whole_page=view.has_many_nodes
    )
    if view.is_too_large:
        return [picture]
    return [
        Detail(lambda language: [widget("network", language, view=view)], whole_page=True),
        picture,
    ]


def _arcs(view: "NetworkView") -> list[Block]:
    if view.is_too_large or not (view.strengths or view.unsettled):
        return []
    unsettled, settled = (
        Message("the data could not tell"),
        Message("from the data or from what was known"),
    )
    fields = [
        Field("arc", Message("arc"), as_it_is),
        Field("direction", Message("direction"), as_it_is),
        Field("strength", Message("strength"), partial(percent, digits=0)),
    ]
    lines = [
        {
            "arc": view.network.schema.shown(arc, " → "),
            "direction": unsettled if arc in view.unsettled else settled,
            "strength": view.strengths.get(arc),
        }
        for arc in view.stored.arcs
    ]
    advice = Message("For the strength of each arc, run bayeswood network bootstrap with --report.")
    return [
        Paragraph([] if view.strengths else [advice], "note"),
        table_of(fields, lines, labels=2),
    ]


def _tables(view: "NetworkView") -> list[Block]:
    places = () if view.is_too_large else range(len(view.network.names))
    tables = (node_table(view.network, place) for place in places)
    return [Panel([each._replace(title="")], summary=each.title) for each in tables]
