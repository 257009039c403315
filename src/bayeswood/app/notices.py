"""The library's messages on a page: translated, and with each remedy as a button."""

import ast
import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bayeswood.app.forms import WORDS, label_of
from bayeswood.app.jobs import OF_TABLE, Job
from bayeswood.app.tasks import OF_DATA, all_options, options_of
from bayeswood.report.language import Language
from bayeswood.report.recipe import typed

# What `as_typed` writes for Python.
_OPTION = re.compile(
    r"""(?<![\w'"])(\w+)=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|\d+(?:\.\d+)?)"""
)


class Mention(NamedTuple):
    """An option that a message names. `remedy` is what its button sends, unless it is in force."""

    words: str
    remedy: str | None


class Notice(NamedTuple):
    """`kind` is error, warning or note."""

    kind: str
    parts: list[str | Mention]


def notice(kind: str, message: str, job: Job | None, language: Language) -> Notice:
    """A message about `job`. The folders in which uploads lie mean nothing to the reader."""
    takes: dict[str, Any] = {}
    given: Mapping[str, Any] = {}
    if job is not None:
        task = job.task
        message = message.replace(f"{task.file.parent}{os.sep}", "")
        takes, given = options_of(task.kind, task.methods), all_options(task)
        takes = OF_DATA | takes if task.kind in OF_TABLE else takes
        # An option's help, with which its refusal ends, is on the page already.
        for option in takes.values():
            message = message.removesuffix(f" {option.name}: {option.help}")
    text, parts, start = language.message(message), list[str | Mention](), 0
    for found in _OPTION.finditer(text):
        if (name := found[1]) in takes and (value := _literal(found[2])) is not None:
            now = given.get(name)
            is_in_force = value in now if isinstance(now, list) else typed(value) == now
            remedy = None if is_in_force else json.dumps([name, value])
            parts += [text[start : found.start()], Mention(_words(name, value, language), remedy)]
            start = found.end()
    return Notice(kind, [*parts, text[start:]])


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return None


def _words(name: str, value: Any, language: Language) -> str:
    shown = typed(value)
    if shown in WORDS and (
        isinstance(value, bool) or name in ("decimal", "delimiter", "date_order")
    ):
        shown = language.say(WORDS[shown])
    return f"{language.say(label_of(name))}: {shown}"
