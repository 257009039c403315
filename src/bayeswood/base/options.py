"""Options are frozen dataclasses whose fields are declared with `option`.

Checking, the command line's flags and help, and the model file all derive from the declaration.
"""

import dataclasses
import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec

from bayeswood.base.messages import BayeswoodError, unknown

T = TypeVar("T")

AtLeastOne = Annotated[int, msgspec.Meta(ge=1, le=2**31 - 1)]
AtLeastZero = Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)]
# The upper bounds shut out infinity and NaN.
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e100)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e100)]
Fraction = Annotated[float, msgspec.Meta(gt=0, le=1)]
Names = tuple[str, ...]


class Option(NamedTuple):
    """One declared option."""

    name: str
    type: Any
    default: Any
    help: str


def option(default: Any, help: str) -> Any:
    """Declare a field of an options class. The default must be immutable."""
    return dataclasses.field(default=default, metadata={"help": help})


@cache
def declared(options_class: Any) -> dict[str, Option]:
    """The options of a class, by name."""
    types = get_type_hints(options_class, include_extras=True)
    return {
        field.name: Option(field.name, types[field.name], field.default, field.metadata["help"])
        for field in dataclasses.fields(options_class)
    }


def parse(given: Mapping[str, Any], *classes: Any) -> list[Any]:
    """Share out the options in `given` among `classes`: one checked instance of each."""
    known = {name for each in classes for name in declared(each)}
    for name in given:
        if name not in known:
            raise unknown("option", name, sorted(known))
    return [
        each(
            **{
                o.name: _checked(o, given[o.name])
                for o in declared(each).values()
                if o.name in given
            }
        )
        for each in classes
    ]


def as_dict(options: Any) -> dict[str, Any]:
    """The values of an options instance, by name."""
    return {field.name: getattr(options, field.name) for field in dataclasses.fields(options)}


def choices(hint: Any) -> list[str]:
    """The words that an option of this type accepts."""
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    parts = () if get_origin(hint) is dict else get_args(hint)
    return [word for part in parts for word in choices(part)]


def _checked(option: Option, value: Any) -> Any:
    given = value
    if get_origin(option.type) is tuple and isinstance(
        value, str | int | float | Mapping | os.PathLike
    ):
        given = [value]
    problem = ""
    for reading in _readings(given):
        try:
            plain = msgspec.to_builtins(reading, enc_hook=_plain)
            return msgspec.convert(plain, option.type, strict=False)
        except (msgspec.ValidationError, TypeError) as cause:
            problem = re.sub(r"`| - at .*| \| null", "", str(cause)).lower()
    if isinstance(reading, str) and choices(option.type):
        error = unknown(option.name, value, choices(option.type))
        takes_dict = any(get_origin(part) is dict for part in get_args(option.type))
        raise BayeswoodError(f"{error} {option.name}: {option.help}") if takes_dict else error
    raise BayeswoodError(
        f"{option.name} cannot be {value!r} ({problem}). {option.name}: {option.help}"
    )


def _readings(value: Any) -> Iterator[Any]:
    """The value, and what else it may mean if it was typed as text, as every flag is."""
    yield value
    if isinstance(value, str):
        yield value.strip().lower()
        for read in (float, msgspec.json.decode):
            try:
                meaning = read(value)
            except (ValueError, msgspec.DecodeError, RecursionError):
                continue
            yield meaning


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays, and pandas's indexes
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} is not accepted")
