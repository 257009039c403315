"""The model file. docs/model-file.md describes the format."""

from typing import Any

import msgspec
from msgspec.structs import replace

from bayeswood.base.files import FileKind, PathLike, reading, writing
from bayeswood.base.messages import note, warn
from bayeswood.base.options import AtLeastZero, Names, Positive
from bayeswood.base.phrases import Message, counted
from bayeswood.cards.editing.record import EditRecord
from bayeswood.cells.values import as_printed
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.recalibration import Recalibration
from bayeswood.models.saving.candidates import Candidate
from bayeswood.models.saving.digest import Digest
from bayeswood.models.saving.hand_edits import as_it_predicts
from bayeswood.models.saving.profile import Profile
from bayeswood.models.saving.spellings import with_aliases
from bayeswood.models.saving.versioned import Format
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Saved
from bayeswood.schema.roles import Roles

AnyPredictor = FactorModel | Tree | LazyRules


class Fitted(Saved, frozen=True, eq=False):
    """A predictor, and how it was made. `offered` names every attribute that it could have used.

    `sample_size` is the number of rows from which cuts and structure were learnt, if the input was
    streamed. `mean_survey_weight` is what survey weights were divided by. A card that was refitted
    from a workbook has `edits`. A model made of counts that are not numbers of rows has
    `level_rows`, by which a merge knows its rare levels.
    """

    method: str
    options: dict[str, Any]
    seed: int
    roles: Roles
    n_rows: AtLeastZero
    offered: Names
    predictor: AnyPredictor
    sample_size: int | None = None
    mean_survey_weight: Positive | None = None
    profile: Profile | None = None
    edits: EditRecord | None = None
    changed_by_hand: bool = False
    level_rows: dict[str, tuple[AtLeastZero, ...]] | None = None
    digests: tuple[Digest, ...] = ()  # of each table that it learnt from
    candidates: tuple[Candidate, ...] = ()  # of a card of two classes
    recalibrations: tuple[Recalibration, ...] = ()  # in the order in which they were made

    def __post_init__(self) -> None:
        if self.profile is not None:
            self.profile.check(self.predictor.schema)
        for candidate in self.candidates:
            candidate.check(len(self.predictor.schema.classes))
        if self.level_rows:
            sizes = {c.name: c.size for c in self.predictor.schema.attributes if c.kind.has_levels}
            if sizes != {name: len(rows) for name, rows in self.level_rows.items()}:
                raise ValueError("level_rows does not fit the columns")
        if self.edits is not None and getattr(self.predictor, "scale", None) is None:
            raise ValueError("only a card has edits")
        for each in self.recalibrations:
            each.check(self.predictor.schema)

    @property
    def edited(self) -> Message | None:
        """How it came to differ from what its method learnt, as in "edited by hand"."""
        if self.changed_by_hand:
            return Message("edited by hand")
        return None if self.edits is None else Message("edited in a workbook")

    @property
    def recalibration_notices(self) -> list[str]:
        """Of the last change of its scale, and of the last recalibration."""
        rescaled = [each for each in self.recalibrations if each.slope is not None]
        told = dict.fromkeys([*rescaled[-1:], *self.recalibrations[-1:]])
        return [each.notice(self.predictor.schema) for each in told]

    @property
    def edit_notices(self) -> list[str]:
        """The sentences that go with any view of a model that was changed after it was fitted."""
        edited = Message("This model was {edited} after it was fitted.", edited=self.edited)
        return [*([edited] if self.edited else []), *self.recalibration_notices]

    @property
    def edit_keys(self) -> dict[str, Any]:
        """The same, for a view as JSON."""
        keys: dict[str, Any] = {"edited": True} if self.edited else {}
        if self.recalibrations:
            keys["recalibrations"] = [r.to_dict(self.predictor.schema) for r in self.recalibrations]
        return keys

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


def _from_second_version(fitted: Fitted) -> Fitted:
    model = fitted.predictor
    return replace(fitted, predictor=replace(model, schema=with_aliases(model.schema)))


def _unverified(fitted: Fitted, is_changed: bool) -> Fitted:
    """The first version has no checksum, so there only a table that left its counts shows."""
    model = fitted.predictor
    if isinstance(model, FactorModel):
        k = fitted.options.get("smoothing_k")
        model = as_it_predicts(model, k if isinstance(k, int | float) and k > 0 else 1)
    if model is fitted.predictor and not is_changed:
        return fitted
    # The training rows would now get other scores, so a shift from the old ones is not drift.
    profile = fitted.profile and replace(fitted.profile, score=None)
    return replace(fitted, predictor=model, profile=profile, edits=None, changed_by_hand=True)


_FORMAT = Format(
    "bayeswood-model", Fitted, (_from_first_version, _from_second_version), _unverified
)
MODEL_FILE = FileKind(Message("a model"), (".json", ".txt"), is_model=True)
dumps, loads = _FORMAT.dumps, _FORMAT.loads


def save(fitted: Fitted, path: PathLike) -> None:
    """Write the model file, whole or not at all."""
    with writing(path, MODEL_FILE) as file:
        file.write(dumps(fitted))
    if isinstance(fitted.predictor, LazyRules):
        warn(
            "{path} holds the {rows}, with numbers in bins and rare levels pooled, since lbr "
            "predicts from them. Guard it as you guard the data.",
            path=path,
            rows=counted(len(fitted.predictor.labels), "training row", "training rows"),
        )


def load(path: PathLike) -> Fitted:
    """Read a model file."""
    with reading(path) as file:
        fitted = loads(file.read_bytes(), str(file))
    if fitted.edited:
        note("{path} was {edited} after it was fitted.", path=path, edited=fitted.edited)
    return fitted
