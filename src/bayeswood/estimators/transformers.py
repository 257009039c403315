"""Binning and C4.5's selection of attributes, as steps for any pipeline."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from bayeswood.api.fit import fit
from bayeswood.api.job import job_of
from bayeswood.base.arrays import Mask
from bayeswood.base.work import using_threads
from bayeswood.estimators.adapter import Adapter, weighted, with_parameters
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
        with using_threads(job.run.threads):
            schema = binned_schema(job.source(rows, target).rows(), options)
        self._binned = Schema(tuple(column for column in schema.attributes if column.is_numeric))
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
        return np.column_stack(
            [
                columns[name] if name in columns else np.array(rows[name].to_pylist(), object)
                for name in rows.column_names
            ]
        )


@with_parameters(C45Options)
class TreeSelector(SelectorMixin, Adapter):  # type: ignore[misc]
    """Keeps the columns that a pruned C4.5 tree tests. After `fit`, `model_` is that tree."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree."""
        rows, keywords, _ = self._labelled(X, y, sample_weight)
        self.model_ = fit(rows, method="c45", **keywords, **self._run_options(), **self._options())
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "model_")
        return np.isin(self._column_names(), self.model_.attributes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
