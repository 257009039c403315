"""What the user says about particular columns."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import msgspec
import pyarrow as pa

from bayeswood.base.messages import BayeswoodError, unknown
from bayeswood.base.options import Names, as_dict, option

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

    def __post_init__(self) -> None:
        if self.weight is not None and self.survey_weight is not None:
            raise BayeswoodError("Give either a weight or a survey weight, not both.")
        for name in set(self.nominal) & set(self.numeric):
            raise BayeswoodError(f"Column {name!r} cannot be both nominal and numeric.")

    @property
    def weight_column(self) -> str | None:
        return self.weight if self.weight is not None else self.survey_weight

    @property
    def set_aside(self) -> set[str]:
        """The columns that are not attributes."""
        weights = () if self.weight_column is None else (self.weight_column,)
        return {*self.id, *self.ignore, *weights}

    def check(self, names: Collection[str]) -> None:
        """Refuse a role for a column that is not among `names`."""
        for name in sorted({*self.set_aside, *self.nominal, *self.numeric}):
            if name not in names:
                raise unknown("column", name, names)

    def over(self, earlier: "Roles") -> "Roles":
        """These roles, and the `earlier` ones wherever these say nothing."""
        if self.weight_column is not None:
            earlier = replace(earlier, weight=None, survey_weight=None)
        return replace(earlier, **{name: value for name, value in as_dict(self).items() if value})


def roles_of(table: pa.Table) -> Roles:
    """The roles that an Arrow table carries in its metadata."""
    stored = (table.schema.metadata or {}).get(_METADATA_KEY)
    return msgspec.json.decode(stored, type=Roles) if stored else Roles()


def with_roles(table: pa.Table, roles: Roles) -> pa.Table:
    """The table, carrying `roles`."""
    metadata = {**(table.schema.metadata or {}), _METADATA_KEY: msgspec.json.encode(roles)}
    return table.replace_schema_metadata(metadata)
