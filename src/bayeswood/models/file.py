"""The model file. docs/model-file.md describes the format."""

from typing import Any

import msgspec
from msgspec.structs import replace

from bayeswood.base.files import FileKind, PathLike, reading, writing
from bayeswood.base.messages import counted, warn
from bayeswood.base.options import Names, Positive
from bayeswood.cells.values import as_printed
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.lazy_rules import LazyRules
from bayeswood.models.profile import Profile
from bayeswood.models.tree import Tree
from bayeswood.models.versioned import Format
from bayeswood.schema.columns import Saved
from bayeswood.schema.roles import Roles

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
    profile: Profile | None = None

    def __post_init__(self) -> None:
        if self.profile is not None:
            self.profile.check(self.predictor.schema)

    @property
    def plain_options(self) -> dict[str, Any]:
        """The options as the file has them."""
        return msgspec.json.decode(msgspec.json.encode(self.options))


def _from_first_version(fitted: Fitted) -> Fitted:
    if isinstance(tree := fitted.predictor, Tree):
        # It took a float32 0.7 as 0.699999988. At that threshold, 0.7 must still go below.
        tree.threshold[:] = [max(cut, as_printed(cut)) for cut in tree.threshold.tolist()]
        return replace(fitted, predictor=replace(tree, halfway=fitted.method == "cart"))
    return fitted


_FORMAT = Format("bayeswood-model", 2, Fitted, _from_first_version)
MODEL_FILE = FileKind("a model", (".json", ".txt"), is_model=True)
dumps, loads = _FORMAT.dumps, _FORMAT.loads


def save(fitted: Fitted, path: PathLike) -> None:
    """Write the model file, whole or not at all."""
    with writing(path, MODEL_FILE) as file:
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
