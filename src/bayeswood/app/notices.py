"""The library's messages on a page: translated, and with each remedy as a button."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from bayeswood.app.forms import WORDS, label_of
from bayeswood.app.jobs import OF_TABLE, Job
from bayeswood.app.tasks import OF_DATA, all_options, options_of
from bayeswood.base.language import Language
from bayeswood.base.options import to_text
from bayeswood.base.phrases import Remedy, joined


class Mention(NamedTuple):
    """An option that a message names. `remedy` is what its button sends, unless it is in force."""

    words: str
    remedy: str | None


def notice(message: str, job: Job | None, language: Language) -> list[str | Mention]:
    """A message about `job`. The folders in which uploads lie mean nothing to the reader."""
    folder = f"{job.task.file.parent}{os.sep}" if job else ""
    return [
        Mention(_words(part, language), _sent(part, job) if job else None)
        if isinstance(part, Remedy)
        else part.replace(folder, "")
        for part in language.parts(message)
    ]


def _sent(remedy: Remedy, job: Job) -> str | None:
    """None if the job's form has no such option, or has that value already."""
    name, value, task = remedy.option, remedy.value, job.task
    takes: Mapping[str, Any] = options_of(task.kind, task.methods)
    takes = {**OF_DATA, **takes} if task.kind in OF_TABLE else takes
    # A database's table is proposed only as NAME.
    can_apply = (name in takes and name != "table") or (name == "method" and job.kind == "fit")
    now = all_options(task).get(name)
    is_in_force = value in now if isinstance(now, list) else to_text(value) == now
    sent = to_text(value) if isinstance(value, dict) else value
    return json.dumps([name, sent]) if can_apply and not is_in_force else None


def _words(remedy: Remedy, language: Language) -> str:
    name, value = remedy.option, remedy.value
    shown = to_text(value)
    if isinstance(value, dict):
        shown = "; ".join(f"{key}={to_text(own).strip('[]')}" for key, own in value.items())
    if isinstance(value, bool) or name in ("decimal", "delimiter", "date_order"):
        shown = WORDS.get(shown, shown)
    return language.text(joined([label_of(name), ": ", shown]))
