"""A whole validation: from a model and its later rows to figures, groups and problems."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError, note, unknown, warn
from bayeswood.base.numerals import amount
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, counted, listed, sentences
from bayeswood.cards.model.scale import Scale
from bayeswood.cells.notes import notes_of
from bayeswood.cells.values import Level
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import source_of
from bayeswood.evaluation.held_out import held_schema, held_weighing
from bayeswood.metrics.ranking import Cutoff, Ranking
from bayeswood.metrics.risks import RiskSetting
from bayeswood.models.decisions import DecisionOptions, cost_matrix
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.digest import Digest
from bayeswood.models.saving.profile import Profile, profile_of, profiled_rows, with_score
from bayeswood.schema.coder import report_unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.detection import NO_ROWS, bare_column, learnable_column
from bayeswood.schema.good_class import Favoured
from bayeswood.schema.roles import roles_of
from bayeswood.schema.table import Table, blank_values
from bayeswood.validation.cohorts import Cohort, Group, Labelled, Setting
from bayeswood.validation.design_effects import DesignEffects, design_effects
from bayeswood.validation.groups import Grouper
from bayeswood.validation.mean_points import card_in, line_uses
from bayeswood.validation.problems import LEAST_CASES, MAJOR, Problem, problems_in
from bayeswood.validation.stability import Shift
from bayeswood.validation.totals import Check, Classifier
from bayeswood.validation.training_table import is_training_table


class Subject(NamedTuple):
    """A classifier, and how it is used. `favoured` is None unless it has two classes."""

    method: str
    model: Classifier
    profile: Profile | None
    deciding: DecisionOptions
    decide: Callable[[Table, Floats], Indices]
    favoured: Favoured | None
    scale: Scale | None = None
    notices: Sequence[str] = ()  # of how it was changed after it was fitted
    notice_keys: Mapping[str, Any] = {}  # the same, for JSON
    digests: tuple[Digest, ...] = ()
    risk: RiskSetting = RiskSetting()
    reference_uses: Floats | None = None


def expected_shares(model: Classifier) -> Floats:
    """The probabilities that it gives a row about which nothing is known."""
    columns = model.schema.attributes
    blank = {column.name: blank_values(column, 1) for column in columns}
    return model.scored(Table(Schema(columns), blank, np.ones(1)))[0][0]


def with_reference(subject: Subject, dataset: Dataset, seed: int) -> Subject:
    """To be compared with other rows than those it learnt from. They need no target."""
    model = subject.model
    schema, weighing = (
        Schema(model.schema.attributes),
        held_weighing(dataset, Message("The reference")),
    )
    report_unseen(dataset.unseen(schema), strict=False)
    source = source_of(dataset, schema, weighing, seed)
    rows = source.sample(profiled_rows(len(model.schema.columns)))
    profile = profile_of(rows.schema, rows, source.n_rows, weighing.survey_weight is not None)
    profile = with_score(profile, model.schema, model.scored(rows)[0], rows.weights)
    card = card_in(model)
    uses = None if card is None else source.total(partial(_uses, card), len(card.lines))[0]
    return subject._replace(profile=profile, reference_uses=uses)


def _uses(card: FactorModel, table: Table) -> list[Floats]:
    return [line_uses(card, table)]


class Review(Cohort):
    """The public class prints it, and adds the report."""

    def __init__(self, subject: Subject, dataset: Dataset, by: str | None, fold: bool) -> None:
        check = _check_of(subject, dataset, by, fold)
        totals, by_value, has_repeats = check.totals(dataset)
        effects, by_group = (
            design_effects(check, dataset, by_value) if has_repeats else (DesignEffects(), {})
        )
        setting = Setting(
            subject.method,
            check,
            subject.deciding,
            subject.scale,
            subject.favoured,
            subject.risk,
            subject.reference_uses,
        )
        super().__init__(setting, totals, effects)
        self.method, self.by = subject.method, by
        self._notices, self._notice_keys = subject.notices, subject.notice_keys
        labels = {} if by is None else dict(notes_of(dataset.synopsis.field(by)).labels)
        self.groups: dict[Level | None, Group] = {
            value: Group(
                setting,
                own,
                by_group.get(value, effects),
                None if value is None else labels.get(value) or str(value),
            )
            for value, own in by_value.items()
        }
        self._check_classes()
        self._is_training = is_training_table(subject.digests, dataset, check.schema, check.weight)

    @cached_property
    def problems(self) -> list[str]:
        """What has changed since training, or since the `reference`, in plain words."""
        return [problem.text for problem in self._problems]

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `--json` prints them."""
        return {
            "method": self.method,
            **self._notice_keys,
            **({"on_training_rows": True} if self._is_training else {}),
            "target": self._check.target.name,
            "good": self.good,
            "points_for": self.points_for,
            "problems": self.problems,
            **super().to_dict(),
            "by": self.by,
            "groups": [{"value": value} | each.to_dict() for value, each in self.groups.items()],
        }

    @cached_property
    def _problems(self) -> list[Problem]:
        return [*self._new_classes, *self._drift]

    @cached_property
    def _drift(self) -> list[Problem]:
        return problems_in(self._shifts, self._score_shift, self._check.unseen)

    @cached_property
    def _new_classes(self) -> list[Problem]:
        """The problem of rows whose class the model does not know, if there are any."""
        target, n_known = self._check.target, len(self._check.model.schema.classes)
        weights = self._totals.decisions[n_known:-1].sum(axis=1)
        new = [level for level, w in zip(self.classes[n_known:], weights, strict=True) if w]
        if not new:
            return []
        found = Message(
            "Training never saw the class {levels}, found in {n} of the rows.",
            levels=listed(new),
            n=amount(weights.sum()),
        )
        effect = Message("They count as errors.")
        if self._check.good is not None:
            effect = Message(
                "Gini, KS, the ROC area, the rates, the bands and the cut-offs leave them out; "
                "accuracy and log loss count them as errors."
            )
        return [Problem(target.name, sentences(found, effect))]

    @property
    def _score_moved_alone(self) -> bool:
        """Whether a large index of the score needs explaining, since no problem is raised."""
        shift = self._score_shift
        is_large = shift is not None and shift.psi - 3 * shift.by_chance >= MAJOR
        return is_large and not self._drift and self._n_cases >= LEAST_CASES

    def _check_classes(self) -> None:
        target, known = self._check.schema.target, self._check.model.schema.classes
        if target is None:
            return
        if not self.n_labelled:
            note(
                "The target {target!r} is missing in every row, so only stability is checked.",
                target=target,
            )
        elif not self.confusion[: len(known)].any():
            raise BayeswoodError(
                "The target {target!r} has {classes}, and the model's classes are {known}. Spell "
                "them as in training.",
                target=target,
                classes=listed(self.classes[len(known) :]),
                known=listed(known),
            )
        elif n_unlabelled := self.n_rows - self.n_labelled:
            warn(
                "The target {target!r} is missing in {rows}, which count only for stability and "
                "the share accepted.",
                target=target,
                rows=counted(n_unlabelled, "row", "rows"),
            )
        for problem in self._new_classes:
            warn(problem.text)


class ReviewFacts(NamedTuple):
    """What a document needs besides the public figures. `shifts` has the least stable first."""

    check: Check
    labelled: Labelled | None
    ranking: Ranking
    cheapest: Cutoff | None
    has_costs: bool
    ids: Names
    notices: Sequence[str]
    is_training: bool
    is_judged: bool
    shifts: list[Shift]
    score_shift: Shift | None
    changed: set[str | None]  # the columns that have a problem; None is the score
    has_score_moved_alone: bool
    scale: Scale | None
    cutoff: float | None


def review_facts(of: Review) -> ReviewFacts:
    return ReviewFacts(
        *(of._check, of._labelled, of._ranking, of._cheapest),
        of._setting.deciding.costs is not None,
        *(tuple(of._effects.ids), of._notices, of._is_training),
        of._n_cases >= LEAST_CASES,
        sorted(of._shifts, key=lambda shift: -shift.psi),
        of._score_shift,
        {problem.column for problem in of._problems},
        of._score_moved_alone,
        *(of._setting.scale, of._setting.cutoff),
    )


def _check_of(subject: Subject, dataset: Dataset, by: str | None, fold: bool) -> Check:
    rows, schema = dataset.synopsis, subject.model.schema
    cost_matrix(schema, subject.deciding)  # refuses wrong costs before the work
    if by not in (None, *rows.column_names):
        raise unknown(Message("column"), by, rows.column_names)
    if not dataset.n_rows:
        raise BayeswoodError(NO_ROWS)
    weighing = held_weighing(dataset, Message("The table"))
    if schema.target in rows.column_names:
        schema, unseen = held_schema(dataset, schema, weighing)
    else:
        note(
            "The table lacks the target {target!r}, so only stability is checked.",
            target=schema.target,
        )
        unseen = dataset.unseen(schema := Schema(schema.attributes))
    report_unseen(unseen, strict=False)
    name, grouping = weighing.weight_column, None
    if by is not None:
        column = bare_column(rows, by, roles_of(rows))
        column = replace(column, levels=schema[by].levels) if by in schema else column
        grouping = Grouper(column, fold, len(subject.model.schema.classes))
    roles = roles_of(rows)
    ids = tuple(bare_column(rows, each, roles) for each in roles.id if each in rows.column_names)
    favoured = None if subject.favoured is None else subject.favoured.code
    return Check(
        *(subject.model, schema, subject.decide, favoured, subject.profile, unseen),
        None if name is None else learnable_column(rows, name, weighing, None),
        weighing,
        grouping,
        dataset.n_rows,
        ids,
    )
