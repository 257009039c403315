"""Binning and C4.5's selection of attributes, as steps for any pipeline."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from bayeswood.api.fit import fit
from bayeswood.api.job import job_of
from bayeswood.base.arrays import Mask
from bayeswood.base.work import using_threads
from bayeswood.cells import arrow
from bayeswood.estimators.adapter import Adapter, own_remedies, weighted, with_parameters
from bayeswood.schema.coder import coded
from bayeswood.schema.columns import Schema
from bayeswood.stats.binning import BinningOptions, binned_schema
from bayeswood.trees.c45 import C45Options


@with_parameters(BinningOptions)
class Discretizer(OneToOneFeatureMixin, TransformerMixin, Adapter):  # type: ignore[misc]
    """Replaces each number by its bin: 0, 1 and so on. NaN and the other columns pass through.

    Any `special` codes are numbered after the bins, in rising order.
    After `fit`, `cuts_` has the cuts of each numeric column.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the cuts. `mdl`, `chimerge` and `1r` need the classes `y`."""
        if y is None or self._options()["binning"] in ("equal-frequency", "equal-width"):
            rows, keywords = weighted(self._rows(X, reset=True), sample_weight)
        else:
            rows, keywords, _ = self._labelled(X, y, sample_weight)
        target = keywords.pop("target", None)
        job, (options,) = job_of(keywords | self._run_options() | self._options(), BinningOptions)
        with using_threads(job.run.threads), own_remedies():
            schema = binned_schema(job.source(rows, target).rows(), options)
        self._binned = Schema(
            tuple(column for column in schema.attributes if column.kind.is_quantity)
        )
        self.cuts_ = {column.name: list(column.cuts or ()) for column in self._binned.columns}
        return self

    def transform(self, X: Any) -> Any:
        """X with bins in place of its numbers."""
        check_is_fitted(self, "cuts_")
        rows = self._rows(X, reset=False)
        table = coded(rows, self._binned)[0]
        columns: dict[str, Any] = {}
        for column in self._binned.columns:
            bins = table.codes(column.name)
            columns[column.name] = np.where(bins < column.size, bins, np.nan)
        chosen = getattr(self, "_sklearn_output_config", {})
        library = chosen.get("transform", get_config()["transform_output"])
        if library in ("pandas", "polars"):
            return _frame(library, X, rows, columns)
        return np.column_stack(
            [columns[name] if name in columns else _array(rows[name]) for name in rows.column_names]
        )


def _frame(library: str, X: Any, rows: pa.Table, bins: dict[str, Any]) -> Any:
    """A frame in which each column that passes through keeps its own type."""
    if library == "polars":
        import polars

        frame: Any = polars.from_arrow(rows)
        return frame.with_columns(polars.Series(name, each) for name, each in bins.items())
    import pandas

    frame = X.copy() if isinstance(X, pandas.DataFrame) else rows.to_pandas()
    frame.columns = rows.column_names
    for name, each in bins.items():
        frame[name] = each
    return frame


def _array(cells: pa.ChunkedArray) -> Any:
    """An array has one type, so only text makes it `object`."""
    values = np.array(cells.to_pylist(), object)
    if arrow.holds_numbers(getattr(cells.type, "value_type", cells.type)):
        numbers = values.astype(np.float64)
        if not (abs(numbers) >= 2**53).any():
            return numbers
    return values


@with_parameters(C45Options)
class TreeSelector(SelectorMixin, Adapter):  # type: ignore[misc]
    """Keeps the columns that a pruned C4.5 tree tests. After `fit`, `model_` is that tree."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree."""
        rows, keywords, _ = self._labelled(X, y, sample_weight)
        keywords |= self._run_options() | self._options()
        with own_remedies():
            self.model_ = fit(rows, method="c45", **keywords)
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "model_")
        return np.isin(self._column_names(), self.model_.attributes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
