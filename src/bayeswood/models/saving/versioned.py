"""Strict, versioned JSON: the envelope and the arrays of the model file and the network file."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Generic, Literal, TypeVar

import msgspec
import numpy as np

from bayeswood.base.arrays import Ints
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import AtLeastOne, AtLeastZero
from bayeswood.base.phrases import Message

T = TypeVar("T")
FormatName = Literal["bayeswood-model", "bayeswood-network"]

_UNNAMED = Message("The file")
_NOUNS = {"bayeswood-model": Message("model"), "bayeswood-network": Message("network")}
_WHAT_OPENS = {
    "bayeswood-model": Message("a classifier. Open it with bayeswood.load, or `bayeswood show`"),
    "bayeswood-network": (
        Message(
            "a network. Open it with network.read, or `bayeswood network show`, `query` or "
            "`predict`"
        )
    ),
}


class _Heading(msgspec.Struct):
    format: FormatName
    version: AtLeastOne


class _File(_Heading, Generic[T], forbid_unknown_fields=True, omit_defaults=True):
    model: T
    checksum: str | None = None


class _Array(msgspec.Struct, forbid_unknown_fields=True):
    shape: tuple[AtLeastZero, ...]
    values: list[int | float | None]  # JSON has no infinity: null stands for the logarithm of 0


@dataclass(frozen=True)
class Format(Generic[T]):
    """A kind of file, which holds one value of the type `content`.

    `migrations` has a function for each old version, from the first on, which makes a value of
    that version into one of the next.

    If it has `unverified`, its files carry a checksum. That function gets the value of a file that
    no checksum vouches for, and whether the file should have had one that does.
    """

    name: FormatName
    content: type[T]
    migrations: tuple[Callable[[T], T], ...]
    unverified: Callable[[T, bool], T] | None = None

    @property
    def version(self) -> int:
        """The one that is written."""
        return len(self.migrations) + 1

    def dumps(self, value: T) -> bytes:
        """The text of the file."""
        content = msgspec.json.encode(value, enc_hook=_from_array)
        checksum = _checksum(msgspec.json.decode(content)) if self.unverified else None
        file = _File(self.name, self.version, msgspec.Raw(content), checksum)
        return msgspec.json.encode(file) + b"\n"

    def loads(self, text: bytes, source: str = _UNNAMED) -> T:
        """The value in `text`, which is checked in full: the kernels trust it from here on."""
        text = text.removeprefix(BOM_UTF8)  # some editors add it
        noun = _NOUNS[self.name]
        if text and not text.lstrip().startswith(b"{"):
            raise BayeswoodError(
                "{source} is not a bayeswood {noun} file. In a command, the {noun} comes before "
                "the data.",
                source=source,
                noun=noun,
            )
        try:
            heading = msgspec.json.decode(text, type=_Heading)
            if heading.format == self.name and heading.version <= self.version:
                whole = _File[self.content]  # type: ignore[name-defined]
                file = msgspec.json.decode(text, type=whole, dec_hook=_to_array)
                value = file.model
                if self.unverified and file.checksum is None:
                    value = self.unverified(value, heading.version > 1)
                elif self.unverified and file.checksum != _checksum(
                    msgspec.json.decode(text)["model"]
                ):
                    value = self.unverified(value, True)
                for migrate in self.migrations[heading.version - 1 :]:
                    value = migrate(value)
                return value
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise BayeswoodError(
                "{source} is damaged, or is not a bayeswood {noun} file ({error}). Restore it "
                "from a copy, or fit the {noun} again.",
                source=source,
                noun=noun,
                error=error,
            ) from None
        if heading.format != self.name:
            raise BayeswoodError(
                "{source} holds {content}.",
                source=source,
                content=_WHAT_OPENS[heading.format],
            )
        raise BayeswoodError(
            "{source} has format version {version}, and this release reads version "
            "{other_version}. Upgrade bayeswood to open it.",
            source=source,
            version=heading.version,
            other_version=self.version,
        )


def _checksum(document: Any) -> str:
    """It is blind to spacing, the order of keys and the spelling of numbers, as 1 or 1.0."""
    import hashlib

    def plain(node: Any) -> Any:
        if isinstance(node, dict):
            values = node.get("values") if node.keys() == {"shape", "values"} else None
            if isinstance(values, list):
                with suppress(TypeError, ValueError, OverflowError):  # an option may look like one
                    numbers = np.nan_to_num(np.array(values, np.float64), nan=-np.inf) + 0.0
                    return [
                        plain(node["shape"]),
                        hashlib.sha256(numbers.astype("<f8").data).hexdigest(),
                    ]
            return {key: plain(node[key]) for key in sorted(node)}
        if isinstance(node, list):
            return list(map(plain, node))
        if isinstance(node, float):  # a program may write 1e+21 with all its digits
            return int(Decimal(repr(node))) if node.is_integer() else [node.hex()]
        return node

    return hashlib.sha256(json.dumps(plain(document)).encode()).hexdigest()


def _from_array(array: Any) -> _Array | str:
    if isinstance(array, str):  # a phrase, such as the label of a bin
        return str(array)
    return _Array(array.shape, array.ravel().tolist())


def _to_array(kind: Any, stored: Any) -> Any:
    array = msgspec.convert(stored, _Array)
    try:
        if kind == Ints:
            return np.array(msgspec.convert(array.values, list[int]), np.int32).reshape(array.shape)
        values = np.array(array.values, np.float64).reshape(array.shape)
    except OverflowError as error:
        raise ValueError(error) from None
    return np.where(np.isnan(values), -np.inf, values)
