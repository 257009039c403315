"""A nomogram's rulers, and its points as a table."""

from collections.abc import Sequence
from typing import NamedTuple

from bayeswood.base.language import Language
from bayeswood.documents.fitting import width_of, wrapped
from bayeswood.report.classes import Classes
from bayeswood.report.drawings.canvas import (
    GRID,
    INK,
    LEADING,
    PAGE_WIDTH,
    RULE,
    SMALL,
    SOFT,
    Canvas,
)
from bayeswood.report.drawings.layers import packed
from bayeswood.report.labels import spread_out
from bayeswood.report.model.nomogram import MOST_RULERS, Mark, Nomogram, Ruler

_NAMES, _LENGTH, _OVERHANG = 122, 470, 24
_LABEL, _GAP, _LEADER = 120, 8, 13
_LINE = SMALL * LEADING
_MOST_LABELS, _MOST_DOTS = 24, 200
FRAME = 190  # the height of all but the rulers


class _Label(NamedTuple):
    mark: Mark
    lines: list[str]
    width: float


class RulerRow(NamedTuple):
    """`sides` has the labels above the ruler and those below, and `remark` owns up to the rest."""

    ruler: Ruler
    name: list[str]
    remark: list[str]
    sides: tuple[list[_Label], list[_Label]]

    def reach(self, side: int) -> float:
        return _LEADER + _LINE * max((len(label.lines) for label in self.sides[side]), default=0)

    @property
    def height(self) -> float:
        return max(self.reach(0) + self.reach(1), 15 * len(self.name + self.remark)) + 6


def ruler_rows(chart: Nomogram, words: Language) -> list[RulerRow]:
    """Every value gets a label if there is room; otherwise the ends and some in between do."""
    rows = []
    for ruler in chart.rulers[:MOST_RULERS]:
        marks = sorted((m for m in ruler.marks if m.is_seen), key=lambda mark: mark.points)
        for most in range(min(len(marks), _MOST_LABELS), -1, -1):
            chosen = spread_out(len(marks), most if most == len(marks) else min(most, 6))
            labels = [_label(marks[k]) for k in chosen]
            sides = labels[::2], labels[1::2]
            if all(sum(each.width for each in side) <= _LENGTH + 2 * _OVERHANG for side in sides):
                break
        n_more = len(marks) - len(labels)
        remark = words.say("{n} more in the table of points", n=words.amount(n_more))
        lines = wrapped(remark, _NAMES, SMALL) if n_more else []
        rows.append(RulerRow(ruler, wrapped(ruler.name, _NAMES, most=4), lines, sides))
    return rows


def _label(mark: Mark) -> _Label:
    lines = wrapped(mark.label, _LABEL, SMALL, most=3)
    return _Label(mark, lines, max(width_of(line, SMALL) for line in lines) + _GAP)


def rulers(chart: Nomogram, rows: Sequence[RulerRow], classes: Classes, words: Language) -> Canvas:
    """Some of the rulers, between two scales of points, and the scale of totals."""
    canvas, left = Canvas(_title(chart, classes, words)), -_OVERHANG - _NAMES - 6
    bottom = sum(row.height for row in rows) + 4
    for y, text_y in (0, -12), (bottom, bottom + 13):
        canvas.text(words.say("Points"), left, text_y, bold=True)
        canvas.line([(0, y), (_LENGTH, y)], INK)
        for points, x in chart.scale:
            canvas.line([(x * _LENGTH, y - 4), (x * _LENGTH, y + 4)], INK)
            canvas.text(words.number(points, 0), x * _LENGTH, text_y, size=SMALL, anchor="middle")
    for _, x in chart.scale:
        canvas.line([(x * _LENGTH, 4), (x * _LENGTH, bottom - 4)], GRID)
    top = 6.0
    for row in rows:
        y = top + (row.height - 6 + row.reach(0) - row.reach(1)) / 2
        start = top + (row.height - 6 - 15 * len(row.name + row.remark)) / 2
        canvas.lines(row.remark, left, canvas.lines(row.name, left, start), size=SMALL, fill=SOFT)
        _ruler(canvas, row, y, [classes.colours[code] for code in (chart.loser, chart.winner)])
        top += row.height
        canvas.line([(left, top - 2), (_LENGTH + _OVERHANG, top - 2)], GRID, stroke_width=0.5)
    y, label = bottom + 58, classes.labels[chart.winner]
    canvas.text(words.say("Total points"), left, y - 12, bold=True)
    chance = words.say("Probability of “{label}”", label=label)
    canvas.lines(wrapped(chance, _NAMES, bold=True, most=3), left, y + 5, bold=True)
    canvas.line([(0, y), (_LENGTH, y)], INK)
    for probability, total, x in chart.totals:
        canvas.line([(x * _LENGTH, y - 4), (x * _LENGTH, y + 4)], INK)
        canvas.text(words.number(total, 0), x * _LENGTH, y - 12, anchor="middle")
        canvas.text(words.percent(probability, 0), x * _LENGTH, y + 13, anchor="middle", bold=True)
    if len(rows) < len(chart.rulers[:MOST_RULERS]):
        canvas.note(
            words.say(
                "This part has {n} of the rulers. The total is that of all the parts.", n=len(rows)
            )
        )
    if chart.is_cut:
        canvas.note(
            words.say(
                "Some values are worth more points than the scale has, and are drawn at its end."
            )
        )
    if n_more := len(chart.rulers[MOST_RULERS:]):
        canvas.note(
            words.say("Weaker attributes, which only the table of points has: {n}.", n=n_more)
        )
    _finish(canvas, chart, words)
    canvas.focus = 0
    return canvas


def _ruler(canvas: Canvas, row: RulerRow, y: float, colours: Sequence[str]) -> None:
    marks = sorted((m for m in row.ruler.marks if m.is_seen), key=lambda mark: mark.points)
    canvas.line([(marks[0].x * _LENGTH, y), (marks[-1].x * _LENGTH, y)], SOFT)
    for k in spread_out(len(marks), _MOST_DOTS):
        canvas.circle(marks[k].x * _LENGTH, y, 1.6, fill=SOFT)
    for sign, labels in zip((-1, 1), row.sides, strict=True):
        wanted = [label.mark.x * _LENGTH + _OVERHANG for label in labels]
        places = packed(wanted, [label.width for label in labels], _LENGTH + 2 * _OVERHANG)
        for (mark, lines, width), place in zip(labels, places, strict=True):
            at, x = mark.x * _LENGTH, place - _OVERHANG
            canvas.line(
                [(at, y), (min(max(at, x - width / 4), x + width / 4), y + sign * (_LEADER - 1))],
                RULE,
                stroke_width=0.7,
            )
            top = y + _LEADER if sign > 0 else y - _LEADER - _LINE * len(lines)
            canvas.lines(lines, x, top, size=SMALL, anchor="middle")
            canvas.circle(at, y, 3.2, fill=colours[mark.points > 0])


def points_table(chart: Nomogram, classes: Classes, words: Language) -> Canvas:
    """The points of every value of every attribute, in columns."""
    canvas, top = Canvas(_title(chart, classes, words)), 0.0
    for name, marks in chart.rulers:
        canvas.line([(0, top), (PAGE_WIDTH - 12, top)], GRID)
        top = canvas.lines(wrapped(name, PAGE_WIDTH - 12, bold=True), 0, top + 4, bold=True)
        widest = min(max(width_of(mark.label, SMALL) for mark in marks), 170)
        across = int(PAGE_WIDTH // (widest + 52))
        for start in range(0, len(marks), across):
            for column, mark in enumerate(marks[start : start + across]):
                x = column * PAGE_WIDTH / across
                points, y = words.number(mark.points, 0), top + _LINE / 2
                lines, end = wrapped(mark.label, widest, SMALL), x + widest + 30
                canvas.lines(lines, x, top, size=SMALL)
                canvas.text(points, end, y, size=SMALL, anchor="end", bold=True)
                gap = x + width_of(lines[0], SMALL) + 2, end - width_of(points, SMALL, True) - 2
                canvas.line([(at, y + 3) for at in sorted(gap)], RULE, stroke_dasharray="1 2")
            top = canvas.bottom + 1
        top += 4
    totals = (f"{words.number(t, 0)}\u00a0→\u00a0{words.percent(p, 0)}" for p, t, _ in chart.totals)
    chance = words.say("Probability of “{label}”", label=classes.labels[chart.winner])
    canvas.note(f"{words.say('Total points')} → {chance}: {'; '.join(totals)}.")
    _finish(canvas, chart, words)
    return canvas


def _title(chart: Nomogram, classes: Classes, words: Language) -> str:
    winner, loser = classes.labels[chart.winner], classes.labels[chart.loser]
    return words.say("Points for {winner} against {rival}", winner=winner, rival=loser)


def _finish(canvas: Canvas, chart: Nomogram, words: Language) -> None:
    if n := chart.n_combinations:
        note = words.say(
            "Combinations of attributes ({n}) add points too, so the total is approximate.", n=n
        )
        canvas.note(note)
    canvas.heading(canvas.title)
