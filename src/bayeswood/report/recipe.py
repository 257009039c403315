"""How to repeat a run, in the shell and in Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from bayeswood.base.options import as_dict, declared, flag_words, to_text
from bayeswood.base.shell import shell_line
from bayeswood.base.work import RunOptions
from bayeswood.methods import learner_of
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.roles import Roles


class Entry(NamedTuple):
    """A method, and those of its options that are not the defaults."""

    method: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """`data` is a file name, if one is known. `in_memory` names the options given as objects.

    A card that was refitted from a workbook has no `entries`: the workbook holds its settings.
    """

    command: str
    data: str | None
    target: str
    entries: dict[str, Entry]
    options: dict[str, Any]
    in_memory: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # A report is sent to others, and a query's texts, numbers and comments may name people.
        if self.options.get("query"):
            object.__setattr__(self, "options", self.options | {"query": "QUERY"})

    @property
    def kicker(self) -> list[str | None]:
        """What stands above a page's title."""
        return [self.data, *self.entries]

    @property
    def python(self) -> str:
        keywords: dict[str, Any] = {"target": self.target}
        if self.command != "compare":
            for only in self.entries.values():
                keywords |= {"method": only.method, **only.settings}
        elif any(entry != (label, {}) for label, entry in self.entries.items()):
            keywords["methods"] = {label: tuple(entry) for label, entry in self.entries.items()}
        else:
            keywords["methods"] = list(self.entries)
        arguments = [
            "data" if self.data is None else repr(self.data),
            *(f"{name}={value!r}" for name, value in (keywords | self.options).items()),
            *(f"{name}={name}" for name in self.in_memory),
        ]
        return f"bw.{self.command}({', '.join(arguments)})"

    @property
    def shell(self) -> str | None:
        """None if the command line cannot say it."""
        settings = {k: v for entry in self.entries.values() for k, v in entry.settings.items()}
        if self.in_memory or not self._shares(settings):
            return None
        words = ["bayeswood", self.command, self.data or "DATA", "--target", self.target]
        for entry in self.entries.values():
            words += ["--method", entry.method]
        for name, value in settings.items():
            words += ["--set", f"{name}={to_text(value)}"]
        for name, value in self.options.items():
            words += flag_words(name, value)
        return shell_line(words)

    def _shares(self, settings: Mapping[str, Any]) -> bool:
        """Whether each method is named once, and takes every setting that applies to it."""
        return all(
            label == method
            and own
            == {k: v for k, v in settings.items() if k in declared(learner_of(method).options)}
            for label, (method, own) in self.entries.items()
        )


def model_recipe(fitted: Fitted) -> Recipe:
    """As much as a model knows of how it was made."""
    settings = changed(learner_of(fitted.method).options, fitted.options)
    options = changed(Roles, as_dict(fitted.roles)) | changed(RunOptions, {"seed": fitted.seed})
    entries = {fitted.method: Entry(fitted.method, settings)}
    if fitted.edits:
        entries, options = {}, {"edits": "EDITED.xlsx"} | options
    return Recipe("fit", None, fitted.predictor.schema.class_column.name, entries, options)


def with_recalibrations(recipe: Recipe, fitted: Fitted) -> tuple[str, str | None]:
    """The fit and then each recalibration, in Python and in the shell."""
    python, commands = recipe.python, [f"{recipe.shell} -o 0.json"]
    classes = [str(label) for label in fitted.predictor.schema.classes]
    for number, each in enumerate(fitted.recalibrations):
        if each.n_rows is None:
            codes = np.flatnonzero(each.after) if each.event is None else [each.event]
            rate = {classes[code]: float(f"{each.after[code]:.12g}") for code in codes}
            arguments, words = f"rate={rate!r}", ["--rate", to_text(rate)]
        elif each.slope is None:
            arguments, words = "later", ["LATER"]
        else:
            arguments, words = "later, rescale=True", ["LATER", "--rescale"]
        python += f".recalibrate({arguments})"
        words = ["bayeswood", "recalibrate", f"{number}.json", *words, "-o", f"{number + 1}.json"]
        commands.append(shell_line(words))
    return python, recipe.shell and "\n".join(commands)


def changed(options_class: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that differ from their defaults. A tuple equals the list that JSON makes of it."""
    encode = msgspec.json.encode
    defaults = {name: option.default for name, option in declared(options_class).items()}
    return {
        name: value
        for name, value in values.items()
        if name not in defaults
        or (value != defaults[name] and encode(value) != encode(defaults[name]))
    }
