"""The document of a network's bootstrap."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from bayeswood.base.numerals import number
from bayeswood.base.phrases import Message, counted
from bayeswood.documents.blocks import Block, Data, Document, Field, Paragraph, Records, table_of
from bayeswood.schema.columns import Schema

_LEAST_SHOWN = 0.1


def bootstrap_document(found: Mapping[str, Any], nodes: Schema, is_estimated: bool) -> Document:
    """`found` is as JSON has it, with the strongest arcs first."""
    ends = {"from": Message("from"), "to": Message("to")}
    fields = [Field(key, heading, lambda name: nodes[name].shown) for key, heading in ends.items()]
    shares = {"strength": Message("strength"), "direction": Message("direction")}
    fields += [Field(key, heading, partial(number, digits=3)) for key, heading in shares.items()]
    arcs, threshold = found["arcs"], found["threshold"]
    strong = [arc for arc in arcs if arc["strength"] >= threshold]
    weak = [arc for arc in arcs[len(strong) :] if arc["strength"] >= _LEAST_SHOWN]
    told = [
        Message(
            "Arcs in {resamples} of the rows. Strength is the share that joined the two nodes.",
            resamples=counted(found["repeats"], "resample", "resamples"),
        ),
        Message(
            "Direction is the share of those that pointed this way: near 0.5, the data cannot tell."
        ),
    ]
    title = Message("At or above the threshold of {threshold:.3f}", threshold=threshold)
    if is_estimated:
        title = Message(
            "At or above the estimated threshold of {threshold:.3f}", threshold=threshold
        )
    blocks: list[Block] = [
        Paragraph(told),
        Data(Records(fields, arcs), Message("Arcs"), main=True),
        table_of(fields, strong, title, labels=2),
    ]
    if weak:
        blocks.append(table_of(fields, weak, Message("Below it"), labels=2))
    if rest := len(arcs) - len(strong) - len(weak):
        blocks.append(
            Message(
                "Not shown: {arcs} of a strength under {least}.",
                arcs=counted(rest, "arc", "arcs"),
                least=_LEAST_SHOWN,
            )
        )
    return Document(blocks)
