"""`bayeswood merge`."""

from collections.abc import Sequence

import click

import bayeswood as bw
from bayeswood.base.files import PathLike, is_url
from bayeswood.cli import flags
from bayeswood.datasets.inputs import matches
from bayeswood.models.saving.file import MODEL_FILE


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
    paths = [path for pattern in models for path in _files(pattern)]
    flags.save_model(bw.merge(*paths), output, as_json)


def _files(pattern: str) -> Sequence[PathLike]:
    """Not every shell expands a pattern."""
    return [pattern] if is_url(pattern) else matches(pattern)
