"""`bayeswood merge`."""

import click

import bayeswood as bw
from bayeswood.cli import flags
from bayeswood.datasets.inputs import matches
from bayeswood.models.file import MODEL_FILE


@click.command()
@click.argument("models", nargs=-1, required=True, metavar="MODEL MODEL...")
@flags.output(MODEL_FILE, "Where to save the result.", "MODEL.json", required=True)
@flags.as_json
def merge(models: tuple[str, ...], output: str, as_json: bool) -> None:
    """Pool models that were fitted on different rows with the same cuts and structure.

    `bayeswood fit --like` gives each site those.

    \b
    Example:
      bayeswood merge lima.json cusco.json -o pooled.json
    """
    paths = [path for pattern in models for path in matches(pattern)]  # not every shell does this
    flags.save_model(bw.merge(*paths), output, as_json)
