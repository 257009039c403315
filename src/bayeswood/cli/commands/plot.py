"""`bayeswood plot`."""

import click

import bayeswood as bw
from bayeswood.api.figures import FIGURE_FILE, Drawn, format_of
from bayeswood.base.language import SPOKEN
from bayeswood.base.messages import BayeswoodError, note
from bayeswood.base.phrases import Message
from bayeswood.cli import flags
from bayeswood.cli.language import UsageError


@click.command()
@click.argument("model")
@click.argument("name", required=False)
@flags.output(FIGURE_FILE, "Write here, as .svg, .png or .pdf.", "OUT.svg")
@flags.figure_flags
@flags.as_json
def plot(
    model: str,
    name: str | None,
    output: str | None,
    figures: str | None,
    figure_format: str,
    as_json: bool,
) -> None:
    """Draw the figure NAME of a saved MODEL or network. With no NAME, list its figures.

    \b
    Example:
      bayeswood plot wine.json importance -o importance.svg
    """
    if name is not None and output is None:
        raise UsageError(Message("Say where to write the figure, as in -o {name}.svg.", name=name))
    if output is not None:
        format_of(output)
    drawn = _opened(model)
    flags.save_figures(drawn, figures, figure_format)
    if output is not None:
        if name is None:
            name = _names(drawn, model)[0]
            note("No figure was named, so this is the first, {name!r}.", name=name)
        drawn.figure(name, lang=SPOKEN.get().code).save(output)
        flags.print_result(
            [name] if as_json else Message("Wrote {name} to {output}.", name=name, output=output),
            as_json,
        )
    elif figures is None or as_json:
        names = _names(drawn, model)
        flags.print_result(names if as_json else "\n".join(names), as_json)


def _names(drawn: Drawn, path: str) -> list[str]:
    if not (names := drawn.figure_names):
        raise BayeswoodError(
            "{path} uses no attribute, so it has no figures. Print it with show.", path=path
        )
    return names


def _opened(path: str) -> Drawn:
    from bayeswood.api.networks.fit import network_in  # slow to import

    return network_in(path) or bw.load(path)
