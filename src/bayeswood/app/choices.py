"""What a person has chosen for a table. Every screen of that table reads and writes it."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from bayeswood.base.options import declared
from bayeswood.methods import COMPARED, learner_of
from bayeswood.schema.roles import Roles


class Choices(msgspec.Struct):
    """Values are the library's keywords, and may still be text, as flags are.

    `table` is how it is read, with the roles and codes. `settings` has each method's own options,
    `testing` the seed and the way of testing, and `forms` the options of each other kind of run.
    """

    table: dict[str, Any] = {}
    target: str | None = None
    method: str = "card"
    compared: list[str] = msgspec.field(default_factory=lambda: ["card", *COMPARED])
    settings: dict[str, dict[str, Any]] = {}
    testing: dict[str, Any] = {}
    forms: dict[str, dict[str, Any]] = {}

    def options(self, kind: str, method: str = "") -> dict[str, Any]:
        """Those with which a form starts."""
        if kind == "fit":
            testing = {k: v for k, v in self.testing.items() if k != "score_columns"}
            return testing | self.settings.get(method, {})
        return dict(self.testing if kind == "compare" else self.forms.get(kind, {}))

    def choose(self, kind: str, methods: tuple[str, ...], options: Mapping[str, Any]) -> None:
        """Take in what a form has sent."""
        if kind == "fit":
            self.method, own = methods[0], declared(learner_of(methods[0]).options)
            self.settings[self.method] = {k: v for k, v in options.items() if k in own}
            unasked = {k: v for k, v in self.testing.items() if k in own or k == "score_columns"}
            self.testing = unasked | {k: v for k, v in options.items() if k not in own}
        elif kind == "compare":
            self.compared, self.testing = list(methods), dict(options)
        else:
            self.forms[kind] = dict(options)


def for_columns(
    options: Mapping[str, Any], names: Collection[str]
) -> tuple[dict[str, Any], list[str]]:
    """A table's options without what they say of other columns, and the names of those."""
    kept, gone = {}, []
    for key, value in options.items():
        if key not in declared(Roles):
            kept[key] = value
            continue
        entries = []
        for entry in [value] if isinstance(value, str) else value:
            name = next(Roles(missing=(entry,)).missing_codes())[0] if key == "missing" else entry
            if name is None or name in names:
                entries.append(entry)
            else:
                gone.append(name)
        if entries:
            kept[key] = value if isinstance(value, str) else entries
    return kept, list(dict.fromkeys(gone))
