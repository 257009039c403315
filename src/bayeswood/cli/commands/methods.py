"""`bayeswood methods`."""

from typing import Any

import click

from bayeswood.base.options import choices, declared, to_text
from bayeswood.base.phrases import Message, joined, sentences, transformed
from bayeswood.cli import flags
from bayeswood.cli.settings import adds_up
from bayeswood.documents.blocks import Block, Document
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
        flags.print_result(Document(_in_full(described[0])), as_json)
    else:
        more = Message("For more: bayeswood methods METHOD")
        flags.print_result(Document([*map(_in_brief, described), more]), as_json)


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
    name = (
        Message("{name} (the default)", name=method["name"])
        if method["default"]
        else method["name"]
    )
    return joined([name, ": ", method["summary"]])


def _setting(option: dict[str, Any]) -> str:
    return f"{option['name']}={to_text(option['default'])}"


def _indented(text: str) -> str:
    return transformed(text, lambda words: click.wrap_text(words, 96, "    ", "    "))


def _in_brief(method: dict[str, Any]) -> str:
    settings = " ".join(map(_setting, method["options"]))
    return joined([_heading(method), "\n", _indented(settings)])


def _in_full(method: dict[str, Any]) -> list[Block]:
    types = declared(learner_of(method["name"]).options)

    def explained(option: dict[str, Any]) -> str:
        is_said = all(f'"{word}"' in option["help"] for word in option["choices"])
        words = [option["help"]]
        if not is_said:
            words.append(Message("Choices: {choices}.", choices=", ".join(option["choices"])))
        if adds_up(types[option["name"]].type):
            words.append(Message("May be repeated."))
        return joined([f"--set {_setting(option)}\n", _indented(sentences(*words))])

    return [_heading(method), *map(explained, method["options"])]
