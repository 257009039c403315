"""The classifiers. After `fit`, `model_` is the library's model, to print, explain or export."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from bayeswood.api.fit import fit
from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.work import using_threads
from bayeswood.estimators.adapter import Adapter, own_remedies, with_parameters
from bayeswood.methods import DEFAULT, NAMES, learner_of
from bayeswood.models.predictor import most_probable


class _Classifier(ClassifierMixin, Adapter):  # type: ignore[misc]
    _method: ClassVar[str]

    def _method_name(self) -> str:
        return self._method

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows. A `sample_weight` of 3 means three such rows.

        Weights that add up to 1 are shares, and are rescaled to the number of rows.
        """
        return self._fit(X, y, sample_weight, None)

    def _fit(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> Self:
        rows, keywords, self.classes_ = self._labelled(X, y, sample_weight, classes=classes)
        keywords |= self._run_options() | self._options()
        with own_remedies():
            self.model_ = fit(rows, method=self._method_name(), **keywords)
        return self

    def _is_made_of_counts(self) -> bool:
        method = self._method_name()
        return method in NAMES and learner_of(method).is_made_of_counts

    @available_if(_is_made_of_counts)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the counts. The first call needs `classes`, and fixes the cuts."""
        if not hasattr(self, "model_"):
            if classes is None:
                raise BayeswoodError("classes must be passed on the first call to partial_fit.")
            return self._fit(X, y, sample_weight, classes)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise BayeswoodError("classes is not the same as on the first call to partial_fit.")
        rows, keywords, _ = self._labelled(X, y, sample_weight, reset=False, classes=self.classes_)
        # Shares in one batch do not make the next batch's counts into shares.
        weight = keywords["weight"]
        with own_remedies():
            self.model_ = self.model_.update(rows, weight=weight, threads=self._threads())
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, shape (rows, classes)."""
        check_is_fitted(self, "model_")
        with using_threads(self._threads()), own_remedies():
            return self.model_.predict_proba(self._rows(X, reset=False))

    def predict_log_proba(self, X: Any) -> Floats:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Any:
        """The most probable class of each row."""
        codes = most_probable(self.predict_proba(X))
        return self.classes_[codes]


@with_parameters(learner_of("refined-nb").options)
class RefinedNBClassifier(_Classifier):
    """Refined naive Bayes: a sum of table look-ups that allows for dependent attributes."""

    _method = "refined-nb"


@with_parameters(learner_of("card").options)
class CardClassifier(_Classifier):
    """A card: one page of whole points to add up."""

    _method = "card"


@with_parameters(learner_of("nb").options)
class NaiveBayesClassifier(_Classifier):
    """Naive Bayes."""

    _method = "nb"


@with_parameters(learner_of("nb-c45").options)
class NBC45Classifier(_Classifier):
    """Naive Bayes on the attributes that a pruned C4.5 tree tests."""

    _method = "nb-c45"


@with_parameters(learner_of("c45").options)
class C45Classifier(_Classifier):
    """A C4.5 tree, identical to Weka's J48."""

    _method = "c45"


class BayeswoodClassifier(_Classifier):
    """Any `method`, by name, with a dict of its `options`."""

    def __init__(
        self,
        method: str = DEFAULT,
        options: dict[str, Any] | None = None,
        *,
        nominal: Any = (),
        text: Any = (),
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method, self.options, self.text = method, options, text
        self.nominal, self.random_state, self.n_jobs = nominal, random_state, n_jobs

    def _method_name(self) -> str:
        return self.method

    def _options(self) -> dict[str, Any]:
        return dict(self.options or {})
