"""How a command that makes a network saves and prints it."""

import click

from bayeswood.api.network import Network
from bayeswood.base.display import as_text
from bayeswood.cli import flags
from bayeswood.networks.files import format_of


def _checked_output(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
    """Refuse a name that gives no format before the work, which may be long."""
    if path is not None:
        format_of(path)
    return path


output_flag = click.option(
    "--output",
    "-o",
    metavar="FILE",
    callback=_checked_output,
    help="Save the network as .json, .bif, .bifxml or .dot.",
)


def deliver(net: Network, output: str | None, as_json: bool) -> None:
    """Save the network if asked to, and print it."""
    if output is not None:
        net.save(output)
    saved = [] if output is None else [f"Saved to {output}."]
    flags.print_result(net if as_json else as_text([*net._blocks(), *saved]), as_json)
