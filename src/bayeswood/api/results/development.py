"""`fit(test=...)`: a model that was also tested on later rows, and its development document."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayeswood.api.job import SHARED_OPTIONS, job_of, read
from bayeswood.api.models.fit import fitted_model, fitted_of
from bayeswood.api.models.model import Model
from bayeswood.api.models.scorecard import candidates_in
from bayeswood.api.reports import Report, report_of
from bayeswood.api.results.evaluation import EvaluatedFit, recipe_for
from bayeswood.api.results.validation import Validation, validate
from bayeswood.api.runs import file_name
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError, quiet
from bayeswood.base.options import declared
from bayeswood.base.work import RunOptions
from bayeswood.cells.raw import ReadOptions
from bayeswood.documents.blocks import Block, Document
from bayeswood.evaluation.plan import unasked_plan
from bayeswood.evaluation.protocol import ProtocolOptions
from bayeswood.evaluation.results import result_facts
from bayeswood.formats.reader import STANDARD_INPUT
from bayeswood.methods import DEFAULT
from bayeswood.report.development.samples import samples_table
from bayeswood.report.recipe import Recipe, changed, model_recipe
from bayeswood.report.validation.document import validation_findings
from bayeswood.report.validation.view import ValidationView
from bayeswood.schema.roles import Roles

_MOST_GROUPS = 8  # of a column that is compared unasked


class TestedModel(Model):
    """Its `validation` is on the test table, and its report is the development document.

    `basis` has the `like` or the `edits` of the fit, and `testing` its `by` and `cutoff`. What it
    saves is the model alone.
    """

    def __init__(
        self,
        data: Any,
        target: str | None,
        method: str | None,
        basis: Mapping[str, Any],
        test: Any,
        testing: Mapping[str, Any],
        options: Mapping[str, Any],
    ) -> None:
        self._data_name, self._given = file_name(data), {**basis, "test": test, **testing}
        self._reading = _among(options, ReadOptions)
        running = _among(options, RunOptions)
        data, options = _rereadable(data, options)
        test, later_options = _rereadable(test, self._reading | running)
        self._fit = None
        if basis or target is None:
            model = fitted_model(data, target, method, options, **basis)
        else:
            self._fit = EvaluatedFit(data, target, method or DEFAULT, options)
            model = self._fit.model
        super().__init__(fitted_of(model))
        self.validation = self._grouped = validate(model, test, **testing, **later_options)
        with quiet():  # the fit has said it all
            self._training = validate(model, data, **_among(options, ReadOptions, RunOptions))
            if self._fit is None:
                job = job_of(_among(options, *SHARED_OPTIONS), earlier=self._fitted.roles)[0]
                self._source = job.source(data, self.target, self._schema, is_evaluated=True)
            else:
                self._source = self._fit._run.source
            if "by" not in testing and (by := self._usual_groups()):
                with suppress(BayeswoodError):  # the test table need not have an unused column
                    self._grouped = validate(model, test, by=by, **testing, **later_options)

    def report(self, path: PathLike | None = None, *, lang: str = "en") -> Report:
        """The development document. Its cross-validation takes as long as ten fits."""
        from bayeswood.report.development.document import Development, development_document

        held_out = self._fit.evaluation if self._fit else None
        with quiet():
            plan = (
                result_facts(held_out).plan
                if held_out
                else unasked_plan(ProtocolOptions(), self._source)
            )
        parts = Development(
            *(self._fitted, self._recipe(), plan, candidates_in(self._fitted)),
            *(self._training, held_out, self.validation, self._grouped),
        )
        return report_of(development_document(parts), path, lang)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"validation": self.validation.to_dict()}

    def _document(self) -> Document:
        own = super()._document()
        return own._replace(blocks=[*own.blocks, *tested_blocks(self)])

    def _usual_groups(self) -> str | None:
        """A column of a few levels, and if possible one that the model does not use."""
        columns = self._source.schema.attributes
        few = (c.name for c in columns if c.kind.has_levels and 1 < c.size <= _MOST_GROUPS)
        return min(few, key=lambda name: name in self._schema, default=None)

    def _recipe(self) -> Recipe:
        recipe = recipe_for(self._fit) if self._fit else model_recipe(self._fitted)
        named = {
            name: value if name in ("by", "cutoff") else file_name(value)
            for name, value in self._given.items()
        }
        options = recipe.options | changed(ReadOptions, self._reading) | named
        return replace(
            recipe,
            data=self._data_name,
            entries=recipe.entries if self._fit else {},
            options={name: value for name, value in options.items() if value is not None},
            in_memory=tuple(name for name, value in named.items() if value is None),
        )


def tested_blocks(model: Model) -> list[Block]:
    """What a model that was tested prints besides itself."""
    if not isinstance(model, TestedModel):
        return []
    later: Validation = model.validation
    return [
        samples_table(model._training, None, later),
        *validation_findings(ValidationView(later)),
    ]


def _among(options: Mapping[str, Any], *classes: Any) -> dict[str, Any]:
    return {name: options[name] for each in classes for name in declared(each) if name in options}


def _rereadable(data: Any, options: Mapping[str, Any]) -> tuple[Any, Mapping[str, Any]]:
    """Rows that come only once are kept as a table, which needs no reading options."""
    is_piped = isinstance(data, str | os.PathLike) and Path(data) == STANDARD_INPUT
    if not is_piped and not isinstance(data, Iterator):
        return data, options
    rest = {name: value for name, value in options.items() if name not in declared(ReadOptions)}
    return read(data, **_among(options, Roles, ReadOptions)), rest
