"""Write reference.md from the code: `python docs/make_reference.py`."""

import inspect
import json
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import click

from bayeswood.api.job import SHARED_OPTIONS
from bayeswood.api.results.experiment import CLINICAL_OPTIONS, EVALUATION_OPTIONS
from bayeswood.base.options import choices, declared
from bayeswood.cli import main
from bayeswood.methods import NAMES, learner_of

MODULES = ("bayeswood", "bayeswood.network", "bayeswood.estimators")
PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

This page is generated from the code by `docs/make_reference.py`. What it lists is public, and keeps
working in later releases. Everything else is internal."""


def signature(function):
    """A function's parameters and defaults, without annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    return str(inspect.Signature(bare))


def members(cls):
    """The public methods and properties that bayeswood defines for a class."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("bayeswood")]
    found = {name: item for base in reversed(ours) for name, item in vars(base).items()}
    return {
        name: item if isinstance(item, property | cached_property) else getattr(item, "fn", item)
        for name, item in found.items()
        if not name.startswith("_")
        and not name.endswith("_request")
        and (isinstance(item, property | cached_property) or callable(getattr(item, "fn", item)))
    }


def commands(command=main, path="bayeswood"):
    """Every command that can be run, by what is typed."""
    if not isinstance(command, click.Group):
        return {path: command}
    return {
        name: found
        for word in command.list_commands(None)
        for name, found in commands(command.get_command(None, word), f"{path} {word}").items()
    }


def one_line(text):
    return re.sub(r"\s+", " ", text or "").strip().replace("|", "\\|").replace("<", "&lt;")


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def option_table(options):
    def meaning(option):
        words = ", ".join(f"`{word}`" for word in choices(option.type))
        return one_line(option.help) + (f" Choices: {words}." if words else "")

    rows = [[f"`{o.name}`", f"`{json.dumps(o.default)}`", meaning(o)] for o in options]
    return table(["option", "default", "meaning"], rows)


def python_sections():
    for module in map(import_module, MODULES):
        yield f"## `{module.__name__}`"
        for name in module.__all__:
            item = getattr(module, name)
            built_by_users = inspect.isfunction(item) or hasattr(item, "get_params")
            yield f"### `{name}`"
            if built_by_users:
                yield f"```text\n{name}{signature(item)}\n```"
            text = inspect.getdoc(item) or ""
            yield text.split("\n")[0] if hasattr(item, "get_params") else text
            if inspect.isclass(item) and (found := members(item)):
                rows = [
                    [f"`{key}{signature(m) if callable(m) else ''}`", one_line(m.__doc__)]
                    for key, m in found.items()
                ]
                yield table(["member", "meaning"], rows)


def option_sections(shared):
    yield "## Shared options"
    yield "In Python they are keywords. On the command line they are flags, with `-` for `_`."
    for options_class in shared:
        yield inspect.getdoc(options_class).split("\n")[0]
        yield option_table(declared(options_class).values())
    yield "## Methods"
    yield "Their options are keywords in Python, and `--set NAME=VALUE` on the command line."
    options = {name: declared(learner_of(name).options) for name in NAMES}
    rows = [
        [f"`{name}`", learner_of(name).summary, ", ".join(f"`{o}`" for o in options[name])]
        for name in NAMES
    ]
    yield table(["method", "what it is", "options"], rows)
    users = {}
    for name in NAMES:
        for option in options[name].values():
            users.setdefault((option.name, repr(option.default)), (option, []))[1].append(name)
    several = [name for name, _ in users]
    yield option_table(
        option._replace(help=f"{option.help} In {', '.join(names)}.")
        if several.count(option.name) > 1
        else option
        for _, (option, names) in sorted(users.items())
    )


def command_sections(shared):
    yield "## Commands"
    listed_above = {name for options_class in shared for name in declared(options_class)}
    for name, command in commands().items():
        arguments = [p.human_readable_name for p in command.params if isinstance(p, click.Argument)]
        flags = [p for p in command.params if isinstance(p, click.Option)]
        yield f"### `{' '.join([name, *arguments])}`"
        yield one_line(command.help.split("\b")[0])
        own = [p for p in flags if p.name not in listed_above]
        yield table(
            ["flag", "meaning"], [[f"`{', '.join(p.opts)}`", one_line(p.help)] for p in own]
        )
        if common := [f"`{p.opts[0]}`" for p in flags if p not in own]:
            yield f"Shared options: {', '.join(common)}."


def reference():
    shared = (*SHARED_OPTIONS, *EVALUATION_OPTIONS, *CLINICAL_OPTIONS)
    parts = [INTRODUCTION, *python_sections(), *option_sections(shared), *command_sections(shared)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
