"""From scikit-learn's conventions (X, y, sample_weight, parameters) to the library's."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from bayeswood.base.messages import BayeswoodError, holding
from bayeswood.base.options import declared
from bayeswood.base.phrases import SUBSTITUTES, listed
from bayeswood.base.work import thread_count
from bayeswood.cells import arrow
from bayeswood.cells.limits import check_cells, check_columns
from bayeswood.cells.notes import Notes, field_of
from bayeswood.formats.frames import read_object

E = TypeVar("E")


def with_parameters(options_class: Any = None) -> Callable[[type[E]], type[E]]:
    """Give an estimator a keyword parameter for each option, so that they are declared once."""

    def decorate(estimator: type[E]) -> type[E]:
        options = declared(options_class).values() if options_class else ()
        for option in options:
            estimator.__annotations__[option.name] = option.type
            setattr(estimator, option.name, option.default)
        lines = [f"    {option.name}: {option.help}" for option in options]
        estimator.__doc__ = "\n".join([estimator.__doc__ or "", "", *lines])
        estimator._option_names = tuple(option.name for option in options)  # type: ignore[attr-defined]
        return dataclass(repr=False, eq=False, kw_only=True)(estimator)

    return decorate


@dataclass(repr=False, eq=False, kw_only=True)
class Adapter(BaseEstimator):  # type: ignore[misc]
    """The parameters and input handling that all the estimators share.

    `nominal` names the columns whose numbers are categories; an array's are x0, x1 and so on.
    `text` names those to read by their words, whether or not they look like free text.
    `random_state` is the library's `seed`, and `n_jobs` its `threads`.
    """

    nominal: Any = ()
    text: Any = ()
    random_state: Any = None
    n_jobs: int | None = None
    _option_names = ()  # type: tuple[str, ...]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._option_names}

    def _threads(self) -> int | None:
        if self.n_jobs is None or self.n_jobs > 0:
            return self.n_jobs
        if self.n_jobs == 0:
            raise BayeswoodError("n_jobs cannot be 0. Give 1 or more, or -1 for every processor.")
        return max(thread_count() + 1 + int(self.n_jobs), 1)

    def _run_options(self) -> dict[str, Any]:
        options, state = {"nominal": self.nominal, "threads": self._threads()}, self.random_state
        options["text"] = self.text
        if isinstance(state, np.random.RandomState):
            state = state.randint(2**31 - 1)
        elif isinstance(state, np.random.Generator):
            state = state.integers(2**31 - 1)
        if isinstance(state, Integral):
            state = int(state) % 2**31
        return options if state is None else options | {"seed": state}

    def _rows(self, X: Any, reset: bool) -> pa.Table:
        """X as an Arrow table whose columns have the names that they had in `fit`."""
        if sparse.issparse(X) and X.ndim == 2:  # an entry that is left out is 0
            check_columns(X.shape[1], "X")
            check_cells(X.shape[0], X.shape[1], "X")
            X = X.toarray(order="F")
        if _is_texts(X) and (reset or self.n_features_in_ == 1):
            if reset:
                validate_data(self, _one_column(X), reset=True, skip_check_array=True)
            texts = read_object({"text": list(X)}).column(0)
            field = field_of(self._column_names()[0], texts, Notes(prose=True))
            return pa.table([texts], schema=pa.schema([field]))
        # check_array would turn a frame's integer categories into floats.
        is_frame = hasattr(X, "columns") and 0 not in X.shape
        if is_frame:
            validate_data(self, X, reset=reset, skip_check_array=True)
            rows = read_object(X)
        else:
            listed_rows = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            X = (
                np.array(X, object) if listed_rows else X
            )  # or numbers beside text would become text
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            rows = read_object(dict(enumerate(X.T)))
        return rows.rename_columns(self._column_names())

    def _column_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{place}" for place in range(self.n_features_in_)]

    def _labelled(
        self, X: Any, y: Any, sample_weight: Any, reset: bool = True, classes: Any = None
    ) -> tuple[pa.Table, dict[str, Any], Any]:
        """One table of X, y and the weights; the keywords that name those two; sorted classes."""
        rows = self._rows(X, reset)
        if y is None:
            raise BayeswoodError(
                "{name} requires y to be passed, but the target y is None.",
                name=type(self).__name__,
            )
        target = _unused("class", rows)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        check_consistent_length(rows, y)
        classes = np.unique(y if classes is None else classes)
        if not np.isin(y, classes).all():
            raise BayeswoodError(
                "y has {labels}, which `classes` lacks.",
                labels=listed(np.setdiff1d(y, classes).tolist()),
            )
        labels = arrow.from_codes(np.searchsorted(classes, y).astype(np.int32), pa.array(classes))
        rows, keywords = weighted(rows.append_column(target, labels), sample_weight)
        return rows, {"target": target, **keywords}, classes


def _is_texts(X: Any) -> bool:
    """Whether X is a plain list of documents, as scikit-learn's vectorisers take."""
    is_flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_flat and any(isinstance(each, str) for each in X)


def _one_column(X: Any) -> Any:
    return X.to_frame() if hasattr(X, "to_frame") else np.array(X, object)[:, None]


def weighted(rows: pa.Table, sample_weight: Any) -> tuple[pa.Table, dict[str, Any]]:
    """The rows with a column of weights, and the keyword that names it."""
    if sample_weight is None:
        sample_weight = 1.0
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (len(rows),)):
        raise BayeswoodError(
            "sample_weight has shape {shape}, for {n:,} rows.", shape=weights.shape, n=len(rows)
        )
    if not weights.any():
        raise BayeswoodError("Every sample weight is zero, so there is nothing to learn from.")
    weights = weights * np.ones(len(rows))
    name = _unused("sample_weight", rows)
    return rows.append_column(name, arrow.from_numpy(weights)), {"weight": name}


def own_remedies() -> AbstractContextManager[None]:
    """Inside the block, no message sends the user to an option that estimators lack."""
    return holding(SUBSTITUTES, _substitute)


def _substitute(option: str, value: Any) -> str | None:
    column, _, code = str(value).partition("=")
    return {
        **dict.fromkeys(("id", "ignore"), f"X.drop(columns={value!r})"),
        "numeric": f"pandas.to_numeric(X[{value!r}])",
        "missing": f"NaN in place of {code} in X[{column!r}]",
        "survey_weight": "sample_weight / sample_weight.sum()",
        "date_order": f"pandas.to_datetime with dayfirst={value == 'dmy'}",
        "method": f"BayeswoodClassifier({value!r})",
    }.get(option)


def _unused(name: str, rows: pa.Table) -> str:
    return _unused(name + "_", rows) if name in rows.column_names else name
