"""`bayeswood examples`."""

from pathlib import Path

import click

from bayeswood.base.examples import EXAMPLES_FOLDER
from bayeswood.base.files import made_folder, writing
from bayeswood.base.phrases import Message
from bayeswood.cli import flags


@click.command()
def examples() -> None:
    """Copy the manual's example files to the folder examples, here.

    A file that is already there is left as it is.

    \b
    Example:
      bayeswood examples --lang es
    """
    folder = made_folder("examples")
    for source in filter(Path.is_file, EXAMPLES_FOLDER.iterdir()):
        if not (copy := folder / source.name).exists():
            with writing(copy) as file:
                file.write(source.read_bytes())
    flags.print_result(Message("The examples are in {folder}.", folder=folder.absolute()), False)
