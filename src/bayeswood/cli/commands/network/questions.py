"""`bayeswood network query`."""

from collections.abc import Mapping
from typing import Any

import click

from bayeswood.api import network_fit as networks
from bayeswood.api.network import Network, from_log
from bayeswood.base.display import Block, as_text
from bayeswood.base.messages import BayeswoodError
from bayeswood.cli import flags
from bayeswood.networks import text as network_text
from bayeswood.networks.answers import QueryOptions


@click.command()
@click.argument("file", metavar="NETWORK")
@click.argument("nodes", nargs=-1)
@click.option(
    "--evidence", "-e", multiple=True, metavar="NODE=VALUE", help="What is known. May be repeated."
)
@click.option("--joint", is_flag=True, help="One distribution over all of NODES together.")
@click.option("--most-probable", is_flag=True, help="The likeliest states of all other nodes.")
@flags.flags_for(QueryOptions)
@flags.as_json
def query(
    file: str,
    nodes: tuple[str, ...],
    evidence: tuple[str, ...],
    joint: bool,
    most_probable: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """The probabilities of NODES, by default all, given the evidence.

    \b
    Example:
      bayeswood network query examples/clinic.bif flu -e fever=high -e cough=yes
    """
    chosen = flags.given(options)
    limit = {key: value for key, value in chosen.items() if key == "max_cells"}
    if most_probable and (nodes or joint or "samples" in chosen):
        raise click.UsageError("--most-probable is exact and covers every node: give it alone.")
    if joint and not nodes:
        raise click.UsageError("--joint needs the nodes to take together. Name them after NETWORK.")
    net = networks.read(file, **limit)
    known, schema = _evidence(evidence, net), net._network.schema
    result: dict[str, Any] = {"evidence": known}
    blocks: list[Block]
    if most_probable:
        result["most_probable"] = net.most_probable(known, **limit)
        blocks = [network_text.most_probable_grid(schema, result["most_probable"])]
    elif joint:
        found = net.query(nodes, known, **chosen)
        result["joint"] = _joint_lines(nodes, found)
        blocks = [network_text.joint_grid(schema, nodes, found)]
    else:
        asked = nodes or [name for name in net.nodes if name not in known]
        posteriors = result["posteriors"] = net.posteriors(known, asked, **chosen)
        blocks = [network_text.posterior_grid(schema[n], each) for n, each in posteriors.items()]
    if known:
        log = result["log_evidence_probability"] = net.log_probability(known, **chosen)
        result["evidence_probability"] = from_log(log)
        word = "Probability" if any(net.states.values()) else "Density"
        blocks.append(f"{word} of the evidence: {result['evidence_probability']:.4g}")
    flags.print_result(result if as_json else as_text(blocks), as_json)


def _evidence(texts: tuple[str, ...], net: Network) -> dict[str, str]:
    """A node's name and its state may each hold an equals sign, as in CO2=>=7.5."""
    known: dict[str, str] = {}
    for text in texts:
        splits = [(text[:at].strip(), text[at + 1 :]) for at, c in enumerate(text) if c == "="]
        if not splits:
            raise BayeswoodError(f"--evidence takes NODE=VALUE, as in -e fever=high, not {text!r}.")
        name, value = next((each for each in splits if each[0] in net.nodes), splits[0])
        value = value if value in net.states.get(name, ()) else value.strip()
        if known.setdefault(name, value) != value:
            raise BayeswoodError(f"The evidence gives {name!r} two values. Keep one.")
    return known


def _joint_lines(nodes: tuple[str, ...], found: Mapping[Any, Any]) -> Any:
    """A joint distribution for JSON, whose keys cannot be tuples."""
    if "mean" in found:
        return found
    return [
        {"states": dict(zip(nodes, key, strict=True)), "probability": p} for key, p in found.items()
    ]
