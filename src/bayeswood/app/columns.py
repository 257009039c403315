"""A table's page: its columns as they are shown, and the corrections that come back."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import pyarrow as pa

from bayeswood.api.results.preview import MOST_BARS, Preview, Shape
from bayeswood.app.forms import Form, FormField, applies_to, chosen, fields_of, values_in
from bayeswood.app.jobs import Job
from bayeswood.app.task_options import READING
from bayeswood.base.options import declared
from bayeswood.cells.values import as_level
from bayeswood.formats.spreadsheets import spreadsheet
from bayeswood.schema.roles import Roles

TYPES = ("numeric", "nominal", "text")
ROLES = ("id", "ignore", "weight", "survey_weight")
PER_PAGE = 60
MOST_CONSTRAINED = 300  # attributes listed beside a card
# After a change of these, the columns are other ones.
_LAYOUT = ("sheet", "table", "delimiter", "header_row", "encoding")
_sheet_names = lru_cache(16)(spreadsheet.sheet_names)


class ColumnView(NamedTuple):
    """`about` is `describe`'s entry. `type`, `role` and `missing` are what the person has said."""

    place: int
    name: str
    about: dict[str, Any]
    shape: Shape | None
    type: str
    role: str
    missing: str

    @property
    def has_order(self) -> bool:
        """Whether a score can rise along it."""
        if self.shape is None:
            return False
        column = self.shape.column
        return column.ordered or not any(isinstance(level, str) for level in column.levels or ())


class TableView:
    """If the job failed over a column, its rows are shown as they were last read."""

    def __init__(self, job: Job) -> None:
        self.job, self.options = job, job.task.options
        shown: Job | None = job
        while shown and shown.state != "done":
            shown = shown.earlier
        is_same = shown and _layout(shown.task.options) == _layout(self.options)
        self.preview: Preview | None = shown.result if shown and is_same else None
        self.summary = self.preview.summary if self.preview else {"columns": [], "reading": {}}
        self.names = [about["name"] for about in self.summary["columns"]]

    @cached_property
    def columns(self) -> list[ColumnView]:
        codes = _missing_codes(self.options)
        return [
            ColumnView(
                place,
                name := about["name"],
                about,
                self.preview and self.preview.shapes.get(name),
                _among(self.options, TYPES, name),
                _among(self.options, ROLES, name),
                "; ".join(codes.get(name, ())),
            )
            for place, about in enumerate(self.summary["columns"])
        ]

    @property
    def missing(self) -> str:
        """The codes for every column."""
        return "; ".join(_missing_codes(self.options).get(None, ()))

    def target(self, wanted: str | None = None) -> str | None:
        """The column to offer for predicting: the last that has a few values."""
        for name in (wanted, self.job.choices.target):
            if name in self.names:
                return name
        few = [c.name for c in self.columns if c.shape and 2 <= c.shape.n_distinct <= MOST_BARS]
        return (few or self.names or [None])[-1]

    def attributes(self, target: str | None, first: Iterable[str] = ()) -> list[ColumnView]:
        """Those that a card can be told about, starting with the `first`."""
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(first))}
        usable = [column for column in self.columns if column.shape and column.name != target]
        return sorted(usable, key=lambda c: ranks.get(c.name, len(ranks)))[:MOST_CONSTRAINED]

    @cached_property
    def reading(self) -> list[FormField]:
        path = self.job.task.file
        fields = {n: f for n, f in fields_of(READING, self.options).items() if applies_to(path, n)}
        if "sheet" in fields and (names := _sheet_names(path)):
            fields["sheet"] = fields["sheet"]._replace(kind="choice", choices=names)
        order = ["sheet", "table", "delimiter", "decimal", *fields]
        return [fields[name] for name in dict.fromkeys(order) if name in fields]

    def corrected(self, form: Form) -> dict[str, Any]:
        """The options, after the page's form. It has fields for only some of the columns."""
        reading = values_in(form, READING)
        options = {k: v for k, v in self.options.items() if k not in READING} | reading
        mark = reading.get("decimal", self.summary["reading"].get("decimal"))
        if form.get("missing", self.missing) != self.missing:
            options = _with_codes(options, None, form["missing"], mark)
        for place, name, _, _, kind, role, missing in self.columns:
            for key, now, among in (("type", kind, TYPES), ("role", role, ROLES)):
                if (wanted := form.get(f"{key}-{place}", now)) != now:
                    options = _given(options, among, wanted, name)
            if (codes := form.get(f"missing-{place}", missing)) != missing:
                options = _with_codes(options, name, codes, mark)
        return options

    def constraints(self, form: Form, options: Mapping[str, Any]) -> dict[str, Any]:
        """A card's options, with the attributes that the form keeps and their directions."""
        ways = {name: form.get(f"direction-{place}") for place, name in enumerate(self.names)}
        ways = {name: way for name, way in ways.items() if way}
        own = _as_dict(typed := options.get("monotone"))
        # Text that is no dict is left for the library to judge.
        monotone = typed if not ways or (typed not in (None, "auto") and not own) else own | ways
        found = {**options, "keep": chosen(form, "keep", self.names), "monotone": monotone}
        return {name: value for name, value in found.items() if value}


def directions_in(monotone: Any) -> tuple[dict[str, str], Any]:
    """The directions that a list of choices can show, and what is left for a field of text."""
    if not isinstance(monotone, dict):
        return {}, monotone
    ways = {name: way for name, way in monotone.items() if way in ("up", "down", "auto")}
    return ways, {name: way for name, way in monotone.items() if name not in ways} or None


def remedied(options: Mapping[str, Any], name: str, value: Any, is_list: bool) -> dict[str, Any]:
    """The options, with one more that a message proposed."""
    for among in (TYPES, ROLES):
        if name in among:
            return _given(options, among, name, value)
    if is_list:
        return {**options, name: [*options.get(name, ()), value]}
    if earlier := _as_dict(options.get(name)):  # such as another column's special codes
        value = earlier | _as_dict(value)
    return {**options, name: value if isinstance(value, str) else json.dumps(value)}


def cells_of(
    rows: pa.Table, shapes: Mapping[str, Shape] = {}, form: str = ".12g"
) -> dict[str, list[str | None]]:
    """Each column's cells as text, with labels in place of their codes; None is missing."""

    def shown(name: str, value: Any) -> str | None:
        if (level := as_level(value)) is None:
            return None
        column = shapes[name].column if name in shapes else None
        if column and column.level_labels and level in (column.levels or ()):
            return column.labels[(column.levels or ()).index(level)]
        return format(level, form) if isinstance(level, float) else str(level)

    pairs = zip(rows.column_names, rows.columns, strict=True)
    return {name: [shown(name, value) for value in cells.to_pylist()] for name, cells in pairs}


def _layout(options: Mapping[str, Any]) -> list[Any]:
    return [options.get(name) for name in _LAYOUT]


def _as_dict(text: Any) -> dict[str, Any]:
    with suppress(TypeError, ValueError, RecursionError):
        return found if isinstance(found := json.loads(text), dict) else {}
    return {}


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) else list(value or ())


def _among(options: Mapping[str, Any], among: tuple[str, ...], name: str) -> str:
    return next((key for key in among if name in _listed(options.get(key))), "")


def _given(
    options: Mapping[str, Any], among: tuple[str, ...], wanted: str, name: str
) -> dict[str, Any]:
    """The options, with the column in the `wanted` one of those `among`, and in no other."""
    result = dict(options)
    for key in among:
        names = [each for each in _listed(result.pop(key, None)) if each != name]
        if names := names + ([name] if key == wanted else []):
            result[key] = names[-1] if declared(Roles)[key].default is None else names
    return result


def _missing_codes(options: Mapping[str, Any]) -> dict[str | None, list[str]]:
    codes: dict[str | None, list[str]] = {}
    for name, code in Roles(missing=tuple(options.get("missing", ()))).missing_codes():
        codes.setdefault(name, []).append(str(code))
    return codes


def _with_codes(
    options: Mapping[str, Any], name: str | None, text: str, decimal: str | None
) -> dict[str, Any]:
    """The options, with the codes in `text` in place of those that the column had."""
    comma = r",(?!\d)" if decimal == "," else ","
    parts = (part.strip() for part in re.split(";" if ";" in text else comma, text))
    codes = _missing_codes(options) | {name: list(filter(None, parts))}
    entries = [_entry(column, code) for column, own in codes.items() for code in own]
    rest = {key: value for key, value in options.items() if key != "missing"}
    return rest | ({"missing": entries} if entries else {})


def _entry(name: str | None, code: str) -> Any:
    if name is None:
        return code
    return {name: code} if "=" in code or name != name.strip() else f"{name}={code}"
