"""`fit(edits=...)`: a card refitted from its edited workbook, and the account of what changed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict, replace

from bayeswood.api.job import Job, job_of
from bayeswood.base.display import Block, Grid, Shown, number, percent
from bayeswood.base.files import PathLike
from bayeswood.base.messages import BayeswoodError, counted, listed, note, quiet
from bayeswood.base.work import using_threads
from bayeswood.datasets.rare_levels import with_rare_pooled
from bayeswood.models.digest import joined
from bayeswood.models.edits import points_text
from bayeswood.models.factor_model import FactorModel
from bayeswood.models.file import Fitted
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.detection import learnable_column
from bayeswood.schema.roles import roles_of

if TYPE_CHECKING:  # imported when used, to keep start-up short
    from bayeswood.cards.edited_sheet import EditedSheet


class Edits(Shown):
    """How an edited card differs from the one that was learnt. Print it to read it."""

    def __init__(self, fitted: Fitted) -> None:
        assert fitted.edits is not None and isinstance(fitted.predictor, FactorModel)
        self._record, self._changes = fitted.edits, fitted.edits.changes(fitted.predictor)

    @property
    def cost(self) -> dict[str, float]:
        """How much worse the edits made `log_loss`, `accuracy` and, with two classes, `gini`.

        It compares with the learnt lines refitted on the same rows. A gain is negative.
        """
        without, after = asdict(self._record.refitted), asdict(self._record.after)
        return {
            name: after[name] - value if name == "log_loss" else value - after[name]
            for name, value in without.items()
            if value is not None and after[name] is not None
        }

    def to_dict(self) -> dict[str, Any]:
        """The lines and the figures, as `--json` prints them."""
        lines = [
            {k: list(v) if isinstance(v, tuple) else v for k, v in change._asdict().items()}
            for change in self._changes
        ]
        cards = {n: asdict(getattr(self._record, n)) for n in ("before", "refitted", "after")}
        return {"lines": lines, "n_rows": self._record.n_rows, **cards, "cost": self.cost}

    def _headline(self) -> str:
        added, deleted, locked = (
            sum(word in change.edit for change in self._changes)
            for word in ("added", "deleted", "locked")
        )
        return (
            f"This model was edited in a workbook: {counted(added, 'line')} added, {deleted} "
            f"deleted and {locked} locked."
        )

    def _cost_text(self) -> str:
        cost = self.cost
        name, lost = ("Gini", cost["gini"]) if "gini" in cost else ("accuracy", cost["accuracy"])
        return (
            f"What the edits cost: {name} {-lost:+z.4f} and log loss {cost['log_loss']:+z.4f}, "
            "against the learnt lines refitted.\nThese rows set the points, so validate on others."
        )

    def _blocks(self) -> list[Block]:
        record = self._record
        lines = [
            [
                c.line,
                "" if c.edit == "none" else c.edit,
                points_text(c.before),
                points_text(c.after),
            ]
            for c in self._changes
        ]
        cards = {
            "as learnt": record.before,
            "its lines refitted": record.refitted,
            "edited": record.after,
        }
        header = ["card", "log loss", "accuracy", "Gini"][: 3 + (record.after.gini is not None)]
        figures = [
            [name, number(each.log_loss), percent(each.accuracy), number(each.gini)][: len(header)]
            for name, each in cards.items()
        ]
        return [
            Grid(["line", "edit", "before", "after"], lines, labels=2),
            Grid(header, figures, f"On {counted(record.n_rows, 'row')}"),
            self._cost_text(),
        ]


def fit_edited(
    path: PathLike, data: Any, target: str | None, method: str | None, options: Mapping[str, Any]
) -> Fitted:
    """The card that the workbook at `path` describes, with its free points fitted to `data`."""
    from bayeswood.cards.edited_sheet import EditedSheet
    from bayeswood.cards.refit import refitted_card

    sheet = EditedSheet(path)
    exported, known = sheet.fitted, sheet.fitted.predictor.schema
    if (target or known.target, method or exported.method) != (known.target, exported.method):
        raise BayeswoodError(
            f"{path} holds a card for {known.target!r}. Leave out the target and the method."
        )
    if fixed := [name for name in options if name in exported.options]:
        raise BayeswoodError(f"The workbook settles {listed(fixed)}. Leave that out.")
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
        source = job.source(data, known.target, Schema(tuple(ordered), known.target))
        # A line on the pooled levels must cover the same ones as before.
        pooled = source.schema.replacing({c.name: c for c in ordered if c.pooled})
        source = with_rare_pooled(source.under(pooled), Schema(tuple(on_card.values())))
        if new := [label for label in source.schema.classes if label not in known.classes]:
            raise BayeswoodError(
                f"The card has no points for {listed(new)}, which {known.target!r} has in these "
                "rows. Leave those rows out, or fit a new card."
            )
        result = refitted_card(source, exported, learnt, sheet.lines(source.schema))
        if result is None:
            note(f"Nothing in {path} was changed, and the rows are the same, so the card is too.")
            return exported
        card, record = result
        profile = source.profile(card)
    return replace(
        exported,
        predictor=card,
        edits=record,
        changed_by_hand=False,
        profile=profile,
        digests=joined([exported.digests, source.digests(card.schema)]),
        offered=offered,
        seed=source.seed,
        roles=source.roles,
        n_rows=source.n_rows,
        mean_survey_weight=source.mean_survey_weight,
    )


def _new_columns(
    job: Job, data: Any, target: str, sheet: "EditedSheet", known: Mapping[str, Column]
) -> dict[str, Column]:
    """The attributes that only the added lines name, as a first fit would read them."""
    with quiet():  # the rows are read again, and that tells the user
        synopsis = job.dataset(data, target).synopsis
    roles = roles_of(synopsis)
    usable = [name for name in synopsis.column_names if name not in {target, *roles.set_aside}]
    named = sheet.attributes([*(name for name in known if name != target), *usable])
    return {n: learnable_column(synopsis, n, roles, target) for n in named if n not in known}
