"""All that a page shows of a validation."""

from functools import cached_property
from typing import NamedTuple

from bayeswood.base.numerals import percent
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Field
from bayeswood.report.classes import Classes
from bayeswood.report.evaluation.view import ResultView
from bayeswood.report.validation.score_bins import probability_bins, total_bins
from bayeswood.schema.columns import MISSING
from bayeswood.validation.mean_points import card_in
from bayeswood.validation.review import Review, review_facts
from bayeswood.validation.stability import Shift

MOST_CELLS = 15  # of a column's levels, those that moved most are listed
MOST_COLUMNS = 30  # in a drawing, or with their cells listed


class ShareChange(NamedTuple):
    """A level or bin, and its share of the rows before and now."""

    label: str
    then: float
    now: float


class ValidationView:
    """`shifts` has the score first, and then the attributes, the least stable first.

    `good` is the label of the class that points are for, and `bad` that of the other.
    """

    def __init__(self, review: Review) -> None:
        self.review, self.facts = review, review_facts(review)
        check = self.facts.check
        self.target, self.good, self.bad = check.target, "", ""
        if check.good is not None:
            self.good, self.bad = (self.target.labels[k] for k in (check.good, 1 - check.good))
        self.by = check.grouping.column.shown if check.grouping else ""
        self.headings = self._headings()
        self.shifts = [*filter(None, [self.facts.score_shift]), *self.facts.shifts]
        self.groups = [(MISSING if g.name is None else g.name, g) for g in review.groups.values()]

    def field(self, key: str, figure: str = "") -> Field:
        """A share of the rows. A sheet speaks of good and bad only where they are known."""
        heading = self.headings[figure or key]
        is_renamed = self.review.good is None and self.bad and ("bad" in key or "good" in key)
        alias = self.headings[key].replace(" ", "_") if is_renamed else ""
        return Field(key, heading, percent, alias=alias)

    def _headings(self) -> dict[str, str]:
        """By figure. They use the classes' own names where neither is known to be the good one."""
        one, other = self.good, self.bad
        if self.review.good is not None or not other:
            return {
                "bad_rate": Message("bad rate"),
                "predicted_bad_rate": Message("predicted bad rate"),
                "predicted_bad": Message("predicted bad"),
                "probability": Message("p(bad) at most"),
                "accepted": Message("accepted"),
                "among_accepted": Message("bad rate among the accepted"),
                "bad_declined": Message("bad declined"),
                "good_declined": Message("good declined"),
                "bad_accepted": Message("bad accepted"),
                "declined": Message("rows declined, the riskiest first"),
            }
        return {
            "bad_rate": Message("rate of {label}", label=other),
            "predicted_bad_rate": Message("predicted rate of {label}", label=other),
            "predicted_bad": Message("predicted {label}", label=other),
            "probability": Message("p({label}) at most", label=other),
            "accepted": Message("called {label}", label=one),
            "among_accepted": Message("rate of {label}", label=other),
            "bad_declined": Message("{label} found", label=other),
            "good_declined": Message("{label} missed", label=one),
            "bad_accepted": Message("{label} missed", label=other),
            "declined": Message("called {label}", label=other),
        }

    @cached_property
    def tested(self) -> ResultView | None:
        """The views that an evaluation has too. They follow the bad class."""
        if (labelled := self.facts.labelled) is None:
            return None
        classes = Classes(self.target.labels, labelled.confusion.sum(1))
        if (good := self.facts.check.good) is not None and classes.followed is not None:
            classes.followed = 1 - good
        view = ResultView(labelled, classes)
        if self.facts.cutoff is not None:  # its decisions are the answers
            view.facts = view.facts._replace(decisions=None)
        return view

    def name(self, shift: Shift) -> str:
        return Message("(score)") if shift is self.facts.score_shift else shift.known.shown

    def has_problem(self, shift: Shift) -> bool:
        return (None if shift is self.facts.score_shift else shift.known.name) in self.facts.changed

    def cell_heading(self, shift: Shift) -> str:
        if not self._is_binned_score(shift):
            return Message("value")
        if card_in(self.facts.check.model):
            return Message("score")
        return Message("probability of {label}", label=self.bad)

    def _is_binned_score(self, shift: Shift) -> bool:
        return shift is self.facts.score_shift and shift.earlier.cuts is not None

    def _score_cells(self, shift: Shift) -> list[ShareChange]:
        cuts, scale = shift.earlier.cuts or (), self.facts.scale
        if card_in(self.facts.check.model) and scale is not None:
            code, labels = scale.good, total_bins(cuts, scale)
        else:
            code = 1 - (self.facts.check.good or 0)
            labels = probability_bins(cuts, code)
        shares = (each[:-1][:: 1 if code else -1].tolist() for each in shift.shares)
        return [c for c in map(ShareChange, labels, *shares) if c.then or c.now]

    def cells(self, shift: Shift) -> list[ShareChange]:
        """Those that have rows, in their own order."""
        if self._is_binned_score(shift):
            return self._score_cells(shift)
        last = Message("(missing or new)") if shift.found.new else MISSING
        shares = (each.tolist() for each in shift.shares)
        cells = [
            c for c in map(ShareChange, [*shift.column.labels, last], *shares) if c.then or c.now
        ]
        moved = sorted(range(len(cells)), key=lambda at: -abs(cells[at].now - cells[at].then))
        return [cells[at] for at in sorted(moved[:MOST_CELLS])]
