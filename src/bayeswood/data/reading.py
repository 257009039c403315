"""The one way in: whatever the user has becomes an Arrow table that carries its roles."""

import os
from collections import Counter
from typing import Any

import pyarrow as pa

from bayeswood.base.files import reading
from bayeswood.base.messages import BayeswoodError, listed
from bayeswood.data.readers import ReadOptions, Request, reader_for
from bayeswood.data.readers.frames import read_object
from bayeswood.data.roles import Roles, roles_of, with_roles
from bayeswood.data.schema import Schema


def read(data: Any, options: ReadOptions, roles: Roles, schema: Schema | None = None) -> pa.Table:
    """Read `data`. With a model's `schema`, its columns are read as the model knows them."""
    if isinstance(data, str | os.PathLike):
        with reading(data) as path:
            try:
                table = reader_for(path)(path, Request(options, roles, schema))
            except pa.ArrowException as error:
                raise BayeswoodError(f"Cannot read {path}: {error}") from None
    else:
        table = read_object(data)
    repeated = [name for name, count in Counter(table.column_names).items() if count > 1]
    if repeated:
        raise BayeswoodError(f"More than one column is named {listed(repeated)}. Rename them.")
    roles = roles.over(roles_of(table))
    if schema is None:
        roles.check(table.column_names)
    return with_roles(table, roles)
