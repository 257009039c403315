"""`fit`."""

from typing import Any, Unpack

from bayeswood.api.keywords import FitKeywords
from bayeswood.api.models.fit import fitted_model
from bayeswood.api.models.model import Model
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy, listed


def fit(
    data: Any,
    target: str | None = None,
    method: str | None = None,
    *,
    like: Model | PathLike | None = None,
    edits: PathLike | None = None,
    test: Any = None,
    by: str | None = None,
    cutoff: float | None = None,
    **options: Unpack[FitKeywords],
) -> Model:
    """Learn to predict the column `target` from the other columns of `data`.

    `data` is a path, a glob, a database's URL, a pandas or polars frame, an Arrow table or a list
    of dicts. `options` are column roles, reading options, run options and the method's own: see
    `bayeswood methods`. The default method is `refined-nb`.

    `like` is a model made of counts, or its file. The new model then has its target, method, cuts
    and structure, and the counts of `data` alone, so that the two can be merged.

    `edits` is a card's workbook, from `export("xlsx")`, after an expert has changed it. The new
    card has its lines and its locked points, and the other points are fitted to `data`.
    `Model.edits` says what that cost.

    `test` is a table of later rows, which are not learnt from. The model then has a `validation`
    on them, as from `validate` with any `by` and `cutoff`, and its `report` is the whole
    development document.
    """
    basis, testing = _given(like=like, edits=edits), _given(by=by, cutoff=cutoff)
    if test is not None:
        from bayeswood.api.results.development import TestedModel

        return TestedModel(data, target, method, basis, test, testing, options)
    if testing:
        raise BayeswoodError(
            "Only a test table uses {options}. Give one, as in {test}, or leave it out.",
            options=listed(testing),
            test=Remedy("test", "later.csv"),
        )
    return fitted_model(data, target, method, options, **basis)


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
