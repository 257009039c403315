"""`fit(edits=...)`: a card refitted from its edited workbook, and the account of what changed."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import asdict, replace

from bayeswood.api.job import JobOptions, job_of
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError, note, quiet, warn
from bayeswood.base.phrases import Message, listed
from bayeswood.base.work import using_threads
from bayeswood.cards.editing.account import changes_of, edit_blocks
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.datasets.source import Source, training_source
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import Shown
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.digest import joined_digests
from bayeswood.models.saving.file import Fitted
from bayeswood.models.saving.profile import profiled_rows
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.detection import learnable_column
from bayeswood.schema.roles import Roles, roles_of
from bayeswood.validation.feed_check import drift_in, drift_text

if TYPE_CHECKING:  # imported when used, to keep start-up short
    from bayeswood.cards.editing.edited_sheet import EditedSheet


class Edits(Shown):
    """How an edited card differs from the one that was learnt. Print it to read it."""

    def __init__(self, fitted: Fitted) -> None:
        assert fitted.edits is not None
        self._fitted, self._record, self._changes = fitted, fitted.edits, changes_of(fitted)

    @property
    def cost(self) -> dict[str, float]:
        """How much worse the edits made `log_loss`, `accuracy` and, with two classes, `gini`.

        It compares with the learnt lines refitted on the same rows. A gain is negative.
        """
        return self._record.cost

    def to_dict(self) -> dict[str, Any]:
        """The lines and the figures, as `--json` prints them."""
        lines = [
            {k: list(v) if isinstance(v, tuple) else v for k, v in change._asdict().items()}
            for change in self._changes
        ]
        cards = {n: asdict(getattr(self._record, n)) for n in ("before", "refitted", "after")}
        return {"lines": lines, "n_rows": self._record.n_rows, **cards, "cost": self.cost}

    def _document(self) -> Document:
        return Document(edit_blocks(self._fitted))


def fit_edited(
    path: PathLike, data: Any, target: str | None, method: str | None, options: Mapping[str, Any]
) -> Fitted:
    """The card that the workbook at `path` describes, with its free points fitted to `data`."""
    from bayeswood.cards.editing.edited_sheet import EditedSheet
    from bayeswood.cards.editing.refit import refitted_card

    sheet = EditedSheet(path)
    exported, known = sheet.fitted, sheet.fitted.predictor.schema
    if (target or known.target, method or exported.method) != (known.target, exported.method):
        raise BayeswoodError(
            "{path} holds a card for {target!r}. Leave out the target and the method.",
            path=path,
            target=known.target,
        )
    if fixed := [name for name in options if name in exported.options]:
        raise BayeswoodError("The workbook settles {fixed}. Leave that out.", fixed=listed(fixed))
    job, _ = job_of({"seed": exported.seed, **options}, earlier=exported.roles)
    learnt = exported.edits.learnt if exported.edits else exported.predictor
    assert isinstance(learnt, FactorModel)
    with using_threads(job.run.threads):
        on_card = {c.name: c for c in (*learnt.schema.columns, *known.columns)}
        columns = dict(on_card)
        if sheet.names_others_than(columns):
            columns |= _new_columns(job, data, known.class_column.name, sheet, columns)
        offered = tuple(
            n for n in dict.fromkeys([*exported.offered, *columns]) if n != known.target
        )
        ordered = [columns[name] for name in (*offered, known.class_column.name) if name in columns]
        source = _source(job, data, Schema(tuple(ordered), known.target), exported.roles)
        # A line on the pooled levels must cover the same ones as before.
        pooled = source.schema.replacing({c.name: c for c in ordered if c.pooled})
        source = with_rare_pooled(source.under(pooled), Schema(tuple(on_card.values())))
        if new := [label for label in source.schema.classes if label not in known.classes]:
            raise BayeswoodError(
                "The card has no points for {new}, which {target!r} has in these rows. Leave "
                "those rows out, or fit a new card.",
                new=listed(new),
                target=known.target,
            )
        result = refitted_card(source, exported, learnt, sheet.lines(source.schema))
        if result is None:
            note(
                "Nothing in {path} was changed, and the rows are the same, so the card is too.",
                path=path,
            )
            return exported
        card, record = result
        if exported.profile is not None:
            rows = source.sample(profiled_rows(len(source.schema.columns)))
            if problems := drift_in(rows, known, exported.profile):
                warn(drift_text(problems))
        profile = source.profile(card)
    refitted = replace(
        exported,
        predictor=card,
        recalibrations=(),
        edits=record,
        changed_by_hand=False,
        profile=profile,
        digests=joined_digests([exported.digests, source.digests(card.schema)]),
        offered=offered,
        seed=source.seed,
        roles=source.roles,
        n_rows=source.n_rows,
        mean_survey_weight=source.mean_survey_weight,
    )
    return _still_recalibrated(refitted, exported) if exported.recalibrations else refitted


def _still_recalibrated(refitted: Fitted, exported: Fitted) -> Fitted:
    """A refit takes its rate from the rows. In the same sample, that rate is still wrong."""
    from bayeswood.api.models.recalibrate import at_shares

    card, earlier, last = refitted.predictor, exported.predictor, exported.recalibrations[-1]
    assert isinstance(card, FactorModel) and isinstance(earlier, FactorModel) and refitted.edits
    if sorted(line.points for line in card.lines) == sorted(x.points for x in earlier.lines):
        card = replace(card, prior=earlier.prior, scale=earlier.scale)
        return replace(
            refitted,
            predictor=card,
            profile=exported.profile,
            recalibrations=exported.recalibrations,
        )
    is_same_sample = np.allclose(card.lines[0].counts, earlier.lines[0].counts)
    if is_same_sample and 0 not in refitted.edits.locked:
        return at_shares(refitted, np.array(last.after), last.event)
    warn(
        "The card had been recalibrated ({rates}), and its points now follow these rows. If "
        "they are not like the population, leave the start unlocked, and recalibrate the result.",
        rates=last.rates(card.schema),
    )
    return refitted


def _source(job: JobOptions, data: Any, like: Schema, earlier: Roles) -> Source:
    """The rows. They may lack the weight that the card was learnt with."""
    dataset, weight = job.dataset(data, like.target, like), job.roles.weight_column
    if weight == earlier.weight_column and weight not in (None, *dataset.synopsis.column_names):
        warn(
            "{name} lacks the weight {weight!r}, so each row counts once.",
            name=Message("The table"),
            weight=weight,
        )
        roles = dataclasses.replace(job.roles, weight=None, survey_weight=None)
        with quiet():  # it has been read once, and that told the user
            dataset = dataclasses.replace(job, roles=roles).dataset(data, like.target, like)
    return training_source(dataset, like.target, job.run.seed, like)


def _new_columns(
    job: JobOptions, data: Any, target: str, sheet: "EditedSheet", known: Mapping[str, Column]
) -> dict[str, Column]:
    """The attributes that only the added lines name, as a first fit would read them."""
    with quiet():  # the rows are read again, and that tells the user
        synopsis = job.dataset(data, target).synopsis
    roles = roles_of(synopsis)
    usable = [name for name in synopsis.column_names if name not in {target, *roles.set_aside}]
    named = sheet.attributes([*(name for name in known if name != target), *usable])
    return {n: learnable_column(synopsis, n, roles, target) for n in named if n not in known}
