"""The command line. A command parses, calls the library and prints."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.phrases import Message
from bayeswood.base.version import VERSION
from bayeswood.cli import commands
from bayeswood.cli.language import language_flag, speaking
from bayeswood.cli.outputs import checking_outputs
from bayeswood.cli.settings import as_setting, warn_of_repeats
from bayeswood.cli.terminal import terminal

_WHOLE_SUMMARY = 200  # characters; click would cut it to one line
# What people try, whose nearest spelling among the commands does another job.
_MEANT = {
    "report": "show MODEL --report OUT.html",
    "score": "predict MODEL DATA --with-score",
    "train": "fit",
    "learn": "fit",
    "card": "fit DATA --method card",
    "scorecard": "show MODEL --scorecard",
    "test": "validate",
    "query": "network query",
    "help": "--help",
}


class _Commands(click.Group):
    """The modules of `commands`, each imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name in _MEANT:
            raise BayeswoodError(
                "There is no command {name!r}. Try `bayeswood {meant}`.",
                name=name,
                meant=_MEANT[name],
            )
        if name not in self.list_commands(ctx):
            raise unknown(Message("command"), name, self.list_commands(ctx))
        module = import_module(f"{commands.__name__}.{name}")
        command = getattr(module, name)
        for each in module.subcommands() if isinstance(command, click.Group) else ():
            command.add_command(each)
        for each in (command, *getattr(command, "commands", {}).values()):
            each.short_help = each.get_short_help_str(_WHOLE_SUMMARY)
            if not any(flag.name == "lang" for flag in each.params):
                each.params.append(language_flag())
        return checking_outputs(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """As click does, but without the subcommands that `get_command` would import."""
        listed = click.Group()
        for name in self.list_commands(ctx):
            command = getattr(import_module(f"{commands.__name__}.{name}"), name)
            command.short_help = command.get_short_help_str(_WHOLE_SUMMARY)
            listed.add_command(command, name)
        listed.format_commands(ctx, formatter)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, words = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            warn_of_repeats(command, click.Context(command, ctx), words)
        return name, command, words

    def main(self, args: Sequence[str] | None = None, *more: Any, **keywords: Any) -> Any:
        with speaking(sys.argv[1:] if args is None else args):
            # On Windows click would expand `*` and `$` even in quotes, as in "* -> age".
            return super().main(args, *more, **{"windows_expand_args": False, **keywords})

    def invoke(self, ctx: click.Context) -> Any:
        with terminal():
            try:
                return super().invoke(ctx)
            except click.NoSuchOption as error:
                raise as_setting(error) from None


@click.group(
    "bayeswood",
    cls=_Commands,
    params=[language_flag()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION)
def main() -> None:
    """Classifiers that a person can read: naive Bayes, C4.5 and their relatives.

    \b
    Example:
      bayeswood compare examples/wine.csv --target class
    """
