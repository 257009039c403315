"""`bayeswood methods`."""

import json
from typing import Any

import click

from bayeswood.base.display import Block, as_text
from bayeswood.base.options import choices, declared
from bayeswood.cli import flags
from bayeswood.cli.settings import adds_up
from bayeswood.methods import DEFAULT, NAMES, learner_of


@click.command()
@click.argument("method", required=False)
@flags.as_json
def methods(method: str | None, as_json: bool) -> None:
    """List every method with its options and defaults, or explain the options of METHOD.

    \b
    Example:
      bayeswood methods nb-c45
    """
    described = [_described(name) for name in ([method] if method else NAMES)]
    if as_json:
        flags.print_result(described, as_json)
    elif method:
        click.echo(as_text(_in_full(described[0])))
    else:
        click.echo(as_text([*map(_in_brief, described), "For more: bayeswood methods METHOD"]))


def _described(method: str) -> dict[str, Any]:
    learner = learner_of(method)
    options = [
        {"name": o.name, "default": o.default, "choices": choices(o.type), "help": o.help}
        for o in declared(learner.options).values()
    ]
    return {
        "name": method,
        "summary": learner.summary,
        "default": method == DEFAULT,
        "options": options,
    }


def _heading(method: dict[str, Any]) -> str:
    return f"{method['name']}{' (the default)' if method['default'] else ''}: {method['summary']}"


def _setting(option: dict[str, Any]) -> str:
    default = option["default"]
    return f"{option['name']}={default if isinstance(default, str) else json.dumps(default)}"


def _indented(text: str) -> str:
    return click.wrap_text(text, 96, "    ", "    ")


def _in_brief(method: dict[str, Any]) -> str:
    settings = " ".join(map(_setting, method["options"]))
    return f"{_heading(method)}\n{_indented(settings)}"


def _in_full(method: dict[str, Any]) -> list[Block]:
    types = declared(learner_of(method["name"]).options)

    def explained(option: dict[str, Any]) -> str:
        is_said = all(f'"{word}"' in option["help"] for word in option["choices"])
        words = "" if is_said else f" Choices: {', '.join(option['choices'])}."
        words += " May be repeated." * adds_up(types[option["name"]].type)
        return f"--set {_setting(option)}\n{_indented(option['help'] + words)}"

    return [_heading(method), *map(explained, method["options"])]
