"""`bayeswood serve`."""

import os
from ipaddress import ip_address
from typing import Any

import click

from bayeswood import web
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.messages import BayeswoodError, holding, warn
from bayeswood.base.work import PROGRESS_DISPLAY
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cli import flags
from bayeswood.explain.reason_codes import CodeOptions
from bayeswood.web.answers import AnswerOptions
from bayeswood.web.model_file import ModelFile


@click.command()
@click.argument("model")
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="Port to listen on; 0 is any free one.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A name to answer to besides localhost, such as a proxy's. May be repeated.",
)
@click.option(
    "--allow-origin",
    multiple=True,
    metavar="ORIGIN",
    help="A site whose pages may call it, such as http://localhost:3000. May be repeated.",
)
@flags.flags_for(AnswerOptions, CodeOptions, ScaleOptions)
def serve(
    model: str,
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    allow_origin: tuple[str, ...],
    **options: Any,
) -> None:
    """Answer for a saved MODEL over HTTP, and switch to a new one when its file is replaced.

    POST a row, or a list of rows, as JSON to /predict or /explain. The other flags are the defaults
    of a request's query. If BAYESWOOD_TOKEN is set, every request must bear that token.

    \b
    Example:
      bayeswood serve wine.json --port 8000
    """
    web.check_installed()
    from bayeswood.web import server
    from bayeswood.web.guard import host_name, origin_of
    from bayeswood.web.service import service

    if (token := os.environ.get("BAYESWOOD_TOKEN")) is not None and not (token := token.strip()):
        raise BayeswoodError("BAYESWOOD_TOKEN is empty. Give it a secret, or unset it.")
    for name in (name for name in allow_host if not host_name(name)):
        raise BayeswoodError(
            "--allow-host takes a name such as models.example.org, not {name!r}.", name=name
        )
    for address in (address for address in allow_origin if not origin_of(address)):
        raise BayeswoodError(
            "--allow-origin takes a site such as https://app.example.org, not {address!r}.",
            address=address,
        )
    origins = [origin for origin in map(origin_of, allow_origin) if origin]
    source = ModelFile(model, flags.given(options))
    with server.listen(host, port) as listener:
        is_local = ip_address(listener.getsockname()[0]).is_loopback
        names = {name for name in map(host_name, (host, *allow_host)) if name}
        hosts = names if allow_host or (is_local and token is None) else None
        if token is None and not is_local:
            warn("Anyone who can reach this machine can use the model. Set BAYESWOOD_TOKEN.")
        language = Language(SPOKEN.get().code)  # a client has no flags
        greeting = language.say(
            "Serving {model} at {address}", model=model, address=server.address_of(listener)
        )
        with holding(SPOKEN, language), holding(PROGRESS_DISPLAY, None):
            server.run(
                service(source, token, hosts, origins), listener, lambda: click.echo(greeting)
            )
