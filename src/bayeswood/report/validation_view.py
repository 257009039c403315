"""All that a page shows of a validation."""

from functools import cached_property
from typing import NamedTuple

from bayeswood.report.classes import Classes
from bayeswood.report.language import Language
from bayeswood.report.result_view import ResultView
from bayeswood.validation.review import Review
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

    def __init__(self, review: Review, words: Language) -> None:
        self.review, self.words, check = review, words, review._check
        self.target, self.weight = check.target, check.weight and check.weight.name
        self.good = self.bad = ""
        if check.good is not None:
            self.good, self.bad = (self.target.labels[k] for k in (check.good, 1 - check.good))
        self.headings = self._headings()
        self.has_profile = check.profile is not None
        self.problems = [words.say(each.template, **each.values) for each in review._problems]
        self.shifts = [
            *filter(None, [review._score_shift]),
            *sorted(review._shifts, key=lambda shift: -shift.psi),
        ]
        self.groups = [
            (words.say("(missing)") if group.name is None else group.name, group)
            for group in review.groups.values()
        ]

    def _headings(self) -> dict[str, str]:
        """By figure. They use the classes' own names where neither is known to be the good one."""
        say, one, other = self.words.say, self.good, self.bad
        if self.review.good is not None:
            return {
                "bad_rate": say("Bad rate"),
                "predicted_bad_rate": say("Predicted bad rate"),
                "accepted": say("Accepted"),
                "among_accepted": say("Bad rate among the accepted"),
                "bad_declined": say("Bad declined"),
                "good_declined": say("Good declined"),
                "bad_accepted": say("Bad accepted"),
                "declined": say("Rows declined, the riskiest first"),
            }
        return {
            "bad_rate": say("Rate of “{label}”", label=other),
            "predicted_bad_rate": say("Predicted rate of “{label}”", label=other),
            "accepted": say("Called “{label}”", label=one),
            "among_accepted": say("Rate of “{label}”", label=other),
            "bad_declined": say("“{label}” found", label=other),
            "good_declined": say("“{label}” missed", label=one),
            "bad_accepted": say("“{label}” missed", label=other),
            "declined": say("Called “{label}”", label=other),
        }

    @cached_property
    def tested(self) -> ResultView | None:
        """The views that an evaluation has too. They follow the bad class."""
        if (labelled := self.review._labelled) is None:
            return None
        classes, good = (
            Classes(self.target.labels, labelled.confusion.sum(1)),
            self.review._check.good,
        )
        if good is not None and classes.followed is not None:
            classes.followed = 1 - good
        return ResultView(labelled, classes)

    def name(self, shift: Shift) -> str:
        return self.words.say("(score)") if shift is self.review._score_shift else shift.known.name

    def has_problem(self, shift: Shift) -> bool:
        key = None if shift is self.review._score_shift else shift.known.name
        return any(problem.column == key for problem in self.review._problems)

    def cells(self, shift: Shift) -> list[ShareChange]:
        """Those that have rows, in their own order."""
        say = self.words.say
        last = say("(missing or new)") if shift.found.new else say("(missing)")
        shares = (each.tolist() for each in shift.shares)
        cells = [
            c for c in map(ShareChange, [*shift.column.labels, last], *shares) if c.then or c.now
        ]
        moved = sorted(range(len(cells)), key=lambda at: -abs(cells[at].now - cells[at].then))
        return [cells[at] for at in sorted(moved[:MOST_CELLS])]
