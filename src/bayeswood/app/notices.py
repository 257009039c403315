"""The library's messages on a page: translated, and with each remedy as a button."""

import ast
import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from bayeswood.app.forms import LABELS, WORDS, label_of
from bayeswood.app.jobs import OF_TABLE, Job
from bayeswood.app.tasks import OF_DATA, all_options, options_of
from bayeswood.report.language import Language
from bayeswood.report.messages import QUOTED
from bayeswood.report.recipe import typed

# What `as_typed` writes for Python. Any other quoted text is the user's, and is passed over.
_OPTION = re.compile(rf"(\w+)=({QUOTED}|\{{(?:{QUOTED}|[^{{}}])*+\}}|True|False|[\d.]*\d)|{QUOTED}")
_FILE = "\ue000"  # it stands for a file's name, which might read as a phrase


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
    file_name = ""
    if job is not None:
        task, file_name = job.task, job.task.file.name
        message = message.replace(f"{task.file.parent}{os.sep}", "")
        message = message.replace(file_name, _FILE) if task.file.suffix else message
        takes, given = options_of(task.kind, task.methods), all_options(task)
        takes = OF_DATA | takes if task.kind in OF_TABLE else takes
        # An option's help, with which its refusal ends, is on the page already.
        for option in takes.values():
            message = message.removesuffix(f" {option.name}: {option.help}")
    text = language.message(message).replace(_FILE, file_name)
    parts, start = list[str | Mention](), 0
    for found in _OPTION.finditer(text):
        name, value = found[1], _literal(found[2] or "")
        if value is not None and (name in takes or name in LABELS):
            now = given.get(name)
            is_in_force = value in now if isinstance(now, list) else typed(value) == now
            sent = typed(value) if isinstance(value, dict) else value
            # A database's table is proposed only as NAME.
            can_apply = name in takes and name != "table"
            can_apply |= name == "method" and job is not None and job.kind == "fit"
            remedy = json.dumps([name, sent]) if can_apply and not is_in_force else None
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
    if isinstance(value, dict):
        shown = "; ".join(f"{key}={typed(own).strip('[]')}" for key, own in value.items())
    if shown in WORDS and (
        isinstance(value, bool) or name in ("decimal", "delimiter", "date_order")
    ):
        shown = language.say(WORDS[shown])
    return f"{language.say(label_of(name))}: {shown}"
