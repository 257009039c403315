"""`bayeswood network query`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import click

from bayeswood.api.networks import fit as networks
from bayeswood.api.networks.network import Network, answer_of, content_of, from_log, unreached_in
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.commands.network.evidence import evidence_flag, typed_values
from bayeswood.cli.language import UsageError
from bayeswood.cli.results import write_report
from bayeswood.documents.blocks import Block, Document, Paragraph, ResultTable
from bayeswood.networks.inference.answers import QueryOptions
from bayeswood.networks.inference.elimination import Impossible
from bayeswood.networks.inference.interventions import ASSUMPTION, Answer
from bayeswood.report.network import tables as network_text


@click.command()
@click.argument("file", metavar="NETWORK")
@click.argument("nodes", nargs=-1)
@evidence_flag
@click.option(
    "--do",
    multiple=True,
    metavar="NODE=VALUE",
    help="Set a node from outside, and compare with merely seeing it so. May be repeated.",
)
@click.option("--joint", is_flag=True, help="One distribution over all of NODES together.")
@click.option("--most-probable", is_flag=True, help="The likeliest states of all other nodes.")
@click.option(
    "--most-informative",
    is_flag=True,
    help="Which other nodes would tell most about each of NODES.",
)
@flags.flags_for(QueryOptions)
@flags.report_flag
@flags.as_json
def query(
    file: str,
    nodes: Names,
    evidence: tuple[str, ...],
    do: tuple[str, ...],
    joint: bool,
    most_probable: bool,
    most_informative: bool,
    report: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """The probabilities of NODES, by default all, given the evidence.

    \b
    Example:
      bayeswood network query examples/clinic.bif flu -e fever=high -e cough=yes
    """
    chosen = flags.given(options)
    if most_probable and (nodes or joint or most_informative or "samples" in chosen):
        raise UsageError(Message("--most-probable is exact and covers every node: give it alone."))
    if joint and not nodes:
        raise UsageError(
            Message("--joint needs the nodes to take together. Name them after NETWORK.")
        )
    if most_informative and (joint or not nodes):
        raise UsageError(Message("--most-informative needs a node after NETWORK, and no --joint."))
    net = networks.read(file, **_limit(chosen))
    known, done = typed_values(evidence, net), typed_values(do, net, "--do")
    for name in known.keys() & done.keys():
        raise BayeswoodError(
            "{name!r} is both set by --do and seen in --evidence. Keep one.", name=name
        )
    kinds = {"joint": joint, "most_probable": most_probable, "most_informative": most_informative}
    kind = next((name for name, is_asked in kinds.items() if is_asked), "posteriors")
    rest = (n for n in net.nodes if n not in done and not isinstance(known.get(n), str))
    question = _Question(kind, nodes or tuple(rest), chosen)
    asked = net.do(done) if done else net
    answer, printed = question.answer(asked, known | done)
    result: dict[str, Any] = {"evidence": known, kind: answer.found}
    blocks: list[Block] = [*printed]
    if done:
        seen, blocks = _beside_seeing(question, net, known, done, printed)
        result |= {"do": done, "conditional": seen, "assumes": ASSUMPTION}
        if answer.no_path:
            result |= {"no_path": answer.no_path, "notes": answer.statements}
            blocks.append(Paragraph(answer.statements))
    if known:
        log = result["log_evidence_probability"] = asked.log_probability(known, **chosen)
        result["evidence_probability"] = from_log(log)
        word = Message("Probability") if any(net.states.values()) else Message("Density")
        word = (
            Message("Likelihood")
            if any(isinstance(each, dict) for each in known.values())
            else word
        )
        blocks.append(
            Message("{figure} of the evidence: {value:.4g}", figure=word, value=from_log(log))
        )
    write_report(asked, report, evidence=known)
    flags.print_result(result if as_json else Document(blocks), as_json)


@dataclass(frozen=True)
class _Question:
    kind: str
    nodes: Names
    options: dict[str, Any]

    def answer(self, net: Network, known: Mapping[str, Any]) -> tuple[Answer, list[ResultTable]]:
        """The answer for JSON, and for print."""
        schema, nodes, options = content_of(net).schema, self.nodes, self.options
        if self.kind == "most_probable":
            states = net.most_probable(known, **_limit(options))
            tables = [network_text.most_probable_table(schema, states)]
            return Answer(states, unreached_in(net, nodes, known)), tables
        if self.kind == "most_informative":
            bits = {node: net.most_informative(node, known, **options) for node in nodes}
            tables = [network_text.information_table(schema, *each) for each in bits.items()]
            return Answer(bits, unreached_in(net, nodes, known)), tables
        found, no_path = answer_of(net, nodes, known, self.kind == "joint", options)
        if self.kind == "joint":
            tables = [network_text.joint_table(schema, nodes, found)]
            return Answer(_joint_lines(nodes, found), no_path), tables
        tables = [network_text.posterior_table(schema[n], each) for n, each in found.items()]
        return Answer(found, no_path), tables


def _beside_seeing(
    question: _Question,
    net: Network,
    known: dict[str, Any],
    done: dict[str, Any],
    printed: list[ResultTable],
) -> tuple[Any, list[Block]]:
    """The plain conditional answer, and both answers as they are printed."""
    setting = ", ".join(f"{name}={value}" for name, value in done.items())
    try:
        (seen, _), plain = question.answer(net, known | done)
    except Impossible:
        warn(
            "The network never sees {setting} here, so there is no conditional to compare with.",
            setting=setting,
        )
        seen, plain = None, []
    pairs = zip_longest(printed, plain)
    return seen, [*(network_text.beside(*pair, setting) for pair in pairs), ASSUMPTION]


def _limit(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key == "max_cells"}


def _joint_lines(nodes: Names, found: Mapping[Any, Any]) -> Any:
    """A joint distribution for JSON, whose keys cannot be tuples."""
    if "mean" in found:
        return found
    return [
        {"states": dict(zip(nodes, key, strict=True)), "probability": p} for key, p in found.items()
    ]
