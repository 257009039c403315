"""The library's messages on a page: translated, and with each remedy as a button."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from bayeswood.app.forms import PageLanguage, label_of
from bayeswood.app.jobs import OF_TABLE, Job
from bayeswood.app.task_options import OF_DATA, keywords_of, options_of
from bayeswood.base.options import to_text
from bayeswood.base.phrases import Remedy


class Mention(NamedTuple):
    """An option that a message names. `remedy` is what its button sends, unless it is in force."""

    words: str
    remedy: str | None


def notice(message: str, job: Job | None, language: PageLanguage) -> list[str | Mention]:
    """A message about `job`. The folders in which uploads lie mean nothing to the reader."""
    folder = f"{job.task.file.parent}{os.sep}" if job else ""
    # A refusal calls the options that were filled in by their keywords.
    given = job.task.options if job and message is job.error else ()
    return [
        Mention(language.control(part), _sent(part, job) if job else None)
        if isinstance(part, Remedy)
        else Mention(language.text(label_of(part)), None)
        if part in given
        else part.replace(folder, "")
        for part in language.parts(message)
    ]


def _sent(remedy: Remedy, job: Job) -> str | None:
    """None if the job's form has no such option, or has that value already."""
    name, value, task = remedy.option, remedy.value, job.task
    takes: Mapping[str, Any] = options_of(task.kind, task.methods)
    takes = {**OF_DATA, **takes} if task.kind in OF_TABLE else takes
    is_example = name in ("table", "target", "adjust", "rate")
    can_apply = (name in takes and not is_example) or (name == "method" and job.kind == "fit")
    can_apply = can_apply and job.record is None
    now = keywords_of(task).get(name)
    is_in_force = value in now if isinstance(now, list) else to_text(value) == now
    sent = to_text(value) if isinstance(value, dict) else value
    return json.dumps([name, sent]) if can_apply and not is_in_force else None
