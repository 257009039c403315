"""A method with its rows and options: what is fitted or evaluated, and what a report repeats."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bayeswood.api.job import JobOptions
from bayeswood.base.messages import BayeswoodError, note, warn
from bayeswood.base.options import as_dict
from bayeswood.base.phrases import Message, Remedy
from bayeswood.base.work import using_threads
from bayeswood.datasets.inputs import source_name
from bayeswood.datasets.rare_levels import level_rows, with_rare_pooled
from bayeswood.datasets.source import Source
from bayeswood.methods import learner_of
from bayeswood.models.saving.candidates import Candidate
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.tree import Tree
from bayeswood.report.recipe import Entry, Recipe, changed
from bayeswood.schema.good_class import event_class, favoured_class
from bayeswood.trees.value_counts import with_value_counts


@dataclass(frozen=True, eq=False)
class Run:
    """`options` are the method's, and `more_options` those of the evaluation.

    `in_memory` names the arguments that were objects, which no command can spell.
    """

    job: JobOptions
    source: Source
    data_name: str | None
    method: str
    options: Any
    more_options: tuple[Any, ...] = ()
    in_memory: tuple[str, ...] = ()

    def fit(self) -> Fitted:
        """Fit on all of them."""
        with using_threads(self.job.run.threads):
            source = taught = with_rare_pooled(self.source)
        sample_size, present = self.sample_size(), np.flatnonzero(source.class_weights())
        if len(present) == 1:
            only = source.schema.classes[present[0]]
            warn(
                "Every row has the class {only!r}, so the model gives every row the same answer.",
                only=only,
            )
            if learner_of(self.method).needs != "counts":  # one of counts can still be updated
                taught = Source.of(source.rows().under(source.schema.select(())), source.seed)
        with using_threads(self.job.run.threads):
            predictor = learner_of(self.method).learn(taught, self.options)
            if isinstance(predictor, Tree):
                predictor = with_value_counts(predictor, source.rows())
            profile = source.profile(predictor)
            can_be_merged = learner_of(self.method).is_made_of_counts
            rows = level_rows(source, predictor.schema) if can_be_merged else None
            candidates = self._candidates(source, predictor)
        self._note_points(source)
        how = (self.method, as_dict(self.options), source.seed, source.roles, source.n_rows)
        offered = tuple(source.schema.places)
        sizes = sample_size, source.mean_survey_weight
        return Fitted(
            *how,
            offered,
            predictor,
            *sizes,
            profile,
            level_rows=rows,
            digests=source.digests(predictor.schema),
            candidates=candidates,
        )

    def _candidates(self, source: Source, predictor: object) -> tuple[Candidate, ...]:
        if getattr(predictor, "scale", None) is None:
            return ()
        from bayeswood.cards.explaining.candidates import candidates_of

        return candidates_of(source, predictor, getattr(self.options, "special", None))

    def fold_options(self) -> Any:
        """`monotone` is about the class that gets the points, so no fold may choose its own."""
        schema = self.source.schema
        if self.method == "risk-score" and len(schema.classes) == 2:
            event = event_class(schema, self.source.class_weights(), self.options.event)
            return replace(self.options, event=schema.classes[event])
        if self.method != "card" or len(schema.classes) != 2 or not self.options.monotone:
            return self.options
        favoured = favoured_class(schema, self.source.class_weights(), self.options.good)
        return replace(self.options, good=schema.classes[favoured.code])

    def _note_points(self, source: Source) -> None:
        """Say so if a card's points are for a class that nothing shows to be the good one."""
        if self.method != "card" or len(source.schema.classes) != 2:
            return
        favoured = favoured_class(source.schema, source.class_weights(), self.options.good)
        if not favoured.is_good:
            label = source.schema.class_column.labels[favoured.code]
            example = Remedy("good", source.schema.classes[1 - favoured.code], of_method=True)
            note(
                "The card gives points for {label!r}, since neither the labels nor their shares "
                "say which class is the good one. The option good names it, as in {example}.",
                label=label,
                example=example,
            )

    def sample_size(self) -> int | None:
        """The rows in memory, if they are only a sample. The user is told what that means."""
        source, needs = self.source, learner_of(self.method).needs
        if not source.is_sampled:
            return None
        if needs == "rows":
            raise BayeswoodError(
                "{method} keeps all its rows, and these {n_rows:,} do not fit in the memory "
                "allowed. Use another method, or allow more, as in {allowance}.",
                method=self.method,
                n_rows=source.n_rows,
                allowance=source.allowance(),
            )
        source.warn_of_sample(
            None if needs == "counts" else Message("The {method} model", method=self.method)
        )
        return len(source.rows())


def file_name(data: Any) -> str | None:
    """A report is sent to others, so it gets no folder, nor an address that may hold a password."""
    name = source_name(data)
    return name if isinstance(data, str | os.PathLike) and name == Path(data).name else None


def recipe_of(command: str, runs: Mapping[str, Run]) -> Recipe:
    """How to repeat what a command made of its runs."""

    def own(options: Any) -> dict[str, Any]:
        return changed(type(options), as_dict(options))

    entries = {label: Entry(run.method, own(run.options)) for label, run in runs.items()}
    run = next(iter(runs.values()))
    options = (
        own(run.source.roles)
        | own(run.job.reading)
        | own(replace(run.job.run, threads=None, scheduler=None))
    )
    for each in run.more_options:
        options |= own(each)
    if any(entry.settings.get("event") == options.get("event") for entry in entries.values()):
        options.pop("event", None)  # a method's event is the evaluation's too
    target = run.source.schema.class_column.name
    return Recipe(command, run.data_name, target, entries, options, run.in_memory)
