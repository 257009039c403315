"""Options are frozen dataclasses whose fields are declared with `option`.

Checking, the command line's flags and help, and the model file all derive from the declaration.
"""

import dataclasses
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
from bayeswood.base.phrases import (
    Message,
    Phrase,
    Remedy,
    all_of,
    alternatives,
    joined,
    listed,
    sentences,
)
from bayeswood.base.shell import shell_line

T = TypeVar("T")

AtLeastOne = Annotated[int, msgspec.Meta(ge=1, le=2**31 - 1)]
AtLeastZero = Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)]
# The upper bounds shut out infinity and NaN.
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e100)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e100)]
Fraction = Annotated[float, msgspec.Meta(gt=0, le=1)]
Names = tuple[str, ...]
_NO_LIMIT = 2**31 - 1  # a bound from here up is not worth telling


class Option(NamedTuple):
    """One declared option."""

    name: str
    type: Any
    default: Any
    help: str


class OptionError(BayeswoodError):
    """A value that its option does not take. A form shows the `refusal` beside its help."""

    def __init__(self, refusal: Phrase, option: Option, is_explained: bool = False) -> None:
        super().__init__(
            refusal if is_explained else joined([refusal, f" {option.name}: ", option.help])
        )
        self.refusal, self.option = refusal, option.name

    def __reduce__(self) -> tuple[Any, ...]:
        return BayeswoodError, self.args


def option(default: Any, help: str) -> Any:
    """Declare a field of an options class. The default must be immutable."""
    return dataclasses.field(
        default=default, metadata={"help": help if isinstance(help, Phrase) else Message(help)}
    )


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
            raise unknown(Message("option"), name, sorted(known))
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


def to_text(value: Any) -> str:
    """An option's value as it is typed: on the command line, in a form or in a workbook."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def from_text(text: str) -> Any:
    """The reverse of `to_text`. It also knows the words yes, no and none."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return {"none": None, "yes": True, "no": False}.get(text.lower(), text.strip())


def flag_words(name: str, value: Any) -> Iterator[str]:
    """An option as the words of its flag."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
        return
    for each in value if isinstance(value, tuple) else [value]:
        if name == "missing" and isinstance(each, dict):
            for column, codes in each.items():
                for code in codes if isinstance(codes, tuple | list) else [codes]:
                    yield from ("--missing", f"{column}={code}")
        else:
            yield from (f"--{flag}", to_text(each))


def as_flag(remedy: Remedy) -> str:
    """A remedy as it is typed in a shell, such as `--id folio`."""
    if remedy.of_method:
        return shell_line(["--set", f"{remedy.option}={to_text(remedy.value)}"])
    return shell_line(flag_words(remedy.option, remedy.value))


def _checked(option: Option, value: Any) -> Any:
    given = value
    if get_origin(option.type) is tuple and isinstance(
        value, str | int | float | Mapping | os.PathLike
    ):
        given = [value]
    for reading in _readings(given):
        with suppress(msgspec.ValidationError, TypeError):
            plain = msgspec.to_builtins(reading, enc_hook=_plain)
            return msgspec.convert(plain, option.type, strict=False)
    takes_dict = any(get_origin(part) is dict for part in get_args(option.type))
    if isinstance(reading, str) and choices(option.type):
        refusal = unknown(option.name, value, choices(option.type)).message
        raise OptionError(refusal, option, is_explained=not takes_dict)
    wanted = _wanted(msgspec.inspect.type_info(option.type))
    refusal = Message(
        "{option} cannot be {value!r} (expected {wanted}).",
        option=option.name,
        value=value,
        wanted=wanted,
    )
    raise OptionError(refusal, option)


def _wanted(kind: Any) -> str:
    """A type of msgspec's in words."""
    types = msgspec.inspect
    if isinstance(kind, types.UnionType):
        words = (_wanted(each) for each in kind.types if not isinstance(each, types.NoneType))
        return alternatives(dict.fromkeys(words))
    if isinstance(kind, types.IntType | types.FloatType):
        signs = {">=": kind.ge, ">": kind.gt, "<=": kind.le, "<": kind.lt}
        ends = [
            f"{sign} {end:.10g}"
            for sign, end in signs.items()
            if end is not None and abs(end) < _NO_LIMIT
        ]
        noun = Message("a whole number") if isinstance(kind, types.IntType) else Message("a number")
        return sentences(noun, all_of(ends))
    if isinstance(kind, types.LiteralType):
        return listed(kind.values)
    if isinstance(kind, types.BoolType):
        return Message("true or false")
    if isinstance(kind, types.DictType):
        return Message("a dict of values, each {wanted}", wanted=_wanted(kind.value_type))
    if hasattr(kind, "item_type"):
        return Message("a list of values, each {wanted}", wanted=_wanted(kind.item_type))
    return (
        Message("a text") if isinstance(kind, types.StrType) else Message("another kind of value")
    )


def _readings(value: Any) -> Iterator[Any]:
    """The value, and what else it may mean if it was typed as text, as every flag is."""
    yield value
    if isinstance(value, str):
        yield value.strip().lower()
        with suppress(ValueError):
            yield float(value)
        if not isinstance(meaning := from_text(value), str):
            yield meaning


def _plain(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays, and pandas's indexes
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} is not accepted")
