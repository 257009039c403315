"""The model file: strict, versioned JSON. docs/model-file.md describes the format."""

from codecs import BOM_UTF8
from typing import Any, Literal

import msgspec
import numpy as np

from bayeswood.base.arrays import Ints
from bayeswood.base.files import PathLike, reading, writing
from bayeswood.base.messages import BayeswoodError, counted, warn
from bayeswood.base.options import AtLeastOne, AtLeastZero, Names, Positive
from bayeswood.data.roles import Roles
from bayeswood.data.schema import Saved
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.lazy_rules import LazyRules
from bayeswood.models.tree import Tree

FORMAT: Literal["bayeswood-model"] = "bayeswood-model"
VERSION = 1

AnyPredictor = FactorModel | Tree | LazyRules


class Fitted(Saved, frozen=True, eq=False):
    """A predictor, and how it was made. `offered` names every attribute that it could have used.

    `sample_size` is the number of rows from which cuts and structure were learnt, if the input was
    streamed. `mean_survey_weight` is what survey weights were divided by.
    """

    method: str
    options: dict[str, Any]
    seed: int
    roles: Roles
    n_rows: int
    offered: Names
    predictor: AnyPredictor
    sample_size: int | None = None
    mean_survey_weight: Positive | None = None


class _Heading(msgspec.Struct):
    format: Literal["bayeswood-model"]
    version: AtLeastOne


class _File(_Heading, forbid_unknown_fields=True):
    model: Fitted


class _Array(msgspec.Struct, forbid_unknown_fields=True):
    shape: tuple[AtLeastZero, ...]
    values: list[int | float | None]  # JSON has no infinity: null stands for the logarithm of 0


def dumps(fitted: Fitted) -> bytes:
    """The text of the model file."""
    return msgspec.json.encode(_File(FORMAT, VERSION, fitted), enc_hook=from_array) + b"\n"


def loads(text: bytes, name: str = "The model") -> Fitted:
    """The model in `text`, which is checked in full: the kernels trust it from here on."""
    text = text.removeprefix(BOM_UTF8)  # some editors add it
    try:
        version = msgspec.json.decode(text, type=_Heading).version
        if version == VERSION:
            return msgspec.json.decode(text, type=_File, dec_hook=to_array).model
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise BayeswoodError(
            f"{name} is damaged, or is not a bayeswood model file ({error}). "
            "Restore it from a copy, or fit the model again."
        ) from None
    raise BayeswoodError(
        f"{name} has format version {version}, and this release reads version {VERSION}. "
        "Upgrade bayeswood to open it."
    )


def save(fitted: Fitted, path: PathLike) -> None:
    """Write the model file, whole or not at all."""
    with writing(path) as file:
        file.write(dumps(fitted))
    if isinstance(fitted.predictor, LazyRules):
        warn(
            f"{path} holds the {counted(len(fitted.predictor.labels), 'training row')}, since lbr "
            "predicts from them. Guard it as you guard the data."
        )


def load(path: PathLike) -> Fitted:
    """Read a model file."""
    with reading(path) as file:
        return loads(file.read_bytes(), str(file))


def from_array(array: Any) -> _Array:
    """msgspec's hook for writing an array."""
    return _Array(array.shape, array.ravel().tolist())


def to_array(kind: Any, stored: Any) -> Any:
    """msgspec's hook for reading an array."""
    array = msgspec.convert(stored, _Array)
    try:
        if kind == Ints:
            return np.array(msgspec.convert(array.values, list[int]), np.int32).reshape(array.shape)
        values = np.array(array.values, np.float64).reshape(array.shape)
    except OverflowError as error:
        raise ValueError(error) from None
    return np.where(np.isnan(values), -np.inf, values)
