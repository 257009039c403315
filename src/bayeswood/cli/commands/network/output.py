"""How a command that makes a network saves and prints it."""

from bayeswood.api.network import Network
from bayeswood.base.display import as_text
from bayeswood.cli import flags
from bayeswood.cli.results import write_report
from bayeswood.networks.files import NETWORK_FILE

output_flag = flags.output(
    NETWORK_FILE, "Save the network as .json, .bif, .bifxml, .xdsl, .net or .dot."
)


def save_and_print(
    net: Network, output: str | None, as_json: bool, report: str | None, lang: str
) -> None:
    """Save the network and its report if asked to, and print it."""
    if output is not None:
        net.save(output)
    write_report(net, report, lang)
    saved = [] if output is None else [f"Saved to {output}."]
    flags.print_result(net if as_json else as_text([*net._blocks(), *saved]), as_json)
