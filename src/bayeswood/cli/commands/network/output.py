"""How a command that makes a network saves and prints it."""

from bayeswood.api.networks.network import Network
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.results import write_report
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import document_of
from bayeswood.networks.files import NETWORK_FILE

output_flag = flags.output(
    NETWORK_FILE, "Save the network as .json, .bif, .bifxml, .xdsl, .net or .dot."
)


def save_and_print(net: Network, output: str | None, as_json: bool, report: str | None) -> None:
    """Save the network and its report if asked to, and print it."""
    if output is not None:
        net.save(output)
    write_report(net, report)
    saved = [] if output is None else [Message("Saved to {path}.", path=output)]
    flags.print_result(
        net if as_json else Document([*list(document_of(net).blocks), *saved]), as_json
    )
