"""The fitted model, as users hold it."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from bayeswood.api.figures import Drawn
from bayeswood.api.keywords import (
    DecideKeywords,
    ExportKeywords,
    JobKeywords,
    ScaleKeywords,
    ScoringKeywords,
    TableKeywords,
)
from bayeswood.api.models.answers import SCORING_OPTIONS, answers, rows_for
from bayeswood.api.models.edits import Edits
from bayeswood.api.models.scorecard import CutoffOptions, Decider, Scorecard, split_scale
from bayeswood.api.reports import Reported
from bayeswood.base.arrays import Floats
from bayeswood.base.files import PathLike
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.options import parse
from bayeswood.base.phrases import Message, counted, listed
from bayeswood.cards.model.lines import Line
from bayeswood.cells.values import Level
from bayeswood.documents.blocks import Document
from bayeswood.formats.frames import is_row
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.predictor import most_probable, warn_of_impossible
from bayeswood.models.saving import file
from bayeswood.models.trees.tree import Tree
from bayeswood.report import Drawings
from bayeswood.schema.coder import RowCoder
from bayeswood.schema.table import Table, stacked

if TYPE_CHECKING:  # imported when used, to keep start-up short
    from bayeswood.explain.importance import Importance
    from bayeswood.explain.rows import Explanation
    from bayeswood.models.trees.rules import Rules

_SourceLanguage = Literal["python", "javascript", "csharp", "c", "sql", "pmml"]


class Model(Reported, Drawn):
    """A fitted classifier. Get one from `fit` or `load`; print it to read it.

    The methods that take `data` match its columns by name and its levels by value, and take the
    reading options. A level that training never saw counts as missing, with a warning; with
    `strict=True` it is an error.
    """

    def __init__(self, fitted: file.Fitted) -> None:
        self._fitted = fitted
        self._predictor = fitted.predictor
        self._schema = fitted.predictor.schema
        self._lines: list[Line] = getattr(fitted.predictor, "lines", [])

    @property
    def method(self) -> str:
        """The name of the method that learnt it."""
        return self._fitted.method

    @property
    def options(self) -> dict[str, Any]:
        """The method's options, defaults included."""
        return self._fitted.plain_options

    @property
    def target(self) -> str:
        """The column that it predicts."""
        return self._schema.class_column.name

    @property
    def classes(self) -> list[Level]:
        """The labels, in the order of the probability columns."""
        return list(self._schema.classes)

    @property
    def attributes(self) -> list[str]:
        """The columns that it uses, in table order."""
        return list(self._schema.inputs.places)

    @property
    def dropped(self) -> list[str]:
        """The columns that it was offered and does not use, in table order."""
        return [name for name in self._fitted.offered if name not in self._schema]

    @property
    def cuts(self) -> dict[str, list[float]]:
        """The cuts of each binned column; for a card, the ends that its lines name."""
        if self._lines:
            from bayeswood.cards.model.bins import card_cuts

            return card_cuts(self._schema, self._lines)
        return {c.name: list(c.cuts) for c in self._schema.attributes if c.cuts is not None}

    @property
    def edited(self) -> bool:
        """Whether it was refitted from an edited workbook, or its file was changed by hand."""
        return self._fitted.edited is not None

    @property
    def edits(self) -> Edits | None:
        """For a card that was refitted from a workbook: what changed, and what that cost."""
        return None if self._fitted.edits is None else Edits(self._fitted)

    def predict_proba(
        self, data: Any, *, strict: bool = False, **options: Unpack[ScoringKeywords]
    ) -> Floats:
        """The probability of each class, shape (rows, classes)."""
        return answers(self._fitted, data, strict, parse(options, *SCORING_OPTIONS), lambda _, p: p)

    def predict(
        self, data: Any, *, strict: bool = False, **options: Unpack[ScoringKeywords]
    ) -> npt.NDArray[Any]:
        """The most probable label of each row. The first class wins a tie."""
        from bayeswood.api.models.predictions import label_array

        how = parse(options, *SCORING_OPTIONS)
        codes = answers(self._fitted, data, strict, how, lambda _, p: most_probable(p))
        return label_array(self.classes)[codes]

    def predict_table(
        self, data: Any, *, strict: bool = False, **options: Unpack[TableKeywords]
    ) -> pa.Table:
        """What `bayeswood predict` writes, as an Arrow table. It takes that command's options.

        The columns are any `id` columns, `prediction`, each `p_<class>`, any score and any reasons.
        """
        from bayeswood.api.models.predictions import write_predictions

        batches: list[pa.Table] = []
        write_predictions(self._fitted, data, strict, options, batches.append)
        return pa.concat_tables(batches)

    def predict_one(self, row: Mapping[str, Any], *, strict: bool = False) -> dict[Level, float]:
        """`{label: probability}` for one row. An absent key is a missing value."""
        if not hasattr(row, "keys") or hasattr(type(row), "columns"):
            raise BayeswoodError(
                "A row must be a dict of values, not a {name}. For a table, use predict_proba.",
                name=type(row).__name__,
            )
        row = row if isinstance(row, dict) else dict(row)
        if not row.keys() >= self._schema.inputs.places.keys():
            self._check_keys(row, strict)
        classes = self._schema.classes
        probabilities = np.zeros((1, len(classes)))
        warn_of_impossible(self._predictor.score(self._coder.cells(row, strict), probabilities))
        return dict(zip(classes, probabilities.tolist()[0], strict=True))

    def decide(
        self, data: Any, *, strict: bool = False, **options: Unpack[DecideKeywords]
    ) -> npt.NDArray[Any]:
        """A label for each row, or None where it is undetermined.

        A row is undetermined if its top probability is below `min_confidence`, or leads the next
        by less than `min_margin`. With `costs`, `{true class: {decision: cost}}` or a matrix, the
        label is the one with the least expected cost. With `cutoff`, it is the good class for a row
        whose score is at least that; the options of `scorecard` then apply.
        """
        scale, rest = split_scale(options)
        wanted, *how = parse(rest, CutoffOptions, *SCORING_OPTIONS)
        if scale and wanted.cutoff is None:
            raise BayeswoodError(
                "Only a cutoff uses {scale}. Give one, or leave it out.", scale=listed(scale)
            )
        deciding = Decider(self._fitted, wanted, scale)
        decisions = answers(self._fitted, data, strict, how, lambda *rows: deciding(*rows)[0])
        return np.array([*self.classes, None], object)[decisions]

    def explain(
        self, data: Any, *, strict: bool = False, **options: Unpack[ScoringKeywords]
    ) -> "Explanation":
        """The working behind each row's prediction. `data` may also be one row, as a dict."""
        from bayeswood.explain.rows import Explanation

        if isinstance(data, Mapping):
            self._check_keys(data, strict)
            data = [dict.fromkeys(self.attributes) | dict(data)]
        dataset, schema = rows_for(self._fitted, data, strict, parse(options, *SCORING_OPTIONS))
        parts: list[Table] = []
        dataset.each(Message("Reading"), schema, lambda rows, table, start: table, parts.append)
        return Explanation(self._predictor, stacked(parts))

    def importance(self) -> "Importance":
        """The attributes and interactions, ranked, and the attributes that were dropped."""
        from bayeswood.explain.importance import importance

        return importance(self._fitted)

    def scorecard(self, **options: Unpack[ScaleKeywords]) -> Scorecard:
        """A card, or a two-class sum of tables, as points. Its `score(data)` adds them up.

        By default 600 `points` mean `odds` of 50 to 1 for the `good` class, and 20
        `points_to_double` them. A card's defaults are those that it was fitted with.
        """
        return Scorecard(self._fitted, options)

    def rules(self) -> "Rules":
        """A tree as one rule per leaf. For `nb-c45`, the tree that chose the attributes."""
        from bayeswood.models.trees.rules import tree_rules

        tree = getattr(self._predictor, "selector", self._predictor)
        if not isinstance(tree, Tree):
            remedy = Message("Print it to read its lines.") if self._lines else Message("Try c45.")
            raise BayeswoodError(
                "A {method} model has no tree to make rules of. {remedy}",
                method=self.method,
                remedy=remedy,
            )
        return tree_rules(tree)

    def update(self, data: Any, **options: Unpack[JobKeywords]) -> "Model":
        """A new model with the rows of `data` added to this one's counts.

        The cuts and structure stay, but a column that was constant gets its first cuts, and new
        levels and classes are added. `data` may also be one row, as a dict, in which an absent
        attribute is a missing value.
        """
        if is_row(data):
            self._check_keys(data, strict=False)
            data = [dict.fromkeys(self.attributes) | dict(data)]
        from bayeswood.api.models.merge import updated

        return Model(updated(self._fitted, data, options))

    def recalibrate(
        self,
        data: Any = None,
        *,
        rate: float | Mapping[Any, float] | None = None,
        rescale: bool = False,
        **options: Unpack[JobKeywords],
    ) -> "Model":
        """A new model with the same lines or tables, and a start that suits another population.

        `rate` is that population's share of the bad class, or `{class: share}`. With later rows
        as `data`, the mean risk becomes their rate; with `rescale`, the scale is refitted too.
        A card keeps its whole points. A model that is not one sum, such as a tree, is refused.
        """
        from bayeswood.api.models.recalibrate import recalibrated

        return Model(recalibrated(self._fitted, data, rate, rescale, options))

    @overload
    def export(
        self, language: Literal["onnx", "xlsx"], **options: Unpack[ExportKeywords]
    ) -> bytes: ...
    @overload
    def export(self, language: _SourceLanguage, **options: Unpack[ExportKeywords]) -> str: ...
    @overload
    def export(self, language: str, **options: Unpack[ExportKeywords]) -> Any: ...
    def export(self, language: str, **options: Unpack[ExportKeywords]) -> Any:
        """Source code with no dependencies, in `python`, `javascript`, `csharp`, `c` or `sql`.

        `pmml` gives a PMML document as text, and `onnx` the bytes of an ONNX model.
        For a card, `xlsx` gives the bytes of a workbook to edit: see `edits` in `fit`.
        The code, SQL and PMML of a card of two classes take `cutoff`, `reasons` and `reason_codes`.
        """
        from bayeswood.export import export

        return export(self._fitted, language, **options)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `load` opens."""
        file.save(self._fitted, path)

    def to_dict(self) -> dict[str, Any]:
        """What the model is, as `--json` prints it. Its tables are in the model file."""
        names = ("method", "options", "target", "classes", "attributes", "dropped", "cuts")
        edits = self._fitted.edit_keys | ({"edits": self.edits.to_dict()} if self.edits else {})
        model, ratios = self._predictor, {}
        if isinstance(model, FactorModel) and model.regression:
            from bayeswood.report.model.odds_ratios import odds_ratios

            ratios = {"odds_ratios": odds_ratios(model, model.regression)}
        return (
            {name: getattr(self, name) for name in names}
            | ratios
            | edits
            | {
                name: size
                for name in ("n_rows", "sample_size")
                if (size := getattr(self._fitted, name))
            }
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_text, (file.dumps(self._fitted),)

    @cached_property
    def _coder(self) -> RowCoder:
        return RowCoder(self._schema)

    def _check_keys(self, row: Mapping[str, Any], strict: bool) -> None:
        known = {*self._fitted.offered, *self._fitted.roles.set_aside, self.target}
        strange = [key for key in row if key not in known]
        absent = [name for name in self._schema.inputs.places if name not in row]
        if strange and absent:
            message = Message(
                "The row lacks {absent}, and has {strange}, which the model does not know. Check "
                "the spelling of the keys.",
                absent=listed(absent),
                strange=listed(strange),
            )
            if strict:
                raise BayeswoodError(message)
            warn(message)

    def _document(self) -> Document:
        from bayeswood.report.model.document import model_document

        return model_document(self._fitted)

    def _drawings(self, language: Language) -> Drawings:
        from bayeswood.report.model.figures import model_drawings
        from bayeswood.report.model.view import ModelView

        return model_drawings(ModelView(self._fitted, None, language))

    def __repr__(self) -> str:
        used: str = counted(len(self.attributes), "attribute", "attributes")
        used = f"{used}, edited" if self.edited else used
        used = f"{used}, recalibrated" if self._fitted.recalibrations else used
        return f"<bayeswood.Model: {self.method} for {self.target!r}, {used}>"


def _from_text(text: bytes) -> Model:
    return Model(file.loads(text))
