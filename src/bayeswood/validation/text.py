"""A validation as it is printed, and as a spreadsheet holds it."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from bayeswood.base.display import Block, Grid, amount, number, numeral, percent
from bayeswood.base.messages import as_typed, counted, listed
from bayeswood.evaluation.sheets import flattened, sheet
from bayeswood.evaluation.text import (
    accuracy_caveat,
    class_grids,
    overall_figures,
    training_rows_text,
)
from bayeswood.validation.cohorts import FEW_OF_A_CLASS, SMALL_GROUP, Cohort
from bayeswood.validation.problems import LEAST_CASES
from bayeswood.validation.review import Review

_WIDTH = 100
_MOVED_ALONE = (
    "The score has moved though no attribute has. The model may fit its training rows too closely, "
    "or the columns may combine in new ways. To tell which, compare with rows that it did not "
    "learn from."
)
_NEUTRAL = {  # `one` is the class that points are for
    "bad rate": "rate of {other}",
    "predicted bad rate": "predicted rate of {other}",
    "Bad rate by band": "Rate of {other} by band",
    "p(bad) at most": "p({other}) at most",
    "accepted": "called {one}",
    "predicted bad": "predicted {other}",
    "bad declined": "{other} found",
    "good declined": "{one} missed",
    "bad accepted": "{other} missed",
    "bad_rate": "rate_of_{other}",
    "predicted_bad_rate": "predicted_rate_of_{other}",
    "bad_declined": "{other}_found",
    "good_declined": "{one}_missed",
    "bad_accepted": "{other}_missed",
}
Columns = dict[str, tuple[str, Callable[[Any], str]]]  # by heading: the field, and its form


def review_blocks(review: Review) -> list[Block]:
    """The problems, the figures, bands and cut-offs, the groups, and stability."""
    blocks: list[Block] = [
        _heading(review),
        *training_rows_text(review._is_training),
        _problems(review),
    ]
    if labelled := review._labelled:
        figures = [*_ranking_figures(review), *overall_figures(labelled).items()]
        caveat = [] if labelled.accuracy_is_informative else [accuracy_caveat(labelled)]
        blocks += [Grid(["figure", "value"], figures), *caveat, *class_grids(labelled).values()]
    blocks.append(_bands(review))
    if review.cutoffs:
        blocks += _cutoffs(review)
    if review.groups:
        blocks += _groups(review)
    if review._check.profile is not None:
        blocks.append(_stability(review))
    if review._score_moved_alone:
        blocks.append(textwrap.fill(_MOVED_ALONE, _WIDTH))
    return blocks


def review_sheets(review: Review) -> list[Grid]:
    """One line of figures for all the rows and one for each group; then the other tables."""
    parts: list[tuple[str, Cohort]] = [("(all)", review)]
    parts += [(_name(group.name), group) for group in review.groups.values()]
    lines = [{"group": name} | flattened(Cohort.to_dict(part)) for name, part in parts]
    stability = [
        {"column": shift.known.name, "psi": shift.psi, "by_chance": shift.by_chance}
        for shift in filter(None, [review._score_shift, *review._shifts])
    ]
    tables = {
        "Figures": lines,
        "Bands": [band._asdict() for band in review.bands],
        "Cutoffs": [cutoff._asdict() for cutoff in review.cutoffs],
        "Stability": stability,
        "Problems": [{"problem": text} for text in review.problems],
    }
    by_class = class_grids(review._labelled) if review._labelled else {}
    grids = (sheet(title, records) for title, records in tables.items() if records)
    return [
        *(grid._replace(header=[_worded(review, name) for name in grid.header]) for grid in grids),
        *(grid._replace(title=title) for title, grid in by_class.items()),
    ]


def _heading(review: Review) -> str:
    check = review._check
    text = f"{review.method} model of {check.target.name}, on {counted(review.n_rows, 'row')}"
    if review.n_labelled < review.n_rows:
        text += f", {review.n_labelled:,} with a class" if review.n_labelled else " with no class"
    if check.weight is not None:
        text += f", weighted by {check.weight.name}"
    if ids := review._effects.ids:
        text += f"\nIntervals and drift allow for rows that share {listed(ids)}."
    if review._edited:
        text += f"\nThis model was {review._edited} after it was fitted."
    if check.good is not None:
        good, bad = (check.target.labels[code] for code in (check.good, 1 - check.good))
        if review.good is None:
            text += f"\nPoints for {good}, against {bad}."
        else:
            text += f"\nGood: {good}. Bad: {bad}."
    return text


def _problems(review: Review) -> str:
    lines = [
        textwrap.fill(text, _WIDTH, initial_indent="- ", subsequent_indent="  ")
        for text in review.problems
    ]
    if lines:
        lines.insert(0, f"{counted(len(lines), 'problem')}:")
    if review._check.profile is None:
        example = as_typed("reference", "training.csv")
        lines.append(f"Drift was not checked. For that, give {example}.")
    elif review._n_cases < LEAST_CASES:
        lines.append(f"Drift was not judged, since there are fewer than {LEAST_CASES} cases.")
    return "\n".join(lines) or "No drift found."


def _worded(review: Review, text: str) -> str:
    """A heading, with the classes' own names where neither is known to be the good one."""
    favoured, labels = review._check.good, review._check.target.labels
    if favoured is None or review.good is not None or text not in _NEUTRAL:
        return text
    return _NEUTRAL[text].format(one=labels[favoured], other=labels[1 - favoured])


def _ranking_figures(review: Review) -> list[tuple[str, str]]:
    if review.points_for is None:
        return []
    return [
        ("Gini", number(review.gini)),
        ("Gini, 95% interval", _interval(review.gini_interval)),
        ("KS", number(review.ks)),
        ("KS, 95% interval", _interval(review.ks_interval)),
        (_worded(review, "bad rate"), percent(review.bad_rate)),
        (_worded(review, "predicted bad rate"), percent(review.predicted_bad_rate)),
        (_worded(review, "accepted"), percent(review.accepted)),
    ]


def _bands(review: Review) -> Grid:
    columns: Columns = {
        "score from": ("lowest_score", _points),
        "score to": ("highest_score", _points),
        "probability from": ("low", _probability),
        "to": ("high", _probability),
        "rows": ("rows", amount),
        "predicted": ("predicted", percent),
        "observed": ("observed", percent),
    }
    title = (
        "Bands, by the probability of the answer"
        if review.points_for is None
        else "Bad rate by band"
    )
    return _grid(review, _worded(review, title), columns, review.bands)


def _cutoffs(review: Review) -> list[Block]:
    columns: Columns = {
        "score at least": ("score", _points),
        "p(bad) at most": ("probability", _probability),
        "accepted": ("accepted", percent),
        "predicted bad": ("predicted_bad_rate", percent),
        "bad rate": ("bad_rate", percent),
        "bad declined": ("bad_declined", percent),
        "cost per row": ("cost", number),
    }
    blocks: list[Block] = [_grid(review, "Cut-offs", columns, review.cutoffs)]
    if best := review._cheapest:
        rule = f"a score of {best.score}"
        if best.score is None:
            rule = f"a probability of {_probability(best.probability)}"
        blocks.append(f"The cheapest cut-off is {rule}, which accepts {percent(best.accepted)}.")
    return blocks


def _groups(review: Review) -> list[Block]:
    groups = list(review.groups.values())
    names = [_name(group.name) + " *" * group.small for group in groups]
    ranking: Columns = {
        "rows": ("n_rows", amount),
        "bad rate": ("bad_rate", percent),
        "predicted": ("predicted_bad_rate", percent),
        "Gini": ("gini", _short),
        "95% interval": ("gini_interval", lambda ends: _interval(ends, 3)),
        "KS": ("ks", _short),
        "score PSI": ("score_psi", _short),
    }
    deciding: Columns = {
        "accepted": ("accepted", percent),
        "errors": ("error_rate", percent),
        "good declined": ("good_declined", percent),
        "bad accepted": ("bad_accepted", percent),
        "log loss": ("log_loss", number),
    }
    if review.points_for is None:
        ranking["ROC area"] = ("mean_roc_auc", _short)
    if review._setting.deciding.costs is not None:
        deciding["cost"] = ("cost", number)
    tables = {f"By {review.by}": ranking, f"Decisions by {review.by}": deciding}
    if review.points_for is None or review._labelled is None:
        tables = {f"By {review.by}": ranking | deciding}
    blocks: list[Block] = []
    for title, columns in tables.items():
        grid = _grid(review, title, columns, groups)
        rows = [[name, *row] for name, row in zip(names, grid.rows, strict=True)]
        blocks.append(Grid([str(review.by), *grid.header], rows, title))
    if any(group.small for group in groups):
        either = "" if review.gini is None else f", or under {FEW_OF_A_CLASS} of either class"
        blocks.append(f"* A small group: under {SMALL_GROUP} cases{either}. Its figures are rough.")
    return blocks


def _stability(review: Review) -> Grid:
    changed = {problem.column for problem in review._problems}
    ranked = sorted(review._shifts, key=lambda shift: -shift.psi)
    named = [(shift.known.name, shift.known.name, shift) for shift in ranked]
    score = [("(score)", None, review._score_shift)] if review._score_shift else []
    rows = [
        [
            name + " (approximate)" * shift.earlier.approximate,
            *(number(shift.psi), number(shift.by_chance), "yes" if key in changed else "no"),
        ]
        for name, key, shift in [*score, *named]
    ]
    return Grid(["column", "PSI", "by chance", "problem?"], rows, "Population stability")


def _grid(review: Review, title: str, columns: Columns, records: Sequence[Any]) -> Grid:
    """Without the columns that no record has."""
    kept = {
        heading: (field, form)
        for heading, (field, form) in columns.items()
        if any(getattr(record, field) is not None for record in records)
    }
    rows = [[form(getattr(record, field)) for field, form in kept.values()] for record in records]
    return Grid([_worded(review, heading) for heading in kept], rows, title, labels=0)


def _name(name: str | None) -> str:
    return "(missing)" if name is None else name


def _interval(ends: tuple[float, float] | None, digits: int = 4) -> str:
    return number(None) if ends is None else " to ".join(number(end, digits) for end in ends)


def _short(value: float | None) -> str:
    return number(value, 3)


def _points(score: int) -> str:
    return number(score, 0)


def _probability(value: float) -> str:
    return numeral(f"{value:.2e}", value) if 0 < value < 1e-3 else number(value)
