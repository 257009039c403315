"""What the user says about particular columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from math import isfinite

import msgspec
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, as_dict, option
from bayeswood.base.phrases import Message
from bayeswood.cells.values import Level

_METADATA_KEY = b"bayeswood.roles"


@dataclass(frozen=True)
class Roles:
    """Column roles."""

    weight: str | None = option(None, "Column of frequency weights: 3 means three such rows.")
    survey_weight: str | None = option(
        None, "Column of survey weights, which are rescaled to add up to the number of rows."
    )
    id: Names = option((), "Column that identifies a row. It is not learnt from.")
    ignore: Names = option((), "Column to leave out.")
    nominal: Names = option((), "Column of categories, even if they are written as numbers.")
    numeric: Names = option((), "Column of quantities, even if they are stored as text.")
    text: Names = option((), "Column of free text, such as a comment, that is read by its words.")
    missing: tuple[Level | dict[str, Level | tuple[Level, ...]], ...] = option(
        (), "Code that means missing: 99 for every column, or income=999999 for one."
    )

    def __post_init__(self) -> None:
        if self.weight is not None and self.survey_weight is not None:
            raise BayeswoodError("Give either a weight or a survey weight, not both.")
        if any(isinstance(code, float) and not isfinite(code) for _, code in self.missing_codes()):
            raise BayeswoodError("A missing code must be a text or a finite number.")
        for name in set(self.nominal) & set(self.numeric):
            raise BayeswoodError("Column {name!r} cannot be both nominal and numeric.", name=name)
        for name in set(self.text) & {*self.nominal, *self.numeric}:
            raise BayeswoodError(
                "Column {name!r} cannot be both text and nominal or numeric.", name=name
            )

    @property
    def weight_column(self) -> str | None:
        return self.weight if self.weight is not None else self.survey_weight

    @property
    def set_aside(self) -> set[str]:
        """The columns that are not attributes."""
        weights = () if self.weight_column is None else (self.weight_column,)
        return {*self.id, *self.ignore, *weights}

    def missing_codes(self) -> Iterator[tuple[str | None, Level]]:
        """Each declared code with its column, which is None if it is for every column."""
        for entry in self.missing:
            if isinstance(entry, dict):
                for name, codes in entry.items():
                    yield from ((name, c) for c in (codes if isinstance(codes, tuple) else [codes]))
            elif isinstance(entry, str) and "=" in entry[1:]:
                name, _, code = entry.rpartition("=")
                yield name.strip(), code
            else:
                yield None, entry

    def missing_in(self, name: str) -> list[Level]:
        """The codes declared missing in a column. Those for every column spare the weights."""
        everywhere = name not in self.set_aside
        return [
            code
            for column, code in self.missing_codes()
            if column == name or (column is None and everywhere)
        ]

    def check(self, names: Collection[str]) -> None:
        """Refuse a role for a column that is not among `names`."""
        coded = {name for name, _ in self.missing_codes() if name is not None}
        for name in sorted({*self.set_aside, *self.nominal, *self.numeric, *self.text, *coded}):
            if name not in names:
                raise unknown(Message("column"), name, names)

    def may_be_text(self, name: str) -> bool:
        """Whether no role says what the column holds."""
        return name not in (*self.set_aside, *self.nominal, *self.numeric, *self.text)

    def over(self, earlier: "Roles") -> "Roles":
        """These roles, and the `earlier` ones wherever these say nothing."""
        if self.weight_column is not None:
            earlier = replace(earlier, weight=None, survey_weight=None)
        given = {name: value for name, value in as_dict(self).items() if value}
        more = (entry for entry in self.missing if entry not in earlier.missing)
        given["missing"] = (*earlier.missing, *more)
        return replace(earlier, **given)


def roles_of(table: pa.Table | pa.Schema) -> Roles:
    """The roles that an Arrow table carries in its metadata."""
    stored = (getattr(table, "schema", table).metadata or {}).get(_METADATA_KEY)
    return msgspec.json.decode(stored, type=Roles) if stored else Roles()


def with_roles(table: pa.Table, roles: Roles) -> pa.Table:
    """The table, carrying `roles`."""
    metadata = {**(table.schema.metadata or {}), _METADATA_KEY: msgspec.json.encode(roles)}
    return table.replace_schema_metadata(metadata)
