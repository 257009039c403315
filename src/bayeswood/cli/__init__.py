"""The command line. A command parses, calls the library and prints."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from bayeswood.base.messages import unknown
from bayeswood.base.version import VERSION
from bayeswood.cli import commands
from bayeswood.cli.flags import sparing_inputs
from bayeswood.cli.terminal import terminal


class _Commands(click.Group):
    """The modules of `commands`, each imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name not in self.list_commands(ctx):
            raise unknown("command", name, self.list_commands(ctx))
        return sparing_inputs(getattr(import_module(f"{commands.__name__}.{name}"), name))

    def invoke(self, ctx: click.Context) -> Any:
        with terminal():
            return super().invoke(ctx)


@click.group(
    "bayeswood",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION)
def main() -> None:
    """Classifiers that a person can read: naive Bayes, C4.5 and their relatives.

    \b
    Example:
      bayeswood compare examples/wine.csv --target class
    """
